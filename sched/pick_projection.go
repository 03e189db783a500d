package sched

import (
	"math"
	"slices"
)

// projection answers whether one job would fit if some holdings came or went. It starts from the trial accounts,
// copies a host's when it first alters it, and keeps a running tally, so each step costs only the hosts it names.
type projection struct {
	core    *Core
	class   *class
	options []projectedOption
	// reservation is the place in the pass of the one that it serves, or -1.
	reservation int

	hosts []projectedHost
	// places has, by host id, one more than the host's place in hosts.
	places []int32
	pools  []projectedPool
	// booked has, by calendar, the slots that the job must leave to bookings at the start that is asked about.
	booked []int
	// bookedAlikeBefore is a time up to which a later start leaves booked as it is.
	bookedAlikeBefore int64

	// monotone is that of its shape.
	monotone bool
	// putsOff means that it keeps a backlog, and needsPools that some option draws on a pool.
	putsOff, needsPools bool
	backlog             backlog
}

type projectedOption struct {
	*option
	demand demand
	all    tally
	groups map[uint64]*projectedGroup
	// rooms holds what limits allowed on each host when first asked, so that the tally adds up as the pass goes on.
	// It is by host id, and is valid for the hosts in asked.
	rooms []int32
	asked bitset
	// terms takes the place of the rest for a compound option.
	terms *termTally
}

func (o *projectedOption) roomOn(cl *class, h *host, hosts int) int {
	if !o.asked.has(h.id) {
		if len(o.rooms) < hosts {
			o.rooms = make([]int32, hosts)
		}
		room, _ := cl.roomUnderLimits(o.option, h, nil)
		o.rooms[h.id] = int32(min(room, math.MaxInt32))
		o.asked.put(h.id, true)
	}
	return int(o.rooms[h.id])
}

type projectedGroup struct {
	tally
	member *host
}

type projectedHost struct {
	host *host
	account
}

type projectedPool struct {
	pool *pool
	account
}

// project starts a projection for a job of the class, under those of its alternatives that limits allow.
func (p *Pass) project(cl *class) *projection {
	c, s, pr := p.core, cl.shape, p.projectNoHosts(cl)
	s.ranking.update(c)
	for _, id := range s.ranking.hosts {
		if !c.plain && cl.isSpentOn(id) || !slices.ContainsFunc(s.options, func(o *option) bool { return c.mayHold(o, id) }) {
			continue
		}
		if h := c.hosts[id]; !pr.putsOff || pr.lacksOn(h) <= 0 {
			pr.count(h, &h.trial, +1)
		}
	}
	return pr
}

// projectForVictims is project for a shape that gains steadily, where holdings will only go, or come back. Hosts
// that are enough stay so, and the rest need not be counted.
func (p *Pass) projectForVictims(cl *class) *projection {
	if cl.shape.braces != nil {
		return p.project(cl)
	}
	c, pr := p.core, p.projectNoHosts(cl)
	for i := range pr.options {
		o := &pr.options[i]
		v := c.bareSieve(o.option)
		for _, id := range v.candidates(1) {
			if o.all.meets(o.demand) {
				break
			}
			if c.mayHold(o.option, id) {
				pr.countFor(o, c.hosts[id], &c.hosts[id].trial, +1)
			}
		}
	}
	return pr
}

func (p *Pass) projectNoHosts(cl *class) *projection {
	c, s := p.core, cl.shape
	pr := &projection{core: c}
	if n := len(p.spareProjections); n > 0 {
		pr, p.spareProjections = p.spareProjections[n-1], p.spareProjections[:n-1]
	}
	if missing := len(c.hosts) - len(pr.places); missing > 0 {
		pr.places = append(pr.places, make([]int32, missing)...)
	}
	pr.class, pr.reservation, pr.monotone = cl, -1, !c.plain && s.isMonotone()
	pr.putsOff, pr.bookedAlikeBefore = !c.plain && pr.canPutOff(), 0
	pr.needsPools = slices.ContainsFunc(s.options, func(o *option) bool { return len(o.poolNeeds) > 0 })
	cl.updateLedgers()
	for _, o := range s.options {
		switch slots := o.shape.minSlots; {
		case cl.breachAnywhere(o, slots).found():
		case o.compound != nil:
			pr.options = append(pr.options, projectedOption{option: o, terms: pr.projectTerms(o)})
		default:
			pr.options = extended(pr.options)
			last := &pr.options[len(pr.options)-1]
			*last = projectedOption{option: o, demand: o.shape.demand(slots), rooms: last.rooms, asked: last.asked[:0]}
		}
	}
	if len(c.bookings) > 0 {
		pr.booked = append(pr.booked, c.bookedViewOf(cl).slots...)
	}
	s.domain.update(c)
	return pr
}

func (p *Pass) discard(pr *projection) {
	for i := range pr.hosts {
		pr.places[pr.hosts[i].host.id] = 0
	}
	pr.hosts, pr.pools, pr.options, pr.booked = pr.hosts[:0], pr.pools[:0], pr.options[:0], pr.booked[:0]
	pr.backlog.reset()
	p.spareProjections = append(p.spareProjections, pr)
}

func (pr *projection) count(h *host, held *account, sign int) {
	for i := range pr.options {
		pr.countFor(&pr.options[i], h, held, sign)
	}
}

func (pr *projection) countFor(o *projectedOption, h *host, held *account, sign int) {
	if o.terms != nil {
		o.terms.add(h, sign)
		return
	}
	capacity := pr.capacityOf(o, h, held)
	if capacity == 0 {
		return
	}
	if !o.grouped {
		o.all.add(o.demand, capacity, sign)
		return
	}
	key := o.groupOf(h)
	if o.groups == nil {
		o.groups = map[uint64]*projectedGroup{}
	}
	if o.groups[key] == nil {
		o.groups[key] = &projectedGroup{member: h}
	}
	o.groups[key].add(o.demand, capacity, sign)
}

func (pr *projection) capacityOf(o *projectedOption, h *host, held *account) int {
	capacity, _ := pr.core.capacity(o.option, h, held, future)
	if capacity > 0 && len(pr.class.hostLimits) > 0 {
		capacity = min(capacity, o.roomOn(pr.class, h, len(pr.core.hosts)))
	}
	if capacity > 0 && len(pr.core.bookings) > 0 {
		capacity = min(capacity, pr.class.roomBeside(pr.bookedOn(h), h, held))
	}
	return capacity
}

func (a *account) copyFrom(other *account) {
	a.slots, a.exclusive, a.amounts = other.slots, other.exclusive, append(a.amounts[:0], other.amounts...)
	a.apart, a.devices = append(a.apart[:0], other.apart...), append(a.devices[:0], other.devices...)
}

// extended lengthens a slice by one, and keeps what an earlier use left in that place.
func extended[T any](items []T) []T {
	if len(items) < cap(items) {
		return items[:len(items)+1]
	}
	var zero T
	return append(items, zero)
}

func (pr *projection) hostAccount(h *host) *account {
	if pr.places[h.id] == 0 {
		pr.core.pass.awaitOn(h.id, pr.reservation)
		pr.hosts = extended(pr.hosts)
		pr.places[h.id] = int32(len(pr.hosts))
		own := &pr.hosts[len(pr.hosts)-1]
		own.host = h
		own.copyFrom(&h.trial)
		pr.clearBacklog(h, &own.account)
	}
	return &pr.hosts[pr.places[h.id]-1].account
}

func (pr *projection) poolAccount(p *pool) *account {
	for i := range pr.pools {
		if pr.pools[i].pool == p {
			return &pr.pools[i].account
		}
	}
	pr.pools = extended(pr.pools)
	own := &pr.pools[len(pr.pools)-1]
	own.pool = p
	own.copyFrom(&p.trial)
	return &own.account
}

// add counts a holding in, or with a sign of -1 out. A sign of 0 only shields the projection from a coming
// change of the trial accounts.
func (pr *projection) add(h *holding, sign int) {
	members := pr.class.shape.domain.members
	if pr.monotone && h.isOnOneHost() && members.has(h.seats[0].host.id) {
		pr.addOnOneHost(h, sign)
		return
	}
	for _, s := range h.seats {
		if members.has(s.host.id) {
			held := pr.hostAccount(s.host)
			pr.count(s.host, held, -1)
			held.seat(s, h, sign)
			pr.count(s.host, held, +1)
		}
	}
	for i := range h.charges {
		ch := &h.charges[i]
		if ch.pool != nil {
			pr.poolAccount(ch.pool).charge(ch, sign)
		} else if members.has(ch.host.id) {
			held := pr.hostAccount(ch.host)
			pr.count(ch.host, held, -1)
			held.charge(ch, sign)
			pr.count(ch.host, held, +1)
		}
	}
}

// addOnOneHost is add with one recount, and not one for each charge.
func (pr *projection) addOnOneHost(h *holding, sign int) {
	s := h.seats[0]
	held := pr.hostAccount(s.host)
	pr.count(s.host, held, -1)
	held.seat(s, h, sign)
	for i := range h.charges {
		if ch := &h.charges[i]; ch.pool != nil {
			pr.poolAccount(ch.pool).charge(ch, sign)
		} else {
			held.charge(ch, sign)
		}
	}
	pr.count(s.host, held, +1)
}

// isOnOneHost reports whether the holding has one seat, and is charged only there and in pools.
func (h *holding) isOnOneHost() bool {
	if len(h.seats) != 1 {
		return false
	}
	for i := range h.charges {
		if ch := &h.charges[i]; ch.pool == nil && ch.host != h.seats[0].host {
			return false
		}
	}
	return true
}

func (pr *projection) fits() bool { return pr.judge(true) }

// mayFit is fits, but for taking terms to fit where only a search could tell.
func (pr *projection) mayFit() bool { return pr.judge(false) }

func (pr *projection) judge(searches bool) bool {
	if len(pr.backlog.surplus) > 0 {
		pr.drawOnSurplus()
	}
	for i := range pr.options {
		o := &pr.options[i]
		if o.terms != nil {
			if searches && o.terms.fits(pr.core) || !searches && o.terms.mayFit() {
				return true
			}
			continue
		}
		slots := o.shape.minSlots
		if !o.grouped && o.all.meets(o.demand) && (len(o.poolNeeds) == 0 || o.shortPool(nil, slots, pr.poolAccount, future) == nil) {
			return true
		}
		for _, g := range o.groups {
			if g.meets(o.demand) && o.shortPool(g.member, slots, pr.poolAccount, future) == nil {
				return true
			}
		}
	}
	return false
}
