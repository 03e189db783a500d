package sched

import (
	"cmp"
	"slices"
	"time"

	"github.com/myxce/xce/resmgr"
)

func (r PoolReport) applyTo(c *Core) {
	m := c.meterFor(r.Pool, r.Resource, true)
	if m == nil {
		return
	}
	m.estimate.Fault = r.Fault
	if r.Fault == "" {
		r.CheckoutTime = cmp.Or(r.CheckoutTime, DefaultCheckoutTime)
		m.learnt.Itemized = r.Total.IsSet()
		if m.learnt.Itemized {
			c.readCheckouts(m, r)
		} else {
			c.readCount(m, r)
		}
		c.markOverdue(m, r.CheckoutTime)
		m.learnt.At, m.learnt.Free = c.now, max(0, r.Free)
	} else {
		// The next query begins after those ends, so it cannot count them, and any fall that it shows may be new.
		m.learnt.Ended, m.learnt.Withheld = 0, 0
	}
	c.remeasure(m)
}

// readCheckouts charges each job the larger of what it reserves now and what it holds. All other use is outside.
func (c *Core) readCheckouts(m *meter, r PoolReport) {
	seen, ours := map[*task]resmgr.Amount{}, resmgr.Amount(0)
	for t := range m.tasks {
		seen[t] = 0
	}
	for _, checkout := range r.Checkouts {
		// A job that has ended since the server was asked has handed its licence back.
		amount := max(0, checkout.Amount)
		ours += amount
		if t := c.taskOf(checkout.Job); t != nil {
			seen[t] += amount
		}
	}
	m.estimate.Unreserved = 0
	for t, amount := range seen {
		reserving, _ := c.reservedNow(t)
		if c.isResuming(t, r.CheckoutTime) {
			reserving = t.granted
		}
		h := c.holdOf(t, m)
		h.Amount, h.Seen, h.Overdue = max(amount, m.amountIn(&reserving)), amount, h.Overdue && amount > 0
		c.setHold(t, m, h)
		m.estimate.Unreserved += max(0, amount-m.amountIn(&t.granted))
	}
	m.estimate.Total = max(0, r.Total.Amount)
	m.estimate.Outside = max(0, m.size()-r.Free-ours)
}

// isResuming reports whether a task may have yet to check out again. Its duration counts only from its dispatch.
func (c *Core) isResuming(t *task, checkoutTime time.Duration) bool {
	return t.suspended == "" && t.since != t.started && later(t.since, checkoutTime) > c.now
}

// census sums a meter's charges by how sure it is that they are checked out.
type census struct {
	all resmgr.Amount
	// settled is of the running jobs that have had time to check out.
	settled resmgr.Amount
	// unsure is of the jobs that may have handed their licences back: those suspended, or lately resumed.
	unsure resmgr.Amount
	// oldest is the earliest start.
	oldest int64
}

func (c *Core) takeCensus(m *meter, checkoutTime time.Duration) census {
	n := census{oldest: never}
	for t := range m.tasks {
		charged := m.amountIn(&t.holding)
		n.all, n.oldest = n.all+charged, min(n.oldest, t.started)
		reserving, _ := c.reservedNow(t)
		switch {
		case t.suspended != "" || c.isResuming(t, checkoutTime):
			n.unsure += charged
		case m.amountIn(&reserving) == 0 || later(t.since, checkoutTime) <= c.now:
			n.settled += charged
		}
	}
	return n
}

// readCount parts the use that a server reports as one number into ours and outside. Ours is at most all our
// charges, with those of jobs that have ended since the last report. It is at least the settled charges, and at
// least what running jobs held before. Outside use moves no further than that demands.
func (c *Core) readCount(m *meter, r PoolReport) {
	n, learnt, before := c.takeCensus(m, r.CheckoutTime), &m.learnt, m.estimate.Outside
	least := max(n.settled, min(learnt.Ours, n.all)-n.unsure)
	if !m.pool.total(m.resource).IsSet() {
		growth := max(0, r.Free+least-m.estimate.Total)
		m.estimate.Total, before = m.estimate.Total+growth, before+growth
	}
	used := max(0, m.size()-r.Free)
	outside := max(0, used-least)
	// With no earlier estimate, the safe end of the range is the one to take.
	if learnt.At != 0 {
		outside = min(outside, max(before, used-n.all-learnt.Ended))
	}
	ours := used - outside
	returned := c.writeOffReturns(m, least, ours, r.CheckoutTime)
	m.noteFall(max(0, before-outside)+returned, n, c.now)
	learnt.Ours = min(ours, max(least, min(learnt.Ours, n.all), ours-learnt.Ended))
	m.estimate.Outside, m.estimate.Unreserved, learnt.Ended = outside, 0, 0
}

// noteFall remembers that a fall in use may in truth be that of another job, one that has checked in and has yet to end.
func (m *meter) noteFall(fall resmgr.Amount, n census, now int64) {
	learnt := &m.learnt
	if fall > learnt.Withheld {
		learnt.DoubtAt = now
	}
	learnt.Doubt, learnt.Withheld = min(learnt.Doubt+fall, n.all), 0
	if n.oldest >= learnt.DoubtAt {
		learnt.Doubt = 0
	}
}

// writeOffReturns drops the charges that outlast their reservations, as far as the count proves them handed back.
// Victims come first, the earliest of them first. The running jobs hold at least so much, and all our jobs together hold ours.
func (c *Core) writeOffReturns(m *meter, least, ours resmgr.Amount, checkoutTime time.Duration) (sum resmgr.Amount) {
	var victims, lapsed []*task
	proven := least - ours
	for t := range m.tasks {
		switch {
		case c.outlasting(t, m) == 0 || c.isResuming(t, checkoutTime):
		case t.suspended == "":
			lapsed = append(lapsed, t)
		case m.expectsBack(t):
			victims, proven = append(victims, t), proven+m.amountIn(&t.holding)
		}
	}
	for _, tasks := range [][]*task{victims, lapsed} {
		slices.SortFunc(tasks, func(a, b *task) int { return cmp.Or(cmp.Compare(a.since, b.since), a.compareStarts(&b.tenure)) })
		for _, t := range tasks {
			if returned := min(proven, c.outlasting(t, m)); returned > 0 {
				h := c.holdOf(t, m)
				h.Amount -= returned
				h.Overdue = h.Overdue && h.Amount > 0
				c.setHold(t, m, h)
				proven, sum = proven-returned, sum+returned
			}
		}
	}
	return sum
}

// outlasting is the part of a task's charge that it no longer reserves.
func (c *Core) outlasting(t *task, m *meter) resmgr.Amount {
	reserving, _ := c.reservedNow(t)
	return m.amountIn(&t.holding) - m.amountIn(&reserving)
}

// noteEnd must come before a task is detached for good.
func (c *Core) noteEnd(t *task, succeeded bool) {
	for i := range t.holding.charges {
		ch := &t.holding.charges[i]
		m := ch.meter()
		if m == nil || !m.live || m.learnt.Itemized {
			continue
		}
		// What may have been counted as free already is not free again until a report says so.
		learnt, withheld := &m.learnt, resmgr.Amount(0)
		if t.started < learnt.DoubtAt {
			withheld = min(ch.amount, learnt.Doubt)
		}
		learnt.Doubt -= withheld
		// A job that fails may have been denied a licence that an outsider took. Else so would each job after it.
		if !succeeded && !t.evicted {
			withheld = ch.amount
		}
		learnt.Withheld += withheld
		learnt.Ours, learnt.Ended = max(0, learnt.Ours-ch.amount), learnt.Ended+ch.amount-withheld
		m.estimate.Outside += withheld
		c.remeasure(m)
	}
}

// markOverdue marks the victims that have had their time to hand back. A mark lasts while a job that can preempt waits.
func (c *Core) markOverdue(m *meter, patience time.Duration) {
	var late []*task
	for t := range m.tasks {
		if c.holdOf(t, m).Overdue || m.isOwedBy(t) && later(t.since, patience) <= c.now {
			late = append(late, t)
		}
	}
	wanted := len(late) > 0 && c.isWantedByPreemptor(m)
	for _, t := range late {
		h := c.holdOf(t, m)
		h.Overdue = wanted
		c.setHold(t, m, h)
	}
}

// isOwedBy reports whether the task is a victim that has yet to hand the resource back.
func (m *meter) isOwedBy(t *task) bool { return m.expectsBack(t) && m.amountIn(&t.holding) > 0 }

func (c *Core) isWantedByPreemptor(m *meter) bool {
	for _, cl := range c.classes {
		if cl.gated[gateOpen] > 0 && len(cl.shape.queue.victims) > 0 && slices.Contains(cl.shape.meters(), m) {
			return true
		}
	}
	return false
}

// meters returns those of the pools that the shape may draw on.
func (s *shape) meters() (meters []*meter) {
	for _, o := range s.options {
		for i := range o.poolNeeds {
			for _, p := range o.poolNeeds[i].pools {
				if m := p.meterOf(o.poolNeeds[i].column); m != nil && !slices.Contains(meters, m) {
					meters = append(meters, m)
				}
			}
		}
	}
	return meters
}
