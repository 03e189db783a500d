package sched

import (
	"slices"

	"github.com/myxce/xce/resmgr/resreq"
)

// keepsSuspended returns a reason, other than want of room, for which the task may not resume.
func (c *Core) keepsSuspended(t *task) Reason {
	if t.stopped {
		return Reason{Cause: CauseHeld}
	}
	if t.evicted {
		return Reason{Cause: CausePreempted}
	}
	if reason := reasonToSuspend(t); reason.Cause != "" {
		return reason
	}
	if t.suspended == CausePreempted && c.membersMayStart {
		if b := bookingAgainstResuming(t); b != nil {
			return Reason{CauseAdvanceReservation, b.Name}
		}
	}
	for _, s := range t.granted.seats {
		if s.host.removed || s.host.spec.Down {
			return Reason{CauseHosts, s.host.name}
		}
		for _, thresholds := range [][]threshold{s.host.thresholds, t.queue().thresholds} {
			if passed := c.pastSched(s.host, thresholds); passed != nil && !t.unsuspendable {
				return Reason{CauseLoad, passed.Resource}
			}
		}
	}
	return Reason{}
}

func (p *Pass) decideResume(t *task, h holding) {
	p.alter(t, p.core.estimatedEnd(t.terms().RunLimit, p.core.now, t.ran), h)
	p.decisions = append(p.decisions, Decision{Kind: Resume, Job: t.ref})
}

// resumeInPlace resumes suspended jobs that have kept their whole allocation.
func (p *Pass) resumeInPlace() {
	if p.core.inPlace.Len() == 0 {
		return
	}
	for t := range p.core.inPlace.Scan {
		// A victim whose queue is gone belongs to no tier.
		if t.suspended == CausePreempted {
			p.resumeVictim(t)
		} else if p.core.keepsSuspended(t).Cause == "" {
			p.resumeStopped(t)
		}
	}
}

// resumeStopped waits for the licences that the job has handed back, since it may check them out again.
func (p *Pass) resumeStopped(t *task) {
	if p.wouldClash(t) {
		return
	}
	whole, missing := p.core.retaken(t)
	if !hasRoomFor(&missing) {
		p.await(missing)
		return
	}
	p.shift(missing, +1)
	p.decideResume(t, whole)
}

func (p *Pass) resumeVictim(t *task) {
	c := p.core
	if c.keepsSuspended(t).Cause != "" || p.isHandingBack(t) || p.wouldClash(t) {
		return
	}
	whole, yielded, kept := c.resumption(t)
	end := c.estimatedEnd(t.terms().RunLimit, c.now, t.ran)
	if hasRoomFor(&yielded) && (p.stopped == nil && p.wouldSpare(&yielded, end) || p.isAwaited(t, &kept)) {
		p.tellReservations(&yielded, end)
		p.overlay(overlayEntry{holding: yielded, sign: +1})
		p.decideResume(t, whole)
		return
	}
	p.await(yielded)
}

// await overfills the overlay, so that no later job takes what a suspended one waits for.
func (p *Pass) await(missing holding) {
	if slices.ContainsFunc(missing.charges, func(ch charge) bool { return ch.isCounted() && ch.amount > ch.supply().room[ch.column] }) {
		return // No job stands in its way, so it holds up none.
	}
	p.shift(missing, +1)
}

// isAwaited reports whether a job that holds others up waits for what a victim keeps. Neither would ever run again
// if the victim were held up too.
func (p *Pass) isAwaited(victim *task, kept *holding) bool {
	if !slices.ContainsFunc(kept.charges, func(ch charge) bool { return ch.amount > 0 }) {
		return false
	}
	awaits := func(r *reservation) bool {
		if p.isAtStandstill() && r.class.shape.mayNeedPerHost(kept) {
			return true
		}
		p.computeReservation(r)
		return r.projection != nil && r.waitsFor(&victim.tenure)
	}
	if p.stopped == nil {
		return slices.ContainsFunc(p.reservations, awaits)
	}
	r := &reservation{class: p.stopped}
	awaited := awaits(r)
	if r.projection != nil {
		p.discard(r.projection)
	}
	return awaited
}

// isAtStandstill reports whether no job runs, so that waiting would change nothing.
func (p *Pass) isAtStandstill() bool {
	return p.core.tasks.Len() == p.core.suspended.Len() && len(p.tenures) == 0
}

// mayNeedPerHost reports whether the shape takes, once for each of several hosts, from a pool that h is charged to.
// A projection counts on the fewest hosts, so it may not see that such a job waits for h.
func (s *shape) mayNeedPerHost(h *holding) bool {
	return slices.ContainsFunc(h.charges, func(ch charge) bool {
		return ch.pool != nil && ch.amount > 0 && slices.ContainsFunc(s.options, func(o *option) bool {
			return o.shape.minSlots > 1 && slices.ContainsFunc(o.parts(), func(part *option) bool {
				n := part.needOf(ch.column)
				return n != nil && n.scope == resreq.ScopeHost
			})
		})
	})
}

func (p *Pass) wouldSpare(h *holding, end int64) bool {
	binding := p.binding(end)
	spared := spare(binding, h)
	for _, r := range binding {
		r.projection.add(h, -1)
	}
	return spared
}

func hasRoomFor(h *holding) bool {
	for _, s := range h.seats {
		// A host that has since lost slots still takes the job back when it is empty.
		held := &s.host.trial
		if held.slots > 0 && (h.exclusive || held.exclusive > 0 || held.slots+s.slots > s.host.slots) {
			return false
		}
	}
	for i := range h.charges {
		if ch := &h.charges[i]; !ch.fitsBeside(&ch.supply().trial) {
			return false
		}
	}
	return true
}
