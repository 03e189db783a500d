package sched

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/myxce/xce/resmgr/window"
)

// MaxAdvanceReservations is the most advance reservations that a core keeps.
const MaxAdvanceReservations = 1000

// AdvanceReservation is the change that sets slots aside for a time, in place of any reservation of that name.
//
// Another job starts on them only if its run limit ends first. A job without a run limit is kept off them until a
// one-time reservation is over, but by a weekly one only while that is active. Jobs that run already go on, and are
// preempted if a job of the reservation needs their slots.
type AdvanceReservation struct {
	Name, Description, Creator string
	// Created is in Unix nanoseconds, as are Begin and End.
	Created int64
	// Users are the users and groups whose jobs may name it in Job.Reservation. With none, it is for maintenance.
	Users []string
	// Hosts has the slots on each host, or 0 for all of them.
	Hosts []Placement
	// A one-time reservation lasts from Begin to End, and is then forgotten. With an End of 0 it lasts until it is removed.
	Begin, End int64
	// Window, if set, is when the reservation is active each week. See package window.
	Window string
	// Open lets its jobs run on after it. Ending those of one that is not open is up to the caller.
	Open bool
}

// RemoveAdvanceReservation forgets a reservation, if there is one. Its jobs become like any other.
type RemoveAdvanceReservation struct{ Name string }

// AdvanceReservationStatus is the state of one advance reservation.
type AdvanceReservationStatus struct {
	Reservation AdvanceReservation
	Active      bool
	// From and Until bound what is left of its present period, or else its next. Until is 0 if that has no end.
	From, Until int64
	// Slots and Used have, for each of Reservation.Hosts, the slots set aside and those that its jobs hold.
	Slots, Used []int
	// Overrunning lists the other jobs that hold slots which it needs, and may not have ended by From.
	Overrunning []JobRef
}

// AdvanceReservations returns the state of each advance reservation, by name.
func (c *Core) AdvanceReservations() []AdvanceReservationStatus {
	if len(c.bookings) == 0 {
		return nil
	}
	overrunning := map[*booking][]JobRef{}
	for t := range c.allTasks {
		for _, b := range c.bookingsOverrunBy(t) {
			overrunning[b] = append(overrunning[b], t.ref)
		}
	}
	statuses := make([]AdvanceReservationStatus, len(c.bookings))
	for i, b := range c.bookings {
		p := b.periodAt(c.now)
		status := AdvanceReservationStatus{Reservation: b.AdvanceReservation, Active: b.active, From: p.start, Until: known(p.end)}
		status.Overrunning = slices.SortedFunc(slices.Values(overrunning[b]), JobRef.Compare)
		for _, place := range b.Hosts {
			h := c.hostByName[place.Host]
			status.Slots = append(status.Slots, cmp.Or(place.Slots, h.slots))
			status.Used = append(status.Used, h.kept.apartIn(h.calendar.placeOf(b.id)))
		}
		statuses[i] = status
	}
	return statuses
}

// PlanAdvanceReservation judges a reservation before it is added, and changes nothing. It returns r with its Hosts
// chosen from hosts, in that order, clear of other reservations at the same times. It takes count slots or, with
// wholeHosts, that many hosts. With a count of 0 it takes all of each host. Maintenance may overlap anything.
func (c *Core) PlanAdvanceReservation(r AdvanceReservation, hosts []string, count int, wholeHosts bool) (AdvanceReservation, error) {
	planned, err := c.newBooking(r)
	if err != nil {
		return r, err
	}
	if planned.periodAt(c.now).start == never {
		return r, errors.New("it would be over already")
	}
	r.Hosts = nil
	missing, seen, taken := count, map[string]bool{}, map[*calendar]int{}
	for _, name := range hosts {
		h := c.knownHost(name)
		if h == nil {
			return r, fmt.Errorf("no such host %q", name)
		}
		if seen[name] || count > 0 && missing == 0 {
			continue
		}
		seen[name] = true
		if _, asked := taken[h.calendar]; !asked && h.calendar != nil && len(r.Users) > 0 {
			taken[h.calendar] = h.calendar.takenDuring(planned, c.now)
		}
		switch free := h.slots - taken[h.calendar]; {
		case count == 0 && free < h.slots:
			return r, fmt.Errorf("another reservation has slots of %s at that time", name)
		case count == 0:
			r.Hosts = append(r.Hosts, Placement{Host: name})
		case free <= 0:
		case !wholeHosts:
			r.Hosts = append(r.Hosts, Placement{Host: name, Slots: min(free, missing)})
			missing -= min(free, missing)
		case free == h.slots:
			r.Hosts = append(r.Hosts, Placement{Host: name})
			missing--
		}
	}
	switch {
	case missing > 0 && wholeHosts:
		return r, fmt.Errorf("it asks for %s, and has %d to choose from that nobody has reserved at that time", counted(count, "host"), count-missing)
	case missing > 0:
		return r, fmt.Errorf("it asks for %s, and its hosts have %d that nobody has reserved at that time", counted(count, "slot"), count-missing)
	case len(r.Hosts) == 0:
		return r, errors.New("it has no hosts")
	}
	return r, nil
}

// check returns the parsed Window of a reservation that is well formed.
func (r *AdvanceReservation) check() (window.Window, error) {
	weekly, err := window.Parse(r.Window)
	switch {
	case err != nil:
		return weekly, err
	case r.Name == "":
		return weekly, errors.New("it needs a name")
	case r.Window != "" && (r.Begin != 0 || r.End != 0):
		return weekly, errors.New("it is either weekly or has a begin and an end")
	case r.End != 0 && r.End <= r.Begin:
		return weekly, errors.New("it must begin before it ends")
	case slices.ContainsFunc(r.Hosts, func(p Placement) bool { return p.Host == "" || p.Slots < 0 || p.Slots > maxJobSlots }):
		return weekly, errors.New("one of its hosts has no name, or a bad number of slots")
	}
	return weekly, nil
}

// admitToBooking settles the reservation that a job names.
func (c *Core) admitToBooking(spec *Job) (warnings []string, err error) {
	if spec.Reservation == "" {
		return nil, nil
	}
	b, name := c.bookingNamed(spec.Reservation), spec.Reservation
	if j := c.jobs.get(spec.ID); j != nil && j.class != nil && j.class.booking == nil && j.class.template.Reservation == name {
		spec.Reservation = "" // It has outlived its reservation.
		return nil, nil
	}
	switch {
	case b == nil && !slices.ContainsFunc(c.bookings, func(b *booking) bool { return len(b.Users) > 0 }):
		spec.Reservation = ""
		return []string{fmt.Sprintf("ignoring the advance reservation %.60q: the cluster has none", name)}, nil
	case b == nil:
		return nil, fmt.Errorf("no such advance reservation %.60q", name)
	case len(b.Users) == 0:
		return nil, fmt.Errorf("advance reservation %s is for maintenance, and runs no jobs", name)
	case !b.users.has(spec.User):
		return nil, fmt.Errorf("user %s may not use advance reservation %s", spec.User, name)
	}
	slots := 0
	for _, place := range b.Hosts {
		slots += cmp.Or(place.Slots, c.hostByName[place.Host].slots)
	}
	if spec.Slots > slots {
		return nil, fmt.Errorf("too many processors requested: %d, and advance reservation %s has %d", spec.Slots, name, slots)
	}
	return nil, nil
}
