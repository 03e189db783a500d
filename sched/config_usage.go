package sched

import (
	"fmt"
	"slices"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/resreq"
)

// UsageRange bounds the amount of a resource in rusage[], as written. A job that does not reserve it is not bound.
type UsageRange struct {
	Resource string
	// Either may be the zero Value, for no bound.
	Min, Max resmgr.Value
}

func (r UsageRange) isBelow(u resreq.Usage) bool {
	return u.Resource == r.Resource && r.Max.IsSet() && r.Max.Amount < u.Amount
}

func (r UsageRange) isAbove(u resreq.Usage) bool {
	return u.Resource == r.Resource && r.Min.IsSet() && r.Min.Amount > u.Amount
}

// compileUsageRanges adds to a queue's own ranges the ceilings that it sets by reserving a built-in resource.
func (k *compiler) compileUsageRanges(q *queue) {
	var reserved []resreq.Usage
	if q.requirement != nil {
		reserved = slices.Concat(q.requirement.Usage...)
	}
	for _, r := range q.UsageRanges {
		switch {
		case k.columnOf(r.Resource) < 0:
			k.failf("UsageRanges", "%q is not a resource that jobs can reserve", r.Resource)
		case r.Min.IsSet() && r.Max.IsSet() && r.Min.Amount > r.Max.Amount:
			k.failf("UsageRanges", "the least of %s is above the most", r.Resource)
		case slices.ContainsFunc(reserved, r.isBelow), slices.ContainsFunc(reserved, r.isAbove):
			k.failf("Requirement", "its amount of %s is outside the range that the queue allows", r.Resource)
		}
	}
	q.usageRanges = slices.Clone(q.UsageRanges)
	for _, u := range reserved {
		if _, builtin := resmgr.Builtin(u.Resource); !builtin {
			continue
		}
		i := slices.IndexFunc(q.usageRanges, func(r UsageRange) bool { return r.Resource == u.Resource })
		if i < 0 {
			q.usageRanges = append(q.usageRanges, UsageRange{Resource: u.Resource, Max: resmgr.Number(u.Amount)})
		} else if i >= len(q.UsageRanges) && q.usageRanges[i].isBelow(u) {
			q.usageRanges[i].Max = resmgr.Number(u.Amount)
		}
	}
}

// checkUsage holds each alternative of a job's rusage[] to its queue's ranges.
func (c *Core) checkUsage(s *shape) error {
	if s.fault != nil || len(s.queue.usageRanges) == 0 {
		return nil
	}
	for _, u := range s.requirement.Reserved() {
		for _, r := range s.queue.usageRanges {
			switch {
			case r.isBelow(u):
				return fmt.Errorf("error in rusage section: %s of %s is above the %s that queue %s allows",
					c.amount(u.Resource, u.Amount), u.Resource, c.amount(u.Resource, r.Max.Amount), s.queue.Name)
			case r.isAbove(u):
				return fmt.Errorf("error in rusage section: %s of %s is below the %s that queue %s requires",
					c.amount(u.Resource, u.Amount), u.Resource, c.amount(u.Resource, r.Min.Amount), s.queue.Name)
			}
		}
	}
	return nil
}
