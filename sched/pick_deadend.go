package sched

import "slices"

// deadEnd is a pass's search for a waiting shape that could start. Where there is none, the rest of the pass could
// only make reservations that nothing would heed, so it ends. Many classes share a shape, which makes this the cheaper way.
type deadEnd struct {
	// blocked counts the first of the core's waiting shapes that cannot start in this pass.
	blocked int
	// askedAt is one more than the length of the overlay when the next shape last proved hopeful.
	askedAt int
	// spent counts the first of the core's quotas that are spent or have no waiting class, and crowded those that may
	// only be spent on the hosts with a free slot.
	spent, crowded int
}

// isAtDeadEnd reports whether the pass can decide nothing more.
func (p *Pass) isAtDeadEnd() bool {
	c, s := p.core, &p.deadEnd
	if c.plain || c.suspended.Len()+len(c.bookings) > 0 || s.askedAt == len(p.undo)+1 {
		return false
	}
	// A victim may leave room for a shape that was blocked.
	if len(p.altered) > 0 && c.tiers[0].mayPreempt || !p.budget.outlasts(c.listedWithout+c.listedWithQuota) {
		return false
	}
	// Caches decide how soon a dead end shows, so the pass goes on while a further try could change its wake.
	if p.budget.failures == 0 && p.mayHaveReordered() || p.overtaken && len(p.reservations) == 0 {
		return false
	}
	for s.blocked < len(c.waitingShapes) && p.staysBlocked(c.waitingShapes[s.blocked]) {
		s.blocked++
	}
	if s.blocked == len(c.waitingShapes) {
		return true
	}
	s.askedAt = len(p.undo) + 1
	return false
}

// staysBlocked reports whether no job of the shape can start now, nor after others have.
func (p *Pass) staysBlocked(s *shape) bool {
	if !p.core.lacksRoom(s) {
		return false
	}
	return len(s.queue.victims) == 0 || !p.hasUseForVictims(s, nil)
}

// lacksRoom is staysBlocked for a shape that has no victims.
func (c *Core) lacksRoom(s *shape) bool {
	if s.minSlots > c.freeSlots {
		return true
	}
	s.domain.update(c)
	for _, o := range s.options {
		if o.compound != nil {
			return false
		}
		slots, v := o.shape.minSlots, c.bareSieve(o)
		lacksPool := !o.grouped && o.shortPool(nil, slots, trialAccount, present) != nil
		// A condition such as slots<2 may come true as a host fills.
		if !lacksPool && (len(o.shape.conditions) > 0 || v.mayHave(slots)) {
			return false
		}
	}
	return true
}

// mayHave reads the candidates itself where they are too few for a scan to have done so.
func (v *sieve) mayHave(slots int) bool {
	hosts := v.candidates(slots)
	return len(hosts) > fewHosts || slices.ContainsFunc(hosts, func(id hostID) bool { return v.usable(id) > 0 })
}

// isHeldByLimits reports whether limits keep every waiting class from starting, so that the pass can decide nothing more.
func (p *Pass) isHeldByLimits() bool {
	c, s := p.core, &p.deadEnd
	// One failure is enough for the wake.
	if c.listedWithout > 0 || c.plain || p.budget.failures == 0 || !p.budget.outlasts(c.listedWithQuota) {
		return false
	}
	for s.spent < len(c.quotas) && (c.quotas[s.spent].listedClasses == 0 || p.isSpent(c.quotas[s.spent])) {
		s.spent++
	}
	if s.spent == len(c.quotas) {
		return true
	}
	// Jobs that are under their limits on some full host may yet preempt or reserve there.
	if c.tiers[0].mayPreempt || c.suspended.Len()+len(c.bookings) > 0 || p.overtaken && len(p.reservations) == 0 {
		return false
	}
	s.crowded = max(s.crowded, s.spent)
	for s.crowded < len(c.quotas) && p.isCrowdedOut(c.quotas[s.crowded]) {
		s.crowded++
	}
	return s.crowded == len(c.quotas)
}

func (p *Pass) isCrowdedOut(q *quota) bool {
	return q.listedClasses == 0 || p.isSpent(q) || q.isSpentOnAll(p.core.vacant)
}

// countListed keeps waitingShapes as a class enters its lane, or with a sign of -1 leaves it.
func (c *Core) countListed(cl *class, sign int) {
	c.countQuota(cl, sign)
	s := cl.shape
	s.listedClasses += sign
	switch {
	case s.listedClasses == 1 && sign > 0:
		s.waitingAt, c.waitingShapes = len(c.waitingShapes), append(c.waitingShapes, s)
	case s.listedClasses == 0:
		last := len(c.waitingShapes) - 1
		c.waitingShapes[last].waitingAt = s.waitingAt
		c.waitingShapes[s.waitingAt] = c.waitingShapes[last]
		c.waitingShapes = slices.Delete(c.waitingShapes, last, last+1)
	}
}
