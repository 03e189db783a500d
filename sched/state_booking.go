package sched

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/myxce/xce/resmgr/window"
)

const (
	week = 7 * 24 * time.Hour
	// allSlots stands for every slot of a host, however many it comes to have.
	allSlots = maxJobSlots
)

// booking is an AdvanceReservation as the core keeps it.
type booking struct {
	AdvanceReservation
	// id is its place among the bookings, from 1. It never reaches a decision.
	id     uint16
	users  *nameSet
	weekly window.Window
	zone   *time.Location
	active bool
	// classes are those of its members, in no order.
	classes []*class
	// recent caches weeklyPeriodAt, newest first.
	recent [2]datedPeriod
}

type bookingTable struct {
	// given holds the reservations as the changes have left them. The rest follows from it, in rebook.
	given        map[string]AdvanceReservation
	needsRebook  bool
	bookings     []*booking
	calendars    []*calendar
	weeklyBooked bitset
	bookedViews  map[bookedViewKey]*bookedView
	// starts has, in order, each time at which some host is next booked.
	starts []int64
	// rebookAt is when a period next begins or ends, or 0.
	rebookAt int64
	// membersMayStart means that a booking for users is active.
	membersMayStart bool
}

// period is the time from start to just before end.
type period struct{ start, end int64 }

// periodAt returns what is left of the period that holds t, or else the next one. If there is none, it starts never.
func (b *booking) periodAt(t int64) period {
	p := period{start: max(t, b.Begin), end: cmp.Or(b.End, never)}
	if b.Window != "" {
		p = b.recentPeriodAt(t)
	}
	if p.start < t || p.end <= p.start {
		return period{never, never}
	}
	return p
}

// datedPeriod is the answer for a time, which serves until the period ends.
type datedPeriod struct {
	period
	asked int64
}

// recentPeriodAt is weeklyPeriodAt with a cache.
func (b *booking) recentPeriodAt(t int64) period {
	for _, known := range b.recent {
		if known.asked <= t && t < known.end {
			return period{max(t, known.start), known.end}
		}
	}
	b.recent[1], b.recent[0] = b.recent[0], datedPeriod{b.weeklyPeriodAt(t), t}
	return b.recent[0].period
}

func (b *booking) weeklyPeriodAt(t int64) period {
	local := time.Unix(0, t).In(b.zone)
	flip, flips := b.weekly.Next(local)
	switch {
	case !flips:
		return period{t, never}
	case b.weekly.Open(local):
		return period{t, flip.UnixNano()}
	}
	end, _ := b.weekly.Next(flip)
	return period{flip.UnixNano(), end.UnixNano()}
}

// meets reports whether two bookings are ever active together from t on.
func (b *booking) meets(other *booking, t int64) bool {
	t = max(t, b.Begin, other.Begin)
	for horizon := later(t, week); t < horizon; {
		own := b.periodAt(t)
		if own.start == never {
			return false
		}
		t = other.periodAt(own.start).start
		if t < own.end {
			return true
		}
	}
	return false
}

// longestGap returns the longest time between two periods of a weekly booking.
func (b *booking) longestGap(now int64) (longest time.Duration) {
	for p := b.periodAt(now); p.end < later(now, 2*week); {
		next := b.periodAt(p.end)
		longest, p = max(longest, time.Duration(next.start-p.end)), next
	}
	return longest
}

func (r AdvanceReservation) applyTo(c *Core) {
	if _, err := r.check(); err != nil {
		c.warn("skipped the advance reservation %q: %v", r.Name, err)
		return
	}
	if _, replaces := c.given[r.Name]; !replaces && len(c.given) >= MaxAdvanceReservations {
		c.warn("skipped the advance reservation %q: the limit is %d", r.Name, MaxAdvanceReservations)
		return
	}
	if c.given == nil {
		c.given = map[string]AdvanceReservation{}
	}
	c.given[r.Name], c.needsRebook = r, true
}

func (r RemoveAdvanceReservation) applyTo(c *Core) {
	if _, known := c.given[r.Name]; known {
		delete(c.given, r.Name)
		c.needsRebook = true
	}
}

func (c *Core) newBooking(r AdvanceReservation) (*booking, error) {
	weekly, err := r.check()
	if err != nil {
		return nil, err
	}
	b := &booking{AdvanceReservation: r, weekly: weekly, zone: time.FixedZone("", c.zone)}
	b.active = b.periodAt(c.now).start == c.now
	b.users, err = c.userGroups.compile(r.Users)
	return b, err
}

func (c *Core) bookingNamed(name string) *booking {
	i, found := slices.BinarySearchFunc(c.bookings, name, func(b *booking, name string) int { return cmp.Compare(b.Name, name) })
	if !found {
		return nil
	}
	return c.bookings[i]
}

// bindBooking makes the class a member of the reservation that it names, if that exists and is for its user.
func (c *Core) bindBooking(cl *class) {
	cl.booking, cl.booked = nil, nil
	if cl.template.Reservation == "" {
		return
	}
	if b := c.bookingNamed(cl.template.Reservation); b != nil && len(b.Users) > 0 && b.users.has(cl.template.User) {
		cl.booking, b.classes = b, append(b.classes, cl)
	}
}

// rebook follows a change of the reservations or of the zone, and the start or end of a period. Those are rare, so
// it works everything out afresh.
func (c *Core) rebook() {
	tasks := slices.Collect(c.allTasks)
	for _, t := range tasks {
		c.detach(t)
	}
	c.bookingTable = bookingTable{given: c.given, bookedViews: map[bookedViewKey]*bookedView{}}
	clear(c.scans)
	for _, name := range slices.Sorted(maps.Keys(c.given)) {
		c.addBooking(c.given[name])
	}
	c.makeCalendars()
	for _, cl := range c.classes {
		c.bindBooking(cl)
	}
	for _, t := range tasks {
		c.attach(t)
	}
}

func (c *Core) addBooking(r AdvanceReservation) {
	b, err := c.newBooking(r)
	if err != nil {
		c.warn("dropped the advance reservation %q: %v", r.Name, err)
	}
	if err != nil || b.periodAt(c.now).start == never {
		delete(c.given, r.Name)
		return
	}
	c.bookings = append(c.bookings, b)
	b.id = uint16(len(c.bookings))
	next := b.periodAt(c.now)
	flip := next.start
	if b.active {
		flip = next.end
		c.membersMayStart = c.membersMayStart || len(b.Users) > 0
	}
	c.rebookAt = min(cmp.Or(c.rebookAt, never), flip)
}

// nextPeriodEnd returns the first time after t at which a booking stops being active.
func (c *Core) nextPeriodEnd(t int64) int64 {
	end := int64(never)
	for _, b := range c.bookings {
		end = min(end, b.periodAt(t).end)
	}
	return end
}

func (c *Core) saveBookings() (changes []Change) {
	for _, name := range slices.Sorted(maps.Keys(c.given)) {
		changes = append(changes, c.given[name])
	}
	return changes
}

// activeBooking returns the booking of which the class is a member, while that is active.
func (cl *class) activeBooking() *booking {
	if cl.booking == nil || !cl.booking.active {
		return nil
	}
	return cl.booking
}

func (c *Core) dropIdleMembers() {
	for _, b := range c.bookings {
		b.classes = slices.DeleteFunc(b.classes, func(cl *class) bool { return cl.jobCount == 0 })
	}
}
