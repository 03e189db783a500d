package sched

import (
	"cmp"
	"math"
	"slices"
)

// calendar is the bookings of a host. Hosts that are booked alike share one.
type calendar struct {
	id      int
	entries []calendarEntry
	hosts   []*host
	// rank is the place in bookingTable.starts of the time at which it is next booked.
	rank uint16
	// activeSlots are those of the active bookings for users, and maintenance is an active one for nobody.
	activeSlots int
	maintenance bool

	// These cache bookedFor.
	asked  stay
	answer int
}

type calendarEntry struct {
	*booking
	slots int
}

// standing is how a holding counts against the bookings of its hosts.
type standing struct {
	// member is the id of the active booking that it belongs to, or 0.
	member uint16
	// outlasts counts the bookingTable.starts that come before its end.
	outlasts uint16
}

func (c *Core) makeCalendars() {
	for _, h := range c.hosts {
		h.calendar = nil
	}
	type step struct {
		from  *calendar
		entry calendarEntry
	}
	steps := map[step]*calendar{}
	for _, b := range c.bookings {
		for _, place := range b.Hosts {
			h := c.hostNamed(place.Host)
			next := step{h.calendar, calendarEntry{b, cmp.Or(place.Slots, allSlots)}}
			if steps[next] == nil {
				steps[next] = h.calendar.with(next.entry)
			}
			h.calendar = steps[next]
			if b.Window != "" {
				c.weeklyBooked.put(h.id, true)
			}
		}
	}
	for _, h := range c.hosts {
		cal := h.calendar
		if cal == nil {
			continue
		}
		if len(cal.hosts) == 0 {
			cal.id, c.calendars = len(c.calendars), append(c.calendars, cal)
			c.starts = append(c.starts, cal.nextBooked(c.now))
		}
		cal.hosts = append(cal.hosts, h)
	}
	slices.Sort(c.starts)
	c.starts = slices.Compact(c.starts)
	for _, cal := range c.calendars {
		cal.rank = uint16(slices.Index(c.starts, cal.nextBooked(c.now)))
	}
}

// with returns a calendar of one more entry. cal may be nil.
func (cal *calendar) with(e calendarEntry) *calendar {
	next := &calendar{asked: stay{from: never}}
	if cal != nil {
		*next = *cal
	}
	next.entries = append(slices.Clip(next.entries), e)
	if e.active && len(e.Users) > 0 {
		next.activeSlots += e.slots
	} else if e.active {
		next.maintenance = true
	}
	return next
}

// nextBooked is before every end while a booking is active.
func (cal *calendar) nextBooked(now int64) int64 {
	next := int64(never)
	for _, e := range cal.entries {
		if e.active {
			return math.MinInt64
		}
		next = min(next, e.periodAt(now).start)
	}
	return next
}

// placeOf returns the place of a booking among the entries, or -1. cal may be nil.
func (cal *calendar) placeOf(id uint16) int {
	if cal == nil {
		return -1
	}
	return slices.IndexFunc(cal.entries, func(e calendarEntry) bool { return e.id == id })
}

// takenDuring returns at least the most slots that are booked at once while b is active.
func (cal *calendar) takenDuring(b *booking, now int64) (most int) {
	met := slices.DeleteFunc(slices.Clone(cal.entries), func(e calendarEntry) bool { return !e.meets(b, now) })
	for _, e := range met {
		sum := 0
		for _, other := range met {
			if other.meets(e.booking, now) {
				sum += other.slots
			}
		}
		most = max(most, sum)
	}
	return most
}

func (c *Core) standingOf(cl *class, end int64) (s standing) {
	if len(c.bookings) == 0 {
		return s
	}
	if b := cl.activeBooking(); b != nil {
		s.member = b.id
	}
	outlasts, _ := slices.BinarySearch(c.starts, end)
	s.outlasts = uint16(outlasts)
	return s
}

// setApart counts a seat on a booked host that takes nothing from any booking: it is a member's, or free again in time.
func (a *account) setApart(s seat, of standing, sign int) {
	cal := s.host.calendar
	place := cal.placeOf(of.member)
	if place < 0 && of.outlasts > cal.rank {
		return
	}
	if place < 0 {
		place = len(cal.entries)
	}
	if missing := place + 1 - len(a.apart); missing > 0 {
		a.apart = append(a.apart, make([]int, missing)...)
	}
	a.apart[place] += sign * s.slots
}

func (a *account) apartIn(place int) int {
	if place < 0 || place >= len(a.apart) {
		return 0
	}
	return a.apart[place]
}

// outsiders returns the slots of the jobs that are no members, and may still be there when the host is next booked.
func (a *account) outsiders() int {
	slots := a.slots
	for _, apart := range a.apart {
		slots -= apart
	}
	return slots
}
