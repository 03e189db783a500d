//go:build linux

package agent

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/exp/slog"
	"golang.org/x/sys/unix"

	"github.com/myxce/xce/internal/proto/pki"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/wire"
)

const (
	connectWait = 2 * time.Second
	// greetWait is long, for a controller that a whole farm rejoins at once.
	greetWait = time.Minute
	// partitionWait is how long the network may drop a session's packets. It bounds the time of a failover.
	partitionWait = 2 * time.Second
	maxAddresses  = 32
)

// link makes connections to the leading controller.
type link struct {
	host      string
	log       *slog.Logger
	transport pki.Transport
	// socket is the controller's, if it is on this machine. Otherwise credentials is set.
	socket      string
	credentials *pki.Credentials
	// token is nil once it has been used, or if there is none.
	token     *pki.Token
	dismissed dismissed
	// quiet is the latest Config.Quiet. It outlasts its session, as it paces the search for the next.
	quiet atomic.Int64

	mu sync.Mutex
	// addresses has the last leader first.
	addresses []string
}

// SplitAddresses cuts a list at its commas, unless they are in the name of a socket's directory.
func SplitAddresses(list string) []string {
	if dir := filepath.Dir(list); strings.Contains(dir, ",") && isDir(dir) {
		return []string{list}
	}
	addresses := strings.Split(list, ",")
	for i := range addresses {
		addresses[i] = strings.TrimSpace(addresses[i])
	}
	return addresses
}

// ParseAddresses returns the path of the socket that join names, or nothing if it is a list of HOST:PORT.
func ParseAddresses(join []string) (socket string, err error) {
	if len(join) == 0 || len(join) > maxAddresses {
		return "", fmt.Errorf("name a controller's socket, or from 1 to %d addresses", maxAddresses)
	}
	if first := join[0]; len(join) == 1 && (strings.Contains(first, "/") || strings.HasSuffix(first, ".sock") || isDir(first)) {
		if isDir(first) {
			first = filepath.Join(first, rpc.SocketName)
		}
		return filepath.Abs(first)
	}
	for _, address := range join {
		_, port, _ := net.SplitHostPort(address) // a bad address has no port
		if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
			return "", fmt.Errorf("%q is neither HOST:PORT nor, alone, the path of a socket", address)
		}
	}
	return "", nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func newLink(options Options, log *slog.Logger) (*link, error) {
	socket, err := ParseAddresses(options.Join)
	if err != nil {
		return nil, err
	}
	l := &link{host: options.Name, log: log, transport: pki.OrTLS(options.Rig.Transport), socket: socket, addresses: slices.Clone(options.Join)}
	if socket != "" {
		l.addresses = []string{socket}
	}
	if options.Token != "" && socket != "" {
		log.Warn("the join token is ignored, as a socket needs none")
	} else if options.Token != "" {
		token, err := pki.ParseToken(options.Token)
		if err != nil {
			return nil, err
		}
		l.token = &token
	}
	return l, nil
}

func (l *link) dial(ctx context.Context, address string) (net.Conn, error) {
	if l.socket == "" {
		ctx, cancel := context.WithTimeout(ctx, connectWait)
		defer cancel()
		return l.transport.Dial(ctx, address)
	}
	conn, err := rpc.Dial(ctx, address)
	if err != nil {
		return nil, err
	}
	// Whoever listens there can run anything as this user.
	peer, err := rpc.PeerCaller(conn)
	if err == nil && peer.UID != 0 && int(peer.UID) != os.Geteuid() {
		err = fatal{fmt.Errorf("%s is served by user %s: run the worker as that user", address, peer.User)}
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// connect returns the leader's answer, with a connection on which to join. It enrols first if it must.
// lost is the address of the last leader, if any.
func (l *link) connect(ctx context.Context, lost string) (answer, error) {
	for {
		var denial error
		if l.socket != "" || l.credentials.Valid() {
			leader, err := l.findLeader(ctx, l.searchAfter(lost))
			if err == nil {
				detectPartitions(leader.conn)
				l.noteDismissed(leader.welcome.Dismissed)
			}
			if l.token == nil || !needsEnrolment(err) {
				return leader, err
			}
			denial = err
		}
		if err := l.enrol(ctx); err != nil {
			return answer{}, errors.Join(denial, err)
		}
	}
}

// needsEnrolment reports whether err turns down the host's credentials, which enrolling again may cure.
func needsEnrolment(err error) bool {
	return errors.Is(err, wire.ErrDenied) || errors.Is(err, errRemoved) || errors.Is(err, pki.ErrForeign)
}

func (l *link) tlsConfig() *tls.Config {
	if l.socket != "" {
		return nil
	}
	return l.credentials.ClientConfig()
}

// detectPartitions makes the kernel give up on a silent peer quickly, however busy its program is.
// The options only hasten what the session's own deadline does, so their errors do not matter.
func detectPartitions(conn net.Conn) {
	secure, ok := conn.(*tls.Conn)
	if !ok {
		return
	}
	if tcp, ok := secure.NetConn().(*net.TCPConn); ok {
		_ = tcp.SetKeepAliveConfig(net.KeepAliveConfig{Enable: true, Idle: time.Second, Interval: time.Second})
		if raw, err := tcp.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) {
				_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(partitionWait.Milliseconds()))
			})
		}
	}
}

// open greets the last leader, once.
func (l *link) open(ctx context.Context, hello rpc.Hello) (net.Conn, error) {
	a := l.greet(ctx, l.known()[0], l.tlsConfig(), hello)
	return a.conn, a.err
}

func (l *link) greet(ctx context.Context, address string, config *tls.Config, hello rpc.Hello) answer {
	ctx, cancel := context.WithTimeout(ctx, greetWait)
	defer cancel()
	plain, err := l.dial(ctx, address)
	if err != nil {
		return answer{address: address, err: err}
	}
	conn := plain
	if config != nil {
		conn = l.transport.Client(plain, config)
	}
	hello.Host, hello.Dismissed = l.host, l.dismissed.list()
	stop := closeWith(ctx, plain)
	welcome, err := rpc.Greet(conn, hello)
	if !stop() {
		err = ctx.Err()
	}
	if len(hello.Dismissed) > 0 && isFirstRelease(welcome) {
		welcome, err = rpc.Welcome{}, errPredatesRecovery
	}
	if err == nil {
		return answer{address: address, welcome: welcome, conn: conn}
	}
	plain.Close()
	if needsEnrolment(err) || errors.Is(err, wire.ErrVersion) {
		err = fatal{fmt.Errorf("cannot join %s: %w", address, err)}
	}
	return answer{address: address, welcome: welcome, err: err}
}

func (l *link) known() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.addresses)
}

func (l *link) prefer(address string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.Index(l.addresses, address)
	l.addresses[0], l.addresses[i] = l.addresses[i], l.addresses[0]
}

// learn adds the address of a leader, and reports whether it is new.
func (l *link) learn(address string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if address == "" || l.socket != "" || len(l.addresses) >= maxAddresses || slices.Contains(l.addresses, address) {
		return false
	}
	l.addresses = append(l.addresses, address)
	return true
}
