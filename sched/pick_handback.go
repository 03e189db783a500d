package sched

import (
	"slices"

	"github.com/myxce/xce/resmgr"
)

// A victim's licence from a reported pool comes back only some time after the preemption. Until then the victim
// stays charged, and the job that it yielded to has a claim: it is placed on the overlay, but not dispatched.

// makeRoom is preempt for a cluster with reported pools. If the place that it returns counts on licences that have
// yet to come back, ready is false.
func (p *Pass) makeRoom(cl *class, by JobRef) (h holding, ok, ready bool) {
	c := p.core
	p.awaitPutOff(len(p.reservations))
	if c.meters == 0 {
		h, ok = p.preempt(cl, by)
		return h, ok, true
	}
	meters := cl.shape.meters()
	if c.awaitsOverdue(cl.shape, meters) {
		return holding{}, false, false
	}
	owed, known := p.owedTo(meters), len(p.owed)
	if len(owed.charges) > 0 {
		p.shift(owed, -1)
		// A claim starts nothing, so it delays no reservation.
		h, ok = p.placeUpTo(cl, cl.shape.minSlots, heedPools|heedLimits|heedBookings)
	}
	claimed := ok
	if !ok {
		h, ok = p.preempt(cl, by)
	}
	p.shift(holding{charges: slices.Concat(owed.charges, p.owed[known:])}, +1)
	if !ok {
		return holding{}, false, false
	}
	ready = hasRoomFor(&holding{charges: h.charges})
	// If it needs nothing that is owed, only a reservation has kept it from starting.
	return h, !claimed || !ready, ready
}

// owedTo returns what victims, of earlier rounds and of this one, have yet to hand back to the meters.
func (p *Pass) owedTo(meters []*meter) (owed holding) {
	for _, m := range meters {
		if p.debts == nil {
			p.sumDebts()
		}
		if amount := p.debts[m]; amount > 0 {
			owed.charges = append(owed.charges, charge{pool: m.pool, column: m.column, amount: amount})
		}
	}
	return owed
}

func (p *Pass) sumDebts() {
	p.debts = map[*meter]resmgr.Amount{}
	add := func(charges []charge) {
		for i := range charges {
			if ch := &charges[i]; ch.pool != nil && p.core.yields(ch) {
				p.debts[ch.meter()] += ch.amount
			}
		}
	}
	for t := range p.core.suspended.Scan {
		if t.suspended == CausePreempted && !p.altered[t] {
			add(t.holding.charges)
		}
	}
	add(p.owed)
}

// keepUnreserved takes out of the yield each licence that the victim never reserved. Nothing would keep it from
// running again at once, and taking that back.
func (v *victim) keepUnreserved() {
	v.yielded.charges = slices.DeleteFunc(v.yielded.charges, func(ch charge) bool {
		m := ch.meter()
		unreserved := m != nil && m.amountIn(&v.task.granted) == 0
		if unreserved {
			v.kept.charges = append(v.kept.charges, ch)
		}
		return unreserved
	})
}

// noteOwed remembers the part of what a victim yields that only a report can show to be back.
func (p *Pass) noteOwed(yielded *holding) {
	for _, ch := range yielded.charges {
		if m := ch.meter(); m != nil && m.live && ch.amount > 0 {
			p.owed = append(p.owed, ch)
			if p.debts != nil {
				p.debts[m] += ch.amount
			}
		}
	}
}

// shift changes the trial accounts, and leaves the reservations as they were.
func (p *Pass) shift(h holding, sign int) {
	if len(h.seats)+len(h.charges) == 0 {
		return
	}
	for _, r := range p.reservations {
		p.computeReservation(r)
		if r.projection != nil {
			r.projection.add(&h, 0)
		}
	}
	p.overlay(overlayEntry{holding: h, sign: sign})
}

// awaitsOverdue reports whether the shape is short of a pool to which a victim has failed to hand back.
// More victims would most likely fail too.
func (c *Core) awaitsOverdue(s *shape, meters []*meter) bool {
	if len(meters) == 0 {
		return false
	}
	short := s.shortPools()
	return slices.ContainsFunc(meters, func(m *meter) bool {
		return m.overdue > 0 && slices.Contains(short, poolColumn{m.pool, m.column})
	})
}

// isHandingBack reports whether a victim must stay suspended over a licence that it seems to hold still: no report
// has come since it was preempted, or the pool has no room for it, or none beside another job's claim.
func (p *Pass) isHandingBack(t *task) bool {
	return slices.ContainsFunc(t.holding.charges, func(ch charge) bool {
		m := ch.meter()
		if m == nil || !m.isOwedBy(t) {
			return false
		}
		held := &m.pool.kept
		if len(p.claims) > 0 {
			held = &m.pool.trial
		}
		return m.learnt.At <= t.since || held.amounts[m.column] > m.pool.room[m.column]
	})
}

// resumption returns what a victim would be charged if it ran, and that in two parts: what it must get back,
// and what it has.
func (c *Core) resumption(t *task) (whole, missing, kept holding) {
	whole, _ = c.undecayed(t)
	if c.meters == 0 {
		missing, kept = c.splitYield(whole)
		return whole, missing, kept
	}
	for i := range t.granted.charges {
		if m := t.granted.charges[i].meter(); m != nil {
			m.raise(&whole, t, m.amountIn(&t.granted))
		}
	}
	whole = c.withHolds(t, whole)
	missing, _ = c.splitYield(whole)
	for i := range missing.charges {
		if m := missing.charges[i].meter(); m != nil {
			missing.charges[i].amount -= m.amountIn(&t.holding)
		}
	}
	return whole, missing, t.holding
}

// retaken returns what a job that was stopped in place would be charged if it ran, and the part of that which it
// has handed back.
func (c *Core) retaken(t *task) (whole, missing holding) {
	whole = t.holding
	for _, h := range c.holds[t.ref] {
		granted := h.meter.amountIn(&t.granted)
		h.meter.raise(&whole, t, granted)
		h.meter.raise(&missing, t, granted-h.meter.amountIn(&t.holding))
	}
	return whole, missing
}
