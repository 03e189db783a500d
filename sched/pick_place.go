package sched

import (
	"slices"
	"sort"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/resreq"
)

// rules are what a placement heeds beside the hosts themselves. Diagnosis leaves some out to see which one binds.
type rules uint8

const (
	heedPools rules = 1 << iota
	heedLimits
	heedBookings
	heedReservations
	heedAll = heedPools | heedLimits | heedBookings | heedReservations
)

// place finds where a job of the class would go now: under its first alternative that fits, and as wide as it can.
// It changes nothing.
func (p *Pass) place(cl *class, heed rules) (holding, bool) {
	if p.planning {
		return p.placeUpTo(cl, cl.shape.minSlots, heed) // It would start as soon as it had so many.
	}
	return p.placeUpTo(cl, cl.shape.maxSlots, heed)
}

func (p *Pass) placeUpTo(cl *class, maxSlots int, heed rules) (holding, bool) {
	s := cl.shape
	if s.minSlots > p.core.freeSlots {
		return holding{}, false
	}
	s.domain.update(p.core)
	for _, o := range s.options {
		best, ok := p.placeSlots(cl, o, o.shape.minSlots, heed)
		if !ok {
			continue
		}
		for fits, most := o.shape.minSlots, min(maxSlots, o.shape.maxSlots, p.core.freeSlots); fits < most; {
			slots := most - (most-fits)/2
			if wider, ok := p.placeSlots(cl, o, slots, heed); ok {
				best, fits = wider, slots
			} else {
				most = slots - 1
			}
		}
		return best, true
	}
	return holding{}, false
}

func (p *Pass) placeSlots(cl *class, o *option, slots int, heed rules) (holding, bool) {
	c := p.core
	switch {
	case o.compound != nil:
		return p.placeTerms(cl, o, slots, heed)
	case heed&heedLimits != 0 && cl.breachAnywhere(o, slots).found(),
		heed&heedPools != 0 && !o.grouped && o.shortPool(nil, slots, trialAccount, present) != nil,
		heed&heedReservations != 0 && p.surelyDelays(cl, slots):
		return holding{}, false
	}
	v := c.sieveFor(cl, o, heed)
	candidates := v.candidates(slots)
	if len(candidates) == 0 {
		return holding{}, false
	}
	hosts := candidates
	// A group's turn goes by its best host, even if limits or bookings keep the job off that.
	if o.grouped && !v.isBare() {
		bare := c.bareSieve(o)
		hosts = bare.candidates(slots)
	}
	// With no rule to heed, diagnosis asks for an option alone, and there is no request to score.
	if c.strategy.Score != nil && heed != 0 && !p.planning {
		hosts = p.byScore(cl, o, hosts)
	}
	f := filling{pass: p, class: cl, option: o, slots: slots, heed: heed, sieve: v}
	if heed&heedReservations != 0 {
		f.reservations = p.binding(c.estimatedEnd(cl.runLimit, c.now, 0))
	}
	if !o.grouped {
		if f.isRefusedPools(nil) {
			return holding{}, false
		}
		if h, ok := f.fill(hosts); ok {
			return h, true
		}
	} else {
		for _, group := range c.groups(o, hosts) {
			first := c.hosts[group[0]]
			if heed&heedPools != 0 && o.shortPool(first, slots, trialAccount, present) != nil || f.isRefusedPools(first) {
				continue
			}
			if h, ok := f.fill(group); ok {
				return h, true
			}
		}
	}
	v.noteShortage(candidates)
	return holding{}, false
}

// groups parts the usable hosts into those that one job may share, in the order of each group's best host.
func (c *Core) groups(o *option, hosts []hostID) (groups [][]hostID) {
	places, v := map[uint64]int{}, c.bareSieve(o)
	for _, id := range hosts {
		if v.usable(id) == 0 {
			continue
		}
		key := o.groupOf(c.hosts[id])
		i, seen := places[key]
		if !seen {
			i, places[key], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], id)
	}
	return groups
}

// filling is one attempt to seat a job.
type filling struct {
	pass   *Pass
	class  *class
	option *option
	slots  int
	heed   rules
	// sieve is not set for a compound option.
	sieve sieve
	// reservations are those that the job would outlast. While the attempt lasts, they count what it has taken.
	reservations []*reservation
}

// isRefusedPools reports true only if a reservation counts on what the job would take from the pools of a host, wherever
// it were seated. Where every resource has one pool, h may be nil.
func (f *filling) isRefusedPools(h *host) bool {
	o := f.option
	if len(o.poolNeeds) == 0 || len(f.reservations) == 0 || f.heed&heedPools == 0 {
		return false
	}
	var least holding
	for i := range o.poolNeeds {
		n := &o.poolNeeds[i]
		least.charges = append(least.charges, n.charge(h, n.poolFor(h), n.total(f.slots, o.shape.demand(f.slots).fewestHosts())))
	}
	return slices.ContainsFunc(f.reservations, func(r *reservation) bool { return r.projection.monotone && r.refuses(&least) })
}

// fill seats the job on the best hosts. If a pool or limit then refuses what it would be charged on each of them,
// it tries the fewest hosts instead.
func (f *filling) fill(hosts []hostID) (holding, bool) {
	h, seated, ok := f.fillInOrder(hosts)
	if ok || seated < 2 {
		return h, ok
	}
	c, hosts := f.pass.core, slices.Clone(hosts)
	slices.SortStableFunc(hosts, func(a, b hostID) int { return f.capacityOf(c.hosts[b], nil) - f.capacityOf(c.hosts[a], nil) })
	h, _, ok = f.fillInOrder(hosts)
	return h, ok
}

func (f *filling) capacityOf(h *host, seats []seat) int {
	c := f.pass.core
	if f.pass.planning && h.removed && f.pass.shuns(f.option, h) {
		return 0
	}
	capacity, _ := c.capacity(f.option, h, &h.trial, present)
	if capacity > 0 && len(c.bookings) > 0 && f.heed&heedBookings != 0 {
		capacity = min(capacity, c.roomBesideBookings(f.class, h, &h.trial))
	}
	if capacity > 0 && f.heed&heedLimits != 0 && len(f.class.hostLimits) > 0 {
		room, _ := f.class.roomUnderLimits(f.option, h, seats)
		capacity = min(capacity, room)
	}
	return capacity
}

// fillInOrder also returns the number of hosts that it found slots on, or 0 if there were too few slots.
func (f *filling) fillInOrder(hosts []hostID) (h holding, seated int, ok bool) {
	p := f.pass
	taken := holding{seats: p.seats[:0], charges: p.charges[:0], exclusive: f.class.shape.exclusive}
	if c := p.core; len(c.bookings) > 0 {
		taken.standing = c.standingOf(f.class, c.estimatedEnd(f.class.runLimit, c.now, 0))
	}
	if f.seat(&taken, hosts) {
		seated, ok = len(taken.seats), f.chargePools(&taken)
	}
	for _, r := range f.reservations {
		r.projection.add(&taken, -1)
	}
	p.seats, p.charges = taken.seats, taken.charges
	if !ok {
		return holding{}, seated, false
	}
	taken.seats, taken.charges = slices.Clone(taken.seats), append([]charge(nil), taken.charges...)
	return taken, seated, f.heed&heedLimits == 0 || !f.class.breachBy(&taken).found()
}

func (f *filling) seat(taken *holding, hosts []hostID) bool {
	d := f.option.shape.demand(f.slots)
	if !d.single || d.rest == 0 || d.units == 0 {
		return f.seatDemand(taken, hosts, d)
	}
	// Under ptile, the host with fewer slots comes last.
	whole, rest := demand{unit: d.unit, units: d.units, single: true}, demand{unit: d.rest, units: 1, single: true}
	return f.seatDemand(taken, hosts, whole) && f.seatDemand(taken, slices.DeleteFunc(slices.Clone(hosts), taken.sitsOn), rest)
}

// seatDemand takes slots host by host until the demand is met.
func (f *filling) seatDemand(taken *holding, hosts []hostID, d demand) bool {
	c := f.pass.core
	for _, id := range hosts {
		if !f.sieve.isBare() && f.sieve.bars(id) || !c.mayHold(f.option, id) || isCountedOn(f.reservations, id) {
			continue
		}
		h := c.hosts[id]
		slots := d.take(f.capacityOf(h, taken.seats))
		if slots > 0 && !f.tryTake(taken, h, slots, true) {
			slots = f.takeWhatIsSpared(taken, h, d, slots)
		}
		if slots == 0 {
			continue
		}
		d = d.less(slots)
		if d.isMet() {
			return true
		}
	}
	return false
}

// takeWhatIsSpared takes the most slots toward d, fewer than refused, that the reservations spare on h.
func (f *filling) takeWhatIsSpared(taken *holding, h *host, d demand, refused int) int {
	lasting := len(taken.seats) == 0
	if (lasting || refused > 1) && spareNoSlot(f.reservations, h, lasting) {
		return 0
	}
	slots := d.take(sort.Search(refused-1, func(n int) bool {
		fewer := d.take(n + 1)
		return fewer > 0 && !f.tryTake(taken, h, fewer, false)
	}))
	if slots == 0 || !f.tryTake(taken, h, slots, true) {
		return 0
	}
	return slots
}

// tryTake reports whether the reservations spare so many slots on h and, if so and if asked to, takes them.
func (f *filling) tryTake(taken *holding, h *host, slots int, keep bool) bool {
	seats, charges := len(taken.seats), len(taken.charges)
	taken.seats = append(taken.seats, seat{h, slots})
	for i := range f.option.hostNeeds {
		if n := &f.option.hostNeeds[i]; n.scope != resreq.ScopeJob || seats == 0 {
			taken.charges = append(taken.charges, n.charge(h, nil, n.total(slots, 1)))
		}
	}
	if f.option.takesDevices {
		taken.charges = f.option.withDevices(taken.charges, charges, seat{h, slots})
	}
	part := holding{seats: taken.seats[seats:], charges: taken.charges[charges:], exclusive: taken.exclusive, standing: taken.standing}
	spared := spare(f.reservations, &part)
	if !spared || !keep {
		for _, r := range f.reservations {
			r.projection.add(&part, -1)
		}
		taken.seats, taken.charges = taken.seats[:seats], taken.charges[:charges]
	}
	return spared
}

func (f *filling) chargePools(taken *holding) bool {
	needs := f.option.poolNeeds
	if len(needs) == 0 || f.heed&heedPools == 0 {
		return true
	}
	first, start, available := taken.seats[0].host, len(taken.charges), true
	for i := range needs {
		n := &needs[i]
		from, amount := n.poolFor(first), n.total(f.slots, len(taken.seats))
		taken.charges = append(taken.charges, n.charge(first, from, amount))
		available = available && amount <= from.available(n, &from.trial, present)
	}
	return spare(f.reservations, &holding{charges: taken.charges[start:]}) && available
}

func (n *need) charge(h *host, from *pool, amount resmgr.Amount) charge {
	return charge{host: h, pool: from, column: n.column, amount: amount, lapse: n.lapse, decay: n.decay}
}
