//go:build linux

package agent

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/statefile"
	"github.com/myxce/xce/wire"
)

// maxConnectionsPerUser keeps one user from spending all the agent's file descriptors.
const maxConnectionsPerUser = 1024

// relay is the state of the user socket, whose connections go to the controller under the kernel's word
// for who made them.
type relay struct {
	serving bool
	route   atomic.Pointer[route]

	mu     sync.Mutex
	counts map[uint32]int
}

// route is the relayed connections to one leader. They end when the agent loses it, so that their clients turn to
// the next. A change of supervisor does not concern them.
type route struct {
	leader string
	ctx    context.Context
	end    context.CancelFunc
}

func (r *relay) connect(ctx context.Context, leader string) {
	if last := r.route.Load(); last != nil && last.leader == leader {
		return
	}
	r.disconnect()
	ctx, end := context.WithCancel(ctx)
	r.route.Store(&route{leader, ctx, end})
}

func (r *relay) disconnect() {
	if last := r.route.Swap(nil); last != nil {
		last.end()
	}
}

// serveUsers listens on the user socket, unless a controller or another worker serves this directory.
func (a *agent) serveUsers(ctx context.Context) error {
	path := filepath.Join(a.Dir, rpc.SocketName)
	if a.link.socket != "" && sameFile(filepath.Dir(a.link.socket), a.Dir) {
		return nil
	}
	lock, err := statefile.Lock(filepath.Join(a.Dir, "workers", ".socket.lock"))
	if errors.Is(err, statefile.ErrLocked) {
		a.log.Info("another worker serves the user socket", "socket", path)
		return nil
	}
	if err != nil {
		return err
	}
	if conn, err := rpc.Dial(ctx, path); err == nil {
		a.log.Info("a controller serves the user socket", "socket", path)
		return errors.Join(conn.Close(), statefile.Unlock(lock))
	}
	listener, err := rpc.ListenContext(ctx, path)
	if err != nil {
		return errors.Join(err, statefile.Unlock(lock))
	}
	closeWith(ctx, listener)
	a.relay.serving, a.relay.counts = true, map[uint32]int{}
	a.log.Info("serving users", "socket", path)
	a.background.Go(func() {
		defer statefile.Unlock(lock)
		for ctx.Err() == nil {
			if conn, err := listener.Accept(); err == nil {
				a.background.Go(func() { a.relayUser(ctx, conn) })
			} else if sleep(ctx, time.Second) {
				a.log.Error("cannot accept a user's connection", "error", err)
			}
		}
	})
	return nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// relayUser just hangs up while there is no controller, and the client tries again.
func (a *agent) relayUser(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	caller, err := rpc.PeerCaller(conn)
	if err != nil {
		return
	}
	defer a.relay.count(caller.UID, -1)
	if a.relay.count(caller.UID, +1) > maxConnectionsPerUser {
		refuse(ctx, conn, wire.ErrLimit.Errorf("user %s has %d connections to this worker, which is the limit", caller.User, maxConnectionsPerUser))
		return
	}
	if own := os.Geteuid(); own != 0 && int(caller.UID) != own {
		refuse(ctx, conn, wire.ErrDenied.Errorf("worker %s does not run as root, so it serves only its own user", a.Name))
		return
	}
	route := a.relay.route.Load()
	if route == nil {
		return
	}
	controller, err := a.link.open(route.ctx, rpc.Hello{Role: rpc.RoleRelay, Caller: caller, Resumes: true})
	if err == nil {
		splice(route.ctx, conn, controller, rpc.RelayUser)
	} else if refusal, ok := errors.AsType[*wire.Error](err); ok && isFatal(err) {
		refuse(ctx, conn, refusal)
	}
}

func (r *relay) count(uid uint32, change int) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.counts[uid] += change
	if r.counts[uid] == 0 {
		delete(r.counts, uid)
	}
	return r.counts[uid]
}

func refuse(ctx context.Context, conn net.Conn, refusal *wire.Error) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	closeWith(ctx, conn)
	if hello, err := rpc.ReadHello(conn); err == nil {
		_ = rpc.Answer(conn, hello, rpc.Welcome{Err: refusal}) // the connection is closed either way
	}
}
