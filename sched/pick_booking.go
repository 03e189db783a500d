package sched

import (
	"cmp"
	"slices"
)

// maxPeriodsAhead bounds the ends of periods at which a reserved start is sought, between the ends of two jobs.
const maxPeriodsAhead = 32

// stay is the time for which a job would be on its hosts.
type stay struct {
	from, until int64
	// member means that it runs in a booking, so that only maintenance is in its way.
	member bool
}

func (c *Core) stayOf(cl *class, from int64) stay {
	s := stay{from: from, until: c.estimatedEnd(cl.runLimit, from, 0), member: cl.booking != nil}
	if s.member && !cl.booking.Open {
		s.until = min(s.until, cl.booking.periodAt(from).end)
	}
	return s
}

// horizon returns the time before which a period of b must start to be in the way of the stay.
func (s stay) horizon(b *booking) int64 {
	switch {
	case s.member && len(b.Users) > 0:
		return s.from
	case b.Window == "":
		return s.until
	case s.until == never:
		return s.from + 1 // Any later period would keep it out for ever.
	}
	return min(s.until, later(s.from, week))
}

func (s stay) meets(b *booking) bool { return b.periodAt(s.from).start < s.horizon(b) }

// meetsTheSameBefore returns a time before which a later start of the stay would meet the same periods.
func (s stay) meetsTheSameBefore(bookings []*booking) int64 {
	before := int64(never)
	for _, b := range bookings {
		p := b.periodAt(s.from)
		if p.start > s.from {
			before = min(before, p.start)
		} else {
			before = min(before, p.end)
		}
		horizon := s.horizon(b)
		if horizon == never {
			continue
		}
		unmet := b.periodAt(horizon - 1)
		if unmet.start < horizon && unmet.end != never {
			unmet = b.periodAt(unmet.end)
		}
		if unmet.start >= horizon && unmet.start != never {
			before = min(before, unmet.start-(horizon-s.from))
		}
	}
	return before
}

// bookedFor returns the most slots that the stay must leave to bookings at any one time. cal may be nil.
func (cal *calendar) bookedFor(s stay) int {
	if cal == nil {
		return 0
	}
	if cal.asked == s {
		return cal.answer
	}
	const usual = 8
	met := make([]calendarEntry, 0, usual)
	for _, e := range cal.entries {
		if s.meets(e.booking) {
			met = append(met, e)
		}
	}
	cal.asked, cal.answer = s, 0
	for _, e := range met {
		for p := e.periodAt(s.from); p.start < s.horizon(e.booking); p = e.periodAt(p.end) {
			sum := 0
			for _, other := range met {
				if other.periodAt(p.start).start == p.start {
					sum += other.slots
				}
			}
			cal.answer = max(cal.answer, sum)
			if p.end == never {
				break
			}
		}
	}
	return cal.answer
}

// roomBesideBookings returns the slots that bookings let a job of the class have, if it starts now on a host with
// that account.
func (c *Core) roomBesideBookings(cl *class, h *host, held *account) int {
	if h.calendar == nil && cl.booking == nil {
		return h.slots
	}
	if c.plain {
		return cl.roomBeside(h.calendar.bookedFor(c.stayOf(cl, c.now)), h, held)
	}
	return cl.roomBeside(c.bookedViewOf(cl).on(h), h, held)
}

// roomBeside is roomBesideBookings for a job that must leave so many slots to them.
func (cl *class) roomBeside(booked int, h *host, held *account) int {
	room := slotsBeside(cl.booking, booked, h, held)
	if room < h.slots && (cl.shape.exclusive || cl.shape.wantsWholeHosts()) {
		return 0
	}
	return max(room, 0)
}

// slotsBeside is roomBeside for a job that can share its hosts. It is a member of b, unless that is nil.
func slotsBeside(b *booking, booked int, h *host, held *account) int {
	switch {
	case b == nil && booked == 0:
		return h.slots
	case b == nil:
		return h.slots - booked - held.outsiders()
	case b.active && booked == 0:
		return h.roomInBooking(b, held)
	}
	return 0
}

func (h *host) roomInBooking(b *booking, held *account) int {
	place := h.calendar.placeOf(b.id)
	if place < 0 {
		return 0
	}
	return min(h.calendar.entries[place].slots, h.slots) - held.apartIn(place)
}

// scheduleMembers gives the jobs of each active booking the first turn. The policy holds among them, and neither
// holds them up for another job, nor another for them.
func (p *Pass) scheduleMembers() {
	for _, b := range p.core.bookings {
		if !b.active {
			continue
		}
		var line heap[memberTurn]
		for _, cl := range b.classes {
			if cl.listed && cl.shape.queue.dispatches() {
				cl.next = 0
				line.push(memberTurn{cl})
			}
		}
		for len(line) > 0 && p.stopped == nil && !p.budget.cut {
			cl := line[0].class
			line.pop()
			if !p.budget.visits() {
				continue
			}
			placed, started := p.try(cl)
			p.budget.spend(started)
			if placed && cl.next < len(cl.line) {
				line.push(memberTurn{cl})
			}
		}
		if p.thorough {
			p.noteReservedStarts()
		}
		p.stopped = nil
		p.dropReservations()
	}
}

// memberTurn orders the classes of a booking by queue, and then by the turn of their next jobs.
type memberTurn struct{ class *class }

//nolint:unused // heap calls it through its type parameter
func (m memberTurn) before(other memberTurn) bool {
	a, b := m.class, other.class
	return cmp.Or(
		cmp.Compare(b.shape.queue.Priority, a.shape.queue.Priority),
		a.turnOf(a.line[a.next]).compare(b.turnOf(b.line[b.next])),
	) < 0
}

// waitForGap reserves a start for a job that a weekly booking keeps out at present, or it might miss every gap.
// That may be days ahead, so it claims no hosts, and the next blocked job gets a reservation too.
func (p *Pass) waitForGap(cl *class, j *job) {
	c, hosts := p.core, cl.shape.domain.members
	if cl.booking != nil || !c.weeklyBooked.overlaps(hosts) || p.claimedHosts.overlaps(hosts) || p.awaitedHosts.overlaps(hosts) {
		return
	}
	if c.bookingsBar(cl) {
		p.awaitedHosts.addAll(hosts)
		p.reservations = append(p.reservations, &reservation{class: cl, job: j.ref(j.nextUnpicked())})
	}
}

// bookingsBar reports whether bookings alone would keep a job of the class from an idle cluster.
func (c *Core) bookingsBar(cl *class) bool {
	return c.wouldFitIdleUnder(cl, heedLimits) && !c.wouldFitIdle(cl)
}

// moveTo makes the projection ask about a start at another time. A member's start is always sought in the present period.
func (pr *projection) moveTo(start int64) {
	c := pr.core
	if pr.class.booking != nil || start < pr.bookedAlikeBefore {
		return
	}
	s := c.stayOf(pr.class, start)
	if !c.plain {
		pr.bookedAlikeBefore = s.meetsTheSameBefore(c.bookings)
	}
	for _, cal := range c.calendars {
		if booked := cal.bookedFor(s); booked != pr.booked[cal.id] {
			pr.countAll(cal.hosts, -1)
			pr.booked[cal.id] = booked
			pr.countAll(cal.hosts, +1)
		}
	}
}

func (pr *projection) countAll(hosts []*host, sign int) {
	for _, h := range hosts {
		pr.count(h, pr.hostAccount(h), sign)
	}
}

func (pr *projection) bookedOn(h *host) int {
	if h.calendar == nil {
		return 0
	}
	return pr.booked[h.calendar.id]
}

// fitsAfterPeriod moves a reservation on to the first end of a period, before a time, at which its job fits.
func (r *reservation) fitsAfterPeriod(pr *projection, before int64) bool {
	if len(pr.core.bookings) == 0 || r.class.booking != nil {
		return false
	}
	for range maxPeriodsAhead {
		if r.nextPeriodEnd <= r.time {
			r.nextPeriodEnd = pr.core.nextPeriodEnd(r.time)
		}
		if r.nextPeriodEnd >= before {
			break
		}
		r.time = r.nextPeriodEnd
		pr.moveTo(r.time)
		if pr.fits() {
			return true
		}
	}
	return false
}

// isOverrun reports whether other jobs hold slots of an active booking for users.
func (h *host) isOverrun() bool {
	return h.calendar != nil && h.calendar.activeSlots > 0 &&
		(h.trial.outsiders() > max(0, h.slots-h.calendar.activeSlots) || h.trial.exclusive > 0)
}

// mustYieldTo reports whether the task is in the way of a booking's members. It may be suspended, or exclusive.
func (t *task) mustYieldTo(b *booking) bool {
	return b != nil && slices.ContainsFunc(t.holding.seats, func(s seat) bool {
		return s.host.isOverrun() && s.host.calendar.placeOf(b.id) >= 0
	})
}

// isOverrun reports whether any job has to yield to the booking's members.
func (c *Core) isOverrun(b *booking) bool {
	return b != nil && slices.ContainsFunc(c.calendars, func(cal *calendar) bool {
		return cal.placeOf(b.id) >= 0 && slices.ContainsFunc(cal.hosts, (*host).isOverrun)
	})
}

// bookingAgainstResuming returns the active booking that has no room for a victim, or nil. Maintenance lets one go
// on, since its host is to come free.
func bookingAgainstResuming(t *task) *booking {
	own := t.job.class.activeBooking()
	for _, s := range t.granted.seats {
		h, cal := s.host, s.host.calendar
		if cal == nil || cal.activeSlots == 0 {
			continue
		}
		if own != nil && h.roomInBooking(own, &h.trial) >= s.slots {
			continue
		}
		if own != nil || t.granted.exclusive || h.trial.outsiders()+s.slots > h.slots-cal.activeSlots {
			return cal.entries[slices.IndexFunc(cal.entries, func(e calendarEntry) bool { return e.active && len(e.Users) > 0 })].booking
		}
	}
	return nil
}
