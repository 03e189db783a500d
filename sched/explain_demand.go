package sched

import (
	"cmp"
	"slices"
)

// Demand is the waiting jobs that have one request and wait for one reason.
//
// More hosts can help only those whose cause is CauseSlots, CauseResource, CauseReserved, CauseHosts, CauseElastic,
// CauseNever or CauseUnexamined. A reason is that of the next job to start: a limit or a throttle may stop some behind
// it. To have the core work out which hosts are needed, give it an ElasticPool.
type Demand struct {
	// Request has only the fields that Strategy lists for a request.
	Request Job
	Reason  Reason
	// Jobs counts jobs and array elements.
	Jobs int
}

// Demand groups all the waiting jobs, in order of queue, user, project, the rest of the request, and reason.
// It takes time in proportion to the distinct requests, and to the jobs that wait for a dependency.
func (c *Core) Demand() []Demand {
	type group struct {
		class  *class
		reason Reason
	}
	counts, p := map[group]int{}, c.emptyPass()
	for _, cl := range c.classes {
		if jobs := cl.gated[gateOpen]; jobs > 0 {
			counts[group{cl, p.classReason(cl)}] += jobs
		}
		for _, g := range []gate{gateHeld, gateBeginTime, gateThrottle} {
			if jobs := cl.gated[g]; jobs > 0 {
				counts[group{cl, Reason{Cause: gateCauses[g]}}] += jobs
			}
		}
	}
	// Whether a dependency can still be met is known only of each element.
	for j := range c.dependents {
		for position := range j.size() {
			if state := j.state(position); state == deferred || state == waiting && j.counted.gate == gateDependency {
				counts[group{j.class, p.reason(j, position)}]++
			}
		}
	}
	demands := make([]Demand, 0, len(counts))
	for g, jobs := range counts {
		demands = append(demands, Demand{Request: g.class.template, Reason: g.reason, Jobs: jobs})
	}
	slices.SortFunc(demands, func(a, b Demand) int {
		return cmp.Or(compareRequests(&a.Request, &b.Request),
			cmp.Compare(a.Reason.Cause, b.Reason.Cause), cmp.Compare(a.Reason.Subject, b.Reason.Subject))
	})
	return demands
}

func compareRequests(a, b *Job) int {
	return cmp.Or(
		cmp.Compare(a.Queue, b.Queue), cmp.Compare(a.User, b.User), cmp.Compare(a.Project, b.Project),
		cmp.Compare(a.Slots, b.Slots), cmp.Compare(a.MaxSlots, b.MaxSlots), cmp.Compare(a.Requirement, b.Requirement),
		cmp.Compare(a.Application, b.Application), slices.Compare(a.Hosts, b.Hosts), slices.Compare(a.AvoidHosts, b.AvoidHosts),
		cmp.Compare(a.RunLimit, b.RunLimit), cmp.Compare(a.Priority, b.Priority), cmp.Compare(a.MinLevel, b.MinLevel),
		compareBools(a.Exclusive, b.Exclusive), cmp.Compare(restOfRequest(a), restOfRequest(b)),
	)
}

// compareBools puts false first.
func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return +1
	}
	return -1
}
