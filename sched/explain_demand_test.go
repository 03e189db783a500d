package sched_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/myxce/xce/sched"
)

func TestDemandIsACountOfEachJobsReason(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		for in := range w.history {
			w.round(in)
			got, want := map[string]int{}, map[string]int{}
			demands := w.core.Demand()
			for _, d := range demands {
				got[fmt.Sprint(d.Request, d.Reason)] = d.Jobs
			}
			for job := range w.core.Jobs() {
				if job.State == "PEND" || job.State == "PSUSP" {
					reason, _ := w.core.Reason(job.Ref)
					want[fmt.Sprint(requestOf(job.Job), reason)]++
				}
			}
			if diff := cmp.Diff(want, got); diff != "" || len(demands) != len(want) {
				t.Fatalf("%d groups, want %d (-counted +Demand):\n%s", len(demands), len(want), diff)
			}
		}
	})
}

func requestOf(j sched.Job) sched.Job {
	return sched.Job{
		User: j.User, Queue: j.Queue, Project: j.Project, Slots: j.Slots, MaxSlots: j.MaxSlots, Requirement: j.Requirement,
		Hosts: j.Hosts, AvoidHosts: j.AvoidHosts, RunLimit: j.RunLimit, Exclusive: j.Exclusive, Priority: j.Priority, MinLevel: j.MinLevel,
		First: j.First, Affiliation: j.Affiliation, Application: j.Application, Reservation: j.Reservation,
	}
}

func ExampleCore_Demand() {
	core := sched.New()
	_, _ = core.Round(sched.Input{Changes: []sched.Change{
		sched.Host{Name: "h1", Slots: 4},
		sched.Job{ID: 1, Slots: 2, Array: []sched.Range{{First: 1, Last: 10, Step: 1}}},
		sched.Job{ID: 2, Slots: 2, Held: true},
		sched.Job{ID: 3, Slots: 2, Dependency: "done(1)"},
		sched.Job{ID: 4, Slots: 64},
	}})
	for _, d := range core.Demand() {
		fmt.Printf("%d of %d slots: %s\n", d.Jobs, d.Request.Slots, d.Reason)
	}
	// Output:
	// 1 of 2 slots: dependency
	// 1 of 2 slots: held
	// 8 of 2 slots: slots
	// 1 of 64 slots: never
}
