package sched

import (
	"maps"
	"slices"
	"strings"

	"github.com/myxce/xce/resmgr"
)

func (c *Core) addHolders(e *Explanation, holds func(*task) bool) {
	for t := range c.allTasks {
		switch {
		case !holds(t):
		case len(e.Holders) == maxHolders:
			e.MoreHolders++
		default:
			e.Holders = append(e.Holders, Holder{
				Job: t.ref, User: t.job.class.template.User, Holds: c.describeHolding(&t.holding), EstimatedEnd: known(t.end),
			})
		}
	}
}

func (c *Core) holdsWhatIsShort(o *option, reason Reason) func(*task) bool {
	column := slotsColumn
	if reason.Cause == CauseResource {
		column = c.columnOf(reason.Subject)
	}
	suits := func(h *host) bool {
		if column >= 0 && c.consumables[column].Shared {
			return true
		}
		return c.suits(o, h, future)
	}
	if reason == (Reason{CauseResource, cpuResource}) {
		return func(t *task) bool { return t.holding.hasCPUs(suits) }
	}
	return func(t *task) bool { return reason.Cause != CauseHosts && t.holding.amountIn(column, suits) > 0 }
}

func (c *Core) holdsWhatWasYielded(victim *task) func(*task) bool {
	yielded, _ := c.splitYield(victim.granted)
	return func(t *task) bool {
		return slices.ContainsFunc(yielded.seats, func(wanted seat) bool {
			return wanted.host.free < wanted.slots && t.holding.sitsOn(wanted.host.id)
		}) || slices.ContainsFunc(yielded.charges, func(wanted charge) bool {
			if wanted.devices != nil {
				return t.holding.holdsDeviceOf(&wanted)
			}
			return t.holding.amountIn(wanted.column, anyHost) > 0
		})
	}
}

func countsAgainst(wanted *counter) func(*task) bool {
	return func(t *task) (counts bool) {
		t.job.class.eachLimitUse(&t.granted, func(n *counter, _ int, _ resmgr.Amount) { counts = counts || n == wanted })
		return counts
	}
}

// explainReserved names the jobs for which a job that fits is kept waiting.
func (c *Core) explainReserved(e *Explanation, ref JobRef) {
	starts := c.reservedStarts()
	var ahead []string
	for _, other := range slices.SortedFunc(maps.Keys(starts), JobRef.Compare) {
		cl := c.jobs.get(other.ID).class
		if other == ref || len(e.Holders) == maxHolders || cl.booking != c.jobs.get(ref.ID).class.booking {
			continue
		}
		holds := "a reservation for " + cl.shape.describeSlots()
		if start := starts[other]; start != 0 {
			holds += " at " + c.clockTime(start)
		}
		ahead = append(ahead, other.String())
		e.Holders = append(e.Holders, Holder{Job: other, User: cl.template.User, Holds: holds})
	}
	switch {
	case len(ahead) == 0:
		e.Summary = "it fits, but a preempted job has first claim on what it would take"
	case c.config.Policy == FCFS:
		e.Summary = "it fits, but under fcfs it may not pass job " + ahead[0]
	case c.jobs.get(ref.ID).class.runLimit == 0:
		e.Summary = "it fits, but without a run limit it could delay job " + strings.Join(ahead, " or ")
	default:
		e.Summary = "it fits, but would delay job " + strings.Join(ahead, " or ")
	}
}
