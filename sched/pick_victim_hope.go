package sched

import (
	"math"
	"slices"

	"github.com/myxce/xce/resmgr"
)

// Most jobs of a preempting queue that still wait have no use for any victim. This file finds that out without a search.

// victimMemo is what a shape remembers of its victims. It never changes a decision.
type victimMemo struct {
	// promising holds all the hosts on which victims could make more room for it, as of a touch and a version.
	promising      bitset
	stamp, version uint64
	// tried counts the victims that it has tried one by one since it last had an index.
	tried int
}

// hasUseForVictims reports false only if no set of its queue's victims would let a job of the shape fit.
// cl may be nil, to leave limits and bookings out.
func (p *Pass) hasUseForVictims(s *shape, cl *class) bool {
	c, set := p.core, p.victimsOf(s.queue)
	if set.tasks.Len() == 0 || s.minSlots > c.freeSlots+set.slots {
		return false
	}
	s.domain.update(c)
	isNear := set.hosts.overlaps(s.domain.members)
	if !isNear && set.poolCharges+set.irregular == 0 {
		return false
	}
	isWithinReach := func(o *option) bool {
		return o.compound != nil || set.refillsPools(o) && (cl == nil || !cl.breachAnywhere(o, o.shape.minSlots).found())
	}
	switch {
	case !slices.ContainsFunc(s.options, isWithinReach):
		return false
	case set.irregular > 0 || slices.ContainsFunc(s.options, set.relievesPool):
		return true
	case !isNear || !c.gainsSteadily(s):
		return isNear
	}
	var booked bitset
	if cl != nil && len(c.bookings) > 0 {
		booked = c.bookedViewOf(cl).taken
	}
	for id := range p.promisingHosts(s, set).all {
		if booked.has(id) {
			continue
		}
		switch forShape, forClass := p.gainOn(c.hosts[id], s, cl); {
		case forClass:
			return true
		case !forShape:
			s.victims.promising.put(id, false)
		}
	}
	return false
}

// gainsSteadily reports whether the shape fits wherever each host offers enough, and never fits less well for one
// more victim. A condition such as slots<2 may come false as a host empties.
func (c *Core) gainsSteadily(s *shape) bool {
	isYielded := func(i resmgr.Index) bool {
		return i == c.slotsIndex || c.definitions[i].Preemptable && !c.definitions[i].Shared
	}
	return !slices.ContainsFunc(s.options, func(o *option) bool {
		return o.compound != nil ||
			slices.ContainsFunc(o.shape.conditions, func(term condition) bool { return slices.ContainsFunc(term.Reads(), isYielded) })
	})
}

// refillsPools reports whether each pool need of the option could be met if all the victims yielded.
func (set *victimSet) refillsPools(o *option) bool {
	return !slices.ContainsFunc(o.poolNeeds, func(n need) bool { return o.shortfall(&n) > set.pooled[n.column] })
}

// shortfall returns what the fullest pool of a need has too little.
func (o *option) shortfall(n *need) resmgr.Amount {
	if len(n.pools) == 0 {
		return unbounded
	}
	most := resmgr.Amount(math.MinInt64)
	for _, p := range n.pools {
		most = max(most, p.available(n, &p.trial, future))
	}
	return max(0, o.least(n.column, o.shape.minSlots)-most)
}

// relievesPool reports whether victims may hold some of a pool that the option is short of.
func (set *victimSet) relievesPool(o *option) bool {
	return slices.ContainsFunc(o.poolNeeds, func(n need) bool {
		return set.pooled[n.column] > 0 && (o.compound != nil || slices.ContainsFunc(n.pools, func(p *pool) bool {
			return p.available(&n, &p.trial, future) < o.least(n.column, o.shape.minSlots)
		}))
	})
}

// promisingHosts catches up with the hosts touched since the shape last asked.
func (p *Pass) promisingHosts(s *shape, set *victimSet) bitset {
	// Past this many, it is cheaper to start afresh.
	const fewTouches = 64
	c, memo := p.core, &s.victims
	version, touches := 1+c.census.version, 0
	if s.readsAnyPool() {
		version = c.loadVersion
	}
	afresh := memo.version != version
	for id := range c.touchedSince(memo.stamp) {
		touches++
		afresh = afresh || touches > fewTouches && (p.isAboveVictimPeaks(s, set) || touches > set.seats.Len())
		if afresh {
			break
		}
		if set.hosts.has(id) && s.domain.members.has(id) {
			memo.promising.put(id, true)
		}
	}
	memo.stamp, memo.version = c.stamp, version
	switch {
	case !afresh:
	case p.isAboveVictimPeaks(s, set):
		memo.promising = memo.promising[:0]
	default:
		memo.promising = append(memo.promising[:0], set.hosts...)
		memo.promising.keepOnly(s.domain.members)
	}
	return memo.promising
}

// readsAnyPool reports whether a host's verdict on some option can change without a touch.
func (s *shape) readsAnyPool() bool {
	return slices.ContainsFunc(s.options, func(o *option) bool { return o.shape.readsPools })
}

// isAboveVictimPeaks reports whether each option needs more, of what victims keep, than any of their hosts has.
func (p *Pass) isAboveVictimPeaks(s *shape, set *victimSet) bool {
	return !slices.ContainsFunc(s.options, func(o *option) bool {
		return !slices.ContainsFunc(o.hostNeeds, func(n need) bool {
			return !n.Preemptable && n.floor > 0 && n.floor > p.victimPeaks(set)[n.column]
		})
	})
}

// victimPeaks holds for the rest of the pass, in which what victims keep only gets scarcer.
func (p *Pass) victimPeaks(set *victimSet) []resmgr.Amount {
	if set.peaksIn == p.serial {
		return set.peaks
	}
	set.peaks, set.peaksIn = append(set.peaks[:0], p.core.emptyAccount().amounts...), p.serial
	for id := range set.hosts.all {
		h := p.core.hosts[id]
		for column, room := range h.room {
			set.peaks[column] = max(set.peaks[column], room-h.trial.amounts[column])
		}
	}
	return set.peaks
}

// gainOn reports whether the victims on a host can make it offer more: to any class of the shape, and to this one.
func (p *Pass) gainOn(h *host, s *shape, cl *class) (forShape, forClass bool) {
	c, held := p.core, &p.yielding
	if !slices.ContainsFunc(s.options, h.hasWhatVictimsKeep) {
		return false, false
	}
	compare := func() {
		for _, o := range s.options {
			d := o.shape.demand(o.shape.minSlots)
			before, _ := c.capacity(o, h, &h.trial, future)
			after, _ := c.capacity(o, h, held, future)
			forShape = forShape || d.level(after) > d.level(before) || h.calendar != nil && after > 0
			if cl != nil && forShape {
				before, after = c.allowed(cl, o, h, &h.trial, before), c.allowed(cl, o, h, held, after)
			}
			forClass = forClass || d.level(after) > d.level(before)
		}
	}
	held.copyFrom(&h.trial)
	count := 0
	for r := range s.queue.victimSet.on(h.id) {
		c.yieldOn(h, held, &r.task.holding)
		count++
		// One victim is often enough, and a host may have thousands.
		if count&(count-1) == 0 {
			compare()
		}
		if forClass {
			return true, true
		}
	}
	compare()
	return forShape, forClass
}

func (h *host) hasWhatVictimsKeep(o *option) bool {
	for i := range o.hostNeeds {
		if n := &o.hostNeeds[i]; !n.Preemptable && n.floor > 0 && h.room[n.column]-h.trial.amounts[n.column] < n.floor {
			return false
		}
	}
	return true
}

// allowed returns the part of a host's capacity that limits and bookings leave to the class.
func (c *Core) allowed(cl *class, o *option, h *host, held *account, capacity int) int {
	if capacity > 0 && len(cl.hostLimits) > 0 {
		room, _ := cl.roomUnderLimits(o, h, nil)
		capacity = min(capacity, room)
	}
	if capacity > 0 && len(c.bookings) > 0 {
		capacity = min(capacity, c.roomBesideBookings(cl, h, held))
	}
	return capacity
}

// yieldOn takes off an account of a host what a victim with that holding gives up there.
func (r *resources) yieldOn(h *host, held *account, of *holding) {
	for _, s := range of.seats {
		if s.host == h {
			held.seat(s, of, -1)
		}
	}
	for i := range of.charges {
		if ch := &of.charges[i]; ch.pool == nil && ch.host == h && r.yields(ch) {
			held.charge(ch, -1)
		}
	}
}
