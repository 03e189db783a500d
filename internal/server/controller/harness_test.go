package controller

import (
	"cmp"
	"context"
	"io"
	"sync"
	"testing"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

var quiet = slog.New(slog.NewTextHandler(io.Discard, nil))

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// harness is a controller in this process, whose agents the test plays.
type harness struct {
	*Controller
	t      testing.TB
	client *client.Client
	stop   func()
}

func startHarness(t testing.TB, dir, yaml string) *harness {
	t.Helper()
	settings, err := config.Parse("xce.yaml", []byte(yaml))
	must(t, err)
	return startWith(t, Options{Dir: dir, Config: settings})
}

func startWith(t testing.TB, options Options) *harness {
	t.Helper()
	options.Logger = quiet
	c, err := Open(t.Context(), options)
	must(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := c.Run(ctx); err != nil {
			t.Error(err)
		}
	})
	h := &harness{Controller: c, t: t, stop: func() { cancel(); running.Wait() }}
	t.Cleanup(h.stop)
	h.client, err = client.Dial(t.Context(), options.Dir)
	must(t, err)
	t.Cleanup(func() { h.client.Close() })
	return h
}

func (h *harness) submit(job wire.Submission) sched.JobRef {
	h.t.Helper()
	job.Command = "true"
	receipt, err := h.client.Submit(h.t.Context(), job)
	must(h.t, err)
	return sched.JobRef{ID: receipt.ID}
}

func (h *harness) job(ref sched.JobRef) wire.Job {
	h.t.Helper()
	job, err := h.client.Job(h.t.Context(), ref)
	must(h.t, err)
	return job
}

// dialAgent sends a join. The answer is the first message on the connection.
func (h *harness) dialAgent(join agentproto.Join) (*agentproto.ControllerConn, error) {
	raw, err := rpc.Dial(h.t.Context(), h.Socket())
	if err != nil {
		return nil, err
	}
	h.t.Cleanup(func() { raw.Close() })
	if _, err := rpc.Greet(raw, rpc.Hello{Role: rpc.RoleAgent, Host: join.Host}); err != nil {
		return nil, err
	}
	conn := agentproto.ToController(raw)
	join.Attributes = cmp.Or(join.Attributes, agentproto.Attributes{CPUs: 2, Memory: 1024})
	conn.Send(agentproto.Report{Join: &join})
	return conn, nil
}

// fakeAgent is a connection that has been welcomed.
type fakeAgent struct {
	*agentproto.ControllerConn
	t       testing.TB
	welcome *agentproto.Welcome
}

func (h *harness) join(join agentproto.Join) fakeAgent {
	h.t.Helper()
	for {
		conn, err := h.dialAgent(join)
		must(h.t, err)
		a := fakeAgent{ControllerConn: conn, t: h.t}
		// A refusal that is not final means that the controller has yet to see an earlier connection end.
		switch answer := a.next(); {
		case answer.Welcome != nil:
			a.welcome = answer.Welcome
			return a
		case answer.Refusal == nil || answer.Refusal.Final:
			h.t.Fatalf("the answer to a join is %+v", answer)
		}
		conn.Close()
	}
}

func (a fakeAgent) next() agentproto.Command {
	a.t.Helper()
	command, err := a.Receive()
	must(a.t, err)
	return command
}

// finish reports an exit, and waits for its acknowledgement.
func (a fakeAgent) finish(attempt agentproto.Attempt, exitCode int) {
	a.t.Helper()
	a.Send(agentproto.Report{Finished: &agentproto.Finished{Attempt: attempt, ExitCode: exitCode}})
	for {
		if ack := a.next().Ack; ack != nil && *ack == attempt {
			return
		}
	}
}
