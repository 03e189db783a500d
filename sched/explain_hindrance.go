package sched

import (
	"cmp"
	"slices"

	"github.com/myxce/xce/resmgr"
)

// hindrances goes on past the first obstacle of a class, and tests each rule by itself. cl is nil for jobs in no line.
func (c *Core) hindrances(cl *class, first Reason) []Hindrance {
	contends := slices.Contains([]Cause{CauseLimit, CauseResource, CauseSlots, CauseHosts}, first.Cause)
	if cl == nil || !contends {
		return []Hindrance{{Reason: first}}
	}
	p, o := c.emptyPass(), c.likeliestOption(cl)
	part, reasons := p.culprit(o), []Reason{first}
	for i := range o.poolNeeds {
		if n := &o.poolNeeds[i]; o.isShortInEveryPool(n) {
			reasons = append(reasons, Reason{CauseResource, n.Name})
		}
	}
	if first.Cause == CauseLimit || c.isAboutPool(first) {
		if !p.fits(cl, 0) {
			reasons = append(reasons, c.hostsInTheWay(c.apartFromPools(part)))
		} else if len(c.bookings) > 0 && !p.fits(cl, heedBookings) {
			reasons = append(reasons, Reason{Cause: CauseAdvanceReservation})
		}
	}
	for i := range part.hostNeeds {
		if n := &part.hostNeeds[i]; c.isShortOnEveryHost(part, n) {
			reasons = append(reasons, Reason{CauseResource, n.Name})
		}
	}
	hindrances := make([]Hindrance, len(reasons))
	for i, reason := range reasons {
		hindrances[i] = c.locate(o, reason)
	}
	return inOrder(hindrances)
}

// isAboutPool is false for the CPUs that a job is bound to, which are a resource without a column.
func (c *Core) isAboutPool(reason Reason) bool {
	column := c.columnOf(reason.Subject)
	return reason.Cause == CauseResource && column >= 0 && c.consumables[column].Shared
}

// apartFromPools returns an option by which hosts get no blame for a pool that outsiders have emptied.
func (c *Core) apartFromPools(o *option) *option {
	if len(o.poolNeeds) == 0 || o.compound != nil || c.canFit(o, future) {
		return o
	}
	return &option{shape: o.shape, hostNeeds: o.hostNeeds}
}

func (o *option) isShortInEveryPool(n *need) bool {
	return !slices.ContainsFunc(n.pools, func(from *pool) bool {
		return from.available(n, &from.trial, present) >= o.least(n.column, o.shape.minSlots)
	})
}

// isShortOnEveryHost is false if none of the option's hosts takes jobs, for then it is they that are lacking.
func (c *Core) isShortOnEveryHost(o *option, n *need) (short bool) {
	o.shape.domain.update(c)
	for _, h := range c.hosts {
		if !o.shape.domain.members.has(h.id) || !h.accepting {
			continue
		}
		if h.available(n, &h.trial, present) >= n.amount {
			return false
		}
		short = true
	}
	return short
}

// locate says where a resource is that the option lacks.
func (c *Core) locate(o *option, reason Reason) Hindrance {
	h := Hindrance{Reason: reason}
	if reason.Cause != CauseResource {
		return h
	}
	column := c.columnOf(reason.Subject)
	n := o.needOf(column)
	if n == nil || !n.Shared {
		h.Held = c.canFit(c.apartFromPools(o), future)
		h.Outside = !h.Held
		return h
	}
	for _, p := range n.pools {
		c.locateIn(&h, p, column, o.least(column, o.shape.minSlots))
	}
	return h
}

func (c *Core) locateIn(h *Hindrance, p *pool, column int, wanted resmgr.Amount) {
	use := c.poolUse(p, column)
	if use.Stale != "" {
		h.Stale = true
		return
	}
	h.Held = h.Held || use.Used > 0
	h.Outside = h.Outside || p.room[column] < max(wanted, use.Total.Amount)
}

// lackedToResume returns what a suspended job has first claim on, and cannot have yet.
func (c *Core) lackedToResume(t *task) (lacks []Hindrance) {
	if c.keepsSuspended(t).Cause != "" {
		return nil
	}
	_, missing := c.retaken(t)
	if t.suspended == CausePreempted {
		_, missing, _ = c.resumption(t)
	}
	if !hasRoomFor(&holding{seats: missing.seats, exclusive: missing.exclusive}) {
		lacks = append(lacks, Hindrance{Reason: Reason{Cause: CauseSlots}})
	}
	for i, ch := range missing.charges {
		if hasRoomFor(&holding{charges: missing.charges[i : i+1]}) {
			continue
		}
		h := Hindrance{Reason: Reason{CauseResource, c.consumables[ch.column].Name}, Held: ch.pool == nil}
		if ch.pool != nil {
			c.locateIn(&h, ch.pool, ch.column, ch.amount)
		}
		lacks = append(lacks, h)
	}
	return inOrder(lacks)
}

// inOrder puts slots first and the rest by name, each once.
func inOrder(hindrances []Hindrance) []Hindrance {
	slices.SortStableFunc(hindrances, func(x, y Hindrance) int {
		a, b := x.Reason, y.Reason
		return cmp.Or(compareBools(a.Cause != CauseSlots, b.Cause != CauseSlots), cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.Subject, b.Subject))
	})
	return slices.CompactFunc(hindrances, func(a, b Hindrance) bool { return a.Reason == b.Reason })
}
