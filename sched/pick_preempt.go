package sched

import (
	"cmp"
	"slices"

	"github.com/myxce/xce/resmgr"
)

// victimsPerStep prices the search for several victims, which may look at every running job, for the round's budget.
const victimsPerStep = 64

type victim struct {
	task          *task
	yielded, kept holding
	// worth is how much of what the preemptor wants the victim yields.
	worth resmgr.Amount
}

// preempt makes room for a job, if victims can, and returns its place.
func (p *Pass) preempt(cl *class, by JobRef) (holding, bool) {
	victims := p.chooseVictims(cl)
	if len(victims) == 0 {
		return holding{}, false
	}
	length := len(p.undo)
	spared := p.tellReservationsOfVictims(victims, +1)
	for _, v := range victims {
		p.overlay(overlayEntry{holding: v.yielded, sign: -1})
	}
	// A job that gets in by preemption takes no more slots than it must.
	h, ok := p.placeUpTo(cl, cl.shape.minSlots, heedAll)
	if !ok || !spared {
		p.rollBack(length)
		p.tellReservationsOfVictims(victims, -1)
		return holding{}, false
	}
	if len(victims) > 1 {
		p.budget.starts += p.core.tasks.Len() / victimsPerStep
	}
	for _, v := range victims {
		p.alter(v.task, never, v.kept)
		p.noteOwed(&v.yielded)
		p.decisions = append(p.decisions,
			Decision{Kind: Preempt, Job: v.task.ref, By: by, Requeue: v.task.queue().RequeuePreempted})
	}
	return h, true
}

// tellReservationsOfVictims counts that victims now hold only what they keep, but with no end in sight.
func (p *Pass) tellReservationsOfVictims(victims []victim, sign int) (spared bool) {
	spared = true
	for _, r := range p.reservations {
		p.computeReservation(r)
		if r.projection == nil {
			continue
		}
		r.countsOn = nil
		for i := range victims {
			if v := &victims[i]; r.waitsFor(&v.task.tenure) {
				r.projection.add(&v.yielded, 0)
				r.projection.add(&v.kept, sign)
			} else {
				r.projection.add(&v.yielded, -sign)
			}
		}
		spared = spared && r.projection.fits()
	}
	return spared
}

func (c *Core) asVictim(t *task, of *shape) victim {
	v := victim{task: t}
	v.yielded, v.kept = c.splitYield(t.holding)
	if c.meters > 0 {
		v.keepUnreserved()
	}
	v.worth = v.yielded.amountIn(slotsColumn, func(h *host) bool { return of.domain.members.has(h.id) })
	for _, ch := range v.yielded.charges {
		if of.needs(ch.column) {
			v.worth += ch.amount
		}
	}
	return v
}

func (s *shape) needs(column int) bool {
	return slices.ContainsFunc(s.options, func(o *option) bool { return o.needOf(column) != nil })
}

// compareExpendable puts the job of the lowest queue first, and then the one that started last.
func compareExpendable(a, b *task) int {
	return cmp.Or(cmp.Compare(a.queue().Priority, b.queue().Priority), b.compareStarts(&a.tenure))
}

// chooseVictims returns the fewest victims that let the job fit, or none.
func (p *Pass) chooseVictims(cl *class) (victims []victim) {
	c, searched := p.core, false
	// Whatever its queue, any job that overruns a booking is a victim of the members.
	isUsual := !c.plain && !c.isOverrun(cl.booking)
	if isUsual && !p.hasUseForVictims(cl.shape, cl) || !c.wouldFitIdle(cl) {
		return nil
	}
	if isUsual {
		victims, searched = p.searchSomeVictims(cl)
	}
	if !searched {
		victims = p.searchAllVictims(cl)
	}
	slices.SortFunc(victims, func(a, b victim) int { return compareExpendable(a.task, b.task) })
	return victims
}
