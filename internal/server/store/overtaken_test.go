package store

import (
	"testing"
	"time"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func TestDispatchThatWasOvertakenIsTakenBack(t *testing.T) {
	f := openWithHost(t, Options{})
	ref := f.submit(wire.Submission{})
	decide := func(seen ...sched.Change) {
		f.Decide(sched.Input{Now: time.Now().UnixNano(), Changes: seen}, []sched.Decision{dispatchTo("h1", ref)})
		f.settle()
	}
	must(t, f.Modify(t.Context(), ann, ref.ID, func(e *state.Edit) error {
		spec := &e.Spec
		spec.Requirement = "rusage[vcs=1]"
		return nil
	}))
	decide()
	f.expect(ref, wire.Pending)

	must(t, f.ActOnHost(t.Context(), "h1", wire.CloseHost, "", nil))
	decide(sched.Modify{})
	f.expect(ref, wire.Pending)

	must(t, f.ActOnHost(t.Context(), "h1", wire.OpenHost, "", nil))
	decide()
	f.expect(ref, wire.Running)
}

func TestRetryCompletesARequeueThatWasCutShort(t *testing.T) {
	f := openWithHost(t, Options{})
	ref := f.submit(wire.Submission{Array: upTo(revivalsPerCommand + 5)})
	f.act(ref, wire.Kill)
	by := state.Caller{User: "ann", Key: "k"}
	_, err := f.prepared(t.Context(), revivalKey(by, ref, 0), func(v *state.View) (state.Command, error) {
		first, _ := sched.ExpandRanges(upTo(revivalsPerCommand))
		return v.PrepareRevive(by, ref.ID, first, false, time.Now(), nil)
	})
	must(t, err)
	for range 2 {
		must(t, f.Act(t.Context(), by, ref, wire.Action{Verb: wire.Requeue}, nil))
		same(t, "waiting", len(f.list(state.Query{Waiting: true})), revivalsPerCommand+5)
	}
}

func TestClockThatWasFarAheadIsForgotten(t *testing.T) {
	for lead, kept := range map[time.Duration]bool{time.Minute: true, 365 * 24 * time.Hour: false} {
		f := openWithHost(t, Options{})
		ahead := time.Now().Add(lead)
		f.Decide(sched.Input{Now: ahead.UnixNano()}, []sched.Decision{dispatchTo("h1", f.submit(wire.Submission{}))})
		f.settle()
		f = f.reopen()
		same(t, "kept by the scheduler", f.View().Now(time.Now()) >= ahead.UnixNano(), kept)
		same(t, "kept by a new job", !f.get(f.submit(wire.Submission{})).Info(false).Submitted.Before(ahead), kept)
	}
}

func TestArraysCannotGetRoundThePendingCap(t *testing.T) {
	f := open(t, Options{})
	submit := func() (int64, error) {
		return f.Submit(t.Context(), "", specOf("ann", wire.Submission{Array: upTo(state.MaxWaitingElements / 10)}), 100)
	}
	for range 10 {
		_, err := submit()
		must(t, err)
	}
	_, err := submit()
	refused(t, err, wire.ErrLimit)
	f.act(sched.JobRef{ID: 1}, wire.Kill)
	_, err = submit()
	must(t, err)
}
