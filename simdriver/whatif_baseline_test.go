package simdriver_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/internal/test/replaytest"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
)

func baselineOf(t fataler, w *simdriver.Workload, scenario simdriver.Scenario) *simdriver.Baseline {
	b, err := simdriver.CheckBaseline(context.Background(), w, scenario)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// oneLicence has run jobs 1 and 2 in turn by second 50. Job 3 was killed while it waited, 4 runs, 5 waits and 6 is held.
func oneLicence(t *testing.T) *scriptedRun {
	run := newScriptedRun(t, t.TempDir(), withLicences(1)(sched.Config{}), sched.Host{Name: "h1", Slots: 4}).record(1)
	run.at(10, licensedJob(1), licensedJob(2), licensedJob(3), licensedJob(4), licensedJob(5), sched.Job{ID: 6, Held: true})
	run.at(20, run.done(1))
	run.at(25, run.end(sched.JobRef{ID: 3}, false))
	run.at(40, run.done(2))
	run.at(50)
	return run
}

func TestABaselineCountsJobsThatDidNotRun(t *testing.T) {
	b := baselineOf(t, oneLicence(t).workload(), simdriver.Scenario{})
	if diff := cmp.Diff(b.Recorded, b.Simulated); diff != "" || b.Warning != "" {
		t.Errorf("%q (-recorded +simulated):\n%s", b.Warning, diff)
	}
	const waited = (0 + 10 + 15 + 30 + 40 + 40) * time.Second
	if got := b.Recorded; got.Ran != 3 || got.KilledWaiting != 1 || got.StillWaiting != 2 || got.MeanWait != waited/6 {
		t.Errorf("recorded = %+v", got)
	}
}

func TestStrandingJobsNeverLooksBetter(t *testing.T) {
	w := oneLicence(t).workload()
	b := baselineOf(t, w, simdriver.Scenario{})
	same, none := simulate(t, w, simdriver.Scenario{}), simulate(t, w, simdriver.Scenario{EditConfig: withLicences(0)})
	b.MarkWaiting(same, none)

	// Only the held job is nobody's fault. Job 5 runs after the end of the recording, once job 4 has had the median.
	if got := same.Totals(); got.Ran != 4 || got.StillWaiting != 1 || got.NeverRun != 0 || got.MeanWait != 25*time.Second {
		t.Errorf("unchanged: %+v", got)
	}
	got := none.Totals()
	if got.NeverRun != 4 || got.StillWaiting != 1 || got.KilledWaiting != 1 || !math.IsInf(got.MeanSlowdown, 1) {
		t.Errorf("without licences: %+v", got)
	}
	for _, figure := range []time.Duration{got.MeanWait, got.MedianWait, got.P95Wait, got.MaxWait, got.Makespan} {
		if figure != simdriver.Unbounded {
			t.Errorf("without licences, a figure is %v", figure)
		}
	}
}

func TestAnOutageThatEndsTheRecordingKeepsJobsWaitingOnlyUntilThen(t *testing.T) {
	run := newScriptedRun(t, t.TempDir(), sched.Host{Name: "h1", Slots: 1}).record(1)
	run.at(10, sched.Job{ID: 1}, sched.Job{ID: 2})
	run.at(20, sched.Host{Name: "h1", Slots: 1, Down: true}, run.done(1))
	run.at(100)
	b := baselineOf(t, run.workload(), simdriver.Scenario{})
	if start := b.Result.Jobs[1].Start.Round(time.Second); b.Warning != "" || b.Simulated.StillWaiting != 1 || start != 100*time.Second {
		t.Errorf("job 2 starts at %v, with %+v and %q", start, b.Simulated, b.Warning)
	}
}

func TestABaselineThatMissesNamesTheCause(t *testing.T) {
	lastFirst := sched.Strategy{Name: "last first", Rank: func(_ sched.View, job sched.Job) int64 { return -job.ID }}
	run := replaytest.NewUnder(lastFirst, t.TempDir())
	run.Round(0, sched.Job{Requirement: "rusage[vcs=2]"}, sched.Job{Requirement: "rusage[vcs=2]", User: "user2"})
	run.Round(10*time.Second, replaytest.Done(2))
	run.Round(100*time.Second, replaytest.Done(1))
	run.Close()
	w := openWorkload(t, run.Dir)
	if b := baselineOf(t, w, simdriver.Scenario{}); !strings.Contains(b.Warning, "was 5.0 s, and is 50.0 s") || !strings.Contains(b.Cause, `"last first"`) {
		t.Errorf("without the strategy: %q", b.Warning)
	}
	if b := baselineOf(t, w, simdriver.Scenario{Strategy: lastFirst}); b.Warning != "" {
		t.Errorf("with the strategy: %q", b.Warning)
	}
}

func TestAnExcerptStartsFromTheStateAtItsTime(t *testing.T) {
	run := oneLicence(t)
	run.workload()
	w, err := simdriver.OpenExcerpt(context.Background(), run.dir, simdriver.Excerpt{Since: time.Unix(30, 0)})
	if err != nil {
		t.Fatal(err)
	}
	b := baselineOf(t, w, simdriver.Scenario{})
	wantFates(t, b.Result, map[string]string{"2": "20-40", "4": "40-70", "5": "70-90", "6": "stuck"})
	if start, end := w.TimeRange(); start.Unix() != 30 || end.Unix() != 50 || b.Recorded != b.Simulated {
		t.Errorf("from %v to %v: %+v", start, end, b)
	}
	if _, err := simdriver.OpenExcerpt(context.Background(), run.dir, simdriver.Excerpt{MaxSize: 5}); !errors.Is(err, simdriver.ErrTooLarge) {
		t.Errorf("with room for 5 of 6 jobs: %v", err)
	}
}
