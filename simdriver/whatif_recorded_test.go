package simdriver_test

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/myxce/xce/internal/test/replaytest"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
	"github.com/myxce/xce/wire/recording"
)

// scriptedRun plays the controller to a core, and records it.
type scriptedRun struct {
	t      fataler
	core   *sched.Core
	dir    string
	writer *recording.Writer
	wake   int64
	// starts holds the first dispatch of each job, and ends what a later dependant must be told.
	starts map[sched.JobRef]time.Duration
	ends   map[int64][]sched.Change
}

func newScriptedRun(t fataler, dir string, setup ...sched.Change) *scriptedRun {
	r := &scriptedRun{t: t, core: sched.New(), dir: dir, starts: map[sched.JobRef]time.Duration{}, ends: map[int64][]sched.Change{}}
	r.at(1, setup...)
	return r
}

// record starts the recording, or a new segment as after a restart. Like the live driver, it then runs a round.
func (r *scriptedRun) record(second int) *scriptedRun {
	if r.writer == nil {
		var err error
		if r.writer, err = recording.NewWriter(r.dir, recording.Options{}); err != nil {
			r.t.Fatal(err)
		}
		clear(r.starts) // Of earlier starts, the recording shows only those of the attempts in progress.
		for status := range r.core.Jobs() {
			if len(status.Allocation.Hosts) > 0 {
				r.starts[status.Ref] = time.Duration(status.Started)
			}
		}
	}
	checkpoint := r.core.Checkpoint()
	checkpoint.Now = int64(second) * int64(time.Second)
	r.writer.Checkpoint(checkpoint)
	r.at(second)
	return r
}

func (r *scriptedRun) at(second int, changes ...sched.Change) {
	now := int64(second) * int64(time.Second)
	for r.wake != 0 && r.wake < now {
		r.round(r.wake, nil)
	}
	for i, change := range changes {
		if job, isJob := change.(sched.Job); isJob {
			job.Submitted, job.Slots = now, max(1, job.Slots)
			if job.Queue == "" {
				job.Queue = "normal"
			}
			changes[i] = job
		}
	}
	r.round(now, changes)
	for r.wake == now {
		r.round(now, nil)
	}
}

func (r *scriptedRun) round(now int64, changes []sched.Change) {
	in := sched.Input{Now: now, Changes: changes}
	out, err := r.core.Round(in)
	if err != nil || len(out.Warnings) > 0 {
		r.t.Fatal(err, out.Warnings)
	}
	r.wake = out.Wake
	if r.writer != nil {
		r.writer.Record(in, out)
	}
	var evicted []sched.Change
	for _, d := range out.Decisions {
		if _, started := r.starts[d.Job]; d.Kind == sched.Dispatch && !started {
			r.starts[d.Job] = time.Duration(now)
		}
		if d.Kind == sched.Preempt && d.Requeue {
			evicted = append(evicted, sched.Requeue{Job: d.Job})
		}
	}
	if len(evicted) > 0 {
		r.round(now, evicted)
	}
}

func (r *scriptedRun) end(ref sched.JobRef, done bool) sched.Change {
	ended := sched.Ended{ID: ref.ID, Done: done}
	if ref.Index != 0 {
		ended.Indices = sched.RangesOf([]int{ref.Index})
	}
	r.ends[ref.ID] = append(r.ends[ref.ID], ended)
	return sched.Finish{Job: ref, Done: done}
}

func (r *scriptedRun) done(id int64) sched.Change { return r.end(sched.JobRef{ID: id}, true) }

func (r *scriptedRun) workload() *simdriver.Workload {
	if err := r.writer.Close(); err != nil {
		r.t.Fatal(err)
	}
	return openWorkload(r.t, r.dir)
}

func licensedJob(id int64) sched.Job { return sched.Job{ID: id, Requirement: "rusage[vcs=1]"} }

func TestDoubledLicencesShortenWaitsAsWorkedOut(t *testing.T) {
	run := newScriptedRun(t, t.TempDir(), withLicences(1)(sched.Config{}), sched.Host{Name: "h1", Slots: 4}).record(1)
	run.at(10, licensedJob(1), licensedJob(2), licensedJob(3), sched.Job{ID: 4, Dependency: "done(3)"})
	run.at(40, run.done(1))
	run.at(60, run.done(2))
	run.at(70, run.done(3))
	run.at(75, run.done(4))
	run.at(76, sched.Host{Name: "h1", Slots: 4, Down: true})
	w := run.workload()

	wantFates(t, simulate(t, w, simdriver.Scenario{}), map[string]string{"1": "10-40", "2": "40-60", "3": "60-70", "4": "70-75"})
	wantFates(t, simulate(t, w, simdriver.Scenario{EditConfig: withLicences(2)}),
		map[string]string{"1": "10-40", "2": "10-30", "3": "30-40", "4": "40-45"})
	wantFates(t, simulate(t, w, simdriver.Scenario{EditConfig: withLicences(0)}),
		map[string]string{"1": "stuck", "2": "stuck", "3": "stuck", "4": "stuck"})
}

func TestAJobSetOutlivesItsRecordedUse(t *testing.T) {
	run := newScriptedRun(t, t.TempDir(), withLicences(2)(sched.Config{}), sched.Host{Name: "h1", Slots: 4}).record(1)
	run.at(5, sched.Job{ID: 1})
	run.at(10, run.done(1), licensedJob(2), licensedJob(3))
	run.at(11, run.ends[1][0], sched.JobSet{ID: 7, Jobs: []int64{1, 2}}, sched.JobSet{ID: 8, Jobs: []int64{3}, Sets: []int64{7}},
		sched.Job{ID: 4, Dependency: `done("prep*"[set 8])`})
	run.record(12)
	run.at(20, run.done(2), run.done(3))
	run.at(25, run.done(4))
	run.at(26, sched.JobSet{ID: 8}, sched.JobSet{ID: 7})
	w := run.workload()
	wantFates(t, simulate(t, w, simdriver.Scenario{}), map[string]string{"1": "5-10", "2": "10-20", "3": "10-20", "4": "20-25"})
	wantFates(t, simulate(t, w, simdriver.Scenario{EditConfig: withLicences(1)}),
		map[string]string{"1": "5-10", "2": "10-20", "3": "20-30", "4": "30-35"})
}

func TestASlowerScenarioOutlivesTheRecordingsShutdown(t *testing.T) {
	run := newScriptedRun(t, t.TempDir(), withLicences(2)(sched.Config{}), sched.Host{Name: "h1", Slots: 4}).record(1)
	run.at(10, licensedJob(1), licensedJob(2))
	run.at(20, run.done(1), run.done(2))
	run.at(20, sched.Host{Name: "h1", Slots: 4, Down: true})
	wantFates(t, simulate(t, run.workload(), simdriver.Scenario{EditConfig: withLicences(1)}), map[string]string{"1": "10-20", "2": "20-30"})
}

func TestRunTimesThatWereNeverObserved(t *testing.T) {
	run := newScriptedRun(t, t.TempDir(), sched.Host{Name: "h1", Slots: 1}, sched.Job{ID: 1})
	run.record(5)
	run.at(10, sched.Job{ID: 2}, sched.Job{ID: 3}, sched.Job{ID: 4, RunLimit: 7 * time.Second})
	run.at(21, run.done(1))
	run.at(25, run.end(sched.JobRef{ID: 3}, false))
	w := run.workload()

	// Job 1, which began before the recording, gives the median of 20 s. Job 2 was seen to run for 4.
	result := simulate(t, w, simdriver.Scenario{})
	wantFates(t, result, map[string]string{"1": "1-21", "2": "21-45", "3": "killed", "4": "45-52"})
	for _, job := range result.Jobs {
		if job.Assumed != (job.Job.ID != 1) {
			t.Errorf("job %s: Assumed = %v", job.Job, job.Assumed)
		}
	}
	wantFates(t, simulate(t, w, simdriver.Scenario{AddHosts: []sched.Host{{Name: "new", Slots: 3}}}),
		map[string]string{"1": "1-21", "2": "10-34", "3": "10-25", "4": "10-17"})
}

func TestLoadThatJobsCausedIsNotKept(t *testing.T) {
	load := func(r1m int64) sched.Load {
		return sched.Load{Host: "h1", Values: []resmgr.NameValue{{Name: "r1m", Value: resmgr.Int(r1m)}}}
	}
	host := sched.Host{Name: "h1", Slots: 2, Thresholds: []resmgr.Threshold{{Resource: "r1m", Sched: resmgr.Int(2)}}}
	run := newScriptedRun(t, t.TempDir(), host, load(5)).record(1)
	run.at(2, sched.Job{ID: 1})
	run.at(10, load(0))
	run.at(11, load(5))
	run.at(12, sched.Job{ID: 2})
	run.at(30, run.done(1), load(0))
	run.at(35, run.done(2))

	// The load before second 10 came from outside, and still holds job 1 back.
	wantFates(t, simulate(t, run.workload(), simdriver.Scenario{}), map[string]string{"1": "10-30", "2": "12-17"})
}

func TestAReportedPoolGrowsAndKeepsItsOutsideUse(t *testing.T) {
	reported := func(size int64) func(sched.Config) sched.Config {
		return func(c sched.Config) sched.Config {
			c = withLicences(size)(c)
			c.Resources[0].Dynamic = true
			return c
		}
	}
	free := func(n int64) sched.Load {
		return sched.Load{Pool: "vcs", Values: []resmgr.NameValue{{Name: "vcs", Value: resmgr.Int(n)}}}
	}
	// Someone outside the cluster holds one of the two licences throughout.
	run := newScriptedRun(t, t.TempDir(), reported(2)(sched.Config{}), sched.Host{Name: "h1", Slots: 4}, free(1)).record(1)
	run.at(10, licensedJob(1), licensedJob(2), licensedJob(3))
	for id := range int64(3) {
		run.at(int(11+10*id), free(0))
		run.at(int(20+10*id), run.done(id+1), free(1))
	}
	w := run.workload()
	wantFates(t, simulate(t, w, simdriver.Scenario{}), map[string]string{"1": "10-20", "2": "20-30", "3": "30-40"})
	wantFates(t, simulate(t, w, simdriver.Scenario{EditConfig: reported(3)}), map[string]string{"1": "10-20", "2": "10-20", "3": "20-30"})
}

func TestRestartsAndRevivals(t *testing.T) {
	run := newScriptedRun(t, t.TempDir(), sched.Host{Name: "h1", Slots: 1}).record(1)
	run.at(10, sched.Job{ID: 1}, sched.Job{ID: 2})
	writer := run.writer
	run.writer = nil
	run.at(15, sched.Job{ID: 3}) // Only the next checkpoint shows this.
	run.writer = writer
	run.record(16)
	run.at(20, run.done(1))
	run.at(25, run.done(2))
	run.at(30, run.done(3))
	run.at(40, sched.Job{ID: 1})
	run.at(41, sched.Job{ID: 4})
	run.at(43, run.done(1))
	run.at(44, run.done(4))
	wantFates(t, simulate(t, run.workload(), simdriver.Scenario{}), map[string]string{"1": "10-43", "2": "20-25", "3": "25-30", "4": "43-44"})
}

func drawSubmission(t *rapid.T, run *scriptedRun, id int64) []sched.Change {
	job := sched.Job{
		ID: id, User: rapid.SampledFrom([]string{"u1", "u2"}).Draw(t, "user"), Slots: rapid.IntRange(1, 3).Draw(t, "slots"),
		Queue:       rapid.SampledFrom([]string{"normal", "scratch", "urgent"}).Draw(t, "queue"),
		Requirement: rapid.SampledFrom([]string{"", "rusage[vcs=1]"}).Draw(t, "requirement"),
		RunLimit:    rapid.SampledFrom([]time.Duration{0, time.Hour, 2 * time.Hour}).Draw(t, "limit"),
	}
	switch rapid.IntRange(0, 5).Draw(t, "shape") {
	case 0:
		job.Array, job.Throttle = []sched.Range{{First: 1, Last: 3, Step: 1}}, 2
	case 1:
		if id > 1 {
			on := rapid.Int64Range(1, id-1).Draw(t, "on")
			job.Dependency = fmt.Sprintf("%s(%d)", rapid.SampledFrom([]string{"done", "ended"}).Draw(t, "test"), on)
			return append(slices.Clone(run.ends[on]), job)
		}
	}
	return []sched.Change{job}
}

func drawJobEvent(t *rapid.T, run *scriptedRun) []sched.Change {
	var jobs []sched.JobStatus
	for status := range run.core.Jobs() {
		if status.State != "DONE" && status.State != "EXIT" {
			jobs = append(jobs, status)
		}
	}
	if len(jobs) == 0 {
		return nil
	}
	job := jobs[rapid.IntRange(0, len(jobs)-1).Draw(t, "job")]
	switch event := rapid.IntRange(0, 5).Draw(t, "event"); {
	case job.State == "PSUSP" || job.State == "USUSP":
		return []sched.Change{sched.Hold{Job: job.Ref, Release: true}}
	case event == 0:
		return []sched.Change{sched.Hold{Job: job.Ref}}
	case job.State == "RUN" && event == 1:
		return []sched.Change{sched.Requeue{Job: job.Ref}}
	case job.State == "RUN":
		return []sched.Change{run.end(job.Ref, event != 2)}
	case event == 2:
		job.Job.Priority, job.Job.Dependency = 9, ""
		return []sched.Change{sched.Modify{Job: job.Job}}
	case event == 1:
		return []sched.Change{run.end(job.Ref, false)}
	}
	return nil
}

func TestAnUnchangedScenarioRepeatsTheRecordedStarts(t *testing.T) {
	parent := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(parent, "")
		if err != nil {
			t.Fatal(err)
		}
		config := withLicences(2)(sched.Config{Queues: []sched.Queue{
			{Name: "normal", Priority: 30}, {Name: "scratch", Priority: 10, RequeuePreempted: true},
			{Name: "urgent", Priority: 70, Preempts: []string{"normal", "scratch"}},
		}})
		run := newScriptedRun(t, dir, config, sched.Host{Name: "h1", Slots: 2}, sched.Host{Name: "h2", Slots: 2})
		second, id := 1, int64(0)
		recordFrom := rapid.IntRange(0, 10).Draw(t, "first recorded step")
		for step := range 60 {
			if step == recordFrom || step == 40 {
				second++
				run.record(second)
			}
			second += rapid.IntRange(1, 5).Draw(t, "gap")
			switch kind := rapid.IntRange(0, 9).Draw(t, "kind"); {
			case kind < 3 || step == recordFrom:
				id++
				run.at(second, drawSubmission(t, run, id)...)
			case kind == 3:
				run.at(second, sched.Host{Name: "h2", Slots: 2, Closed: rapid.Bool().Draw(t, "closed")})
			default:
				if changes := drawJobEvent(t, run); len(changes) > 0 {
					run.at(second, changes...)
				}
			}
		}
		got := map[sched.JobRef]time.Duration{}
		var scenario simdriver.Scenario
		if rapid.Bool().Draw(t, "configuration given again") {
			scenario.EditConfig = func(sched.Config) sched.Config { return config }
		}
		w := run.workload()
		if b := baselineOf(t, w, simdriver.Scenario{}); b.Recorded != b.Simulated {
			t.Fatalf("baseline (-recorded +simulated):\n%s", cmp.Diff(b.Recorded, b.Simulated))
		}
		for _, job := range simulate(t, w, scenario).Jobs {
			if job.Started && job.Start <= time.Duration(run.core.Now()) {
				got[job.Job] = job.Start
			}
		}
		if diff := cmp.Diff(run.starts, got); diff != "" {
			t.Fatalf("starts (-recorded +simulated):\n%s", diff)
		}
	})
}

func TestAJobOnAHostThatIsDownLiftsUtilisationNoHigherThanAll(t *testing.T) {
	run := replaytest.New(t.TempDir())
	down := replaytest.Host("h1")
	down.Down = true
	run.Round(0, sched.Job{Slots: 4}, sched.Job{Slots: 4, User: "user2"})
	run.Round(time.Minute, down)
	run.Round(time.Hour, replaytest.Host("h1"), replaytest.Done(1), replaytest.Done(2))
	run.Close()
	workload, err := simdriver.OpenWorkload(t.Context(), run.Dir)
	if err != nil {
		t.Fatal(err)
	}
	if result, err := simdriver.Simulate(t.Context(), workload, simdriver.Scenario{}); err != nil || result.Utilisation != 1 {
		t.Errorf("got %+v, %v; want a utilisation of 1", result, err)
	}
}
