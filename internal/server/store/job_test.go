package store

import (
	"strings"
	"testing"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func TestEndedJobIsKeptThroughRestartAndCompaction(t *testing.T) {
	f := openWithHost(t, Options{})
	ref := f.running(wire.Submission{Script: "exit 3\n", Env: []string{"A=1", "B="}})
	f.report(ref, exited(3))
	want := f.expect(ref, wire.Exited)
	same(t, "exit code", want.ExitCode, 3)
	var states []wire.State
	for _, e := range want.History {
		states = append(states, e.State)
	}
	same(t, "history", states, []wire.State{wire.Pending, wire.Running, wire.Exited})

	f = f.reopen()
	same(t, "after replay", f.get(ref).Info(true), want)
	f.compact()
	f = f.reopen()
	same(t, "after a snapshot", f.get(ref).Info(true), want)
	same(t, "environment", f.get(ref).Env(), []string{"A=1", "B="})
	same(t, "next id", f.submit(wire.Submission{}).ID, ref.ID+1)
}

func TestRepeatedRequestChangesNothing(t *testing.T) {
	f := openWithHost(t, Options{})
	submit := func(user string) int64 {
		id, err := f.Submit(t.Context(), "key", specOf(user, wire.Submission{}), 0)
		must(t, err)
		return id
	}
	first := submit("ann")
	kill := func() error {
		return f.Act(t.Context(), state.Caller{Key: "other", User: "ann"}, sched.JobRef{ID: first}, wire.Action{Verb: wire.Kill}, nil)
	}
	must(t, kill())
	f.compact()
	f = f.reopen()
	same(t, "the same user", submit("ann"), first)
	same(t, "another user", submit("bob"), first+1)
	must(t, kill())
	refused(t, f.Act(t.Context(), ann, sched.JobRef{ID: first}, wire.Action{Verb: wire.Kill}, nil), wire.ErrEnded)
}

func TestHowAnAttemptEnds(t *testing.T) {
	preempt := func(f *fixture, ref sched.JobRef) {
		f.decide(sched.Decision{Kind: sched.Preempt, Job: ref, Requeue: true})
	}
	verb := func(action wire.Action) func(*fixture, sched.JobRef) {
		return func(f *fixture, ref sched.JobRef) { must(t, f.Act(t.Context(), ann, ref, action, nil)) }
	}
	f := openWithHost(t, Options{})
	for name, c := range map[string]struct {
		rerunnable bool
		before     func(*fixture, sched.JobRef)
		report     state.Report
		state      wire.State
		code       int
		reason     string
	}{
		"success":                 {report: exited(0), state: wire.Done},
		"success just after kill": {before: verb(wire.Action{Verb: wire.Kill}), report: exited(0), state: wire.Exited, code: 130, reason: "TERM_OWNER"},
		"kill as done":            {before: verb(wire.Action{Verb: wire.Kill, AsDone: true}), report: endedBy(agentproto.Killed, 130), state: wire.Done, reason: "TERM_OWNER"},
		"requeue":                 {before: verb(wire.Action{Verb: wire.Requeue}), report: endedBy(agentproto.Killed, 130), state: wire.Pending},
		"requeue held":            {before: verb(wire.Action{Verb: wire.Requeue, Hold: true}), report: endedBy(agentproto.Killed, 130), state: wire.Held},
		"preempted":               {before: preempt, report: endedBy(agentproto.Killed, 130), state: wire.Pending},
		"done before it yields":   {before: preempt, report: exited(0), state: wire.Done},
		"requeue by exit code":    {report: state.Report{Finished: agentproto.Finished{ExitCode: 99}, Requeue: true}, state: wire.Pending},
		"failed pre-exec":         {report: endedBy(agentproto.PreExecFailed, 1), state: wire.Pending},
		"lost":                    {report: endedBy(agentproto.Lost, 0), state: wire.Exited, code: 255},
		"lost and rerunnable":     {rerunnable: true, report: endedBy(agentproto.Lost, 0), state: wire.Pending},
		"rerunnable and failed":   {rerunnable: true, report: exited(1), state: wire.Exited, code: 1},
	} {
		ref := f.running(wire.Submission{Rerunnable: c.rerunnable})
		if c.before != nil {
			c.before(f, ref)
		}
		f.report(ref, c.report)
		info := f.get(ref).Info(false)
		same(t, name, []any{info.State, info.ExitCode, info.ExitReason}, []any{c.state, c.code, c.reason})
	}
}

func TestPreExecFailuresAreBounded(t *testing.T) {
	f := openWithHost(t, Options{})
	ref := f.submit(wire.Submission{})
	for range state.MaxPreExecFailures {
		f.expect(ref, wire.Pending)
		f.decide(dispatchTo("h1", ref))
		hostFault := endedBy(agentproto.PreExecFailed, 1)
		hostFault.Finished.Blameless = true
		f.report(ref, hostFault)
		f.expect(ref, wire.Pending)
		f.decide(dispatchTo("h1", ref))
		f.report(ref, endedBy(agentproto.PreExecFailed, 1))
	}
	f.expect(ref, wire.Exited)
}

func TestStopAndResume(t *testing.T) {
	f := openWithHost(t, Options{})
	ref := f.running(wire.Submission{})
	f.act(ref, wire.Stop)
	f.expect(ref, wire.UserSuspended)
	f.act(ref, wire.Resume)
	f.expect(ref, wire.SystemSuspended)
	f.decide(sched.Decision{Kind: sched.Resume, Job: ref})
	f.expect(ref, wire.Running)
	must(t, f.Act(t.Context(), root, ref, wire.Action{Verb: wire.Kill, Force: true}, nil))
	same(t, "reason", f.expect(ref, wire.Exited).ExitReason, "TERM_FORCE_ADMIN")
	same(t, "orders", f.orders(), []state.Order{state.OrderStart, state.OrderSuspend, state.OrderResume, state.OrderAbort})
}

func TestSilentHost(t *testing.T) {
	f := openWithHost(t, Options{})
	f.join("h2")
	plain, killed := f.running(wire.Submission{}), f.running(wire.Submission{})
	rerun := f.running(wire.Submission{Rerunnable: true})
	stale := state.Report{Finished: agentproto.Finished{Attempt: f.get(rerun).Attempt()}}
	f.Silence("h1", nil)
	f.act(killed, wire.Kill)
	f.decide(dispatchTo("h1", rerun))
	same(t, "states", f.list(everything), []string{"1 UNKWN", "2 ZOMBI", "3 PEND"})

	f.decide(dispatchTo("h2", rerun))
	f.join("h1")
	same(t, "attempts expected on h1", len(f.View().OnHost("h1")), 2)
	f.Finish("h1", stale, nil)
	f.Finish("h2", state.Report{Finished: agentproto.Finished{Attempt: f.get(plain).Attempt()}}, nil)
	f.report(killed, endedBy(agentproto.Killed, 130))
	same(t, "states", f.list(everything), []string{"1 RUN", "2 EXIT", "3 RUN"})
}

func TestOnlyTheOwnerOrAnAdminChangesAJob(t *testing.T) {
	f := openWithHost(t, Options{})
	ref, bob := f.submit(wire.Submission{}), state.Caller{User: "bob"}
	refused(t, f.Act(t.Context(), bob, ref, wire.Action{Verb: wire.Kill}, nil), wire.ErrDenied)
	refused(t, f.Modify(t.Context(), bob, ref.ID, func(*state.Edit) error { return nil }), wire.ErrDenied)
	must(t, f.Act(t.Context(), root, ref, wire.Action{Verb: wire.Kill}, nil))
	refused(t, f.Act(t.Context(), bob, ref, wire.Action{Verb: wire.Requeue}, nil), wire.ErrDenied)
	refused(t, f.Act(t.Context(), ann, at(ref, 1), wire.Action{Verb: wire.Kill}, nil), wire.ErrNotFound)
	refused(t, f.Act(t.Context(), ann, sched.JobRef{ID: 9}, wire.Action{Verb: wire.Kill}, nil), wire.ErrNotFound)
}

func TestPendingCap(t *testing.T) {
	f := openWithHost(t, Options{})
	submit := func(user string) error {
		_, err := f.Submit(t.Context(), "", specOf(user, wire.Submission{}), 2)
		return err
	}
	must(t, submit("ann"))
	must(t, submit("ann"))
	refused(t, submit("ann"), wire.ErrLimit)
	must(t, submit("bob"))
	f.decide(dispatchTo("h1", sched.JobRef{ID: 1}))
	must(t, submit("ann"))
}

func TestArrayStaysSmall(t *testing.T) {
	f := openWithHost(t, Options{})
	ref := f.submit(wire.Submission{Array: []sched.Range{{First: 1, Last: 2*sched.MaxArraySize - 1, Step: 2}}})
	for _, index := range []int{1, 5, 3, 7} {
		f.decide(dispatchTo("h1", at(ref, index)))
		f.report(at(ref, index), exited(0))
	}
	same(t, "records", f.View().Size().Records, 1)
	f.decide(dispatchTo("h1", at(ref, 11)))
	f.act(ref, wire.Kill)
	same(t, "records", f.View().Size().Records, 4)
	f.report(at(ref, 11), endedBy(agentproto.Killed, 137))
	f.compact()

	f = f.reopen()
	f.expect(at(ref, 3), wire.Done)
	same(t, "exit code", f.expect(at(ref, 11), wire.Exited).ExitCode, 137)
	same(t, "reason", f.expect(at(ref, 1_000_001), wire.Exited).ExitReason, "TERM_OWNER")
	_, err := f.View().Job(at(ref, 4))
	refused(t, err, wire.ErrNotFound)

	f.act(at(ref, 11), wire.Requeue)
	same(t, "live", f.list(state.Query{Waiting: true, Active: true}), []string{"1[11] PEND"})
	f.decide(dispatchTo("h1", at(ref, 11)))
	same(t, "attempt", f.get(at(ref, 11)).Attempt().Number, 2)
}

func TestBlobsAreSharedAndFreed(t *testing.T) {
	f := openWithHost(t, Options{})
	sub := wire.Submission{Script: "sleep 1", Env: []string{"A=" + strings.Repeat("x", 100_000)}}
	first := f.submit(sub)
	logged := f.machine.logBytes.Load()
	sub.Name, sub.Stdout = "other", "other.out"
	second := f.submit(sub)
	if grown := f.machine.logBytes.Load() - logged; grown > 1000 {
		t.Errorf("a like job took %d bytes of log", grown)
	}
	f.act(first, wire.Kill)
	same(t, "blobs", f.View().Size().Blobs, 3)
	f.act(second, wire.Kill)
	same(t, "blobs", f.View().Size().Blobs, 0)

	must(t, f.archive.Flush())
	must(t, f.archive.Prune(t.Context(), time.Now().AddDate(0, 0, 8), f.View().Live))
	f.expect(first, wire.Exited)
	refused(t, f.Act(t.Context(), ann, first, wire.Action{Verb: wire.Requeue}, nil), wire.ErrState)
}

func TestDependencyByName(t *testing.T) {
	f := openWithHost(t, Options{})
	f.act(f.submit(wire.Submission{Name: "build"}), wire.Kill)
	must(t, f.archive.Flush())
	f.act(f.submit(wire.Submission{Name: "build"}), wire.Kill)
	f.submit(wire.Submission{Name: "build2"})
	_, err := f.Submit(t.Context(), "", specOf("bob", wire.Submission{Name: "build"}), 0)
	must(t, err)
	dependsOn := func(text string) []int64 {
		_, ids, err := sched.ResolveDependency(f.get(f.submit(wire.Submission{Dependency: text})).Info(false).Dependency, nil)
		must(t, err)
		return ids
	}
	same(t, "by name", dependsOn("ended(build)"), []int64{1, 2})
	same(t, "by prefix", dependsOn(`ended("bu*")`), []int64{1, 2, 3})
	for _, unknown := range []string{"done(test)", "done(99)", "done("} {
		_, err := f.Submit(t.Context(), "", specOf("ann", wire.Submission{Dependency: unknown}), 0)
		refused(t, err, wire.ErrInvalid)
	}
}

func TestUserMovesAJobOnlyAmongTheirOwn(t *testing.T) {
	f := openWithHost(t, Options{})
	_, err := f.Submit(t.Context(), "", specOf("bob", wire.Submission{}), 0)
	must(t, err)
	f.submit(wire.Submission{})
	last := f.submit(wire.Submission{})
	before := func(a, b int64) bool { return f.get(sched.JobRef{ID: a}).Rank() < f.get(sched.JobRef{ID: b}).Rank() }
	f.act(last, wire.Top)
	same(t, "1 before 3 before 2", before(1, 3) && before(3, 2), true)
	must(t, f.Act(t.Context(), root, last, wire.Action{Verb: wire.Top}, nil))
	same(t, "3 before 1", before(3, 1), true)
	f.act(last, wire.Bottom)
	f.submit(wire.Submission{})
	same(t, "2 before 3 before 4", before(2, 3) && before(3, 4), true)
}

func TestListing(t *testing.T) {
	f := openWithHost(t, Options{})
	f.act(f.submit(wire.Submission{}), wire.Kill)
	array := f.submit(wire.Submission{Array: upTo(3)})
	must(t, f.archive.Flush())
	f.act(at(array, 1), wire.Kill)
	cut := time.Now()
	f.decide(dispatchTo("h1", at(array, 2)))
	f.report(f.running(wire.Submission{}), exited(0))
	for range 2 {
		same(t, "all", f.list(everything), []string{"1 EXIT", "2[1] EXIT", "2[2] RUN", "2[3] PEND", "3 DONE"})
		same(t, "active", f.list(state.Query{Active: true}), []string{"2[2] RUN"})
		same(t, "recent", f.list(state.Query{Ended: true, EndedSince: cut}), []string{"3 DONE"})
		same(t, "a later page", f.list(state.Query{After: at(array, 2), Waiting: true, Ended: true}), []string{"2[3] PEND", "3 DONE"})
		same(t, "another user", f.list(state.Query{User: "bob", Waiting: true, Ended: true}), nil)
		must(t, f.archive.Flush())
	}
	same(t, "users", f.View().Users(), []wire.User{{Name: "ann", Pending: 1, Running: 1}})
}

func TestListingOfALongArchive(t *testing.T) {
	const jobs = 1024 + 10 // more than the archive lists at once
	f := open(t, Options{})
	submit, err := f.View().PrepareSubmit(specOf("ann", wire.Submission{}), 0, time.Now())
	must(t, err)
	for id := range int64(jobs) {
		f.enqueue(submit, nil)
		f.enqueue(state.Expire{ID: id + 1}, nil)
	}
	f.compact()
	f.act(f.submit(wire.Submission{}), wire.Kill)
	for _, q := range []state.Query{{Ended: true}, {Ended: true, User: "ann"}} {
		same(t, "jobs", len(f.list(q)), jobs+1)
	}
	same(t, "jobs in memory", f.View().Size().Jobs+f.View().Size().Records, 0)
}
