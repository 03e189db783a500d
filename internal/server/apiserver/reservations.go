package apiserver

import (
	"net/http"
	"time"

	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/sched"
)

type reservation struct {
	Name        string    `json:"name"`
	Description string    `json:"description"`
	Creator     string    `json:"creator"`
	Users       []string  `json:"users"`
	Hosts       []string  `json:"hosts"`
	Window      string    `json:"window"`
	Active      bool      `json:"active"`
	From        time.Time `json:"from,omitzero"`
	Until       time.Time `json:"until,omitzero"`
	Slots       int       `json:"slots"`
	SlotsUsed   int       `json:"slots_used"`
	Overrunning []string  `json:"overrunning"`
}

func (a *api) reservations(r *http.Request, _ *answer) ([]reservation, error) {
	reservations, err := a.source.Reservations(r.Context())
	return view.All(reservations, newReservation), err
}

func newReservation(s sched.AdvanceReservationStatus) reservation {
	r := s.Reservation
	return reservation{
		Name: r.Name, Description: r.Description, Creator: r.Creator, Users: append([]string{}, r.Users...),
		Hosts: view.All(r.Hosts, func(p sched.Placement) string { return p.Host }), Window: r.Window,
		Active: s.Active, From: timeOf(s.From), Until: timeOf(s.Until), Slots: sum(s.Slots), SlotsUsed: sum(s.Used),
		Overrunning: view.All(s.Overrunning, sched.JobRef.String),
	}
}

func sum(numbers []int) (total int) {
	for _, n := range numbers {
		total += n
	}
	return total
}
