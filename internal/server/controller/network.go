package controller

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/proto/pki"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/store"
	"github.com/myxce/xce/wire"
)

// dialTimeout bounds a connection to another controller, hello included.
const dialTimeout = 10 * time.Second

// NetworkOptions say how a controller meets other machines. The zero value keeps it off the network.
type NetworkOptions struct {
	// Listen is a TCP address. Advertise is how other controllers and redirected workers reach it,
	// by default Listen, with this machine's name in place of a wildcard.
	Listen, Advertise string
	// Join lists controllers of a cluster that this one is to share, and Token, the first time, lets it in.
	Join  []string
	Token string
	// Transport is nil for the real one.
	Transport pki.Transport
}

// network is a controller's TCP side. Without a listener it only keeps the authority.
type network struct {
	options     NetworkOptions
	transport   pki.Transport
	dir         string
	listener    net.Listener
	address     string
	peers       *peerListener
	credentials atomic.Pointer[credentials]
	// store is set before credentials.
	store *store.Store
}

func listen(options NetworkOptions, hostname, dir string) (*network, error) {
	n := &network{options: options, dir: dir, peers: &peerListener{conns: make(chan net.Conn), closed: make(chan struct{})}}
	n.transport = pki.OrTLS(options.Transport)
	if options.Listen == "" {
		return n, nil
	}
	listener, err := n.transport.Listen(options.Listen)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("cannot listen for other machines (is another controller running?): %w", err)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot listen for other machines: %w", err)
	}
	bound := listener.Addr().(*net.TCPAddr)
	host, _, _ := net.SplitHostPort(options.Listen) // Listen has checked it
	if bound.IP.IsUnspecified() {
		host = hostname
	}
	n.listener, n.peers.address = listener, bound
	n.address = cmp.Or(options.Advertise, net.JoinHostPort(host, strconv.Itoa(bound.Port)))
	return n, nil
}

func (n *network) close() {
	if n.listener != nil {
		n.listener.Close()
	}
	n.peers.Close()
}

func (n *network) isOther(address string) bool { return n.listener != nil && address != n.address }

func (n *network) forStore(gaveWay func()) *store.Network {
	if n.listener == nil {
		return nil
	}
	return &store.Network{Address: n.address, Listener: n.peers, Dial: n.dialPeer, Join: len(n.options.Join) > 0, GaveWay: gaveWay}
}

func (n *network) dialPeer(ctx context.Context, address string) (net.Conn, error) {
	conn, _, err := n.greetPeer(ctx, address)
	return conn, err
}

func (n *network) greetPeer(ctx context.Context, address string) (net.Conn, rpc.Welcome, error) {
	own := n.credentials.Load()
	if own == nil {
		return nil, rpc.Welcome{}, errors.New("the controller is still starting")
	}
	return n.dial(ctx, address, own.client, peerHello(n.store, rpc.RoleRaft))
}

// dial connects to another controller and says each hello in turn. It returns the last answer, which after a
// refusal may name the leader.
func (n *network) dial(ctx context.Context, address string, config *tls.Config, hellos ...rpc.Hello) (conn net.Conn, welcome rpc.Welcome, err error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	plain, err := n.transport.Dial(ctx, address)
	if err != nil {
		return nil, welcome, err
	}
	defer context.AfterFunc(ctx, func() { plain.Close() })()
	secure := n.transport.Client(plain, config)
	for _, hello := range hellos {
		if welcome, err = rpc.Greet(secure, hello); err != nil {
			secure.Close()
			return nil, welcome, err
		}
	}
	return secure, welcome, nil
}

// peerListener hands the store those connections of the shared port that come from other controllers.
type peerListener struct {
	address net.Addr
	conns   chan net.Conn
	closed  chan struct{}
	once    sync.Once
}

func (l *peerListener) deliver(conn net.Conn) {
	select {
	case l.conns <- conn:
	case <-l.closed:
		conn.Close()
	}
}

func (l *peerListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *peerListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (l *peerListener) Addr() net.Addr { return l.address }

// reachLeader says hello to the controllers of Join in turn, and to any leader that they name,
// until one accepts or refuses for good.
func (n *network) reachLeader(ctx context.Context, log *slog.Logger, config *tls.Config, hello rpc.Hello) (net.Conn, error) {
	for try := 0; ctx.Err() == nil; try++ {
		address := n.options.Join[try%len(n.options.Join)]
		conn, welcome, err := n.dial(ctx, address, config, hello)
		if welcome.Leader != "" {
			conn, _, err = n.dial(ctx, welcome.Leader, config, hello)
		}
		_, refused := errors.AsType[*wire.Error](err)
		if err == nil || errors.Is(err, pki.ErrForeign) || refused && !errors.Is(err, wire.ErrUnavailable) {
			return conn, err
		}
		if try%30 == 0 {
			log.Warn("waiting for a leading controller", "address", address, "error", err)
		}
		sleep(ctx, 300*time.Millisecond)
	}
	return nil, ctx.Err()
}
