package sched

import (
	"slices"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/resreq"
)

// outlook is the time for which a host is judged.
type outlook uint8

const (
	present outlook = iota
	// future has today's load and status, under some other account. Conditions see pools without charges.
	// It also has the elastic hosts that can be started.
	future
	// atBest has every host open, upgraded and without load.
	atBest
)

// obstacle is what limits the slots that a job can have on a host.
type obstacle struct {
	kind obstacleKind
	// item is a position in the list of conditions or needs that kind names.
	item int
}

type obstacleKind uint8

const (
	noObstacle obstacleKind = iota
	outsideDomain
	outsideQueue
	notAsked
	forOtherUsers
	staticCondition
	outsideParts
	filteredOut
	avoided
	outdatedWorker
	notAccepting
	queueThreshold
	exclusiveJob
	notEmpty
	fewSlots
	dynamicCondition
	hostNeed
	poolNeed
	fewCPUs
)

// capacity returns the slots that the option can have on a host with that account, and what keeps them so few.
// Placement, reservation, preemption and explanation all rest on it.
func (c *Core) capacity(o *option, h *host, held *account, when outlook) (int, obstacle) {
	s := o.shape
	slots, limit := h.slots-held.slots, obstacle{kind: fewSlots}
	switch {
	case !s.domain.members.has(h.id) && (when != atBest || !s.domain.outdated.has(h.id)):
		return 0, obstacle{kind: outsideDomain}
	case when != atBest && !h.accepting && (when == present || !h.isExpected()):
		return 0, obstacle{kind: notAccepting}
	case held.exclusive > 0:
		return 0, obstacle{kind: exclusiveJob}
	case slots <= 0:
		return 0, limit
	case held.slots > 0 && (s.exclusive || s.wantsWholeHosts()):
		return 0, obstacle{kind: notEmpty}
	case when != atBest && len(s.queue.thresholds) > 0 && c.pastSched(h, s.queue.thresholds) != nil:
		return 0, obstacle{kind: queueThreshold}
	}
	for i := range o.hostNeeds {
		n := &o.hostNeeds[i]
		available := h.available(n, held, when)
		if available < n.amount {
			return 0, obstacle{hostNeed, i}
		}
		if n.scope == resreq.ScopeTask && available/n.amount < resmgr.Amount(slots) {
			slots, limit = int(available/n.amount), obstacle{hostNeed, i}
		}
	}
	if o.cpus != nil {
		if most := o.cpus.slotsOn(h, held); most < slots {
			slots, limit = most, obstacle{kind: fewCPUs}
		}
	}
	for i := range o.poolNeeds {
		if h.pools[o.poolNeeds[i].index] == nil {
			return 0, obstacle{poolNeed, i}
		}
	}
	for i := range s.conditions {
		if term := &s.conditions[i]; (when != atBest || !term.readsLoad) && !term.Holds(c.valuesOf(h, held, when)) {
			return 0, obstacle{dynamicCondition, i}
		}
	}
	return slots, limit
}

func (s *supply) available(n *need, held *account, when outlook) resmgr.Amount {
	if when == atBest {
		return s.ceiling(n.consumable)
	}
	return s.room[n.column] - held.amounts[n.column]
}

// hostValues is a host as select[] and order[] see it.
type hostValues struct {
	resources *resources
	host      *host
	held      *account
	when      outlook
}

// valuesOf reuses one hostValues, so that evaluation allocates nothing.
func (c *Core) valuesOf(h *host, held *account, when outlook) *hostValues {
	c.pass.values = hostValues{&c.resources, h, held, when}
	return &c.pass.values
}

func (s *hostValues) Value(i resmgr.Index) resmgr.Value {
	if i == s.resources.slotsIndex {
		return resmgr.Int(int64(max(0, s.host.slots-s.held.slots)))
	}
	if i == s.resources.gpuCountIndex {
		return resmgr.Number(s.resources.gpuTotal(s.host).Amount)
	}
	source, held := &s.host.supply, s.held
	if s.resources.definitions[i].Shared {
		p := s.host.pools[i]
		if p == nil {
			return resmgr.Value{}
		}
		source, held = &p.supply, &p.trial
		if s.when != present {
			held = nil
		}
	}
	column := s.resources.column[i]
	if column < 0 {
		return source.value(i)
	}
	resource := &s.resources.consumables[column]
	switch {
	case s.when == atBest && (resource.Dynamic || source.has(resource)):
		return resmgr.Number(source.ceiling(resource))
	case !source.has(resource):
		return resmgr.Value{}
	case held == nil:
		return resmgr.Number(source.room[column])
	}
	return resmgr.Number(source.room[column] - held.amounts[column])
}

// shortPool returns a need that the pools of host h cannot meet, given each pool's account, or nil.
// Where every resource has one pool, h may be nil.
func (o *option) shortPool(h *host, slots int, held func(*pool) *account, when outlook) *need {
	for i := range o.poolNeeds {
		n := &o.poolNeeds[i]
		p := n.poolFor(h)
		if p == nil || p.available(n, held(p), when) < n.total(slots, o.shape.demand(slots).fewestHosts()) {
			return n
		}
	}
	return nil
}

func (n *need) poolFor(h *host) *pool {
	switch {
	case h != nil:
		return h.pools[n.index]
	case len(n.pools) > 0:
		return n.pools[0]
	}
	return nil
}

func trialAccount(p *pool) *account { return &p.trial }

type datedAnswer struct {
	version uint64
	yes     bool
}

// canFit reports whether the option would fit if jobs held nothing: as the hosts are now, or at their best.
func (c *Core) canFit(o *option, when outlook) bool {
	answer, version := &o.fitsIdle, c.loadVersion
	if when == atBest {
		answer, version = &o.fitsEver, c.hostVersion
	}
	if answer.version != version {
		*answer = datedAnswer{version, c.fitsEmpty(o, nil, 0, when)}
	}
	return answer.yes
}

// fitsEmpty is canFit without the cache, and under the limits on hosts and the bookings of a class, as far as heed has them.
func (c *Core) fitsEmpty(o *option, cl *class, heed rules, when outlook) bool {
	o.shape.domain.update(c)
	if o.compound != nil {
		return c.termsFitEmpty(o, cl, heed, when)
	}
	empty, slots := c.emptyAccount(), o.shape.minSlots
	d := o.shape.demand(slots)
	var all tally
	var groups map[uint64]tally
	var offers []offer
	countsHosts := !d.single && slots > 1 && slices.ContainsFunc(o.poolNeeds, func(n need) bool { return n.scope == resreq.ScopeHost })
	v := c.sieveFor(cl, o, heed)
	for id := range v.suitable(when) {
		h := c.hosts[id]
		capacity := c.capacityWhenEmpty(o, cl, h, heed, when)
		if capacity == 0 {
			continue
		}
		if countsHosts {
			offers = append(offers, offer{h, capacity})
			continue
		}
		if o.grouped {
			if groups == nil {
				groups = map[uint64]tally{}
			}
			all = groups[o.groupOf(h)]
		}
		all.add(d, capacity, +1)
		if o.grouped {
			groups[o.groupOf(h)] = all
		}
		if all.meets(d) && o.shortPool(h, slots, func(*pool) *account { return empty }, when) == nil {
			return true
		}
	}
	return c.fitsLargestHosts(o, offers, when)
}

func (c *Core) capacityWhenEmpty(o *option, cl *class, h *host, heed rules, when outlook) int {
	empty := c.emptyAccount()
	capacity, _ := c.capacity(o, h, empty, when)
	if capacity > 0 && heed&heedLimits != 0 {
		room, _ := cl.roomUnderLimits(o, h, nil)
		capacity = min(capacity, room)
	}
	if capacity > 0 && heed&heedBookings != 0 {
		capacity = min(capacity, c.roomBesideBookings(cl, h, empty))
	}
	return capacity
}

// suits reports whether the option, or a term of it, could use the host if that were empty.
func (c *Core) suits(o *option, h *host, when outlook) bool {
	return slices.ContainsFunc(o.parts(), func(part *option) bool { return c.capacityWhenEmpty(part, nil, h, 0, when) > 0 })
}

type offer struct {
	host  *host
	slots int
}

// fitsLargestHosts is for an option that takes from a pool once for each host that it spreads over.
func (c *Core) fitsLargestHosts(o *option, offers []offer, when outlook) bool {
	type progress struct {
		tally
		hosts int
	}
	slots := o.shape.minSlots
	d, groups := o.shape.demand(slots), map[uint64]progress{}
	slices.SortStableFunc(offers, func(a, b offer) int { return b.slots - a.slots })
	for _, next := range offers {
		g := groups[o.groupOf(next.host)]
		g.add(d, next.slots, +1)
		g.hosts++
		groups[o.groupOf(next.host)] = g
		if g.meets(d) && !slices.ContainsFunc(o.poolNeeds, func(n need) bool {
			return n.poolFor(next.host).available(&n, c.emptyAccount(), when) < n.total(slots, g.hosts)
		}) {
			return true
		}
	}
	return false
}

func (c *Core) emptyAccount() *account {
	if c.pass.empty.amounts == nil {
		c.pass.empty = c.newAccount()
	}
	return &c.pass.empty
}
