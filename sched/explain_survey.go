package sched

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/myxce/xce/resmgr"
)

const maxExamples = 3

// survey counts the hosts by what keeps each from giving the job all its slots. cl is nil to leave limits out.
func (c *Core) survey(cl *class, o *option, when outlook) []HostCount {
	if o.compound != nil {
		o = o.compound.slotsOnly
	}
	o.shape.domain.update(c)
	type group struct {
		HostCount
		limit obstacle
		// best is the host with the most of what is short.
		best *host
		most resmgr.Amount
	}
	groups := map[string]*group{}
	for _, h := range c.hostsAndProspects() {
		cause, limit, has := c.judgeHost(cl, o, h, when)
		g := groups[cause]
		if g == nil {
			g = &group{HostCount: HostCount{Cause: cause}, limit: limit, best: h, most: has}
			groups[cause] = g
		}
		g.Count++
		if len(g.Examples) < maxExamples {
			g.Examples = append(g.Examples, h.name)
		}
		if has > g.most {
			g.best, g.most = h, has
		}
	}
	var counts []HostCount
	for _, g := range groups {
		g.Cause += c.describeShortfall(o, g.best, g.limit, g.most, when)
		counts = append(counts, g.HostCount)
	}
	slices.SortFunc(counts, func(a, b HostCount) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Cause, b.Cause)) })
	return counts
}

// judgeHost words the host's obstacle. has is how much it has of what is short, where that is an amount.
func (c *Core) judgeHost(cl *class, o *option, h *host, when outlook) (cause string, limit obstacle, has resmgr.Amount) {
	s, held := o.shape, &h.trial
	if when == atBest {
		held = c.emptyAccount()
	}
	capacity, limit := c.capacity(o, h, held, when)
	if limit.kind == outsideDomain {
		limit = s.domain.exclusion(c, h)
	}
	if cl != nil && capacity > 0 {
		if room, tightest := cl.roomUnderLimits(o, h, nil); room < capacity {
			return "at limit " + tightest.counter.limit.Name, obstacle{}, 0
		}
		if len(c.bookings) > 0 && c.roomBesideBookings(cl, h, held) < capacity {
			return c.describeBooked(cl, h), obstacle{}, 0
		}
	}
	switch limit.kind {
	case outsideQueue:
		cause = "outside queue " + s.queue.Name
	case notAsked:
		cause = "not among the job's hosts"
	case forOtherUsers:
		cause = "kept for the users of pool " + h.lease.pool.Name
	case avoided:
		cause = "excluded by its exit codes"
	case staticCondition:
		cause = "not matching select[" + s.domain.conditions[limit.item].String() + "]"
	case outsideParts:
		cause = "matching the select[] of no term"
	case filteredOut:
		cause = "ruled out by strategy " + c.strategy.Name
	case outdatedWorker:
		cause = "whose worker must be upgraded"
	case dynamicCondition:
		cause = "not matching select[" + s.conditions[limit.item].String() + "]"
	case notAccepting:
		cause = c.describeRefusal(h)
	case queueThreshold:
		cause = "past the queue's threshold for " + c.pastSched(h, s.queue.thresholds).Resource
	case exclusiveJob:
		cause = "held by an exclusive job"
	case notEmpty:
		cause = "not empty"
	case poolNeed:
		cause = "in no pool of " + o.poolNeeds[limit.item].Name
	case fewCPUs:
		cause = "short of " + o.cpus.describe()
	case hostNeed:
		n := &o.hostNeeds[limit.item]
		cause, has = "short of "+n.Name, h.available(n, held, when)
	default:
		cause, has = "short of slots", resmgr.Amount(capacity)
		if capacity == 0 && when == present {
			cause = "full"
		}
	}
	return cause, limit, has
}

func (c *Core) describeRefusal(h *host) string {
	if text := h.describeElastic(); text != "" {
		return text
	}
	switch {
	case h.spec.Down:
		return "unavailable"
	case h.spec.Closed:
		return "closed by an admin" + quotedComment(h)
	case h.spec.Locked:
		return "locked by an admin" + quotedComment(h)
	case h.spec.Fault != "":
		return fmt.Sprintf("closed by a fault: %q", h.spec.Fault)
	case !h.window.isOpen():
		return "outside the dispatch window " + h.spec.DispatchWindow
	}
	return "past the threshold for " + c.pastSched(h, h.thresholds).Resource
}

func quotedComment(h *host) string {
	if h.spec.Comment == "" {
		return ""
	}
	return fmt.Sprintf(": %q", h.spec.Comment)
}

// describeShortfall shows how the best host of a group falls short.
func (c *Core) describeShortfall(o *option, h *host, limit obstacle, has resmgr.Amount, when outlook) string {
	switch {
	case limit.kind == fewSlots && when == atBest:
		return fmt.Sprintf(", with at most %d", has)
	case limit.kind == fewSlots && has > 0:
		return fmt.Sprintf(", with at most %d free", has)
	case limit.kind != hostNeed:
		return ""
	}
	n := &o.hostNeeds[limit.item]
	if when == atBest || !h.has(n.consumable) {
		return ", with at most " + c.amount(n.Name, has)
	}
	if text := c.describeGPUShortfall(n, h, has); text != "" {
		return text
	}
	basis := "total"
	if total := h.total(n.consumable); !total.IsSet() || h.room[n.column] < total.Amount {
		basis = "not used outside the scheduler"
	}
	return fmt.Sprintf(", at best %s %s - %s reserved = %s on %s", c.amount(n.Name, h.room[n.column]), basis,
		c.amount(n.Name, h.trial.amounts[n.column]), c.amount(n.Name, has), h.name)
}

func joinCounts(counts []HostCount) string {
	const shown = 6
	var parts []string
	for _, count := range counts[:min(shown, len(counts))] {
		parts = append(parts, counted(count.Count, "host")+" "+count.Cause)
	}
	if len(counts) > shown {
		parts = append(parts, "...")
	}
	return strings.Join(parts, "; ")
}
