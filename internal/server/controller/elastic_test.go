package controller

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/elastic"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// provider hands the test each command of a pool, and takes its result.
type provider struct {
	t       *testing.T
	asked   chan elastic.Command
	answers chan error
}

func newProvider(t *testing.T) provider {
	return provider{t, make(chan elastic.Command), make(chan error)}
}

func (p provider) serve(dir, pool string) *harness {
	settings, err := config.Parse("xce.yaml", []byte("elastic: [{name: c, cpus: 3, start: up, stop: down, "+pool+"}]"))
	must(p.t, err)
	return startWith(p.t, Options{Dir: dir, Config: settings, Shell: p.run})
}

func (p provider) run(ctx context.Context, command elastic.Command) error {
	select {
	case p.asked <- command:
	case <-p.t.Context().Done(): // not ctx: the test must also see a command that is given up at once
		return p.t.Context().Err()
	}
	select {
	case err := <-p.answers:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p provider) expect(want string) elastic.Command {
	p.t.Helper()
	select {
	case command := <-p.asked:
		if got := command.Line + " " + command.Env["XCE_HOST"]; got != want {
			p.t.Fatalf("the command is %q, want %q", got, want)
		}
		return command
	case <-time.After(time.Minute):
		p.t.Fatalf("%q was not run", want)
		return elastic.Command{}
	}
}

func TestAFailedStartIsStoppedAndExplained(t *testing.T) {
	p := newProvider(t)
	h := p.serve(t.TempDir(), "max: 1")
	job := h.submit(wire.Submission{})
	token := p.expect("up c1").Env["XCE_TOKEN"]
	p.answers <- errors.New("no quota for " + token)
	p.expect("down c1")
	p.answers <- errors.New("the cloud is down")
	p.expect("down c1")

	why, err := h.client.Why(t.Context(), job)
	must(t, err)
	if why.Reason.Cause != sched.CauseElastic || !strings.Contains(why.Summary, "c1 failed: no quota for $XCE_TOKEN") {
		t.Errorf("the reason is %s: %s", why.Reason, why.Summary)
	}
	pools, err := h.client.Elastic(t.Context())
	must(t, err)
	if got := pools[0].Hosts[0].Failure; got != "its stop failed: the cloud is down" {
		t.Errorf("the host's failure is %q", got)
	}
}

func TestAHangingStartIsKilledAndStopped(t *testing.T) {
	p := newProvider(t)
	p.serve(t.TempDir(), "min: 1, max: 1, start_timeout: 1s")
	// On a slow machine the time may be up before the start has been launched, and then the pool tries again.
	p.expect("up c1")
	p.expect("down c1")
}

func TestARestartNeitherRepeatsAStartNorDropsAStop(t *testing.T) {
	p, dir := newProvider(t), t.TempDir()
	h := p.serve(dir, "max: 2, idle: 0s")
	h.submit(wire.Submission{})
	p.expect("up c1")
	p.answers <- nil
	h.stop()

	h = p.serve(dir, "max: 2, idle: 0s")
	stray, err := h.dialAgent(agentproto.Join{Host: "c2"})
	must(t, err)
	if refusal := (fakeAgent{ControllerConn: stray, t: t}).next().Refusal; refusal == nil || !refusal.Final {
		t.Errorf("a host that was not started gets %+v", refusal)
	}
	agent := h.join(agentproto.Join{Host: "c1"})
	hosts, err := h.client.Hosts(t.Context())
	must(t, err)
	if hosts[0].Slots != 3 {
		t.Errorf("c1 has %d slots", hosts[0].Slots)
	}
	command := agent.next()
	for command.Start == nil {
		command = agent.next()
	}
	agent.finish(command.Start.Attempt, 0)
	p.expect("down c1")
	h.stop()

	p.serve(dir, "max: 2, idle: 0s")
	p.expect("down c1")
}

func TestAHostSpeaksOnlyForItsPoolsUsers(t *testing.T) {
	p := newProvider(t)
	h := p.serve(t.TempDir(), `min: 1, max: 1, users: ["62001"]`)
	p.expect("up c1")
	p.answers <- nil
	for allowed, callers := range map[bool][]rpc.Caller{
		true: {{User: "62001", UID: 62001, GID: 62001}},
		false: {
			{User: "62002", UID: 62002, GID: 62002}, {User: "62001", UID: 0, GID: 62001}, {User: "62001", UID: 62001, GID: 0},
		},
	} {
		for _, caller := range callers {
			conn, err := rpc.Dial(t.Context(), h.Socket())
			must(t, err)
			_, err = rpc.Greet(conn, rpc.Hello{Role: rpc.RoleRelay, Host: "c1", Caller: caller})
			must(t, err)
			_, err = rpc.Greet(conn, rpc.Hello{Role: rpc.RoleClient})
			conn.Close()
			if isServed := err == nil; isServed != (allowed && ownUID == 0) {
				t.Errorf("%+v gets %v", caller, err)
			}
		}
	}
}
