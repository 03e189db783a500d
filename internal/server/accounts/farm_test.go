package accounts

import (
	"bufio"
	"bytes"
	"context"
	"path/filepath"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/server/archive"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// failer is what testing.TB and rapid.T have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func day(month time.Month, day, hour int) time.Time {
	return time.Date(2026, month, day, hour, 0, 0, 0, time.UTC)
}

// A farm is a state and its archive, on a clock that the test moves.
type farm struct {
	*state.State
	t      failer
	ledger *archive.Archive
	now    time.Time
	// snapshot and log are what a restart has to go by.
	snapshot []byte
	log      []state.Entry
}

func openArchive(t failer, dir string) *archive.Archive {
	a, err := archive.Open(filepath.Join(dir, "archive.db"))
	must(t, err)
	t.Cleanup(func() { a.Close() })
	return a
}

func newFarm(t failer, dir string, level version.Level) *farm {
	f := &farm{t: t, ledger: openArchive(t, dir), now: day(time.January, 30, 0)}
	f.State = state.New(f.ledger)
	f.apply(state.Join{Host: "h1"})
	f.apply(state.RaiseLevel{Level: level})
	f.compact()
	return f
}

func (f *farm) apply(c state.Command) state.Result {
	e := state.Entry{Time: f.now.UnixNano(), Requests: []state.Request{{Command: c}}}
	f.log = append(f.log, e)
	results, _ := f.Apply(e)
	return results[0]
}

func (f *farm) pass(d time.Duration) { f.now = f.now.Add(d) }

func (f *farm) compact() {
	var snapshot bytes.Buffer
	must(f.t, f.ledger.Flush())
	must(f.t, f.WriteSnapshot(&snapshot))
	f.snapshot, f.log = snapshot.Bytes(), nil
}

// restart replays the log into an archive that has some of its effects already.
func (f *farm) restart() {
	var err error
	f.State, err = state.Read(bufio.NewReader(bytes.NewReader(f.snapshot)), f.ledger)
	must(f.t, err)
	for _, e := range f.log {
		f.Apply(e)
	}
}

func (f *farm) submit(user string, sub wire.Submission) sched.JobRef {
	sub.Command, sub.Queue = "true", "normal"
	c, err := f.PrepareSubmit(state.Spec{Submission: sub, User: agentproto.User{Name: user}}, 0, f.now)
	must(f.t, err)
	return sched.JobRef{ID: f.apply(c).Job}
}

func (f *farm) job(ref sched.JobRef) state.Job {
	job, err := f.Job(ref)
	must(f.t, err)
	return job
}

func (f *farm) decide(d sched.Decision) {
	f.apply(state.Decide{Now: f.now.UnixNano(), Decisions: []sched.Decision{d}, Heeded: f.Modifications})
}

// allocation has 4 GB, a GPU and 3 licences.
func allocation(slots int) sched.Allocation {
	return sched.Allocation{Hosts: []sched.Placement{{Host: "h1", Slots: slots}}, Charges: []sched.Charge{
		{Host: "h1", Resource: "mem", Amount: 4096 * resmgr.One}, {Host: "h1", Resource: "gpu", Amount: resmgr.One},
		{Pool: "site", Resource: "vcs", Amount: 3 * resmgr.One},
	}}
}

func (f *farm) dispatch(ref sched.JobRef) {
	f.decide(sched.Decision{Kind: sched.Dispatch, Job: ref, Allocation: allocation(f.job(ref).Info(false).Slots)})
}

func (f *farm) finish(ref sched.JobRef, r state.Report) {
	r.Finished.Attempt = f.job(ref).Attempt()
	f.apply(state.Finish{Host: "h1", Report: r})
}

func (f *farm) act(ref sched.JobRef, action wire.Action) {
	f.apply(state.Act{Job: ref, Action: action, User: "root", Admin: true})
}

func (f *farm) modify(id int64, edit func(*wire.Submission)) {
	c, err := f.PrepareModify(state.Caller{User: "root", Admin: true}, id, f.now, func(e *state.Edit) error {
		edit(&e.Spec.Submission)
		return nil
	})
	must(f.t, err)
	must(f.t, f.apply(c).Err)
}

func (f *farm) revive(ref sched.JobRef) {
	c, err := f.PrepareRevive(state.Caller{User: "root", Admin: true}, ref.ID, []int{ref.Index}, false, f.now, nil)
	must(f.t, err)
	must(f.t, f.apply(c).Err)
}

func (f *farm) books() Books {
	return Books{
		View: f.Freeze(), Ledger: f.ledger, Now: f.now.UnixNano(),
		Usage:   func(state.Job) agentproto.Usage { return agentproto.Usage{} },
		GroupOf: func(user string) string { return user + "'s group" },
	}
}

func (f *farm) report(q wire.ReportQuery) wire.Report {
	f.t.Helper()
	q.Zone = "UTC"
	report, err := f.books().Report(context.Background(), q)
	must(f.t, err)
	return report
}
