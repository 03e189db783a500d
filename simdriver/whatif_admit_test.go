package simdriver_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/internal/test/replaytest"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
)

func withQueues(queues ...sched.Queue) func(sched.Config) sched.Config {
	return func(cfg sched.Config) sched.Config {
		cfg.Queues = queues
		return cfg
	}
}

// lastSeen simulates, and returns each job as the core last had it.
func lastSeen(t *testing.T, w *simdriver.Workload, edit func(sched.Config) sched.Config) (map[int64]sched.JobStatus, *simdriver.Result) {
	seen := map[int64]sched.JobStatus{}
	result := simulate(t, w, simdriver.Scenario{EditConfig: edit, Observe: func(c *sched.Core, _ sched.Input, _ sched.Outcome) {
		for status := range c.Jobs() {
			seen[status.Ref.ID] = status
		}
	}})
	return seen, result
}

func (r *scriptedRun) admitted(job sched.Job) sched.Job {
	job, _, err := r.core.Admit(job)
	if err != nil {
		r.t.Fatal(err)
	}
	return job
}

func TestAWhatIfDerivesAJobAfreshFromItsRequest(t *testing.T) {
	short := sched.Queue{Name: "short", DefaultRunLimit: 20 * time.Second, MaxJobSlots: 2}
	run := newScriptedRun(t, t.TempDir(), sched.Config{Queues: []sched.Queue{short}}, sched.Host{Name: "h1", Slots: 16})
	run.at(1, run.admitted(sched.Job{ID: 1, MaxSlots: 4, Begin: int64(10 * time.Second)}))
	run.record(2)
	old := sched.Job{ID: 3, Queue: "short", RunLimit: 20 * time.Second, MaxSlots: 2}
	run.at(10, run.admitted(sched.Job{ID: 2, MaxSlots: 4}), old)
	run.at(12, sched.Modify{Job: run.admitted(sched.Job{ID: 2, MaxSlots: 4, Name: "renamed"})})
	run.at(30, run.done(1), run.done(2), run.done(3))
	w := run.workload()

	short.DefaultRunLimit = time.Second
	for limit, end := range map[time.Duration]string{5 * time.Second: "10-15", time.Hour: "10-30"} {
		seen, result := lastSeen(t, w, withQueues(short, sched.Queue{Name: "long", Default: true, DefaultRunLimit: limit, MaxJobSlots: 3}))
		wantFates(t, result, map[string]string{"1": end, "2": end, "3": "10-30"})
		derived := sched.Job{Queue: "long", RunLimit: limit, MaxSlots: 3}
		for id, want := range map[int64]sched.Job{1: derived, 2: derived, 3: old} {
			if got := seen[id].Job; got.Queue != want.Queue || got.RunLimit != want.RunLimit || got.MaxSlots != want.MaxSlots {
				t.Errorf("with a default of %s, job %d is %+v", limit, id, got)
			}
		}
		lifted := result.Notes["stopped at the recorded run limit, though the scenario would let it run on"]
		if (lifted == 2) != (limit == time.Hour) {
			t.Errorf("with a default of %s, the notes are %v", limit, result.Notes)
		}
	}
}

func TestAWhatIfFollowsANewRunLimitOfARunningJob(t *testing.T) {
	normal := sched.Queue{Name: "normal", DefaultRunLimit: time.Minute}
	run := newScriptedRun(t, t.TempDir(), sched.Config{Queues: []sched.Queue{normal}}, sched.Host{Name: "h1", Slots: 1}).record(1)
	run.at(10, run.admitted(sched.Job{ID: 1}))
	run.at(15, sched.Modify{Job: run.admitted(sched.Job{ID: 1, RunLimit: time.Hour})})
	run.at(100, run.done(1))
	w := run.workload()

	normal.DefaultRunLimit = 10 * time.Second
	for _, edit := range []func(sched.Config) sched.Config{nil, withQueues(normal)} {
		seen, result := lastSeen(t, w, edit)
		wantFates(t, result, map[string]string{"1": "10-100"})
		if end := time.Duration(seen[1].EstimatedEnd); end != time.Hour+10*time.Second {
			t.Errorf("the estimated end is %s", end)
		}
	}
}

func TestAWhatIfAdmitsUnderTheConfigurationOfTheSameRound(t *testing.T) {
	run := newScriptedRun(t, t.TempDir(), sched.Host{Name: "h1", Slots: 1}).record(1)
	run.at(5, sched.Config{Queues: []sched.Queue{{Name: "fresh"}}}, sched.Host{Name: "h2", Slots: 1},
		sched.Job{ID: 1, Queue: "fresh", Hosts: []string{"h2"}})
	run.at(9, run.done(1))
	_, result := lastSeen(t, run.workload(), func(cfg sched.Config) sched.Config { return cfg })
	wantFates(t, result, map[string]string{"1": "5-9"})
}

func TestAWhatIfDropsNoFieldOfAJob(t *testing.T) {
	want := replaytest.FullJob()
	want.Submitted = int64(10 * time.Second)
	config := sched.Config{Queues: []sched.Queue{{Name: "normal", DefaultRunLimit: want.RunLimit, MaxJobSlots: want.MaxSlots}}}
	config.Applications = []sched.Application{{Name: want.Application, Default: true}}
	reservation := sched.AdvanceReservation{Name: want.Reservation, Users: []string{"all"}, Hosts: []sched.Placement{{Host: "h1", Slots: want.Slots}}}
	bare := sched.Job{ID: want.ID, Array: want.Array, Held: true}
	for way, changes := range map[string][]sched.Change{"submitted": {want}, "modified": {bare, sched.Modify{Job: want}}} {
		run := newScriptedRun(t, t.TempDir(), config, sched.Host{Name: "h1", Slots: 1}, reservation).record(1)
		run.at(10, changes...)
		w := run.workload()
		for _, edit := range []func(sched.Config) sched.Config{nil, withQueues(config.Queues...)} {
			seen, _ := lastSeen(t, w, edit)
			if diff := cmp.Diff(want, seen[want.ID].Job); diff != "" {
				t.Errorf("%s (-want +got):\n%s", way, diff)
			}
		}
	}
}

func TestAnAddedHostCanRunAJobOfAnyLevel(t *testing.T) {
	run := newScriptedRun(t, t.TempDir(), sched.Host{Name: "h1", Slots: 1, Level: 2}).record(1)
	run.at(10, sched.Job{ID: 1, MinLevel: 2}, sched.Job{ID: 2, MinLevel: 2})
	run.at(20, run.done(1))
	run.at(30, run.done(2))
	result := simulate(t, run.workload(), simdriver.Scenario{AddHosts: []sched.Host{{Name: "h2", Slots: 1}}})
	wantFates(t, result, map[string]string{"1": "10-20", "2": "10-20"})
}
