package sched

import (
	"slices"

	"github.com/tidwall/btree"
)

// maxReservations bounds the blocked jobs that hold a reservation in one round.
const maxReservations = 64

// reservation promises a blocked job that later jobs will not delay it. Its time is worked out only when a later
// job could start, which gives the same time, as nothing has changed in between.
type reservation struct {
	class *class
	job   JobRef
	// projection is the cluster at that time. It is nil until then, and again if the job turns out never to fit.
	projection *projection
	computed   bool
	time       int64
	// last is the last tenure that must end first.
	last *tenure
	// nextPeriodEnd is that of the core after time, unless time has reached it.
	nextPeriodEnd int64
	// countsOn has hosts on which it cannot spare one slot. That stays so until there is a victim.
	countsOn bitset
}

type poolColumn struct {
	pool   *pool
	column int
}

// wait applies the policy to a job that cannot start.
func (p *Pass) wait(cl *class, j *job) {
	c, s := p.core, cl.shape
	switch c.config.Policy {
	case FCFS:
		if p.isBlocked(cl) {
			p.stopped = cl
		}
	case Easy, Adaptive:
		s.domain.update(c)
		hostsClaimed := len(p.reservations) > 0 && p.claimedHosts.overlaps(s.domain.members)
		pools := s.shortPools()
		if hostsClaimed && len(pools) == 0 || len(p.reservations) == maxReservations ||
			slices.ContainsFunc(pools, func(pc poolColumn) bool { return slices.Contains(p.claimedPools, pc) }) {
			return
		}
		needsHosts := len(pools) == 0 || !p.fits(cl, heedLimits|heedBookings)
		if needsHosts && hostsClaimed {
			return
		}
		if !p.isBlocked(cl) {
			p.waitForGap(cl, j)
			return
		}
		p.claimedPools = append(p.claimedPools, pools...)
		if needsHosts {
			p.claimedHosts.addAll(s.domain.members)
		}
		p.reservations = append(p.reservations, &reservation{class: cl, job: j.ref(j.nextUnpicked())})
	}
}

func (p *Pass) fits(cl *class, heed rules) bool {
	_, ok := p.place(cl, heed)
	return ok
}

// shortPools lists the pools that have too little left for the shape.
func (s *shape) shortPools() (short []poolColumn) {
	for _, o := range s.options {
		for i := range o.poolNeeds {
			n := &o.poolNeeds[i]
			for _, p := range n.pools {
				if p.available(n, &p.trial, present) < o.least(n.column, o.shape.minSlots) {
					short = append(short, poolColumn{p, n.column})
				}
			}
		}
	}
	return short
}

// isBlocked reports whether only resources in use keep a job that has failed to start from starting.
func (p *Pass) isBlocked(cl *class) bool {
	// Where nothing is in use, it can only be waiting for elastic hosts.
	if p.core.tasks.Len()+len(p.tenures)+len(p.core.elasticPools) == 0 || !p.core.wouldFitIdle(cl) {
		return false
	}
	// If it fits without them, a limit or a reservation is what it waits for.
	return !cl.isLimited() && len(p.reservations) == 0 || !p.fits(cl, heedPools|heedBookings)
}

// wouldFitIdle reports whether the job would fit the hosts as they are, its limits and the bookings, if no job held
// anything else.
func (c *Core) wouldFitIdle(cl *class) bool { return c.wouldFitIdleUnder(cl, heedLimits|heedBookings) }

func (c *Core) wouldFitIdleUnder(cl *class, heed rules) bool {
	dependsOnClass := len(cl.hostLimits) > 0 || len(c.bookings) > 0 && heed&heedBookings != 0
	return slices.ContainsFunc(cl.shape.options, func(o *option) bool {
		return !cl.breachAnywhere(o, o.shape.minSlots).found() && c.canFit(o, future) &&
			(!dependsOnClass || c.fitsEmpty(o, cl, heed, future))
	})
}

func (p *Pass) projectReserved(r *reservation) *projection {
	place := p.awaitBefore(r)
	pr := p.project(r.class)
	pr.reservation = place
	pr.countProspects()
	return pr
}

// computeReservation releases jobs in order of estimated end until the reserved job fits.
func (p *Pass) computeReservation(r *reservation) {
	if r.computed {
		return
	}
	pr := p.projectReserved(r)
	r.computed, r.time = true, p.core.now
	fits, someEndUnknown := pr.fits(), false
	p.eachTenure(p.core.tasks, outline.compareEnds, func(t outline) bool {
		someEndUnknown = t.end == never
		fits = fits || !someEndUnknown && r.fitsAfterPeriod(pr, t.end)
		if someEndUnknown || fits && t.end > r.time {
			return false
		}
		pr.release(t)
		if t.end > r.time {
			r.time = t.end
			pr.moveTo(r.time)
		}
		r.last, fits = t.tenure, pr.fits()
		return true
	})
	switch {
	case fits || r.fitsAfterPeriod(pr, never):
		r.projection = pr
	case someEndUnknown:
		r.projection = p.reserveAtUnknownTime(r, pr)
	default:
		p.discard(pr)
	}
}

// reserveAtUnknownTime takes jobs to end oldest first, so that one which passes the reserved job is never among those that
// it waits for. It returns nil if the job does not fit even after them all.
func (p *Pass) reserveAtUnknownTime(r *reservation, pr *projection) *projection {
	if r.last != nil || r.time != p.core.now {
		p.discard(pr)
		pr = p.projectReserved(r)
	}
	r.time = never
	fits := false
	p.eachTenure(p.core.tasksByStart(), outline.compareStarts, func(t outline) bool {
		pr.release(t)
		r.last, fits = t.tenure, pr.fits()
		return !fits
	})
	if !fits {
		p.discard(pr)
		return nil
	}
	return pr
}

// waitsFor reports whether the projection has released the tenure.
func (r *reservation) waitsFor(t *tenure) bool {
	if r.time == never {
		return t.compareStarts(r.last) <= 0
	}
	return t.end <= r.time
}

// eachTenure merges the committed tasks with the overlay's, in the order of the tree.
func (p *Pass) eachTenure(tasks *btree.BTreeG[outline], order func(a, b outline) int, yield func(outline) bool) {
	slices.SortFunc(p.tenures, order)
	overlay, goOn := p.tenures, true
	tasks.Scan(func(t outline) bool {
		for ; goOn && len(overlay) > 0 && order(overlay[0], t) < 0; overlay = overlay[1:] {
			goOn = yield(overlay[0])
		}
		goOn = goOn && (len(p.altered) > 0 && p.altered[t.task] || yield(t))
		return goOn
	})
	for ; goOn && len(overlay) > 0; overlay = overlay[1:] {
		goOn = yield(overlay[0])
	}
}

// binds reports whether a job that starts now and ends then would still hold its share at the reserved time.
func (r *reservation) binds(end int64) bool {
	return r.projection != nil && (end > r.time || r.time == never)
}

// binding returns the reservations that bind such a job. The result is valid until the next call.
func (p *Pass) binding(end int64) []*reservation {
	p.bindings = p.bindings[:0]
	for _, r := range p.reservations {
		p.computeReservation(r)
		if r.binds(end) {
			p.bindings = append(p.bindings, r)
		}
	}
	return p.bindings
}

// spare counts a holding against the reservations, and reports whether all of their jobs still fit.
func spare(reservations []*reservation, h *holding) bool {
	spared := true
	for _, r := range reservations {
		r.projection.add(h, +1)
		spared = spared && r.projection.fits()
	}
	return spared
}

// spareNoSlot reports true only if some reservation would refuse any seat on the host. It remembers that if it is
// lasting, which it is unless the projections count part of a job that may yet fail to start.
func spareNoSlot(reservations []*reservation, h *host, lasting bool) bool {
	// On a booked host, what a seat takes depends on the job's standing.
	if h.calendar != nil || slices.ContainsFunc(reservations, func(r *reservation) bool { return !r.projection.monotone }) {
		return false
	}
	least := holding{seats: []seat{{h, 1}}}
	for _, r := range reservations {
		if !r.refuses(&least) {
			continue
		}
		if lasting {
			r.countsOn.put(h.id, true)
		}
		return true
	}
	return false
}

// refuses reports true only if the reserved job would not fit beside the holding.
func (r *reservation) refuses(h *holding) bool {
	r.projection.add(h, +1)
	defer r.projection.add(h, -1)
	return !r.projection.mayFit()
}

// isCountedOn reports whether spareNoSlot is known to be true of the host.
func isCountedOn(reservations []*reservation, id hostID) (counted bool) {
	for _, r := range reservations {
		if !r.projection.monotone {
			return false
		}
		counted = counted || r.countsOn.has(id)
	}
	return counted
}

// tellReservations must come before the trial accounts gain a holding that lasts until end.
func (p *Pass) tellReservations(h *holding, end int64) {
	for _, r := range p.reservations {
		p.computeReservation(r)
		if r.binds(end) {
			r.projection.add(h, +1)
		} else if r.projection != nil {
			r.projection.add(h, 0)
		}
	}
}

// surelyDelays is a short cut for a common case: the reserved job wants only slots, anywhere among the same hosts.
func (p *Pass) surelyDelays(cl *class, slots int) bool {
	for _, r := range p.reservations {
		pr := r.projection
		if pr == nil || len(pr.options) != 1 || pr.options[0].shape.domain != cl.shape.domain || !pr.options[0].demand.spreadsFreely() {
			continue
		}
		o := &pr.options[0]
		countsEverySlot := len(o.hostNeeds)+len(o.poolNeeds)+len(o.shape.conditions)+len(r.class.hostLimits)+len(p.core.bookings) == 0 &&
			!o.grouped && !o.takesDevices && !o.shape.exclusive && !o.shape.wantsWholeHosts()
		if countsEverySlot && o.all.units-slots < o.demand.units && r.binds(p.core.estimatedEnd(cl.runLimit, p.core.now, 0)) {
			return true
		}
	}
	return false
}

// canShiftReservations reports whether the start of one job can change which others hold reservations.
func (c *Core) canShiftReservations() bool {
	return len(c.limits)+len(c.groupLimits)+len(c.pools) > 0 || slices.ContainsFunc(c.queues, (*queue).hasFairShare)
}

func (p *Pass) dropReservations() {
	for _, r := range p.reservations {
		if r.projection != nil {
			p.discard(r.projection)
		}
	}
	p.reservations, p.claimedHosts, p.claimedPools = emptied(p.reservations), p.claimedHosts[:0], p.claimedPools[:0]
	p.awaitedHosts = p.awaitedHosts[:0]
}
