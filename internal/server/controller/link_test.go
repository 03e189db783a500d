package controller

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// orders returns the next n commands in short, such as "start 1.1".
func (a fakeAgent) orders(n int) (list []string) {
	for range n {
		switch c := a.next(); {
		case c.Start != nil:
			list = append(list, "start "+c.Start.Attempt.String())
		case c.Kill != nil:
			list = append(list, "kill "+c.Kill.Attempt.String())
		case c.Suspend != nil:
			list = append(list, "suspend "+c.Suspend.String())
		case c.Resume != nil:
			list = append(list, "resume "+c.Resume.String())
		default:
			list = append(list, fmt.Sprintf("%+v", c))
		}
	}
	return list
}

func (h *harness) act(verb wire.Verb, id int64) {
	h.t.Helper()
	results, err := h.client.Control(h.t.Context(), wire.Action{Verb: verb}, wire.Filter{Jobs: []sched.JobRef{{ID: id}}})
	if must(h.t, err); results[0].Err != nil {
		h.t.Fatal(results[0].Err)
	}
}

func attempt(id int64, number int) agentproto.Attempt {
	return agentproto.Attempt{Job: sched.JobRef{ID: id}, Number: number}
}

func TestReturningAgentHearsWhatItMissed(t *testing.T) {
	const yaml = "hosts: [{match: default, slots: 4}]"
	dir := t.TempDir()
	h := startHarness(t, dir, yaml)
	a := h.join(agentproto.Join{Host: "h1", Instance: "one"})
	for range 4 {
		h.submit(wire.Submission{})
	}
	a.orders(4)
	h.stop()

	h = startHarness(t, dir, yaml)
	h.act(wire.Stop, 2)
	h.act(wire.Kill, 3)
	a = h.join(agentproto.Join{Host: "h1", Instance: "one", Known: []agentproto.Attempt{attempt(1, 1), attempt(2, 1), attempt(3, 1)}})
	if len(a.welcome.Expected) != 4 {
		t.Errorf("the welcome expects %v, want all four attempts", a.welcome.Expected)
	}
	want := []string{"resume 1.1", "suspend 2.1", "kill 3.1", "start 4.1", "resume 4.1"}
	if diff := cmp.Diff(want, a.orders(len(want))); diff != "" {
		t.Errorf("orders (-want +got):\n%s", diff)
	}
	a.finish(attempt(3, 1), 0)
	if job := h.job(sched.JobRef{ID: 3}); job.State != wire.Exited {
		t.Errorf("a killed job whose command exited with 0 is %s", job.State)
	}
}

func TestAttemptIsNeverSentToASecondWorker(t *testing.T) {
	h := startHarness(t, t.TempDir(), "")
	a := h.join(agentproto.Join{Host: "h1", Instance: "one"})
	once, again := h.submit(wire.Submission{}), h.submit(wire.Submission{Rerunnable: true})
	a.orders(2)
	a.Close()

	a = h.join(agentproto.Join{Host: "h1", Instance: "two"})
	if got := a.orders(1)[0]; got != "start 2.2" {
		t.Errorf("got the order %q, want a new attempt of the rerunnable job", got)
	}
	a.finish(attempt(again.ID, 1), 0)
	if lost, rerun := h.job(once), h.job(again); lost.State != wire.Exited || rerun.State != wire.Running {
		t.Errorf("the lost job is %s, and after a report of its stale attempt the rerun one is %s", lost.State, rerun.State)
	}
}

func TestHostCannotFinishAnotherHostsJob(t *testing.T) {
	h := startHarness(t, t.TempDir(), "")
	h1 := h.join(agentproto.Join{Host: "h1", Instance: "one"})
	ref := h.submit(wire.Submission{})
	h1.orders(1)
	h.join(agentproto.Join{Host: "h2", Instance: "two"}).finish(attempt(ref.ID, 1), 0)
	if job := h.job(ref); job.State != wire.Running {
		t.Errorf("the job is %s", job.State)
	}
}

func TestLateCloseOfAnOldConnectionChangesNothing(t *testing.T) {
	h := startHarness(t, t.TempDir(), "")
	old := h.join(original)
	fresh := h.join(original)
	if _, err := old.Receive(); err == nil {
		t.Error("the old connection stays open")
	}
	old.Close()
	h.submit(wire.Submission{})
	if got := fresh.orders(1)[0]; got != "start 1.1" {
		t.Errorf("got the order %q", got)
	}
}

func TestWelcomeAndLoadGoByName(t *testing.T) {
	h := startHarness(t, t.TempDir(), `
resources:
  - {name: vcs, type: number, consumable: true, pools: [{hosts: [h1], amount: 2}, {hosts: others, amount: 5}]}
  - {name: gpu, type: number, consumable: true}
hosts: [{match: default, resources: {gpu: 4}}]`)
	load := agentproto.Load{Values: []resmgr.NameValue{{Name: "unheard", Value: resmgr.Int(1)}, {Name: "r1m", Value: resmgr.Int(3)}}}
	for host, licences := range map[string]int64{"h1": 2, "h2": 5} {
		pushed := byName(h.join(agentproto.Join{Host: host, Load: load}).welcome.Config.Values)
		if pushed["vcs"] != resmgr.Int(licences) || pushed["gpu"] != resmgr.Int(4) {
			t.Errorf("%s was pushed %v", host, pushed)
		}
	}
	hosts, err := h.client.Hosts(t.Context())
	must(t, err)
	if values := byName(hosts[0].Values); values["r1m"] != resmgr.Int(3) || values["unheard"].IsSet() {
		t.Errorf("want the unknown name skipped and the rest applied, got %v", values)
	}
}

func byName(list []resmgr.NameValue) map[string]resmgr.Value {
	values := map[string]resmgr.Value{}
	for _, v := range list {
		values[v.Name] = v.Value
	}
	return values
}
