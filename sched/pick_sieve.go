package sched

import (
	"encoding/binary"
	"iter"
	"math/bits"

	"github.com/myxce/xce/resmgr/resreq"
)

// sieve tells which hosts have room for an option now, under some limits and bookings.
type sieve struct {
	core *Core
	sieveKey
}

// sieveKey has all that the verdict on a host depends on, but for what touches the host.
type sieveKey struct {
	option *option
	// limits has only hostLimits, and may be nil.
	limits *quota
	// fullSets spells out which of them are on a set of hosts, and leave the option no room there.
	fullSets string
	// booked may be nil.
	booked *bookedView
}

func (c *Core) bareSieve(o *option) sieve { return sieve{c, sieveKey{option: o}} }

// sieveFor heeds the limits on hosts and the bookings of a class, as far as heed has them.
func (c *Core) sieveFor(cl *class, o *option, heed rules) sieve {
	v := c.bareSieve(o)
	if c.plain {
		return v
	}
	if len(c.bookings) > 0 && heed&heedBookings != 0 {
		v.booked = c.bookedViewOf(cl)
	}
	if heed&heedLimits == 0 || len(cl.hostLimits) == 0 {
		return v
	}
	v.limits = cl.quota.onHosts
	v.limits.updateLedgers()
	const usual = 16
	full := make([]byte, 0, usual)
	for i, g := range cl.hostLimits {
		if g.isFullFor(o) {
			full = binary.AppendUvarint(full, uint64(i))
		}
	}
	v.fullSets = string(full)
	return v
}

func (g *ledger) isFullFor(o *option) bool { return g.total != nil && g.total.slotsFor(o) == 0 }

func (v *sieve) isBare() bool { return v.limits == nil && v.booked == nil }

func (v *sieve) scan() *scan {
	if v.isBare() {
		return &v.option.scan
	}
	c := v.core
	s := c.scans[v.sieveKey]
	if s == nil {
		// Many limits on sets of hosts can be full in ever new combinations.
		const scansPerClass, spare = 4, 4096
		if len(c.scans) > scansPerClass*len(c.classes)+spare {
			clear(c.scans)
		}
		s = &scan{}
		c.scans[v.sieveKey] = s
	}
	return s
}

// bars reports whether limits or bookings keep every job off the host.
func (v *sieve) bars(id hostID) bool {
	return v.limits != nil && v.limits.isSpentOn(id) || v.booked != nil && v.booked.taken.has(id)
}

// suitable yields, by id, hosts among which are all that would have a usable slot if they were empty.
func (v *sieve) suitable(when outlook) iter.Seq[hostID] {
	return func(yield func(hostID) bool) {
		d := v.option.shape.domain
		for i, word := range d.members {
			if when == atBest {
				word |= d.outdated.word(i)
			}
			for word &^= v.barred(i); word != 0; word &= word - 1 {
				if !yield(hostID(i*64 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// changedSince yields, in no order, hosts among which are all that have a usable slot and were touched after a stamp.
func (v *sieve) changedSince(stamp uint64) iter.Seq[hostID] {
	return func(yield func(hostID) bool) {
		c := v.core
		// A few touches are quicker to read than the sets.
		if c.stamp-stamp <= uint64(len(c.vacant)) || v.isBare() && c.stamp-stamp <= uint64(len(v.option.shape.ranking.hosts)) {
			for id := range c.touchedSince(stamp) {
				if c.vacant.has(id) && !yield(id) {
					return
				}
			}
			return
		}
		members := v.option.shape.domain.members
		for i, word := range c.vacant {
			if word == 0 {
				continue
			}
			for word &= members.word(i) &^ v.barred(i); word != 0; word &= word - 1 {
				id := hostID(i*64 + bits.TrailingZeros64(word))
				if c.touches[id].stamp > stamp && !yield(id) {
					return
				}
			}
		}
	}
}

// barsAllBut reports whether limits and bookings leave at most so many of the hosts with a free slot.
func (v *sieve) barsAllBut(most int) bool {
	members := v.option.shape.domain.members
	for i, word := range v.core.vacant {
		most -= bits.OnesCount64(word & members.word(i) &^ v.barred(i))
		if most < 0 {
			return false
		}
	}
	return true
}

// barred returns a word of the set of hosts that limits and bookings keep every job off.
func (v *sieve) barred(i int) (word uint64) {
	if v.booked != nil {
		word = v.booked.taken.word(i)
	}
	if v.limits != nil {
		for _, g := range v.limits.hostLimits {
			word |= g.spent.word(i)
		}
	}
	return word
}

// usable is at least the slots that a job could take on the host now, and 0 if it could take none.
func (v *sieve) usable(id hostID) int {
	if !v.isBare() && v.bars(id) || !v.core.mayHold(v.option, id) {
		return 0
	}
	h, s := v.core.hosts[id], v.option.shape
	slots, _ := v.core.capacity(v.option, h, &h.trial, present)
	if slots > 0 && v.booked != nil {
		slots = min(slots, slotsBeside(v.booked.member, v.booked.on(h), h, &h.trial))
	}
	if slots > 0 && v.limits != nil {
		slots = min(slots, v.roomUnderLimits(id))
	}
	switch {
	case slots <= 0:
		return 0
	case s.maxSlots == s.minSlots:
		return s.demand(s.minSlots).take(slots)
	case s.span.Kind == resreq.SpanOneHost && slots < s.minSlots:
		return 0
	}
	return slots
}

// roomUnderLimits leaves out what a set of hosts has left, which changes without a touch of each.
func (v *sieve) roomUnderLimits(id hostID) int {
	slots := maxJobSlots
	for _, g := range v.limits.hostLimits {
		switch {
		case !g.limit.members.has(id):
		case g.total == nil:
			slots = min(slots, g.counterOn(id).slotsFor(v.option))
		case g.isFullFor(v.option):
			return 0
		}
	}
	return slots
}
