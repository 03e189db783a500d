package simdriver_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
	"github.com/myxce/xce/simdriver/workload"
)

type fataler interface {
	Helper()
	Fatal(args ...any)
}

func simulate(t fataler, w *simdriver.Workload, scenario simdriver.Scenario) *simdriver.Result {
	t.Helper()
	result, err := simdriver.Simulate(context.Background(), w, scenario)
	if err != nil {
		t.Fatal(err)
	}
	if len(result.Warnings) > 0 {
		t.Fatal("the core skipped changes: ", result.Warnings)
	}
	return result
}

func spread(t fataler, w *simdriver.Workload, hosts int) *simdriver.Workload {
	t.Helper()
	w, err := w.Spread(hosts)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func jobsCSV(result *simdriver.Result) string {
	var b strings.Builder
	_ = result.WriteCSV(&b)
	return b.String()
}

// fates gives "start-end" in seconds for each job that ran, and otherwise "killed" or "stuck".
func fates(result *simdriver.Result) map[string]string {
	got := map[string]string{}
	for _, job := range result.Jobs {
		fate := fmt.Sprintf("%v-%v", job.Start.Seconds(), job.End.Seconds())
		switch {
		case job.Stuck != "":
			fate = "stuck"
		case !job.Started:
			fate = "killed"
		}
		got[job.Job.String()] = fate
	}
	return got
}

func wantFates(t *testing.T, result *simdriver.Result, want map[string]string) {
	t.Helper()
	if diff := cmp.Diff(want, fates(result)); diff != "" {
		t.Errorf("jobs (-want +got):\n%s", diff)
	}
}

func traceJob(id int64, submit, run time.Duration, slots int) workload.Job {
	return workload.Job{ID: id, Submit: submit * time.Second, Run: run * time.Second, Limit: run * time.Second, Slots: slots}
}

func traceOf(slots int, jobs ...workload.Job) *simdriver.Workload {
	return simdriver.NewWorkload(&workload.Trace{Format: workload.SWF, Hosts: []workload.Host{{Name: "h", Slots: slots}}, Jobs: jobs})
}

// plainStarts schedules one pool of processors second by second, with no cleverness.
func plainStarts(procs int, jobs []workload.Job, backfill bool) []time.Duration {
	starts := slices.Repeat([]time.Duration{-1}, len(jobs))
	// freeAt counts the processors free at now or, by the running jobs' limits, at a later time.
	freeAt := func(now, at time.Duration) int {
		free := procs
		for i, job := range jobs {
			if starts[i] >= 0 && starts[i]+job.Run > now && starts[i]+job.Limit > at {
				free -= job.Slots
			}
		}
		return free
	}
	for now := time.Duration(0); slices.Contains(starts, -1); now += time.Second {
		head, shadow := -1, now
		for i, job := range jobs {
			if starts[i] >= 0 || job.Submit > now || head >= 0 && !backfill {
				continue
			}
			fits := job.Slots <= freeAt(now, now)
			switch {
			case head < 0 && !fits:
				for head = i; freeAt(now, shadow) < job.Slots; {
					shadow += time.Second
				}
			case fits && (head < 0 || now+job.Limit <= shadow || freeAt(now, shadow)-job.Slots >= jobs[head].Slots):
				starts[i] = now
			}
		}
	}
	return starts
}

func TestTracesMatchAPlainScheduler(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		procs := rapid.IntRange(2, 12).Draw(t, "procs")
		var jobs []workload.Job
		var submit time.Duration
		for range rapid.IntRange(5, 30).Draw(t, "jobs") {
			submit += time.Duration(rapid.IntRange(0, 2).Draw(t, "gap"))
			job := traceJob(rapid.Int64Range(-1, 9).Draw(t, "id"), submit,
				time.Duration(rapid.IntRange(1, 9).Draw(t, "run")), rapid.IntRange(1, procs).Draw(t, "slots"))
			job.Limit += time.Duration(rapid.IntRange(0, 6).Draw(t, "slack")) * time.Second
			jobs = append(jobs, job)
		}
		w := spread(t, traceOf(procs, jobs...), rapid.IntRange(1, procs).Draw(t, "hosts"))
		for _, policy := range []sched.Policy{sched.Easy, sched.FCFS} {
			var got []time.Duration
			for _, job := range simulate(t, w, simdriver.Scenario{Policy: policy}).Jobs {
				got = append(got, job.Start)
			}
			if diff := cmp.Diff(plainStarts(procs, jobs, policy == sched.Easy), got); diff != "" {
				t.Fatalf("starts under %s (-plain +core):\n%s", policy, diff)
			}
		}
	})
}

func testDataPath(t testing.TB, name string) string {
	dir := os.Getenv("XCE_TESTDATA")
	if dir == "" {
		t.Skip("set XCE_TESTDATA to the folder of real traces and reference schedules")
	}
	return filepath.Join(dir, name)
}

func openWorkload(t fataler, path string) *simdriver.Workload {
	t.Helper()
	w, err := simdriver.OpenWorkload(context.Background(), path)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func gunzip(t *testing.T, path string) string {
	zipped, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	r, err := gzip.NewReader(bytes.NewReader(zipped))
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestPublishedSchedules(t *testing.T) {
	for _, trace := range []string{"KTH-SP2", "NASA-iPSC", "HPC2N"} {
		t.Run(trace, func(t *testing.T) {
			t.Parallel()
			if trace == "HPC2N" && testing.Short() {
				t.Skip("the longest trace")
			}
			w := openWorkload(t, testDataPath(t, "traces/"+trace+".swf.gz"))
			for _, policy := range []sched.Policy{sched.Easy, sched.FCFS} {
				want := gunzip(t, testDataPath(t, fmt.Sprintf("schedules/%s.%s.csv.gz", trace, policy)))
				for _, hosts := range []int{1, 7} {
					if got := jobsCSV(simulate(t, spread(t, w, hosts), simdriver.Scenario{Policy: policy, Cores: hosts})); got != want {
						t.Errorf("%s on %d hosts differs from the reference:\n%.600s", policy, hosts, cmp.Diff(want, got))
					}
				}
			}
		})
	}
}

func BenchmarkSimulateHPC2N(b *testing.B) {
	w := openWorkload(b, testDataPath(b, "traces/HPC2N.swf.gz"))
	b.ReportAllocs()
	for b.Loop() {
		simulate(b, w, simdriver.Scenario{})
	}
}

func TestFiguresAndCSV(t *testing.T) {
	result := simulate(t, traceOf(4,
		traceJob(9, 100, 40, 4), traceJob(2, 100, 5, 2), traceJob(9, 110, 20, 2), traceJob(1, 120, 35, 2),
	), simdriver.Scenario{})

	// The waits are 0, 40, 30 and 25 seconds, and the slowdowns 1, 45/10, 50/20 and 60/35.
	want := simdriver.Stats{
		Jobs: 4, MeanWait: 23750 * time.Millisecond, MedianWait: 27500 * time.Millisecond,
		P95Wait: 40 * time.Second, MaxWait: 40 * time.Second,
		MeanSlowdown: (1 + 4.5 + 2.5 + 60.0/35) / 4, Makespan: 80 * time.Second,
	}
	near := cmp.Comparer(func(a, b float64) bool { return max(a-b, b-a) < 1e-9 })
	if diff := cmp.Diff(want, result.Stats(), near); diff != "" {
		t.Errorf("stats (-want +got):\n%s", diff)
	}
	if want := (160.0 + 10 + 40 + 70) / (4 * 80); !cmp.Equal(want, result.Utilisation, near) {
		t.Errorf("utilisation = %v, want %v", result.Utilisation, want)
	}
	const csv = "job_id,submit,start,end,procs\n1,120,145,180,2\n2,100,140,145,2\n9,100,100,140,4\n9,110,140,160,2\n"
	if got := jobsCSV(result); got != csv {
		t.Errorf("CSV:\n%swant:\n%s", got, csv)
	}
}

func withQueue(queue sched.Queue) func(sched.Config) sched.Config {
	return func(c sched.Config) sched.Config {
		queue.Name = "only"
		c.Queues = []sched.Queue{queue}
		return c
	}
}

func TestAJobThatCanNeverRunEndsTheSimulationAndIsListed(t *testing.T) {
	// The window wakes the core twice a day for ever.
	result := simulate(t, traceOf(8, traceJob(1, 0, 10, 8), traceJob(2, 1, 10, 2)), simdriver.Scenario{
		EditConfig: withQueue(sched.Queue{DispatchWindow: "1:00-2:00"}),
		EditHost:   func(h sched.Host) (sched.Host, bool) { h.Slots = 4; return h, true },
	})
	wantFates(t, result, map[string]string{"1": "stuck", "2": "3600-3610"})
	if reason := result.Jobs[0].Stuck; !strings.Contains(reason, "8 slots") {
		t.Errorf("reason = %q, want it to name the 8 slots", reason)
	}
}

func TestQueueRulesApplyToATrace(t *testing.T) {
	t.Run("a run window stops the job's clock", func(t *testing.T) {
		result := simulate(t, traceOf(1, traceJob(1, 0, 5400, 1)), simdriver.Scenario{EditConfig: withQueue(sched.Queue{RunWindow: "0:00-1:00"})})
		wantFates(t, result, map[string]string{"1": "0-88200"})
	})
	t.Run("a run limit refuses or cuts short", func(t *testing.T) {
		unlimited := traceJob(2, 0, 500, 1)
		unlimited.Limit = 0
		result := simulate(t, traceOf(1, traceJob(1, 0, 500, 1), unlimited), simdriver.Scenario{EditConfig: withQueue(sched.Queue{MaxRunLimit: time.Minute})})
		wantFates(t, result, map[string]string{"1": "stuck", "2": "0-60"})
	})
}

func acctJob(id int64, submit, run time.Duration, detail workload.Detail) workload.Job {
	job := traceJob(id, submit, run, 1)
	job.Limit = 0
	if detail.End == 0 {
		detail.Start, detail.End, detail.Done = job.Submit, job.Submit+job.Run, detail.ExitCode == 0
	}
	job.Detail = &detail
	return job
}

func acctOf(slots int, jobs ...workload.Job) *simdriver.Workload {
	return simdriver.NewWorkload(&workload.Trace{Format: workload.LSBAcct, Hosts: []workload.Host{{Name: "h", Slots: slots}}, Jobs: jobs})
}

func TestAcctDependenciesFollowSimulatedFinishes(t *testing.T) {
	result := simulate(t, acctOf(8,
		acctJob(700, 10, 100, workload.Detail{Name: "build"}),
		acctJob(701, 10, 30, workload.Detail{ExitCode: 3}),
		acctJob(702, 11, 5, workload.Detail{Dependency: `done("build") && exit(701, > 2)`}),
		acctJob(703, 200, 5, workload.Detail{Dependency: "702"}),
		acctJob(704, 201, 5, workload.Detail{Dependency: "done(12)", Start: 300 * time.Second, End: 305 * time.Second}),
	), simdriver.Scenario{})
	wantFates(t, result, map[string]string{"700": "10-110", "701": "10-40", "702": "110-115", "703": "200-205", "704": "300-305"})
}

func TestAcctChainUnderOneName(t *testing.T) {
	jobs, want := []workload.Job{acctJob(1, 10, 10, workload.Detail{Name: "step"})}, map[string]string{"1": "10-20"}
	for id := int64(2); id <= 40; id++ {
		jobs = append(jobs, acctJob(id, 10, 10, workload.Detail{Name: "step", Dependency: "ended(step) && started(step)"}))
		want[fmt.Sprint(id)] = fmt.Sprintf("%d-%d", 10*id, 10*id+10)
	}
	wantFates(t, simulate(t, acctOf(8, jobs...), simdriver.Scenario{}), want)
}

func TestAcctJobsThatNeverStarted(t *testing.T) {
	jobs := []workload.Job{acctJob(1, 10, 40, workload.Detail{}), acctJob(2, 10, 0, workload.Detail{End: 45 * time.Second}),
		acctJob(3, 10, 0, workload.Detail{End: 500 * time.Second})}
	wantFates(t, simulate(t, acctOf(1, jobs...), simdriver.Scenario{}), map[string]string{"1": "10-50", "2": "killed", "3": "50-90"})
	wantFates(t, simulate(t, acctOf(3, jobs...), simdriver.Scenario{}), map[string]string{"1": "10-50", "2": "10-45", "3": "10-50"})
}

func TestAcctRepeatsAreCounted(t *testing.T) {
	job := acctJob(1, 10, 40, workload.Detail{})
	result := simulate(t, acctOf(4, job, job, acctJob(2, 10, 40, workload.Detail{})), simdriver.Scenario{})
	if n := result.Notes["recorded more than once, and simulated each time"]; n != 1 || result.Stats().Jobs != 3 {
		t.Errorf("notes = %v with %d jobs, want one repeat among 3", result.Notes, result.Stats().Jobs)
	}
}

func withLicences(n int64) func(sched.Config) sched.Config {
	return func(c sched.Config) sched.Config {
		c.Resources = []resmgr.Definition{{Name: "vcs", Kind: resmgr.KindNumber, Consumable: true, Shared: true}}
		c.Pools = []sched.Pool{{Name: "vcs", Values: []resmgr.NameValue{{Name: "vcs", Value: resmgr.Int(n)}}}}
		return c
	}
}

func TestAcctRequirementsApplyOnceTheClusterKnowsThem(t *testing.T) {
	detail := workload.Detail{Requirement: "select[type==AIX] rusage[vcs=1:mem=4000]"}
	w := acctOf(8, acctJob(1, 10, 10, detail), acctJob(2, 10, 10, detail))
	wantFates(t, simulate(t, w, simdriver.Scenario{}), map[string]string{"1": "10-20", "2": "10-20"})

	result := simulate(t, w, simdriver.Scenario{EditConfig: withLicences(1)})
	wantFates(t, result, map[string]string{"1": "10-20", "2": "20-30"})
	if n := result.Notes["with a requirement cut down to what the simulated cluster can supply"]; n != 2 {
		t.Errorf("notes = %v, want two requirements cut down", result.Notes)
	}
}

func TestRealAcctFilesRunWhole(t *testing.T) {
	for name, jobs := range map[string]int{"aws": 82, "xdmod": 2} {
		result := simulate(t, openWorkload(t, testDataPath(t, "lsb-acct/"+name+".lsb.acct")), simdriver.Scenario{})
		if got := result.Stats().Jobs; got != jobs {
			t.Errorf("%s: %d jobs ran, want %d", name, got, jobs)
		}
	}
}

func TestSimulateStopsWithItsContext(t *testing.T) {
	var jobs []workload.Job
	for i := range 1000 {
		jobs = append(jobs, traceJob(1, time.Duration(i), 5, 1))
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := simdriver.Simulate(ctx, traceOf(1, jobs...), simdriver.Scenario{Progress: func(ended, total int) {
		if ended > 0 && ended < total {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v, want the context's", err)
	}
}
