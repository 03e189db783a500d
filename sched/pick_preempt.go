package sched

import (
	"cmp"
	"iter"
	"slices"

	"github.com/myxce/xce/resmgr"
)

// maxVictimTrials bounds the search for a smaller set of victims than the greedy one.
const maxVictimTrials = 10_000

// victimsPerStep prices the search for several victims, which looks at every running job, for the round's budget.
const victimsPerStep = 64

type victim struct {
	task          *task
	yielded, kept holding
	// worth is how much of what the preemptor wants the victim yields.
	worth resmgr.Amount
}

// preempt makes room for a job, if victims can, and returns its place.
func (p *Pass) preempt(cl *class, by JobRef) (holding, bool) {
	if !p.core.wouldFitIdle(cl) {
		return holding{}, false
	}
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

// possibleVictims yields the running jobs that could help, in the order of compareExpendable.
func (p *Pass) possibleVictims(cl *class) iter.Seq[victim] {
	s := cl.shape
	return func(yield func(victim) bool) {
		for _, tier := range slices.Backward(p.core.tiers) {
			isVictim := func(q *queue) bool { return q.tierPriority == tier.priority && slices.Contains(s.queue.victims, q) }
			if cl.booking == nil && !slices.ContainsFunc(s.queue.victims, isVictim) {
				continue
			}
			for t := range p.core.tasksByStart().Reverse {
				yields := t.suspended == "" && !t.holding.exclusive && isVictim(t.queue()) ||
					t.mustYieldTo(cl.booking) && t.queue().tierPriority == tier.priority
				if !yields || t.forced || t.holding.standing.member != 0 || p.altered[t] {
					continue
				}
				if v := p.core.asVictim(t, s); v.worth > 0 && !yield(v) {
					return
				}
			}
		}
	}
}

func (c *Core) asVictim(t *task, of *shape) victim {
	v := victim{task: t}
	v.yielded, v.kept = c.splitYield(t.holding)
	if c.meters > 0 {
		v.keepUnreserved()
	}
	v.worth = v.yielded.amountIn(slotsColumn, func(h *host) bool { return of.domain.members.has(h.id) })
	for _, ch := range v.yielded.charges {
		if slices.ContainsFunc(of.options, func(o *option) bool { return o.needOf(ch.column) != nil }) {
			v.worth += ch.amount
		}
	}
	return v
}

// fitsIfAllYield spares a search of every running job where the job lacks what no victim gives up.
func (p *Pass) fitsIfAllYield(cl *class) bool {
	c, pr := p.core, p.project(cl)
	defer p.discard(pr)
	empty := func(held *account) {
		held.slots, held.apart, held.devices = 0, held.apart[:0], held.devices[:0]
		for column := range held.amounts {
			if c.consumables[column].Preemptable {
				held.amounts[column] = 0
			}
		}
	}
	for _, h := range c.hosts {
		if cl.shape.domain.members.has(h.id) {
			held := pr.hostAccount(h)
			pr.count(h, held, -1)
			empty(held)
			pr.count(h, held, +1)
		}
	}
	for _, pool := range c.pools {
		empty(pr.poolAccount(pool))
	}
	return pr.fits()
}

// compareExpendable puts the job of the lowest queue first, and then the one that started last.
func compareExpendable(a, b *task) int {
	return cmp.Or(cmp.Compare(a.queue().Priority, b.queue().Priority), b.compareStarts(&a.tenure))
}

// chooseVictims returns the fewest victims that let the job fit, or none.
func (p *Pass) chooseVictims(cl *class) []victim {
	search := victimSearch{projection: p.project(cl), trialsLeft: maxVictimTrials}
	defer p.discard(search.projection)
	if search.fits() {
		return nil
	}
	var all []victim
	for v := range p.possibleVictims(cl) {
		all = append(all, v)
		if alone := all[len(all)-1:]; search.helps(alone) {
			return alone
		}
		if len(all) == 1 && cl.booking == nil && !p.fitsIfAllYield(cl) {
			return nil
		}
	}
	best := search.minimize(all)
	if len(best) > 2 && cl.shape.demand(cl.shape.minSlots).single {
		for _, group := range byHost(all) {
			if fewer := search.minimize(group); fewer != nil && len(fewer) < len(best) {
				best = fewer
			}
		}
	}
	for size := 2; size < len(best); size++ {
		if found := search.exactly(size, all); found != nil {
			best = found
		}
	}
	slices.SortFunc(best, func(a, b victim) int { return compareExpendable(a.task, b.task) })
	return best
}

func byHost(victims []victim) (groups [][]victim) {
	places := map[*host]int{}
	for _, v := range victims {
		for _, s := range v.yielded.seats {
			if _, seen := places[s.host]; !seen {
				places[s.host], groups = len(groups), append(groups, nil)
			}
			groups[places[s.host]] = append(groups[places[s.host]], v)
		}
	}
	return groups
}

// victimSearch tries sets of victims on a projection, and leaves it as it was.
type victimSearch struct {
	*projection
	trialsLeft int
}

func (s *victimSearch) addAll(victims []victim, sign int) {
	for i := range victims {
		s.add(&victims[i].yielded, sign)
	}
}

func (s *victimSearch) helps(victims []victim) bool {
	s.addAll(victims, -1)
	defer s.addAll(victims, +1)
	return s.fits()
}

// minimize takes all the victims, then spares each that is not needed, the smallest first. It returns nil if all do not help.
func (s *victimSearch) minimize(victims []victim) (needed []victim) {
	if !s.helps(victims) {
		return nil
	}
	victims = slices.Clone(victims)
	slices.Reverse(victims)
	slices.SortStableFunc(victims, func(a, b victim) int { return cmp.Compare(a.worth, b.worth) })
	s.addAll(victims, -1)
	for i := range victims {
		s.add(&victims[i].yielded, +1)
		if !s.fits() {
			s.add(&victims[i].yielded, -1)
			needed = append(needed, victims[i])
		}
	}
	s.addAll(needed, +1)
	return needed
}

// exactly returns the first set of that size that helps, if it finds one before the trials run out.
func (s *victimSearch) exactly(size int, victims []victim) []victim {
	for i := 0; i+size <= len(victims) && s.trialsLeft > 0; i++ {
		s.trialsLeft--
		s.add(&victims[i].yielded, -1)
		var rest []victim
		if size > 1 {
			rest = s.exactly(size-1, victims[i+1:])
		}
		found := rest != nil || size == 1 && s.fits()
		s.add(&victims[i].yielded, +1)
		if found {
			return append(rest, victims[i])
		}
	}
	return nil
}
