package sched_test

import (
	"fmt"
	"slices"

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
