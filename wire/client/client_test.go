package client_test

import (
	"context"
	"errors"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

// serve plays a controller in a new directory. It hands the connections to the scripts in turn, and closes each after.
func serve(t *testing.T, scripts ...func(net.Conn)) (dir string) {
	t.Helper()
	dir = t.TempDir()
	listener, err := rpc.Listen(filepath.Join(dir, rpc.SocketName))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		defer listener.Close()
		for _, script := range scripts {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			script(conn)
			conn.Close()
		}
	}()
	return dir
}

func refusing(code wire.Code) func(net.Conn) {
	return func(conn net.Conn) {
		hello, _ := rpc.ReadHello(conn)
		_ = rpc.Answer(conn, hello, rpc.Welcome{Err: code.Errorf("no")})
	}
}

func welcoming(then func(*rpc.Conn)) func(net.Conn) {
	return func(conn net.Conn) {
		hello, _ := rpc.ReadHello(conn)
		_ = rpc.Answer(conn, hello, rpc.Welcome{})
		then(rpc.NewConn(conn))
	}
}

func dial(t *testing.T, dir string, options ...client.Option) *client.Client {
	t.Helper()
	c, err := client.Dial(t.Context(), dir, options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

func TestLostReplyIsAskedForUnderTheSameKey(t *testing.T) {
	keys := make(chan string, 2)
	c := dial(t, serve(t,
		welcoming(func(conn *rpc.Conn) {
			request, _ := conn.ReadRequest()
			keys <- request.Key
		}),
		refusing(wire.ErrUnavailable),
		welcoming(func(conn *rpc.Conn) {
			request, _ := conn.ReadRequest()
			keys <- request.Key
			_ = conn.SendReply(rpc.Reply{ID: request.ID, Receipt: &wire.Receipt{ID: 12}})
		})))
	receipt, err := c.Submit(t.Context(), wire.Submission{Command: "true"})
	if err != nil || receipt.ID != 12 {
		t.Fatalf("got %+v and %v", receipt, err)
	}
	if first, second := <-keys, <-keys; first == "" || first != second {
		t.Errorf("the keys are %q and %q", first, second)
	}
}

func TestRepliesMayComeInAnyOrder(t *testing.T) {
	const calls = 50
	c := dial(t, serve(t, welcoming(func(conn *rpc.Conn) {
		for range calls {
			request, _ := conn.ReadRequest()
			reply := rpc.Reply{ID: request.ID, Page: &wire.Page{Jobs: []wire.Job{{ID: request.Job.ID}}}}
			defer func() { _ = conn.SendReply(reply) }()
		}
	})))
	var callers sync.WaitGroup
	for id := range int64(calls) {
		callers.Go(func() {
			if job, err := c.Wait(t.Context(), sched.JobRef{ID: id}); err != nil || job.ID != id {
				t.Errorf("asked for job %d, got %d and %v", id, job.ID, err)
			}
		})
	}
	callers.Wait()
}

func TestCancelReachesTheControllerAndCloseEndsCalls(t *testing.T) {
	ops := make(chan rpc.Op, 3)
	c := dial(t, serve(t, welcoming(func(conn *rpc.Conn) {
		for request, err := conn.ReadRequest(); err == nil; request, err = conn.ReadRequest() {
			ops <- request.Op
		}
	})))
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-ops; cancel() }()
	if _, err := c.Wait(ctx, sched.JobRef{ID: 1}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after the cancel", err)
	}
	if op := <-ops; op != rpc.OpCancel {
		t.Errorf("the controller heard %q", op)
	}
	go func() { <-ops; c.Close() }()
	if _, err := c.Wait(t.Context(), sched.JobRef{ID: 1}); !errors.Is(err, net.ErrClosed) {
		t.Errorf("got %v after Close", err)
	}
}

func TestContextEndsACallToAControllerThatDoesNotRead(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c := dial(t, serve(t, welcoming(func(conn *rpc.Conn) {
		_ = conn.AwaitInput()
		cancel()
		<-t.Context().Done()
	})))
	if _, err := c.Submit(ctx, wire.Submission{Script: strings.Repeat("x", 4<<20)}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestWhatCouldBeDoneTwiceOrUnaskedIsNotSent(t *testing.T) {
	ops := make(chan rpc.Op, 100)
	listen := welcoming(func(conn *rpc.Conn) {
		request, _ := conn.ReadRequest()
		ops <- request.Op
		if request.Op != rpc.OpLaunch {
			_ = conn.SendReply(rpc.Reply{ID: request.ID})
		}
	})
	c := dial(t, serve(t, listen, listen, listen), client.WithPatience(0)) // so its streams are plain
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for range 20 {
		if _, err := c.Submit(cancelled, wire.Submission{}); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled submission gives %v", err)
		}
	}
	if _, err := c.SubmitOnce(t.Context(), "", wire.Submission{}); !errors.Is(err, wire.ErrInvalid) {
		t.Errorf("an empty key gives %v", err)
	}
	if _, err := c.Control(t.Context(), wire.Action{Verb: wire.Kill}, wire.Filter{Jobs: []sched.JobRef{}}); !errors.Is(err, wire.ErrInvalid) {
		t.Errorf("killing an empty list gives %v", err)
	}
	if _, err := c.Queues(t.Context()); err != nil || <-ops != rpc.OpQueues {
		t.Fatalf("something was sent before, or %v", err)
	}
	if _, err := c.Launch(t.Context(), wire.Task{}, client.Stdio{}); !errors.Is(err, wire.ErrUnavailable) || len(ops) != 1 {
		t.Errorf("a launch without an answer gives %v, and was sent %d times", err, len(ops))
	}
}

func TestPatienceRunsOut(t *testing.T) {
	var notices []error
	_, err := client.Dial(t.Context(), serve(t), client.WithPatience(1200*time.Millisecond),
		client.WithOutageNotice(func(notice error) { notices = append(notices, notice) }))
	if !errors.Is(err, wire.ErrUnavailable) || !strings.Contains(err.Error(), "1.2s") || len(notices) > 1 {
		t.Errorf("got %v after the notices %v", err, notices)
	}
}

func TestLastingRefusalIsNotTriedAgain(t *testing.T) {
	tooOld := func(conn net.Conn) {
		_, _ = rpc.ReadHello(conn)
		_ = rpc.Answer(conn, rpc.Hello{Version: rpc.OldestVersion - 1}, rpc.Welcome{})
	}
	for code, script := range map[wire.Code]func(net.Conn){wire.ErrDenied: refusing(wire.ErrDenied), wire.ErrVersion: tooOld} {
		if _, err := client.Dial(t.Context(), serve(t, script)); !errors.Is(err, code) {
			t.Errorf("got %v, want %v", err, code)
		}
	}
}

// Every submission from a shell pays for the start-up of what the client links.
func TestLinksNothingHeavy(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, heavy := range []string{"crypto/tls", "net/http", "zstd", "yaml", "raft", "internal/server/store", "internal/server/controller"} {
		if strings.Contains(string(out), heavy) {
			t.Errorf("the client links %s", heavy)
		}
	}
}

func TestChangeWithNoAnswerHasAnUnknownOutcome(t *testing.T) {
	hangUp := welcoming(func(conn *rpc.Conn) { _, _ = conn.ReadRequest() })
	submit := func(c *client.Client) error {
		_, err := c.Submit(t.Context(), wire.Submission{Command: "true"})
		return err
	}
	c := dial(t, serve(t, hangUp), client.WithPatience(0))
	if err := submit(c); !errors.Is(err, client.ErrOutcomeUnknown) || !errors.Is(err, wire.ErrUnavailable) {
		t.Errorf("a submission that was sent gives %v", err)
	}
	if err := submit(c); errors.Is(err, client.ErrOutcomeUnknown) || !errors.Is(err, wire.ErrUnavailable) {
		t.Errorf("one that was never sent gives %v", err)
	}
	if err := submit(dial(t, serve(t, hangUp, refusing(wire.ErrLimit)))); !errors.Is(err, client.ErrOutcomeUnknown) {
		t.Errorf("one that was sent, and could not be sent again, gives %v", err)
	}
	if _, err := dial(t, serve(t, hangUp), client.WithPatience(0)).Queues(t.Context()); errors.Is(err, client.ErrOutcomeUnknown) {
		t.Errorf("a question gives %v", err)
	}
}
