package accounts

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/server/archive"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-9), cmpopts.IgnoreFields(wire.ReportRow{}, "Waits")); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// runFor submits a job of one slot, and ends it after a time.
func (f *farm) runFor(d time.Duration) sched.JobRef {
	ref := f.submit("ann", wire.Submission{})
	f.dispatch(ref)
	f.pass(d)
	f.finish(ref, state.Report{})
	return ref
}

func (f *farm) total() wire.ReportRow { return f.report(wire.ReportQuery{}).Rows[0] }

func TestAnAttemptIsSplitAtAMoveAndAtTheEndOfAMonth(t *testing.T) {
	f := newFarm(t, t.TempDir(), version.Second)
	f.now = day(time.January, 31, 20)
	ref := f.submit("ann", wire.Submission{Slots: 2})
	f.pass(time.Hour)
	f.dispatch(ref)
	f.now = day(time.February, 1, 1)
	f.modify(ref.ID, func(sub *wire.Submission) { sub.Project, sub.UserGroup = "falcon", "chip" })
	f.decide(sched.Decision{Kind: sched.Preempt, Job: ref})
	f.pass(5 * time.Hour)
	f.decide(sched.Decision{Kind: sched.Resume, Job: ref})
	f.pass(4 * time.Hour)
	f.finish(ref, state.Report{Finished: agentproto.Finished{CPUTime: 4 * time.Hour, PeakMemory: 1 << 30}})

	ran := func(hours float64, keys ...string) wire.ReportRow {
		return wire.ReportRow{
			Keys: keys, SlotHours: 2 * hours, CPUHours: hours / 2, GPUHours: hours, Licences: []wire.LicenceUse{{Resource: "vcs", Hours: 3 * hours}},
			ReservedGBHours: 4 * hours, PeakGBHours: hours, MaxReservedMemory: 4 << 30, MaxPeakMemory: 1 << 30,
		}
	}
	want := []wire.ReportRow{ran(3, "2026-01", "default", "ann's group"), ran(1, "2026-02", "default", "ann's group"), ran(4, "2026-02", "falcon", "chip")}
	want[0].Attempts, want[0].WaitHours, want[0].LongestWait = 1, 1, time.Hour
	want[2].Done, want[2].SuspendedSlotHours = 1, 10
	same(t, "rows", f.report(wire.ReportQuery{By: []string{"month", "project", "group"}}).Rows, want)
	same(t, "one project", f.report(wire.ReportQuery{Project: "falcon"}).Rows[0].SlotHours, 8)

	tokyo, err := f.books().Report(t.Context(), wire.ReportQuery{By: []string{"month"}, Zone: "Asia/Tokyo"})
	if _, unknown := time.LoadLocation("Asia/Tokyo"); unknown == nil && (err != nil || len(tokyo.Rows) != 1) {
		t.Errorf("in Tokyo it all ran in February: %+v, %v", tokyo.Rows, err)
	}
}

func TestAHostsClockGivesOnlyTheLengthOfARun(t *testing.T) {
	for _, skew := range []time.Duration{0, -24 * time.Hour, 24 * time.Hour} {
		f := newFarm(t, t.TempDir(), version.Second)
		ref := f.submit("ann", wire.Submission{})
		f.dispatch(ref)
		started := f.now.Add(skew + time.Second/2)
		f.pass(time.Hour + time.Second)
		f.finish(ref, state.Report{Finished: agentproto.Finished{Started: started, Ended: started.Add(time.Hour)}})
		same(t, fmt.Sprint("hours and jobs at a skew of ", skew), []float64{f.total().SlotHours, float64(f.total().Done)}, []float64{1, 1})
	}
}

func TestAJobThatIsSuspendedOftenLosesNothing(t *testing.T) {
	const times = 150
	f := newFarm(t, t.TempDir(), version.Second)
	ref := f.submit("ann", wire.Submission{})
	f.pass(time.Hour)
	f.dispatch(ref)
	for i := range times {
		for _, kind := range []sched.DecisionKind{sched.Preempt, sched.Resume} {
			f.pass(time.Hour)
			f.decide(sched.Decision{Kind: kind, Job: ref})
		}
		same(t, "hours so far", f.total().SlotHours, float64(i+1))
	}
	f.finish(ref, state.Report{Finished: agentproto.Finished{CPUTime: time.Hour}})
	got := f.total()
	same(t, "figures", []float64{got.SlotHours, got.SuspendedSlotHours, got.CPUHours, got.WaitHours, float64(got.Attempts)}, []float64{times, times, 1, 1, 1})
	same(t, "totals", f.job(ref).Info(false).Total, wire.Totals{Wait: time.Hour, Run: times * time.Hour, Suspended: times * time.Hour, CPU: time.Hour})
}

func TestAJobThatEndsDuringAReportCountsOnce(t *testing.T) {
	f := newFarm(t, t.TempDir(), version.Second)
	ref := f.submit("ann", wire.Submission{})
	f.dispatch(ref)
	f.pass(time.Hour)
	books := f.books()
	books.Usage = func(state.Job) agentproto.Usage { return agentproto.Usage{CPUTime: time.Hour / 2} }
	f.finish(ref, state.Report{})
	report, err := books.Report(t.Context(), wire.ReportQuery{})
	must(t, err)
	same(t, "hours", []float64{report.Rows[0].SlotHours, report.Rows[0].CPUHours}, []float64{1, 0.5})
}

func TestBadQueriesAreRefused(t *testing.T) {
	f := newFarm(t, t.TempDir(), version.Second)
	for want, q := range map[string]wire.ReportQuery{
		`did you mean "project"`: {By: []string{"projcet"}},
		"given twice":            {By: []string{"user", "user"}},
		"time zone":              {By: []string{"month"}, Zone: "Mars/Olympus"},
		"ends before it begins":  {Since: f.now, Until: f.now.Add(-time.Hour)},
	} {
		if _, err := f.books().Report(t.Context(), q); !errors.Is(err, wire.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %s", q, err, want)
		}
	}
}

func TestAReportSaysWhatHasBeenPruned(t *testing.T) {
	f := newFarm(t, t.TempDir(), version.Second)
	f.runFor(time.Hour)
	f.pass(48 * time.Hour)
	since := f.now
	f.runFor(2 * time.Hour)
	f.ledger.Keep = func() time.Duration { return 24 * time.Hour }
	must(t, f.ledger.Prune(t.Context(), f.now, f.Live))
	if all := f.report(wire.ReportQuery{}); all.Rows[0].SlotHours != 2 || len(all.Warnings) != 1 || !strings.Contains(all.Warnings[0], "archive_keep") {
		t.Errorf("the report of all time is %+v", all)
	}
	same(t, "warnings about a period that is kept", f.report(wire.ReportQuery{Since: since}).Warnings, nil)
}

func TestDamageIsNoticedAndSalvaged(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "archive.db")
	f := newFarm(t, dir, version.Second)
	f.runFor(time.Hour)
	f.ledger.AddUse(&state.Use{Payer: state.Payer{User: "spoilt"}, From: 1, To: 2})
	f.ledger.AddAuditEntry(wire.AuditEntry{Number: 1, User: "root"})
	f.compact()
	salvage := func() wire.Report {
		f.ledger = openArchive(t, t.TempDir())
		_, err := f.ledger.Salvage(path)
		must(t, err)
		f.restart()
		return f.report(wire.ReportQuery{})
	}
	same(t, "warnings after the salvage of a sound archive", salvage().Warnings, nil)

	data, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, bytes.ReplaceAll(data, []byte("spoilt"), []byte("spoilT")), 0o600))
	f.ledger, err = archive.Inspect(path)
	must(t, err)
	defer f.ledger.Close()
	if _, err := f.books().Report(t.Context(), wire.ReportQuery{}); !errors.Is(err, wire.ErrStorage) {
		t.Errorf("a report from a damaged ledger gave %v", err)
	}
	if report := salvage(); report.Rows[0].SlotHours != 1 || len(report.Warnings) != 1 {
		t.Errorf("after a salvage the report is %+v", report)
	}
	var users []string
	must(t, f.ledger.Audit(1, 1, func(e wire.AuditEntry) bool { users = append(users, e.User); return true }))
	same(t, "the audit", users, []string{"root"})
}

func TestElementsWhoseRecordsAreLostAreStillListed(t *testing.T) {
	f := newFarm(t, t.TempDir(), version.Second)
	array := f.submit("ann", wire.Submission{Array: []sched.Range{{First: 1, Last: 2, Step: 1}}})
	f.act(sched.JobRef{ID: array.ID, Index: 1}, wire.Action{Verb: wire.Kill})
	f.compact()
	f.ledger = openArchive(t, t.TempDir())
	f.restart()
	var states []wire.State
	for job, err := range f.Jobs(state.Query{Waiting: true, Ended: true, EndedSince: f.now.Add(-time.Hour)}) {
		must(t, err)
		states = append(states, job.State)
	}
	same(t, "states", states, []wire.State{wire.Exited, wire.Pending})
}

func TestALongListingOfAPeriodMissesNothing(t *testing.T) {
	const jobs = 2500
	f := newFarm(t, t.TempDir(), version.Second)
	must(t, f.ledger.CatchUp(t.Context(), f.Freeze))
	f.now = time.Now().Add(-jobs * time.Second)
	q := state.Query{Ended: true, EndedSince: f.now, EndedBefore: time.Now().Add(time.Hour)}
	for range jobs {
		f.runFor(time.Second)
	}
	late := f.submit("ann", wire.Submission{})
	f.compact()
	listed := 0
	for more := true; more; {
		more = false
		for job, err := range f.Jobs(q) {
			must(t, err)
			listed, q.After = listed+1, job.Ref
			if more = listed%500 == 0; more {
				break
			}
		}
		f.act(late, wire.Action{Verb: wire.Kill})
		must(t, f.ledger.Flush())
	}
	same(t, "jobs listed", listed, jobs+1)
}

func TestAWaitIsSplitByTheCausesOfItsCohorts(t *testing.T) {
	f := newFarm(t, t.TempDir(), version.Second)
	slots, licence := sched.Reason{Cause: sched.CauseSlots}, sched.Reason{Cause: sched.CauseResource, Subject: "vcs"}
	waitFor := func(reason sched.Reason, d time.Duration) {
		for cohort := range f.Cohorts() {
			f.apply(state.NoteCauses{Causes: []state.Cause{{Cohort: cohort, Since: f.now.UnixNano(), Reason: reason}}})
		}
		f.pass(d)
	}
	f.submit("ann", wire.Submission{Name: "an elder of the same cohort"})
	waitFor(slots, time.Hour)
	ref := f.submit("ann", wire.Submission{})
	f.pass(2 * time.Hour)
	f.act(ref, wire.Action{Verb: wire.Stop})
	f.pass(3 * time.Hour)
	f.act(ref, wire.Action{Verb: wire.Resume})
	f.pass(2 * time.Hour)
	f.modify(ref.ID, func(sub *wire.Submission) { sub.Slots = 2 })
	f.pass(time.Minute)
	waitFor(licence, 5*time.Hour)
	f.dispatch(ref)
	f.pass(10 * time.Hour)
	f.finish(ref, state.Report{Requeue: true})
	waitFor(licence, time.Hour)
	f.act(ref, wire.Action{Verb: wire.Kill})
	f.pass(time.Hour)

	waits, err := f.Waits(f.job(ref), f.now.UnixNano())
	must(t, err)
	same(t, "waits", waits, []wire.Wait{
		{Reason: licence, Time: 6 * time.Hour}, {Reason: slots, Time: 4 * time.Hour},
		{Reason: sched.Reason{Cause: sched.CauseHeld}, Time: 3 * time.Hour}, {Time: time.Minute},
	})
}
