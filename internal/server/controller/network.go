package controller

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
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
}

// network is a controller's TCP side. Without a listener it only keeps the authority.
type network struct {
	options     NetworkOptions
	dir         string
	listener    net.Listener
	address     string
	peers       *peerListener
	credentials atomic.Pointer[credentials]
}

func listen(options NetworkOptions, hostname, dir string) (*network, error) {
	n := &network{options: options, dir: dir, peers: &peerListener{conns: make(chan net.Conn), closed: make(chan struct{})}}
	if options.Listen == "" {
		return n, nil
	}
	listener, err := net.Listen("tcp", options.Listen)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("cannot listen for other machines (is another controller running?): %w", err)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot listen for other machines: %w", err)
	}
	bound := listener.Addr().(*net.TCPAddr)
	host, _, _ := net.SplitHostPort(options.Listen) // net.Listen has checked it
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

func (n *network) forStore() *store.Network {
	if n.listener == nil {
		return nil
	}
	return &store.Network{Address: n.address, Listener: n.peers, Dial: n.dialPeer, Join: len(n.options.Join) > 0}
}

func (n *network) dialPeer(ctx context.Context, address string) (net.Conn, error) {
	own := n.credentials.Load()
	if own == nil {
		return nil, errors.New("the controller is still starting")
	}
	conn, _, err := dial(ctx, address, own.client, rpc.Hello{Role: rpc.RoleRaft})
	return conn, err
}

// dial connects to another controller and says each hello in turn. After a refusal, leader may say where to go.
func dial(ctx context.Context, address string, config *tls.Config, hellos ...rpc.Hello) (conn net.Conn, leader string, err error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	secure, err := (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, "", err
	}
	defer context.AfterFunc(ctx, func() { secure.Close() })()
	for _, hello := range hellos {
		if welcome, err := rpc.Greet(secure, hello); err != nil {
			secure.Close()
			return nil, welcome.Leader, err
		}
	}
	return secure, "", nil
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

// addPeer makes the controller that says hello a voter. It answers once that is stored.
func (t *term) addPeer(v visitor) error {
	if err := t.store.AddPeer(t.ctx, v.hello.Host, v.hello.Address); err != nil {
		return v.refuse(err)
	}
	t.log.Info("a controller has joined", "address", v.hello.Address)
	return v.welcome()
}

// joinPeers asks the leader to add this controller, unless it is one of the cluster's already.
func (c *Controller) joinPeers(ctx context.Context) error {
	self := store.Peer{ID: c.store.ID(), Address: c.network.address}
	peers := c.store.Peers()
	if len(peers) > 1 && slices.ContainsFunc(peers, func(p store.Peer) bool { return p.ID == self.ID && p.Address == self.Address }) {
		return nil
	}
	hello := rpc.Hello{Role: rpc.RolePeer, Host: self.ID, Address: self.Address}
	conn, err := c.network.reachLeader(ctx, c.log, c.network.credentials.Load().client, hello)
	if errors.Is(err, pki.ErrForeign) {
		return fmt.Errorf("cannot join: %s already holds another cluster, and a new controller needs an empty directory", c.options.Dir)
	}
	if err != nil {
		return fmt.Errorf("cannot join the other controllers: %w", err)
	}
	c.log.Info("joined the other controllers")
	return conn.Close()
}

// reachLeader says hello to the controllers of Join in turn, and to any leader that they name,
// until one accepts or refuses for good.
func (n *network) reachLeader(ctx context.Context, log *slog.Logger, config *tls.Config, hello rpc.Hello) (net.Conn, error) {
	for try := 0; ctx.Err() == nil; try++ {
		address := n.options.Join[try%len(n.options.Join)]
		conn, leader, err := dial(ctx, address, config, hello)
		if leader != "" {
			conn, _, err = dial(ctx, leader, config, hello)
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
