package sched

import (
	"maps"
	"slices"

	"github.com/myxce/xce/resmgr"
)

// This file makes the choice of searchAllVictims, step by step, but tries only the victims that an index points to.

// quickTrials is how many victims are tried one by one before an index is asked.
const quickTrials = 8

// searchSomeVictims reports false if it leaves the choice to searchAllVictims.
func (p *Pass) searchSomeVictims(cl *class) (victims []victim, searched bool) {
	c, s, set := p.core, cl.shape, cl.shape.queue.victimSet
	if set.irregular > 0 || !c.gainsSteadily(s) {
		return nil, false
	}
	search := indexedSearch{victimSearch: victimSearch{projection: p.projectForVictims(cl), trialsLeft: maxVictimTrials}}
	defer p.discard(search.projection)
	if search.fits() || len(search.options) == 0 {
		return nil, true
	}
	// An index costs as much as trying every victim, so none is made before that much has been spent without.
	trials := quickTrials
	if set.knownIndex(c, s) == nil {
		trials = max(trials, set.tasks.Len()-s.victims.tried)
	}
	for r := range set.tasks.Scan {
		alone := []victim{c.asVictim(r.task, s)}
		if alone[0].worth > 0 && search.helps(alone) {
			return alone, true
		}
		s.victims.tried++
		trials--
		if trials == 0 {
			break
		}
	}
	search.index = p.indexOf(s)
	if search.index == nil {
		return nil, false
	}
	return search.run(), true
}

type indexedSearch struct {
	victimSearch
	index *victimIndex
	// Any set that helps gains at least so many units, and yields so much of pools.
	lacksUnits  int
	lacksPooled resmgr.Amount
	// No set of fewer victims helps.
	fewest int
}

func (s *indexedSearch) run() []victim {
	s.measureLack()
	if s.lacksUnits > s.index.units {
		return nil
	}
	if v := s.firstSingle(); v != nil {
		return []victim{v.victim}
	}
	best := s.minimize(s.enough())
	if len(best) > max(2, s.fewest) && s.class.shape.demand(s.class.shape.minSlots).single {
		best = s.bestOfHosts(best)
	}
	// With many victims, the trials run out on pairs.
	count := len(s.index.candidates)
	if len(best) > max(2, s.fewest) && (s.fewest <= 2 || count*(count-1)/2 < maxVictimTrials) {
		best = s.smallest(best, s.firstInOrder(maxVictimTrials+2))
	}
	return best
}

func (s *indexedSearch) measureLack() {
	s.lacksUnits, s.lacksPooled = maxJobSlots, unbounded
	for i := range s.options {
		o := &s.options[i]
		units, pooled := o.all.units, resmgr.Amount(0)
		for _, g := range o.groups {
			units = max(units, g.units)
		}
		for k := range o.poolNeeds {
			pooled = addAmounts(pooled, o.shortfall(&o.poolNeeds[k]))
		}
		s.lacksUnits, s.lacksPooled = min(s.lacksUnits, o.demand.units-units), min(s.lacksPooled, pooled)
	}
}

// firstSingle returns the first victim that helps alone, or nil. It also works out fewest.
func (s *indexedSearch) firstSingle() (first *candidate) {
	mostGain, mostPooled := 0, resmgr.Amount(0)
	for kind, ok := s.index.singles.Min(); ok; kind, ok = s.nextKind(kind) {
		mostGain, mostPooled = max(mostGain, kind.gain), max(mostPooled, kind.pooled)
		if kind.gain < s.lacksUnits || kind.pooled < s.lacksPooled {
			continue
		}
		s.index.singles.Ascend(kind, func(v *candidate) bool {
			if v.gain != kind.gain || v.pooled != kind.pooled || first != nil && first.compareTrials(v) < 0 {
				return false
			}
			if s.helps([]victim{v.victim}) {
				first = v
			}
			return first != v
		})
	}
	if s.lacksUnits > 0 {
		s.fewest = s.index.highestRate(mostGain).fewest(s.lacksUnits)
	}
	if s.lacksUnits > 0 && len(s.index.thresholds) > 0 {
		s.fewest = max(s.fewest, slices.Min(slices.Collect(maps.Keys(s.index.thresholds))))
	}
	if mostPooled > 0 {
		s.fewest = max(s.fewest, int((s.lacksPooled+mostPooled-1)/mostPooled))
	}
	return first
}

// nextKind returns the first of the singles after all those that yield and gain as v does.
func (s *indexedSearch) nextKind(v *candidate) (next *candidate, ok bool) {
	s.index.singles.Ascend(&candidate{pooled: v.pooled, effect: effect{gain: v.gain}}, func(other *candidate) bool {
		next = other
		return false
	})
	return next, next != nil
}

// highestRate is given the most that one victim gains alone.
func (index *victimIndex) highestRate(mostGain int) rate {
	highest := rate{mostGain, 1}
	if entry, ok := index.narrow.Min(); ok {
		highest = higherRate(highest, entry.rate)
	}
	if entry, ok := index.wide.Min(); ok {
		highest = higherRate(highest, entry.rate)
	}
	return highest
}

// enough returns victims of which minimize keeps the same ones as it does of all. It spares those of least worth first,
// and so all after the pivot that first lets the job fit. It also spares any that no pivot follows on their hosts.
func (s *indexedSearch) enough() []victim {
	index := s.index
	index.searches++
	var taken []*candidate
	take := func(v *candidate) {
		if v.takenIn != index.searches {
			v.takenIn, taken = index.searches, append(taken, v)
			s.add(&v.yielded, -1)
		}
	}
	for pivot := range index.pivots.Scan {
		take(pivot)
		for _, seat := range pivot.yielded.seats {
			for _, part := range index.hosts[seat.host].upTo(pivot, index.searches) {
				take(part.candidate)
			}
		}
		if s.fits() {
			break
		}
	}
	victims := inOrderOfTrial(taken)
	s.addAll(victims, +1)
	return victims
}

// upTo returns the parts before a pivot's that the search has not yet had. entry may be nil.
func (entry *indexedHost) upTo(pivot *candidate, search uint64) []victimPart {
	if entry == nil {
		return nil
	}
	if entry.takenIn != search {
		entry.taken, entry.takenIn = 0, search
	}
	from := entry.taken
	for entry.parts[entry.taken].candidate != pivot {
		entry.taken++
	}
	return entry.parts[from:entry.taken]
}

func inOrderOfTrial(candidates []*candidate) []victim {
	slices.SortFunc(candidates, (*candidate).compareTrials)
	victims := make([]victim, len(candidates))
	for i, v := range candidates {
		victims[i] = v.victim
	}
	return victims
}

// bestOfHosts returns the fewest victims of any one host, if they are fewer than best.
func (s *indexedSearch) bestOfHosts(best []victim) []victim {
	var chosen *indexedHost
	wouldWin := func(entry *indexedHost, victims int) bool {
		return victims < len(best) || victims == len(best) && chosen != nil && entry.comparePlaces(chosen) < 0
	}
	try := func(entry *indexedHost) {
		group := make([]*candidate, len(entry.parts))
		for i, part := range entry.parts {
			group[i] = part.candidate
		}
		if fewer := s.minimize(inOrderOfTrial(group)); fewer != nil && wouldWin(entry, len(fewer)) {
			best, chosen = fewer, entry
		}
	}
	for entry := range s.index.narrow.Scan {
		// Such a host gains one unit at most, so the order of rates is that of the fewest victims.
		if s.lacksUnits > 1 || s.lacksUnits == 1 && !wouldWin(entry, entry.rate.fewest(1)) {
			break
		}
		try(entry)
	}
	for entry := range s.index.wide.Scan {
		if len(entry.parts) >= s.fewest && wouldWin(entry, s.fewest) {
			try(entry)
		}
	}
	return best
}

// firstInOrder returns the first of all that searchAllVictims tries.
func (s *indexedSearch) firstInOrder(most int) []victim {
	victims := make([]victim, 0, min(most, len(s.index.candidates)))
	for r := range s.index.set.tasks.Scan {
		if v := s.index.candidates[r.task]; v != nil {
			victims = append(victims, v.victim)
		}
		if len(victims) == most {
			break
		}
	}
	return victims
}
