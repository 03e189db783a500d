package sched

import (
	"cmp"
	"iter"
	"slices"
)

// maxVictimTrials bounds the search for a smaller set of victims than the greedy one.
const maxVictimTrials = 10_000

// searchAllVictims defines the choice of victims: the first that helps alone, or else the fewest that it can find.
func (p *Pass) searchAllVictims(cl *class) []victim {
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
	return search.smallest(best, all)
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
			for o := range p.core.tasksByStart().Reverse {
				t := o.task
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

func byHost(victims []victim) (groups [][]victim) {
	places := map[*host]int{}
	for _, v := range victims {
		for _, s := range v.yielded.seats {
			if _, seen := places[s.host]; !seen {
				places[s.host], groups = len(groups), append(groups, nil)
			}
			// An allocation may name a host twice.
			if group := groups[places[s.host]]; len(group) == 0 || group[len(group)-1].task != v.task {
				groups[places[s.host]] = append(group, v)
			}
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

// smallest returns a smaller set than best, if the trials find one.
func (s *victimSearch) smallest(best, all []victim) []victim {
	for size := 2; size < len(best); size++ {
		if found := s.exactly(size, all); found != nil {
			return found
		}
	}
	return best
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
