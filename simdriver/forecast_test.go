package simdriver_test

import (
	"fmt"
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

// habitual knows that every job of ann's takes 10 minutes.
func habitual() *simdriver.Forecaster {
	f := &simdriver.Forecaster{}
	for range 16 {
		for _, queue := range []string{"normal", "urgent"} {
			f.Learn(sched.Ending{Job: sched.Job{User: "ann", Queue: queue, Slots: 1}, Ran: 10 * time.Minute})
		}
	}
	return f
}

// forecastOf gives "earliest likely latest" in minutes, with ? for a time that is not known, and then the cause of that.
func forecastOf(t *testing.T, f *simdriver.Forecaster, core *sched.Core, ref sched.JobRef) string {
	t.Helper()
	forecasts, err := f.Forecast(t.Context(), core.Checkpoint())
	if err != nil {
		t.Fatal(err)
	}
	forecast, covered := forecasts.Of(ref)
	if !covered {
		return "not covered"
	}
	var words []string
	for _, at := range []time.Time{forecast.Earliest, forecast.Likely, forecast.Latest} {
		if at.IsZero() {
			words = append(words, "?")
		} else {
			words = append(words, fmt.Sprint(at.Sub(forecast.Made).Round(time.Second).Minutes()))
		}
	}
	return strings.TrimSpace(strings.Join(words, " ") + " " + forecast.Unknown)
}

func TestAForecastFollowsEveryRuleOrSaysThatItCannot(t *testing.T) {
	ann := func(job sched.Job) sched.Job { job.User = "ann"; return job }
	first, second := ann(sched.Job{ID: 1}), ann(sched.Job{ID: 2})
	preempting := func(requeue bool) sched.Config {
		return sched.Config{Queues: []sched.Queue{{Name: "normal", RequeuePreempted: requeue}, {Name: "urgent", Priority: 1, Preempts: []string{"normal"}}}}
	}
	urgent := ann(sched.Job{ID: 3, Queue: "urgent", Begin: int64(time.Second + 4*time.Minute)})
	licensed := sched.Config{
		Resources: []resmgr.Definition{{Name: "vcs", Kind: resmgr.KindNumber, Consumable: true, Shared: true, Dynamic: true}},
		Pools:     []sched.Pool{{Name: "vcs", Values: []resmgr.NameValue{{Name: "vcs", Value: resmgr.Int(2)}}}},
	}
	for name, test := range map[string]struct {
		changes []sched.Change
		// later come in a second round. The forecast is for job 2, or its element index.
		later  []sched.Change
		index  int
		unread bool
		want   string
	}{
		"learnt":     {changes: []sched.Change{first, second}, want: "10 10 10"},
		"running":    {changes: []sched.Change{second}, want: "not covered"},
		"only limit": {changes: []sched.Change{sched.Job{ID: 1, RunLimit: 64 * time.Minute}, second}, unread: true, want: "4 16 64"},
		"no limit":   {changes: []sched.Change{first, second}, unread: true, want: "? ? ? it waits for jobs that are suspended, or that have no run limit"},
		"stopped":    {changes: []sched.Change{first, second}, later: []sched.Change{sched.Hold{Job: sched.JobRef{ID: 1}}}, want: "? ? ? it waits for jobs that are suspended"},
		"held":       {changes: []sched.Change{sched.Job{ID: 2, Held: true}}, want: "? ? ? it is held"},
		"held array": {index: 1, changes: []sched.Change{sched.Job{ID: 2, Held: true, Array: []sched.Range{{First: 1, Last: 2, Step: 1}}}}, want: "? ? ? it is held"},
		"too wide":   {changes: []sched.Change{sched.Job{ID: 2, Slots: 9}}, want: "? ? ? "},
		"begin":      {changes: []sched.Change{sched.Job{ID: 2, Begin: int64(time.Second + 1000*time.Hour)}}, want: "60000 60000 60000"},
		"maintenance": {want: "60000 60000 60000", changes: []sched.Change{
			sched.AdvanceReservation{Name: "move", Hosts: []sched.Placement{{Host: "h1"}}, Begin: 1, End: int64(time.Second + 1000*time.Hour)}, second,
		}},
		"on failure":  {changes: []sched.Change{first, sched.Job{ID: 2, Dependency: "exit(1)"}}, want: "? ? ? even if the jobs ahead of it all succeed"},
		"on too wide": {changes: []sched.Change{first, sched.Job{ID: 3, Slots: 9}, sched.Job{ID: 2, Dependency: "done(3)"}}, unread: true, want: "? ? ? the jobs that it depends on have no forecast"},
		"dependency":  {changes: []sched.Change{sched.Host{Name: "h2", Slots: 1}, first, sched.Job{ID: 2, Dependency: "done(1)"}}, want: "10 10 10"},
		"throttle": {index: 4, want: "30 30 30", changes: []sched.Change{
			sched.Host{Name: "h2", Slots: 9}, ann(sched.Job{ID: 2, Array: []sched.Range{{First: 1, Last: 5, Step: 1}}, Throttle: 1}),
		}},
		"suspension": {changes: []sched.Change{preempting(false), first, second, urgent}, want: "20 20 20"},
		"requeue":    {changes: []sched.Change{preempting(true), first, second, urgent}, want: "24 24 24"},
		"outsider's licence": {want: "10 10 10", changes: []sched.Change{
			licensed, sched.Host{Name: "h2", Slots: 9}, sched.PoolReport{Pool: "vcs", Resource: "vcs", Free: resmgr.One},
			ann(licensedJob(1)), ann(licensedJob(2)),
		}},
		"load of a job": {want: "10 10 10", changes: []sched.Change{
			sched.Host{Name: "h1", Slots: 2, Thresholds: []resmgr.Threshold{{Resource: "r1m", Sched: resmgr.Int(1)}}},
			sched.Load{Host: "h1", Values: []resmgr.NameValue{{Name: "r1m", Value: resmgr.Int(0)}}}, first,
		}, later: []sched.Change{sched.Load{Host: "h1", Values: []resmgr.NameValue{{Name: "r1m", Value: resmgr.Int(4)}}}, second}},
	} {
		t.Run(name, func(t *testing.T) {
			run := newScriptedRun(t, "", sched.Host{Name: "h1", Slots: 1})
			run.at(1, test.changes...)
			run.at(1, test.later...)
			f := habitual()
			if test.unread {
				f = &simdriver.Forecaster{}
			}
			if got := forecastOf(t, f, run.core, sched.JobRef{ID: 2, Index: test.index}); !strings.HasPrefix(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestARangeWidensWithTheWaitForRoomButNotWithThatForATime(t *testing.T) {
	f := &simdriver.Forecaster{}
	for i := range 32 {
		f.Learn(sched.Ending{Job: sched.Job{User: "ann", Queue: "normal", Slots: 1}, Ran: time.Duration(60+i%2) * time.Minute})
	}
	for begin, want := range map[time.Duration]string{0: "30 60 80", 50 * time.Minute: "60 60 61"} {
		run := newScriptedRun(t, "", sched.Host{Name: "h1", Slots: 1})
		run.at(1, sched.Job{ID: 1, User: "ann"}, sched.Job{ID: 2, User: "ann", Begin: int64(begin)})
		if got := forecastOf(t, f, run.core, sched.JobRef{ID: 2}); got != want {
			t.Errorf("with a begin after %s: got %q, want %q", begin, got, want)
		}
	}
}

func TestAForecastExpectsUrgentJobsToArriveAsTheyDid(t *testing.T) {
	const now = 8 * 24 * 3600
	f := habitual()
	for at := 5 * time.Minute; at < now*time.Second; at += 24 * time.Hour {
		job := sched.Job{User: "ann", Queue: "urgent", Slots: 1, Submitted: int64(at)}
		f.Learn(sched.Ending{Job: job, Ended: int64(at + 10*time.Minute), Ran: 10 * time.Minute})
	}
	run := newScriptedRun(t, "", sched.Host{Name: "h1", Slots: 1}, sched.Config{Queues: []sched.Queue{{Name: "normal"}, {Name: "urgent", Priority: 1}}})
	run.at(now, sched.Job{ID: 1, User: "ann"}, sched.Job{ID: 2, User: "ann"})
	if got := forecastOf(t, f, run.core, sched.JobRef{ID: 2}); got != "20 20 20" {
		t.Errorf("got %q, want 20 minutes", got)
	}
}

func TestAForecastThatRunsOutOfTimeSaysSo(t *testing.T) {
	run := newScriptedRun(t, "", sched.Host{Name: "h1", Slots: 1}, sched.Job{ID: 1, User: "ann"}, sched.Job{ID: 2, User: "ann"})
	f := habitual()
	f.TimeLimit = 1
	if got := forecastOf(t, f, run.core, sched.JobRef{ID: 2}); !strings.HasPrefix(got, "? ? ? too many jobs") {
		t.Errorf("got %q", got)
	}
}

// The past of a simulation is every decision and forecast before a moment.
func pastOf(t *rapid.T, jobs []workload.Job, policy sched.Policy, until time.Duration) (past []string, result *simdriver.Result) {
	result = simulate(t, traceOf(4, jobs...), simdriver.Scenario{
		Policy: policy, ForecastEvery: 3,
		Observe: func(core *sched.Core, in sched.Input, out sched.Outcome) {
			if in.Now <= int64(until) {
				past = append(past, fmt.Sprint(in.Now, out.Decisions, core.StrategyState()))
			}
		},
	})
	for _, forecast := range result.Forecasts {
		if forecast.Made.UnixNano() <= int64(until) {
			past = append(past, fmt.Sprint(forecast))
		}
	}
	return past, result
}

func TestRunTimesOfJobsThatHaveNotEndedChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		minutes := func(least, most int) time.Duration {
			return time.Duration(rapid.IntRange(least, most).Draw(t, "minutes")) * time.Minute
		}
		var jobs []workload.Job
		var submit time.Duration
		for id := range rapid.Int64Range(8, 24).Draw(t, "jobs") {
			submit += minutes(0, 30)
			jobs = append(jobs, workload.Job{
				ID: id + 1, User: rapid.SampledFrom([]string{"ann", "bob"}).Draw(t, "user"), Slots: rapid.IntRange(1, 4).Draw(t, "slots"),
				Submit: submit, Run: minutes(1, 120), Limit: rapid.SampledFrom([]time.Duration{0, 2 * time.Hour, 9 * time.Hour}).Draw(t, "limit"),
			})
		}
		policy := rapid.SampledFrom([]sched.Policy{sched.Adaptive, sched.Easy}).Draw(t, "policy")
		until := jobs[len(jobs)*2/3].Submit
		want, result := pastOf(t, jobs, policy, until)

		changed := slices.Clone(jobs)
		for i, job := range result.Jobs {
			if job.End > until {
				ran := max(0, until-job.Start)
				changed[i].Run = ran + minutes(1, max(1, int((2*time.Hour-ran)/time.Minute)))
			}
		}
		got, _ := pastOf(t, changed, policy, until)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("the future leaks (-before +after):\n%s", diff)
		}
	})
}

func TestForecastsChangeNoScheduleAndAreWrittenInItsTimes(t *testing.T) {
	w := traceOf(1, traceJob(7, 100, 64, 1), traceJob(8, 100, 5, 1), traceJob(9, 101, 5, 1))
	result := simulate(t, w, simdriver.Scenario{ForecastEvery: 2})
	var csv strings.Builder
	if err := result.WriteForecastCSV(&csv); err != nil || csv.String() != "job_id,earliest,likely,latest\n8,104,116,164\n" {
		t.Errorf("got %q, %v", csv.String(), err)
	}
	if diff := cmp.Diff(jobsCSV(simulate(t, w, simdriver.Scenario{})), jobsCSV(result)); diff != "" {
		t.Errorf("(-without +with):\n%s", diff)
	}
}

func TestWithoutRunLimitsNothingBackfills(t *testing.T) {
	w := traceOf(2, traceJob(1, 0, 100, 1), traceJob(2, 1, 10, 2), traceJob(3, 2, 10, 1))
	unlimited, err := w.WithoutRunLimits()
	if err != nil {
		t.Fatal(err)
	}
	wantFates(t, simulate(t, unlimited, simdriver.Scenario{}), map[string]string{"1": "0-100", "2": "100-110", "3": "110-120"})
	wantFates(t, simulate(t, w, simdriver.Scenario{}), map[string]string{"1": "0-100", "2": "100-110", "3": "2-12"})
}
