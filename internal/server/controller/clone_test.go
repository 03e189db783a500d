package controller

import (
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/wire"
)

var (
	original = agentproto.Join{Host: "h1", Instance: "one", Location: "here"}
	clone    = agentproto.Join{Host: "h1", Instance: "one", Location: "there"}
	released = agentproto.Join{Host: "h1", Instance: "one"}
)

// keepReporting sends load reports until the test ends.
func (a fakeAgent) keepReporting() {
	go func() {
		for ctx := a.t.Context(); ctx.Err() == nil; sleep(ctx, 20*time.Millisecond) {
			a.Send(agentproto.Report{Load: &agentproto.Load{}})
		}
	}()
}

func (h *harness) expectCloneRefused(conn *agentproto.ControllerConn) {
	h.t.Helper()
	answer, err := conn.Receive()
	must(h.t, err)
	if r := answer.Refusal; r == nil || !r.Final || !strings.Contains(r.Message, "copies of one") {
		h.t.Fatalf("the clone got %+v", answer)
	}
}

func TestCloneOfALiveWorkerIsRefused(t *testing.T) {
	t.Parallel()
	for name, pair := range map[string][2]agentproto.Join{"this release": {original, clone}, "the first release": {released, released}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := startHarness(t, t.TempDir(), "load_interval: 9s")
			h.join(pair[0]).keepReporting()
			conn, err := h.dialAgent(pair[1])
			must(t, err)
			h.expectCloneRefused(conn)
		})
	}
}

func TestCloneThatComesFirstAfterARestartWaitsForItsTwin(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	h := startHarness(t, dir, "")
	a := h.join(original)
	ref := h.submit(wire.Submission{})
	a.orders(1)
	h.stop()

	h = startHarness(t, dir, "load_interval: 9s")
	conn, err := h.dialAgent(clone)
	must(t, err)
	h.join(original).keepReporting()
	h.expectCloneRefused(conn)
	if job := h.job(ref); job.State != wire.Running {
		t.Errorf("the original's job is %s", job.State)
	}
}

// The second may be a clone of one that is cut off, or the same machine after a power cut.
func TestSuccessorOfASilentWorkerGetsNoneOfItsAttempts(t *testing.T) {
	t.Parallel()
	h := startHarness(t, t.TempDir(), "load_interval: 1s")
	first := h.join(original)
	once := h.submit(wire.Submission{})
	h.submit(wire.Submission{Rerunnable: true})
	first.orders(2)

	second := h.join(clone)
	if got := second.orders(1)[0]; got != "start 2.2" || h.job(once).State != wire.Exited {
		t.Errorf("got the order %q, and the job that may not rerun is %s", got, h.job(once).State)
	}
}

func TestCloneThatLeavesWhileItWaitsTakesNothing(t *testing.T) {
	t.Parallel()
	h := startHarness(t, t.TempDir(), "")
	first := h.join(original)
	ref := h.submit(wire.Submission{})
	first.orders(1)
	first.Close()

	raw, err := rpc.Dial(t.Context(), h.Socket())
	must(t, err)
	defer raw.Close()
	_, err = rpc.Greet(raw, rpc.Hello{Role: rpc.RoleAgent, Host: clone.Host})
	must(t, err)
	conn := agentproto.ToController(lastWords{raw.(*net.UnixConn)})
	conn.Send(agentproto.Report{Join: new(clone)})
	if answer, _ := conn.Receive(); answer.Welcome != nil || h.job(ref).State != wire.Running {
		t.Errorf("the clone hears %+v, and the job is %s", answer, h.job(ref).State)
	}
}

// lastWords seems to its peer to die after one write, and still hears the answer.
type lastWords struct{ *net.UnixConn }

func (c lastWords) Write(p []byte) (int, error) {
	n, err := c.UnixConn.Write(p)
	return n, errors.Join(err, c.CloseWrite())
}

func TestUpgradedWorkerKeepsItsAttempts(t *testing.T) {
	h := startHarness(t, t.TempDir(), "")
	old := h.join(released)
	h.submit(wire.Submission{})
	old.orders(1)
	old.Close()
	if got := h.join(original).orders(1)[0]; got != "start 1.1" {
		t.Errorf("got the order %q", got)
	}
}
