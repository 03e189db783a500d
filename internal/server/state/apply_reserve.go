package state

import (
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// The commands of this file need version.Second.

// DrainStem starts the name of each drain.
const DrainStem = "drain"

// NumberedName returns the name of a reservation that was given none. No given name has a #.
func NumberedName(stem string, number int64) string {
	return stem + "#" + strconv.FormatInt(number, 10)
}

// IsDrain reports whether opening a host ends the reservation there.
func IsDrain(r sched.AdvanceReservation) bool {
	return len(r.Users) == 0 && strings.HasPrefix(r.Name, DrainStem+"#")
}

// Reservation returns the advance reservation of a name.
func (v *View) Reservation(name string) (sched.AdvanceReservation, bool) {
	i := slices.IndexFunc(v.Reservations, func(r sched.AdvanceReservation) bool { return r.Name == name })
	if i < 0 {
		return sched.AdvanceReservation{}, false
	}
	return v.Reservations[i], true
}

// AddReservation stores an advance reservation. One without a name gets Stem and a number, which is Result.Job.
type AddReservation struct {
	Reservation sched.AdvanceReservation
	Stem        string
}

func (c AddReservation) apply(s *State) Result {
	r, number := c.Reservation, s.ReservationsNumbered
	if _, taken := s.Reservation(r.Name); taken {
		return Result{Err: wire.ErrInvalid.Errorf("there is an advance reservation named %s already", r.Name)}
	}
	if len(s.Reservations) >= sched.MaxAdvanceReservations {
		return Result{Err: wire.ErrLimit.Errorf("the cluster has %d advance reservations, which is the limit", len(s.Reservations))}
	}
	if r.Name == "" {
		r.Name = NumberedName(c.Stem, number)
		s.ReservationsNumbered++
	}
	s.putReservation(r)
	return Result{Job: number}
}

func (s *State) putReservation(r sched.AdvanceReservation) {
	s.Reservations = upsert(s.Reservations, r, func(r sched.AdvanceReservation) string { return r.Name })
	s.tell(r)
}

func (s *State) removeReservation(name string) {
	s.Reservations = slices.DeleteFunc(slices.Clone(s.Reservations), func(r sched.AdvanceReservation) bool { return r.Name == name })
	s.tell(sched.RemoveAdvanceReservation{Name: name})
}

// EndReservation kills the attempts that may not outlive an advance reservation's period.
type EndReservation struct {
	Name string
	// Created tells the reservation from a later one of its name.
	Created  int64
	Attempts []agentproto.Attempt
	// Remove also forgets it. By is empty if its time is up.
	Remove bool
	By     string
}

func (c EndReservation) apply(s *State) Result {
	if r, found := s.Reservation(c.Name); !found || r.Created != c.Created {
		return Result{Err: wire.ErrNotFound.Errorf("no such advance reservation %q", c.Name)}
	}
	reason, text := agentproto.ReasonDeadline, "its advance reservation "+c.Name+" ended"
	if c.By != "" {
		reason, text = "TERM_ADMIN", "its advance reservation "+c.Name+" was deleted by "+c.By
	}
	for _, attempt := range c.Attempts {
		if e := s.draft(attempt.Job); e != nil && e.Phase == active && e.Attempt == attempt.Number && !e.killed() {
			e.Fate, e.Reason, e.Message = fateExit, reason, text
			e.save(OrderKill, "kill requested: "+text)
		}
	}
	if c.Remove {
		s.removeReservation(c.Name)
	}
	return Result{}
}

// Undrain takes a host out of the drains that have begun or, with Planned, out of all.
type Undrain struct {
	Host    string
	Planned bool
}

// Drains returns the drains that the command would change.
func (v *View) Drains(c Undrain, now int64) []sched.AdvanceReservation {
	return slices.DeleteFunc(slices.Clone(v.Reservations), func(r sched.AdvanceReservation) bool {
		return !IsDrain(r) || r.Begin > now && !c.Planned || !slices.ContainsFunc(r.Hosts, c.names)
	})
}

func (c Undrain) names(p sched.Placement) bool { return p.Host == c.Host }

func (c Undrain) apply(s *State) Result {
	for _, r := range s.Drains(c, s.Clock) {
		r.Hosts = slices.DeleteFunc(slices.Clone(r.Hosts), c.names)
		if len(r.Hosts) == 0 {
			s.removeReservation(r.Name)
		} else {
			s.putReservation(r)
		}
	}
	return Result{}
}
