package sched

import "encoding/binary"

// bookedView is what bookings keep from a job that starts now. It is stored once for all the classes that have it.
type bookedView struct {
	// member is the booking that the job runs in, or nil.
	member *booking
	// slots has bookedFor, by calendar.
	slots []int
	// taken has the hosts that are booked whole, and those outside the job's own booking.
	taken bitset
}

type bookedViewKey struct {
	member *booking
	slots  string
}

func (v *bookedView) on(h *host) int {
	if h.calendar == nil {
		return 0
	}
	return v.slots[h.calendar.id]
}

// holdsFor reports whether the view is that of a stay.
func (v *bookedView) holdsFor(s stay, calendars []*calendar) bool {
	for i, cal := range calendars {
		if cal.bookedFor(s) != v.slots[i] {
			return false
		}
	}
	return true
}

func (c *Core) bookedViewOf(cl *class) *bookedView {
	if cl.booked != nil && cl.bookedAt == c.now {
		return cl.booked
	}
	s := c.stayOf(cl, c.now)
	if cl.booked == nil || !cl.booked.holdsFor(s, c.calendars) {
		cl.booked = c.bookedViewFor(cl.booking, s)
	}
	cl.bookedAt = c.now
	return cl.booked
}

func (c *Core) bookedViewFor(member *booking, s stay) *bookedView {
	var slots []int
	var text []byte
	for _, cal := range c.calendars {
		booked := cal.bookedFor(s)
		slots, text = append(slots, booked), binary.AppendVarint(text, int64(booked))
	}
	key := bookedViewKey{member, string(text)}
	if v := c.bookedViews[key]; v != nil {
		return v
	}
	v := &bookedView{member: member, slots: slots}
	for _, h := range c.hosts {
		v.taken.put(h.id, v.on(h) >= allSlots || member != nil && h.calendar.placeOf(member.id) < 0)
	}
	c.bookedViews[key] = v
	return v
}
