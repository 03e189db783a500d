package sched_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/internal/test/replaytest"
	"github.com/myxce/xce/sched"
)

var preemptingQueues = sched.Config{Queues: []sched.Queue{{Name: "normal"}, {Name: "urgent", Priority: 1, Preempts: []string{"normal"}}}}

func wantDecisions(t *testing.T, out sched.Outcome, want string) {
	t.Helper()
	if got := fmt.Sprint(out.Decisions); got != want {
		t.Fatalf("decided %s, want %s", got, want)
	}
}

func TestAFilteredHostIsNeitherPreemptedOnNorReserved(t *testing.T) {
	c := sched.New(sched.WithStrategy(sched.Strategy{
		Name: "secure",
		Filter: func(request sched.Job, host sched.Host) bool {
			return request.Project != "secret" || host.Name == "vault"
		},
		Score: func(_ sched.View, _ sched.Job, host sched.HostView) int64 { return int64(len(host.Name())) },
	}))
	wantDecisions(t, apply(t, c, 0, preemptingQueues, sched.Host{Name: "open", Slots: 2}, sched.Host{Name: "vault", Slots: 1},
		sched.Job{ID: 1}, sched.Job{ID: 2}), "[DISPATCH 1 vault*1 DISPATCH 2 open*1]")
	secret := sched.Job{ID: 3, Queue: "urgent", Project: "secret"}
	wantDecisions(t, apply(t, c, time.Second, secret), "[PREEMPT 1 for 3 DISPATCH 3 vault*1]")
	secret.ID = 4
	wantDecisions(t, apply(t, c, time.Second, secret, sched.Job{ID: 5}), "[DISPATCH 5 open*1 PEND 4 slots]")
	why, _ := c.Explain(sched.JobRef{ID: 4})
	if text := why.String(); !why.Reserved || !strings.Contains(text, "1 host ruled out by strategy secure (open)") {
		t.Errorf("why:\n%s", text)
	}
}

func TestAUsersOrderAndPreferencesCountBeforeTheStrategy(t *testing.T) {
	c := sched.New(sched.WithStrategy(sched.Strategy{
		Rank:  func(_ sched.View, job sched.Job) int64 { return -job.ID },
		Score: func(_ sched.View, _ sched.Job, host sched.HostView) int64 { return int64(host.Slots()) },
	}))
	wantDecisions(t, apply(t, c, 0, sched.Host{Name: "a", Slots: 1}, sched.Host{Name: "b", Slots: 9},
		sched.Job{ID: 1, Priority: 1}, sched.Job{ID: 2, Rank: -1}, sched.Job{ID: 3, Hosts: []string{"a+1", "others"}}, sched.Job{ID: 4, User: "ann"},
	), "[DISPATCH 1 b*1 DISPATCH 2 b*1 DISPATCH 4 b*1 DISPATCH 3 a*1]")
	if c.Strategy() != "unnamed" {
		t.Errorf("the strategy is called %q", c.Strategy())
	}
}

func TestBackfillHasItsOwnOrderAndKeepsToTheBudget(t *testing.T) {
	c := sched.New(sched.WithStrategy(sched.Strategy{
		Name: "shortest", RankBackfill: func(_ sched.View, job sched.Job) int64 { return int64(job.RunLimit) },
	}))
	apply(t, c, 0, sched.Host{Name: "h1", Slots: 9}, sched.Job{ID: 1, RunLimit: time.Hour})
	in := sched.Input{Budget: 4, Changes: []sched.Change{
		sched.Job{ID: 2, Slots: 9}, sched.Job{ID: 3, RunLimit: 2 * time.Minute},
		sched.Job{ID: 4, RunLimit: time.Minute, Array: []sched.Range{{First: 1, Last: 5, Step: 1}}},
	}}
	var rounds [][]int64
	for again := true; again; in.Changes = nil {
		out := mustRound(t, c, in)
		var started []int64
		for _, d := range out.Decisions {
			if d.Kind == sched.Dispatch {
				started = append(started, d.Job.ID)
			}
		}
		rounds, again = append(rounds, started), len(started) > 0
		in.Now++
	}
	if diff := cmp.Diff([][]int64{{4, 4, 4, 4}, {4, 3}, nil}, rounds); diff != "" {
		t.Errorf("jobs started in each round (-want +got):\n%s", diff)
	}
}

func TestAStrategyHearsOnlyOfJobsThatRan(t *testing.T) {
	var heard []string
	c := sched.New(sched.WithStrategy(sched.Strategy{Name: "ear", Ended: func(_ *sched.Memory, e sched.Ending) {
		heard = append(heard, fmt.Sprint(e.Job.Name, " ", e.Finish.Job, " ", e.Finish.ExitCode, " ", e.Ran, " ", time.Duration(e.Ended-e.Started)))
	}}))
	first := sched.JobRef{ID: 1, Index: 1}
	apply(t, c, 0, sched.Host{Name: "h1", Slots: 1}, sched.Job{ID: 1, Name: "sweep", Array: []sched.Range{{First: 1, Last: 2, Step: 1}}})
	apply(t, c, time.Minute, sched.Hold{Job: first})
	apply(t, c, 5*time.Minute, sched.Hold{Job: first, Release: true})
	apply(t, c, 7*time.Minute, sched.Finish{Job: sched.JobRef{ID: 1}}, sched.Finish{Job: first, ExitCode: 3}, sched.Config{})
	if want := []string{"sweep 1[1] 3 3m0s 7m0s"}; !slices.Equal(heard, want) {
		t.Errorf("heard %q, want %q", heard, want)
	}
}

func TestCoresThatShareAStrategyLearnApart(t *testing.T) {
	option := sched.WithStrategy(replaytest.Learner())
	origin := sched.New(option)
	apply(t, origin, 0, sched.Host{Name: "h1", Slots: 2}, sched.Job{ID: 1, User: "ann"}, sched.Job{ID: 2, User: "ann"})
	apply(t, origin, time.Second, replaytest.Done(1))
	cp := origin.Checkpoint()
	var group sync.WaitGroup
	for seconds := int64(1); seconds <= 4; seconds++ {
		group.Go(func() {
			c, _ := sched.Restore(cp, option)
			must(c.Round(sched.Input{Now: seconds * int64(time.Second), Changes: []sched.Change{replaytest.Done(2), sched.Config{}}}))
			want := sched.StrategyState{Name: "learner", Memory: []sched.Memo{{Key: "ann", Values: []int64{1 + seconds}}}}
			if diff := cmp.Diff(want, c.StrategyState()); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
	group.Wait()

	other, warnings := sched.Restore(cp, sched.WithStrategy(sched.Strategy{Name: "other"}))
	if len(warnings) != 1 || !strings.Contains(warnings[0], `"learner"`) || len(other.StrategyState().Memory) > 0 {
		t.Errorf("another strategy restores %v, and warns of %q", other.StrategyState(), warnings)
	}
}

func TestMemoryForgetsWhatWasSetLongestAgo(t *testing.T) {
	var m sched.Memory
	threeMiB := make([]int64, 3<<20/8)
	for _, key := range []string{"a", "b", "a", "c"} {
		m.Set(key, threeMiB...)
	}
	m.Set("too large", slices.Repeat(threeMiB, 3)...)
	m.Set("gone", 1)
	m.Set("gone")
	m.Get("a")[0] = 7
	kept := slices.DeleteFunc([]string{"a", "b", "c", "too large", "gone"}, func(key string) bool { return m.Get(key) == nil })
	if !slices.Equal(kept, []string{"a", "c"}) || m.Get("a")[0] != 0 {
		t.Errorf("kept %q, and a starts with %d", kept, m.Get("a")[0])
	}
}
