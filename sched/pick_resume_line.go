package sched

import "slices"

// Each victim that cannot resume overfills the overlay, and a storm leaves thousands of them for many rounds. This file
// tries only those that could resume, and puts the others off until something could see them.

// putOff is the victims of a tier that the pass has not tried. None of them can resume in it.
type putOff struct {
	tier *tier
	walk *resumeWalk
	// reservations counts those that were made before, and so do not see the victims.
	reservations int
	// onFullHosts means that they only overfill full hosts, which only a projection can tell.
	onFullHosts bool
}

// resumeVictims gives the tier's preempted jobs, oldest first, the first claim on what they yielded.
func (p *Pass) resumeVictims(t *tier) {
	if t.resuming.isEmpty() {
		return
	}
	// Behind a job that has stopped the pass, each victim may ask a projection. One that is astray sees what others
	// await on a full host.
	if p.core.plain || p.stopped != nil || t.resuming.astray > 0 {
		p.awaitPutOff(len(p.reservations))
		p.resumeUntried(t, nil)
		return
	}
	walk := &resumeWalk{pass: p, line: t.resuming}
	isLast := p.isLastToWait(t)
	// What a victim awaits on a host that is jammed, and not full, is seen by any job or pooled victim after it.
	onFullHosts := !walk.begin(isLast && t.resuming.pooled.Len() == 0)
	for pooled := range t.resuming.pooled.Scan {
		walk.trySeatedBefore(pooled)
		if isLast && len(walk.heads) == 0 && t.resuming.lacksPool() {
			onFullHosts = false
			break
		}
		walk.try(pooled)
	}
	walk.trySeatedBefore(nil)
	if t.resuming.seated.Len() > 0 || !onFullHosts {
		p.putOff = append(p.putOff, putOff{t, walk, len(p.reservations), onFullHosts})
	}
}

func (p *Pass) resumeUntried(tier *tier, tried map[*task]bool) {
	for t := range p.core.suspended.Scan {
		if q := t.queue(); t.suspended == CausePreempted && !q.missing && q.tierPriority == tier.priority && !tried[t] {
			p.resumeVictim(t)
		}
	}
}

// awaitPutOff lets the victims overfill the overlay that did so, in turn, before so many reservations and one more.
func (p *Pass) awaitPutOff(reservations int) {
	for len(p.putOff) > 0 && p.putOff[0].reservations <= reservations {
		next, all := p.putOff[0], p.reservations
		p.putOff, p.reservations = p.putOff[1:], all[:next.reservations]
		p.resumeUntried(next.tier, next.walk.tried)
		p.reservations = all
	}
}

// awaitBefore must come before a reservation is worked out, and returns its place. It need not be among those of the
// pass. The victims on full hosts are left to awaitOn.
func (p *Pass) awaitBefore(r *reservation) (place int) {
	place = slices.Index(p.reservations, r)
	if place < 0 {
		place = len(p.reservations)
	}
	if n := len(p.putOff); n > 0 && (p.thorough || !p.putOff[n-1].onFullHosts) {
		p.awaitPutOff(place)
	}
	return place
}

// awaitOn is awaitPutOff for the victims of one host, as a projection first reads it. The reservations before that one
// have been worked out.
func (p *Pass) awaitOn(id hostID, reservations int) {
	all, h := p.reservations, p.core.hosts[id]
	for _, off := range p.putOff {
		line := off.walk.line
		if off.reservations > reservations || !line.hosts.has(id) {
			continue
		}
		p.reservations = all[:off.reservations]
		for t := line.next(h, nil); t != nil; t = line.next(h, t) {
			off.walk.try(t)
		}
	}
	p.reservations = all
}

// awaitBeforeDiagnosis leaves alone the victims that no placement can see.
func (p *Pass) awaitBeforeDiagnosis() {
	if n := len(p.putOff); n > 0 && !p.putOff[n-1].onFullHosts {
		p.awaitPutOff(len(p.reservations))
	}
}

// isLastToWait reports whether the pass has nothing to try after the victims of the tier.
func (p *Pass) isLastToWait(t *tier) bool {
	c := p.core
	return c.picker == nil && !p.thorough && !slices.ContainsFunc(c.tiers[slices.Index(c.tiers, t):], func(later *tier) bool {
		return later != t && !later.resuming.isEmpty() || slices.ContainsFunc(later.queues, func(q *queue) bool { return q.pending > 0 })
	})
}

// lacksPool reports whether a pool that all the pooled victims need has nothing left.
func (l *resumeLine) lacksPool() bool {
	for pc, victims := range l.needs {
		if victims == l.pooled.Len() && pc.pool.trial.amounts[pc.column] >= pc.pool.room[pc.column] {
			return true
		}
	}
	return false
}

// resumeWalk tries a line's victims, oldest first. It passes over a seated one if all of its hosts are full.
type resumeWalk struct {
	pass *Pass
	line *resumeLine
	// heads has the next victim of each host that was not full.
	heads heap[seatedVictim]
	tried map[*task]bool
}

// isFull is false under an active booking, where what a victim awaits decides whether the next one does.
func (h *host) isFull() bool {
	return (h.trial.slots >= max(h.slots, 1) || h.trial.exclusive > 0) && (h.calendar == nil || h.calendar.activeSlots == 0)
}

// isJammed reports whether the host has too little for any one of its seated victims.
func (l *resumeLine) isJammed(r *resources, h *host) bool {
	if h.calendar != nil {
		return false
	}
	for t := l.next(h, nil); t != nil; t = l.next(h, t) {
		part := holding{exclusive: t.granted.exclusive}
		part.seats = slices.DeleteFunc(slices.Clone(t.granted.seats), func(s seat) bool { return s.host != h })
		part.charges = slices.DeleteFunc(slices.Clone(t.granted.charges), func(ch charge) bool {
			return ch.host != h || ch.lapse > 0 || !r.yields(&ch)
		})
		if hasRoomFor(&part) {
			return false
		}
	}
	return true
}

// begin finds the hosts that are not full or, if asked to, only those that are not jammed. It reports whether that
// may have left out any more.
func (w *resumeWalk) begin(skipsJammed bool) (skipped bool) {
	c, l := w.pass.core, w.line
	for id := range c.touchedSince(l.stamp) {
		l.recheck(id)
	}
	l.stamp = c.stamp
	hosts := l.roomy
	if skipsJammed {
		hosts = l.open
	}
	for id := range hosts.all {
		switch h := c.hosts[id]; {
		case !l.hosts.has(id) || h.isFull():
			l.roomy.put(id, false)
			l.open.put(id, false)
		case skipsJammed && l.isJammed(&c.resources, h):
			l.open.put(id, false)
		default:
			w.heads.push(seatedVictim{h, l.next(h, nil)})
		}
	}
	return !slices.Equal(hosts, l.roomy)
}

// trySeatedBefore tries all that are left if it is given nil.
func (w *resumeWalk) trySeatedBefore(pooled *task) {
	for len(w.heads) > 0 && (pooled == nil || startedBefore(w.heads[0].task, pooled)) {
		head := w.heads[0]
		w.heads.pop()
		if head.host.isFull() {
			continue
		}
		w.try(head.task)
		if next := w.line.next(head.host, head.task); next != nil {
			w.heads.push(seatedVictim{head.host, next})
		}
	}
}

func (w *resumeWalk) try(t *task) {
	if w.tried[t] {
		return
	}
	if w.tried == nil {
		w.tried = map[*task]bool{}
	}
	w.tried[t] = true
	w.pass.resumeVictim(t)
}
