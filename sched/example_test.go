package sched_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

func Example() {
	core := sched.New()
	out, _ := core.Round(sched.Input{Changes: []sched.Change{
		sched.Config{
			Resources: []resmgr.Definition{{Name: "vcs", Kind: resmgr.KindNumber, Consumable: true, Shared: true}},
			Pools:     []sched.Pool{{Name: "vcs", Values: []resmgr.NameValue{{Name: "vcs", Value: resmgr.Int(1)}}}},
		},
		sched.Host{Name: "h1", Slots: 8},
		sched.Job{ID: 1, Requirement: "rusage[vcs=1]"},
		sched.Job{ID: 2, Requirement: "rusage[vcs=1]"},
	}})
	fmt.Println(out.Decisions)

	why, _ := core.Explain(sched.JobRef{ID: 2})
	fmt.Println(why.Summary)

	out, _ = core.Round(sched.Input{Changes: []sched.Change{sched.Finish{Job: sched.JobRef{ID: 1}, Done: true}}})
	fmt.Println(out.Decisions)
	// Output:
	// [DISPATCH 1 h1*1 vcs=1 PEND 2 resource(vcs)]
	// not enough vcs is available: it needs 1 (1 of 1 in use)
	// [DISPATCH 2 h1*1 vcs=1]
}

// This strategy packs jobs onto the fullest hosts, keeps guests off one host, and starts first the user whose last
// job was the shortest.
func ExampleStrategy() {
	lastRun := func(v sched.View, job sched.Job) int64 {
		if seconds := v.Recall(job.User); seconds != nil {
			return seconds[0]
		}
		return 0
	}
	strategy := sched.Strategy{
		Name:   "brief",
		Rank:   lastRun,
		Filter: func(request sched.Job, host sched.Host) bool { return request.User != "guest" || host.Name != "big" },
		Score:  func(_ sched.View, _ sched.Job, host sched.HostView) int64 { return -int64(host.FreeSlots()) },
		Ended:  func(m *sched.Memory, e sched.Ending) { m.Set(e.Job.User, int64(e.Ran/time.Second)) },
		Explain: func(v sched.View, job sched.Job) string {
			return fmt.Sprintf("the last job of %s ran for %d s", job.User, lastRun(v, job))
		},
	}
	core := sched.New(sched.WithStrategy(strategy))
	out, _ := core.Round(sched.Input{Changes: []sched.Change{
		sched.Host{Name: "big", Slots: 2}, sched.Host{Name: "small", Slots: 1},
		sched.Job{ID: 1, User: "ann"}, sched.Job{ID: 2, User: "guest", Slots: 2},
	}})
	fmt.Println(out.Decisions)
	why, _ := core.Explain(sched.JobRef{ID: 2})
	fmt.Println(why.Summary)

	out, _ = core.Round(sched.Input{Now: int64(time.Minute), Changes: []sched.Change{
		sched.Finish{Job: sched.JobRef{ID: 1}, Done: true},
		sched.Job{ID: 3, User: "ann", Slots: 3}, sched.Job{ID: 4, User: "bob", Slots: 3},
	}})
	fmt.Println(out.Decisions)
	why, _ = core.Explain(sched.JobRef{ID: 3})
	fmt.Println(why.Note)
	// Output:
	// [DISPATCH 1 small*1 PEND 2 never]
	// no host can ever meet its request for 2 slots (1 host ruled out by strategy brief; 1 host short of slots, with at most 1)
	// [DISPATCH 4 small*1 big*2 PEND 3 slots]
	// Strategy brief: the last job of ann ran for 60 s
}

func ExampleWithPicker() {
	widestFirst := func(p *sched.Pass) {
		byWidth := func(a, b sched.JobRef) int { return p.Job(b).Slots - p.Job(a).Slots }
		for _, job := range slices.SortedStableFunc(p.Waiting(), byWidth) {
			p.Start(job)
		}
	}
	core := sched.New(sched.WithPicker(widestFirst))
	out, _ := core.Round(sched.Input{Changes: []sched.Change{
		sched.Host{Name: "h1", Slots: 2}, sched.Job{ID: 1}, sched.Job{ID: 2, Slots: 2},
	}})
	fmt.Println(out.Decisions)
	// Output: [DISPATCH 2 h1*2 PEND 1 slots]
}
