package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/wire"
)

// DefaultPatience is how long a call waits out an outage.
const DefaultPatience = time.Minute

// Client is a connection to a cluster, which mends itself.
type Client struct {
	dir      string
	patience time.Duration
	onOutage func(error)

	// life ends with Close.
	life context.Context
	end  context.CancelFunc
	// current holds the shared session, or nil. Taking it is the right to dial.
	current chan *session
	// reached means that a controller has answered, so a missing socket is an outage too.
	reached atomic.Bool
}

// Option adjusts a Client.
type Option func(*Client)

// WithPatience sets how long each call waits out an outage. With 0 it does not wait.
func WithPatience(d time.Duration) Option { return func(c *Client) { c.patience = d } }

// WithOutageNotice sets a function that a call runs once it has waited a second for a controller. The notice says so.
func WithOutageNotice(f func(notice error)) Option { return func(c *Client) { c.onOutage = f } }

// Dial connects to the cluster whose controller or worker keeps its state in dir.
func Dial(ctx context.Context, dir string, options ...Option) (*Client, error) {
	c := &Client{dir: dir, patience: DefaultPatience, current: make(chan *session, 1)}
	for _, option := range options {
		option(c)
	}
	c.life, c.end = context.WithCancel(context.Background())
	c.current <- nil
	err := c.persist(ctx, func() error {
		_, err := c.session(ctx)
		return err
	})
	if err != nil {
		c.end()
		return nil, err
	}
	return c, nil
}

// Close ends the connection. Calls in flight fail with net.ErrClosed.
func (c *Client) Close() error {
	c.end()
	return nil
}

// outage marks an error that another try may cure.
type outage struct{ error }

func (o outage) Unwrap() error { return o.error }

// persist runs try until it ends in something other than an outage, or patience runs out.
func (c *Client) persist(ctx context.Context, try func() error) error {
	var since time.Time
	var told bool
	var pause time.Duration
	if err := ctx.Err(); err != nil {
		return err
	}
	for {
		began := time.Now()
		err := try()
		var cause outage
		switch {
		case !errors.As(err, &cause):
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case c.life.Err() != nil:
			return net.ErrClosed
		case since.IsZero() || errors.Is(err, errBroken) && time.Since(began) > time.Second:
			// A call that was served for a while has met a new outage.
			since, told, pause = time.Now(), false, 5*time.Millisecond
		}
		waited := time.Since(since)
		if waited >= c.patience {
			return wire.ErrUnavailable.Errorf("no controller has answered in %s for %s (%v); if none is running, %s",
				c.dir, c.patience, cause.error, c.advice())
		}
		if !told && waited >= time.Second && c.onOutage != nil {
			told = true
			c.onOutage(wire.ErrUnavailable.Errorf("no controller answers in %s, so waiting up to %s; if none is running, %s",
				c.dir, c.patience, c.advice()))
		}
		select {
		case <-time.After(pause/2 + rand.N(pause/2)):
		case <-ctx.Done():
			return ctx.Err()
		}
		pause = min(2*pause, 500*time.Millisecond)
	}
}

func (c *Client) advice() string { return "start one with: xce-controller serve --dir " + c.dir }

// greetTimeout bounds the wait for a controller that accepts connections and does not answer.
const greetTimeout = 10 * time.Second

func (c *Client) connect(ctx context.Context) (*rpc.Conn, error) {
	return c.connectAs(ctx, rpc.Hello{Role: rpc.RoleClient})
}

func (c *Client) connectAs(ctx context.Context, hello rpc.Hello) (*rpc.Conn, error) {
	socket := filepath.Join(c.dir, rpc.SocketName)
	conn, err := rpc.Dial(ctx, socket)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !c.reached.Load():
		return nil, wire.ErrNoCluster.Errorf("no controller is running in %s; name another cluster with XCE_DIR, or %s",
			c.dir, c.advice())
	case errors.Is(err, fs.ErrPermission):
		return nil, wire.ErrDenied.Errorf("cannot reach %s: permission denied", socket)
	case err != nil:
		return nil, outage{err}
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	timer := time.AfterFunc(min(greetTimeout, max(c.patience, 2*time.Second)), func() { conn.Close() })
	defer timer.Stop()
	welcome, err := rpc.Greet(conn, hello)
	if err != nil {
		conn.Close()
		var refusal *wire.Error
		if errors.As(err, &refusal) && refusal.Code != wire.ErrUnavailable {
			return nil, err
		}
		return nil, outage{err}
	}
	c.reached.Store(true)
	greeted := rpc.NewConn(conn)
	greeted.Level = welcome.Software.Level.OrFirst()
	return greeted, nil
}

// session returns the shared connection, dialling if it has broken.
func (c *Client) session(ctx context.Context) (*session, error) {
	var s *session
	select {
	case s = <-c.current:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	defer func() { c.current <- s }()
	if c.life.Err() != nil {
		return nil, net.ErrClosed
	}
	if s != nil && !s.broken() {
		return s, nil
	}
	conn, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	s = newSession(c.life, conn)
	return s, nil
}

// call sends request on the shared connection and returns its reply.
func (c *Client) call(ctx context.Context, request rpc.Request) (reply rpc.Reply, err error) {
	err = c.exchange(ctx, request.Op, func(s *session) (err error) {
		reply, err = s.call(ctx, request)
		return err
	})
	return reply, err
}

// ErrOutcomeUnknown means that a change was sent and no answer came, so it may or may not have been made.
// An error that matches it also matches wire.ErrUnavailable.
var ErrOutcomeUnknown = errors.New("the outcome is unknown, so look before you try again")

// exchange runs talk on the shared connection, again after each outage.
func (c *Client) exchange(ctx context.Context, op rpc.Op, talk func(*session) error) error {
	unanswered := false
	err := c.persist(ctx, func() error {
		s, err := c.session(ctx)
		if err == nil {
			err = talk(s)
			unanswered = errors.As(err, new(outage))
		}
		return err
	})
	if err == nil || !unanswered || !op.Changes() || ctx.Err() != nil || c.life.Err() != nil {
		return err
	}
	return fmt.Errorf("%w: %w", ErrOutcomeUnknown, wire.ErrUnavailable.Errorf("the request was sent, and then %v", err))
}

// open sends request on a connection of its own, and returns that with the first reply.
// A slow reader of what follows then holds up no other call.
func (c *Client) open(ctx context.Context, request rpc.Request) (conn *rpc.Conn, reply rpc.Reply, err error) {
	err = c.persist(ctx, func() (err error) {
		if conn, err = c.connect(ctx); err != nil {
			return err
		}
		defer c.closeWith(ctx, conn)()
		if err = conn.SendRequest(request); err == nil {
			reply, err = conn.ReadReply()
		}
		switch {
		case err == nil:
			err = refusal(reply)
		case request.Op == rpc.OpLaunch: // The task may have started, and must not start twice.
			err = c.lost(ctx, err)
		default:
			err = outage{fmt.Errorf("%w: %w", errBroken, err)}
		}
		if err != nil {
			conn.Close()
		}
		return err
	})
	return conn, reply, err
}

// closeWith closes conn when ctx or the client ends, until stop is called.
func (c *Client) closeWith(ctx context.Context, conn io.Closer) (stop func()) {
	stopCall := context.AfterFunc(ctx, func() { conn.Close() })
	stopLife := context.AfterFunc(c.life, func() { conn.Close() })
	return func() { stopCall(); stopLife() }
}

// series hands each of the replies to request to handle. It is not sent again once one has come.
func (c *Client) series(ctx context.Context, request rpc.Request, handle func(rpc.Reply) error) error {
	conn, reply, err := c.open(ctx, request)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer c.closeWith(ctx, conn)()
	for {
		if err := handle(reply); err != nil || !reply.More {
			return err
		}
		if reply, err = conn.ReadReply(); err != nil {
			return c.lost(ctx, err)
		}
		if reply.Err != nil {
			return reply.Err
		}
	}
}

func refusal(reply rpc.Reply) error {
	switch {
	case reply.Err == nil:
		return nil
	case reply.Err.Code == wire.ErrUnavailable:
		return outage{reply.Err}
	}
	return reply.Err
}

func (c *Client) lost(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if c.life.Err() != nil {
		return net.ErrClosed
	}
	return wire.ErrUnavailable.Errorf("the connection to the cluster was lost: %v", cause)
}
