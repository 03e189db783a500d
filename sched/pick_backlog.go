package sched

import (
	"math"
	"slices"
)

// backlog is the holdings that a projection has released and not yet taken off their hosts' accounts. A reservation
// releases thousands, and most are on hosts that make no difference to its job.
type backlog struct {
	// byHost is by host id, and is set for those in hosts.
	byHost  []hostBacklog
	hosts   []hostID
	entries []backlogEntry
	// surplus lists the hosts that may offer more than the tallies have.
	surplus []hostID
}

type hostBacklog struct {
	// lacks is the slots that must yet be released before the host can offer any.
	lacks int32
	// newest is one more than the place of its last entry, or 0.
	newest           int32
	known, inSurplus bool
}

type backlogEntry struct {
	tenure *tenure
	older  int32
}

func (b *backlog) reset() {
	for _, id := range b.hosts {
		b.byHost[id] = hostBacklog{}
	}
	b.hosts, b.entries, b.surplus = emptied(b.hosts), emptied(b.entries), emptied(b.surplus)
}

// isMonotone reports whether no host offers the shape less for having less held of it.
func (s *shape) isMonotone() bool {
	for _, o := range s.options {
		if o.compound == nil && o.shape.readsHeld() ||
			o.compound != nil && slices.ContainsFunc(o.compound.terms, func(term *option) bool { return term.shape.readsHeld() }) {
			return false
		}
	}
	return true
}

func (s *shape) readsHeld() bool {
	return slices.ContainsFunc(s.conditions, func(term condition) bool { return term.readsHeld })
}

// canPutOff reports whether the projection comes out the same if it reads hosts later. It keeps what limits allowed
// when it first found room on a host, so that must not depend on when it looks.
func (pr *projection) canPutOff() bool {
	cl := pr.class
	return (pr.monotone || len(cl.hostLimits) == 0) &&
		!slices.ContainsFunc(cl.hostLimits, func(g *ledger) bool { return g.total != nil }) &&
		!slices.ContainsFunc(cl.shape.options, func(o *option) bool { return o.compound != nil })
}

// lacksOn returns at most the slots that must come free on a host before it offers the job any.
func (pr *projection) lacksOn(h *host) int {
	cl, lacks := pr.class, math.MaxInt32
	if cl.isSpentOn(h.id) || cl.booking != nil && h.calendar.placeOf(cl.booking.id) < 0 {
		return lacks
	}
	for i := range pr.options {
		o := &pr.options[i]
		isAboveRoom := func(n need) bool { return n.floor > h.room[n.column] }
		if o.shape.domain.members.has(h.id) && !slices.ContainsFunc(o.hostNeeds, isAboveRoom) {
			lacks = min(lacks, o.demand.smallestSeat()-(h.slots-h.trial.slots))
		}
	}
	return lacks
}

// release is add with a sign of -1, for a tenure that lasts as long as the projection.
func (pr *projection) release(t outline) {
	if !pr.putsOff || t.slots == 0 || pr.places[t.host] != 0 {
		pr.add(&t.tenure.holding, -1)
		return
	}
	b, own := &pr.backlog, pr.backlogOf(t.host)
	switch {
	case own.lacks > t.slots:
		own.lacks -= t.slots
	case pr.needsPools && pr.monotone && pr.hasEnoughHosts():
		if !own.inSurplus {
			own.lacks, own.inSurplus, b.surplus = 0, true, append(b.surplus, t.host)
		}
	default:
		pr.add(&t.tenure.holding, -1)
		return
	}
	b.entries = append(b.entries, backlogEntry{t.tenure, own.newest})
	own.newest = int32(len(b.entries))
	if !pr.needsPools || !t.pooled {
		return
	}
	for i := range t.tenure.holding.charges {
		if ch := &t.tenure.holding.charges[i]; ch.pool != nil {
			pr.poolAccount(ch.pool).charge(ch, -1)
		}
	}
}

func (pr *projection) backlogOf(id hostID) *hostBacklog {
	b := &pr.backlog
	if missing := len(pr.core.hosts) - len(b.byHost); missing > 0 {
		b.byHost = append(b.byHost, make([]hostBacklog, missing)...)
	}
	own := &b.byHost[id]
	if !own.known {
		pr.core.pass.awaitOn(id, pr.reservation)
		own.lacks, own.known, b.hosts = int32(max(0, pr.lacksOn(pr.core.hosts[id]))), true, append(b.hosts, id)
	}
	return own
}

// clearBacklog takes what has been released off a fresh copy of the host's account.
func (pr *projection) clearBacklog(h *host, held *account) {
	b := &pr.backlog
	if len(b.entries) == 0 || b.byHost[h.id].newest == 0 {
		return
	}
	pr.count(h, held, -1)
	for at := b.byHost[h.id].newest; at > 0; at = b.entries[at-1].older {
		released := &b.entries[at-1].tenure.holding
		held.seat(released.seats[0], released, -1)
		for i := range released.charges {
			if ch := &released.charges[i]; ch.pool == nil {
				held.charge(ch, -1)
			}
		}
	}
	pr.count(h, held, +1)
}

// hasEnoughHosts reports whether the tally of each option meets its demand.
func (pr *projection) hasEnoughHosts() bool {
	for i := range pr.options {
		if o := &pr.options[i]; !o.all.meets(o.demand) {
			return false
		}
	}
	return true
}

// drawOnSurplus counts hosts until the tallies tell what they would with all of them.
func (pr *projection) drawOnSurplus() {
	b := &pr.backlog
	for len(b.surplus) > 0 && !pr.hasEnoughHosts() {
		last := len(b.surplus) - 1
		pr.hostAccount(pr.core.hosts[b.surplus[last]])
		b.surplus = b.surplus[:last]
	}
}
