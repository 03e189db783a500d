package controller

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"time"

	"github.com/myxce/xce/internal/proto/pki"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/wire"
)

const (
	// helloTimeout is how long a connection may take to say who it is. It allows for a whole farm at once.
	helloTimeout = pki.HandshakeTimeout
	// leaderWait is how long a connection is kept waiting for an election before it is told to try again.
	leaderWait = time.Second
	// newsWait is how long a visitor that already knows the leader is kept waiting for an election, and then for its end.
	newsWait = 10 * time.Second
)

// visitor is a connection that has said hello and awaits the answer.
type visitor struct {
	net.Conn
	hello rpc.Hello
	// local is the user at the other end of a Unix socket. Over TLS it is nil, and certified says who is there.
	local     *rpc.Caller
	certified pki.Identity
}

func (v visitor) endpoint() string {
	if v.local != nil {
		return "the local socket"
	}
	return v.RemoteAddr().String()
}

var errGuest = wire.ErrDenied.Errorf("a worker on the controller's socket must run as root or as the controller's user")

// isGuest reports whether the visitor is on the socket, and lacks the controller's own powers.
func (v visitor) isGuest() bool { return v.local != nil && !ownsController(v.local.UID) }

// welcome accepts the visitor, who from now on may take any time.
func (v visitor) welcome() error {
	if err := rpc.Answer(v, v.hello, rpc.Welcome{}); err != nil {
		return err
	}
	return v.SetDeadline(time.Time{})
}

// refuse tells the visitor why not, and returns that.
func (v visitor) refuse(why error) error {
	_ = rpc.Answer(v, v.hello, rpc.Welcome{Err: refusal(why)}) // the connection is closed either way
	return why
}

// accept serves each connection on its own goroutine, until ctx ends.
func (c *Controller) accept(ctx context.Context, listener net.Listener) {
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			c.log.Error("cannot accept a connection", "error", err)
			sleep(ctx, time.Second) // out of descriptors, most likely
			continue
		}
		go func() {
			if err := c.serve(ctx, conn); worthLogging(err) && ctx.Err() == nil {
				c.log.Warn("closed a connection", "from", conn.RemoteAddr().String(), "error", err)
			}
		}()
	}
}

// worthLogging leaves out the ordinary ways in which a connection ends.
func worthLogging(err error) bool {
	_, broken := errors.AsType[*os.SyscallError](err)
	return err != nil && !broken && !errors.Is(err, io.EOF) && !errors.Is(err, net.ErrClosed) &&
		!errors.Is(err, context.Canceled) && !errors.Is(err, wire.ErrUnavailable)
}

func (c *Controller) serve(ctx context.Context, conn net.Conn) error {
	v, err := c.identify(conn)
	if err == nil {
		err = c.refuseAcrossRecovery(v)
	}
	if err == nil && v.hello.Role == rpc.RoleRaft {
		if err = v.welcome(); err == nil {
			c.network.peers.deliver(v.Conn)
			return nil
		}
	}
	defer conn.Close()
	if err != nil {
		return err
	}
	c.awaitNews(ctx, v.hello.KnownLeader)
	patience := leaderWait
	if v.hello.KnownLeader != "" {
		patience = newsWait
	}
	t, leader := c.findLeader(ctx, patience)
	switch {
	case t != nil:
		defer context.AfterFunc(t.ctx, func() { conn.Close() })()
		return t.serve(v)
	case leader == "":
		return v.refuse(wire.ErrUnavailable.Errorf("no controller leads at present"))
	case v.isGuest() && v.hello.Role != rpc.RoleClient:
		return v.refuse(errGuest) // The leader would take it for this controller.
	case v.local != nil:
		return c.forward(ctx, v, leader)
	}
	return rpc.Answer(v, v.hello, rpc.Welcome{Err: wire.ErrUnavailable.Errorf("the leader is %s", leader), Leader: leader})
}

// identify learns who is there from the kernel or from TLS, reads the hello, and checks that the two go together.
func (c *Controller) identify(conn net.Conn) (v visitor, err error) {
	if err := conn.SetDeadline(time.Now().Add(helloTimeout)); err != nil {
		return v, err
	}
	if conn.LocalAddr().Network() == "unix" {
		user, err := rpc.PeerCaller(conn)
		if err != nil {
			return v, err
		}
		v.Conn, v.local = conn, &user
	} else if v.Conn, v.certified, err = c.network.transport.Server(conn, c.network.credentials.Load().server); err != nil {
		return v, err
	}
	if v.hello, err = rpc.ReadHello(v); err != nil {
		return v, err
	}
	if err := v.checkRole(c.store.View()); err != nil {
		return v, v.refuse(err)
	}
	return v, nil
}

// checkRole says whether the visitor is of a kind that may play its role. The leader checks a host's name.
func (v visitor) checkRole(view *state.View) error {
	var allowed bool
	switch v.hello.Role {
	case rpc.RoleClient:
		allowed = v.local != nil
	case rpc.RoleAgent, rpc.RoleRelay, rpc.RoleStream:
		if v.isGuest() && !isOwnHost(view, v.hello.Host, v.local) {
			return errGuest
		}
		allowed = v.local != nil || v.certified.Kind != 0
	case rpc.RoleEnrol:
		allowed = v.local == nil
	case rpc.RoleRaft, rpc.RolePeer:
		allowed = v.certified.Kind == pki.Controller
	}
	if !allowed {
		return wire.ErrDenied.Errorf("this connection may not act as %.40q", v.hello.Role)
	}
	return nil
}

// sleep waits for d or the end of ctx.
func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
