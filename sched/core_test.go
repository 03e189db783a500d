package sched_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/myxce/xce/sched"
)

func TestBadChangesAreSkippedAndTheRestApply(t *testing.T) {
	c := sched.New()
	out := mustRound(t, c, sched.Input{Changes: []sched.Change{
		nil, sched.Host{}, sched.RemoveHost{Name: "h9"}, sched.Load{Host: "h9"}, sched.SetValues{Pool: "p"},
		sched.QueueState{Queue: "q"}, sched.Finish{Job: sched.JobRef{ID: 7}}, sched.Requeue{Job: sched.JobRef{ID: 7}},
		sched.Hold{Job: sched.JobRef{ID: 7}}, sched.Modify{Job: sched.Job{ID: 7}}, sched.Running{Job: sched.JobRef{ID: 7}},
		sched.Job{ID: 8, Array: []sched.Range{{First: 1, Last: 2_000_000, Step: 1}}},
		sched.Host{Name: "h1", Slots: 1}, sched.Job{ID: 1}, sched.Job{ID: 1},
	}})
	if len(out.Warnings) != 13 || fmt.Sprint(out.Decisions) != "[DISPATCH 1 h1*1]" {
		t.Errorf("decisions %v, warnings:\n%s", out.Decisions, strings.Join(out.Warnings, "\n"))
	}
}

func TestTimeMayNotGoBack(t *testing.T) {
	c := sched.New()
	mustRound(t, c, sched.Input{Now: 10})
	if _, err := c.Round(sched.Input{Now: 9, Changes: []sched.Change{sched.Job{ID: 1}}}); err == nil {
		t.Fatal("the round was accepted")
	}
	if _, known := c.Job(sched.JobRef{ID: 1}); known {
		t.Error("the refused round changed the core")
	}
}

func TestAnAttemptIsChargedOnce(t *testing.T) {
	c := sched.New()
	first := mustRound(t, c, sched.Input{Changes: []sched.Change{sched.Host{Name: "h1", Slots: 3}, sched.Job{ID: 1, Slots: 2}}})
	dispatch := first.Decisions[0]
	restated := mustRound(t, c, sched.Input{Changes: []sched.Change{sched.Running{Job: dispatch.Job, Allocation: dispatch.Allocation}}})
	if restated.Digest != first.Digest {
		t.Errorf("stating the allocation again changed the accounts:\n%s", describeAccounts(c))
	}
	if _, err := c.Follow(sched.Input{}, first); err == nil || !strings.Contains(err.Error(), "not waiting") {
		t.Errorf("a second dispatch of the job gives %v", err)
	}
}

// Recordings store digests, so a change of the function would make every one of them fail to verify.
func TestDigestIsStable(t *testing.T) {
	s := newScenario(t)
	s.configure(nil, "resource vcs shared\npool vcs values=vcs:2")
	s.round(nil, "host h1 slots=4 values=maxmem:100\nsubmit 1 n=2 array=1-3 R=rusage[vcs=1,mem=10]")
	if got, want := s.core.Checkpoint().Digest, uint64(0x596e15d487df6bfd); got != want {
		t.Errorf("the digest is %#x, want %#x", got, want)
	}
}

// Many touches at once rebuild a ranking, and many idle classes are dropped. Neither may change a decision.
func TestLargeClusterAgreesWithARestoredCore(t *testing.T) {
	c := sched.New()
	var changes []sched.Change
	for i := range 1500 {
		changes = append(changes, sched.Host{Name: fmt.Sprint("h", i), Slots: 2 + i%3, Values: fields{"v": "maxmem:9000"}.values("v")})
	}
	id := int64(0)
	for round := range 8 {
		for range 4000 {
			id++
			changes = append(changes, sched.Job{
				ID: id, Slots: 1 + int(id%2), RunLimit: time.Duration(1+id%50) * time.Minute,
				Requirement: fmt.Sprintf("rusage[mem=%d] order[%s]", id%5000, []string{"slots", "r1m"}[id%7%2]),
			})
		}
		restored, _ := sched.Restore(c.Checkpoint())
		in := sched.Input{Now: int64(round) * int64(time.Minute), Changes: changes}
		out, cold := mustRound(t, c, in), mustRound(t, restored, in)
		if !slices.EqualFunc(out.Decisions, cold.Decisions, sched.Decision.Equal) {
			t.Fatalf("round %d differs after a restore", round)
		}
		changes = nil
		for job := range c.Jobs() {
			if job.State == "RUN" && job.Ref.ID%5 != 0 || job.State == "PEND" && job.Ref.ID%3 != 0 {
				changes = append(changes, sched.Finish{Job: job.Ref})
			}
		}
	}
}

func TestRangesInvertIndices(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		indices := rapid.SliceOfDistinct(rapid.IntRange(1, 40), rapid.ID).Draw(t, "indices")
		slices.Sort(indices)
		if got := must(sched.ExpandRanges(sched.RangesOf(indices))); !slices.Equal(got, indices) {
			t.Fatalf("%v comes back as %v", indices, got)
		}
	})
}

func TestUsageFallsToATenthInFiveHours(t *testing.T) {
	u := sched.Usage{}.Add(0, 100*time.Hour).Add(int64(5*time.Hour), time.Hour)
	if got := u.CPUTime.Round(time.Second); got != 11*time.Hour {
		t.Errorf("usage is %s", got)
	}
}
