package controller

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func (h *harness) audit(since time.Time) (lines []string) {
	h.t.Helper()
	for e, err := range h.client.Audit(h.t.Context(), since, time.Time{}) {
		must(h.t, err)
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(e.Number, e.Action, e.Kind, filepath.Base(e.Name), e.Owner, e.Detail)), " "))
	}
	return lines
}

func TestAuditTellsWhoChangedWhat(t *testing.T) {
	ctx, dir, file := t.Context(), t.TempDir(), filepath.Join(t.TempDir(), "xce.yaml")
	load := func(priority int) *config.Config {
		must(t, os.WriteFile(file, fmt.Appendf(nil, "queues:\n- name: q\n  priority: %d\n- name: r\n  priority: 1\n", priority), 0o600))
		settings, err := config.Load(file)
		must(t, err)
		return settings
	}
	h := startWith(t, Options{Dir: dir, Config: load(1)})
	h.join(agentproto.Join{Host: "h1"})
	must(t, h.client.ControlHost(ctx, wire.CloseHost, "h1", "new fans"))
	must(t, h.client.ControlQueue(ctx, wire.InactivateQueue, "q"))
	if h.client.ControlQueue(ctx, wire.CloseQueue, "nosuch") == nil {
		t.Error("an unknown queue was closed")
	}
	load(2)
	_, err := h.client.Reload(ctx)
	must(t, err)
	token, err := h.client.Token(ctx)
	must(t, err)
	must(t, h.client.WithdrawToken(ctx, token))

	must(t, h.client.Kill(ctx, h.submit(wire.Submission{})))
	spec := state.Spec{Submission: wire.Submission{Command: "true", Queue: "q"}, User: agentproto.User{Name: "ann", UID: 4321}}
	id, err := h.store.Submit(ctx, "", spec, 0)
	must(t, err)
	_, err = h.client.Modify(ctx, id, wire.Modification{Fields: []string{"Queue"}, To: wire.Submission{Queue: "r"}})
	must(t, err)
	term := h.leading()
	kill := call{who: caller{Caller: rpc.Caller{User: "admin", UID: ownUID}, direct: true}, Request: rpc.Request{Key: "sent twice"}}
	for range 2 {
		must(t, term.act(ctx, kill, sched.JobRef{ID: id}, wire.Action{Verb: wire.Kill, Force: true}))
	}
	want := []string{
		"1 close host h1 new fans", "2 inactivate queue q", "3 reload config xce.yaml -3: priority: 1 +3: priority: 2",
		"4 issue token .", "5 withdraw token .", "6 switch job 2 ann Queue: q -> r", "7 kill job 2 ann forced",
	}
	if diff := cmp.Diff(want, h.audit(time.Time{})); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	for user, want := range map[string]int{"ann": 2, "bob": 0} {
		reply, err := term.listAudit(ctx, call{who: caller{Caller: rpc.Caller{User: user, UID: 4321}}})
		if err != nil || len(reply.Audit.Entries) != want {
			t.Errorf("%s sees %+v (%v), and should see %d entries", user, reply.Audit, err, want)
		}
	}

	h.stop()
	h = startWith(t, Options{Dir: dir, Config: load(3)})
	must(t, h.client.ControlQueue(ctx, wire.ActivateQueue, "q"))
	want = append(want, "8 start config xce.yaml -3: priority: 2 +3: priority: 3", "9 activate queue q")
	if diff := cmp.Diff(want, h.audit(time.Time{})); diff != "" {
		t.Errorf("after a restart (-want +got):\n%s", diff)
	}
	if later := h.audit(time.Now().Add(time.Hour)); later != nil {
		t.Errorf("the future has %v", later)
	}
}

func TestCausesOfAWaitOutlastTheJobAndTheController(t *testing.T) {
	const yaml = "queues: [{name: q}]"
	dir := t.TempDir()
	h := startHarness(t, dir, yaml)
	causesOf := func(ref sched.JobRef) map[sched.Cause]bool {
		waits, err := h.client.Waits(t.Context(), ref)
		must(t, err)
		causes := map[sched.Cause]bool{}
		for _, w := range waits {
			causes[w.Reason.Cause] = true
		}
		delete(causes, "")
		return causes
	}
	await := func(ref sched.JobRef, cause sched.Cause) {
		for deadline := time.Now().Add(time.Minute); !causesOf(ref)[cause]; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("job %s has waited for %v, and not for %s", ref, causesOf(ref), cause)
			}
		}
	}
	first := h.submit(wire.Submission{})
	second := h.submit(wire.Submission{Dependency: fmt.Sprintf("ended(%s)", first)})
	await(second, sched.CauseDependency)
	must(t, h.client.Kill(t.Context(), first))
	await(second, sched.CauseNever)
	must(t, h.client.Kill(t.Context(), second))
	h.stop()
	h = startHarness(t, dir, yaml)
	if diff := cmp.Diff(map[sched.Cause]bool{sched.CauseDependency: true, sched.CauseNever: true}, causesOf(second)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAuditNamesOnlyTheFieldsThatChange(t *testing.T) {
	to := wire.Submission{Slots: 2, Options: &wire.Options{RunEstimate: time.Minute}}
	change := wire.Modification{Fields: []string{"Slots", "Options.RunEstimate"}, To: to}
	expect(t, "the detail", describeModification(change, wire.Submission{Slots: 2}).Detail, "Options.RunEstimate: (none) -> 1m0s")
}
