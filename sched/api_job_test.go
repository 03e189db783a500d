package sched_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/internal/test/replaytest"
	"github.com/myxce/xce/sched"
)

func apply(t *testing.T, c *sched.Core, at time.Duration, changes ...sched.Change) sched.Outcome {
	t.Helper()
	return mustRound(t, c, sched.Input{Now: int64(at), Changes: changes})
}

func TestNoCopyOfAJobDropsAField(t *testing.T) {
	full := replaytest.FullJob()
	// A checkpoint keeps a job without these in a shorter form.
	plain := full
	plain.Array, plain.Throttle, plain.Dependency, plain.Derived.MaxSlots = nil, 0, "", 0
	capped := plain
	capped.Derived = full.Derived
	for _, want := range []sched.Job{full, plain, capped} {
		bare := sched.Job{ID: want.ID, Array: want.Array, Submitted: want.Submitted, Held: want.Held}
		for way, changes := range map[string][]sched.Change{
			"submitted": {want}, "modified": {bare, sched.Modify{Job: want}}, "reconfigured": {want, sched.Config{}},
		} {
			c := sched.New()
			apply(t, c, 0, changes...)
			status, _ := c.Job(sched.JobRef{ID: want.ID})
			copies := []sched.Job{status.Job}
			for change := range c.Checkpoint().Changes {
				if job, ok := change.(sched.Job); ok {
					copies = append(copies, job)
				}
			}
			if diff := cmp.Diff([]sched.Job{want, want}, copies); diff != "" {
				t.Errorf("%s, then inspected and in a checkpoint (-want +got):\n%s", way, diff)
			}
		}
	}
}

func TestANewRunLimitMovesTheEstimatedEnd(t *testing.T) {
	live, job := sched.New(), sched.Job{ID: 1, RunLimit: time.Hour}
	apply(t, live, 0, sched.Host{Name: "h1", Slots: 2}, job, sched.Job{ID: 2, Slots: 2}, sched.Job{ID: 3, RunLimit: 2 * time.Hour})
	job.RunLimit = 3 * time.Hour
	wantDecisions(t, apply(t, live, time.Minute, sched.Modify{Job: job}), "[DISPATCH 3 h1*1]")
	restored, _ := sched.Restore(live.Checkpoint())
	for _, c := range []*sched.Core{live, restored} {
		status, _ := c.Job(sched.JobRef{ID: 1})
		why, _ := c.Explain(sched.JobRef{ID: 2})
		if want := int64(3 * time.Hour); status.EstimatedEnd != want || why.ReservedStart != want {
			t.Errorf("job 1 ends at %d and job 2 starts at %d, want %d", status.EstimatedEnd, why.ReservedStart, want)
		}
	}
}

func TestAQueueKeepsItsJobsOffOlderAndSickHosts(t *testing.T) {
	c := sched.New()
	config := sched.Config{Queues: []sched.Queue{{Name: "normal", MinLevel: 2}}}
	wantDecisions(t, apply(t, c, 0, config, sched.Host{Name: "a", Slots: 1, Level: 1},
		sched.Host{Name: "b", Slots: 1, Level: 2, Fault: "its disk is full"}, sched.Host{Name: "c", Slots: 1, Level: 2},
		sched.Job{ID: 1}), "[DISPATCH 1 c*1]")
	apply(t, c, 0, sched.Job{ID: 2})
	wantDecisions(t, apply(t, c, 0, sched.Host{Name: "b", Slots: 1, Level: 2}), "[DISPATCH 2 b*1]")
}

func TestAJobWaitsForItsHostsToBeUpgraded(t *testing.T) {
	c := sched.New()
	apply(t, c, 0, preemptingQueues, sched.Host{Name: "new", Slots: 1, Level: 2}, sched.Host{Name: "old", Slots: 2, Level: 1},
		sched.Job{ID: 1, Hosts: []string{"old"}})
	job := sched.Job{ID: 2, Queue: "urgent", Slots: 3, MinLevel: 2}
	if _, warnings, err := c.Admit(job); err != nil || len(warnings) > 0 {
		t.Errorf("Admit: %q, %v", warnings, err)
	}
	wantDecisions(t, apply(t, c, 0, job, sched.Job{ID: 3, Hosts: []string{"old"}}), "[DISPATCH 3 old*1 PEND 2 hosts(upgrade)]")
	why, _ := c.Explain(sched.JobRef{ID: 2})
	if text := why.String(); why.Reserved || !strings.Contains(text, "1 host whose worker must be upgraded (old)") {
		t.Errorf("why:\n%s", text)
	}
	wantDecisions(t, apply(t, c, 0, sched.Host{Name: "old", Slots: 2, Level: 2}),
		"[PREEMPT 3 for 2 PREEMPT 1 for 2 DISPATCH 2 new*1 old*2]")
}
