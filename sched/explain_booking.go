package sched

import (
	"fmt"
	"slices"
)

// bookingInTheWay returns the booking that a job waits for, or nil. Limits and pools are not in its way.
func (p *Pass) bookingInTheWay(cl *class, o *option) *booking {
	c := p.core
	if len(c.bookings) == 0 || !p.fits(cl, heedPools) && !c.bookingsBar(cl) {
		return nil
	}
	// Of several, one that never leaves a gap says most, and then the first by name.
	var found *booking
	for _, cal := range c.calendars {
		b := c.bookingMet(cl, cal)
		if b == nil || !slices.ContainsFunc(cal.hosts, func(h *host) bool { return c.suitsBesideBookings(cl, o, h) }) {
			continue
		}
		if found == nil || c.tellsMore(cl, b, found) {
			found = b
		}
	}
	if found == nil {
		return cl.booking
	}
	return found
}

func (c *Core) suitsBesideBookings(cl *class, o *option, h *host) bool {
	return c.suits(o, h, future) && (cl.booking == nil || h.calendar.placeOf(cl.booking.id) >= 0)
}

func (c *Core) tellsMore(cl *class, b, other *booking) bool {
	if forEver := c.leavesNoGap(b, cl); forEver != c.leavesNoGap(other, cl) {
		return forEver
	}
	return b.Name < other.Name
}

// bookingMet returns a booking of the calendar that a job of the class would run into, or nil. cal may be nil.
func (c *Core) bookingMet(cl *class, cal *calendar) (found *booking) {
	if cal == nil {
		return nil
	}
	s := c.stayOf(cl, c.now)
	for _, e := range cal.entries {
		if s.meets(e.booking) && (found == nil || c.tellsMore(cl, e.booking, found)) {
			found = e.booking
		}
	}
	return found
}

// leavesNoGap reports whether the class's run limit is too long to fit between any two periods of b.
func (c *Core) leavesNoGap(b *booking, cl *class) bool {
	return b.Window != "" && cl.booking == nil && cl.runLimit > 0 && cl.runLimit >= b.longestGap(c.now)-c.config.Grace
}

func (c *Core) summarizeBooking(cl *class, b *booking) string {
	p := b.periodAt(c.now)
	switch {
	case b == cl.booking && !b.active:
		return fmt.Sprintf("its advance reservation %s begins at %s", b.Name, c.clockTime(p.start))
	case b == cl.booking:
		return fmt.Sprintf("it needs %s, and too few are free in its advance reservation %s", cl.shape.describeSlots(), b.Name)
	case c.leavesNoGap(b, cl):
		return fmt.Sprintf("its run limit of %s does not fit the longest gap, of %s, in %s", cl.runLimit, b.longestGap(c.now), b.describe())
	case b.active:
		return fmt.Sprintf("%s is active until %s", b.describe(), c.describeEnd(p))
	case cl.runLimit == 0:
		return fmt.Sprintf("without a run limit it could run into %s, from %s until %s", b.describe(), c.clockTime(p.start), c.describeEnd(p))
	}
	return fmt.Sprintf("with its run limit of %s it could run into %s, from %s until %s",
		cl.runLimit, b.describe(), c.clockTime(p.start), c.describeEnd(p))
}

func (b *booking) describe() string {
	text := "advance reservation " + b.Name
	if len(b.Users) == 0 {
		text += " for maintenance"
	}
	if b.Description != "" {
		text += fmt.Sprintf(" (%q)", b.Description)
	}
	return text
}

func (c *Core) describeEnd(p period) string {
	if p.end == never {
		return "an admin ends it"
	}
	return c.clockTime(p.end)
}

// describeBooked words why bookings leave a job less of a host than is free.
func (c *Core) describeBooked(cl *class, h *host) string {
	if cl.booking != nil && h.calendar.placeOf(cl.booking.id) < 0 {
		return "outside advance reservation " + cl.booking.Name
	}
	if b := c.bookingMet(cl, h.calendar); b != nil {
		return "kept for advance reservation " + b.Name
	}
	return "at the slots of advance reservation " + cl.booking.Name
}

// bookingWarnings tells a job that bookings will never let it start.
func (c *Core) bookingWarnings(cl *class) []string {
	if len(c.bookings) == 0 || cl.booking != nil || cl.runLimit == 0 {
		return nil
	}
	barsForEver := func(b *booking) bool { return c.leavesNoGap(b, cl) }
	if !slices.ContainsFunc(c.bookings, barsForEver) || !c.bookingsBar(cl) {
		return nil
	}
	if b := c.emptyPass().bookingInTheWay(cl, c.likeliestOption(cl)); b != nil && barsForEver(b) {
		return []string{"the job may wait for ever: " + c.summarizeBooking(cl, b)}
	}
	return nil
}

// bookingsOverrunBy returns the bookings whose next period may find the task on slots that they need.
func (c *Core) bookingsOverrunBy(t *task) (overrun []*booking) {
	for _, s := range t.holding.seats {
		h := s.host
		if h.calendar == nil {
			continue
		}
		for _, e := range h.calendar.entries {
			start := e.periodAt(c.now).start
			outlasts := t.end > start || e.active
			isMember := t.holding.standing.member != 0 && len(e.Users) > 0 || t.job.class.booking == e.booking
			needed := len(e.Users) == 0 || t.holding.exclusive || h.kept.outsiders() > h.slots-e.slots
			if outlasts && !isMember && needed && !slices.Contains(overrun, e.booking) {
				overrun = append(overrun, e.booking)
			}
		}
	}
	return overrun
}
