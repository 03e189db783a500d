package store

import (
	"context"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
)

// AddReservation stores an advance reservation, and returns its number. Submitted finds that again by the key.
func (s *Store) AddReservation(ctx context.Context, key string, c state.AddReservation) (int64, error) {
	res := s.propose(ctx, state.Request{Key: state.KeyOf(key, c.Reservation.Creator, sched.JobRef{}), Command: c})
	return res.Job, res.Err
}

// EndReservation ends a period of an advance reservation, or all of it.
func (s *Store) EndReservation(ctx context.Context, key string, c state.EndReservation) error {
	return s.propose(ctx, state.Request{Key: state.KeyOf(key, c.By, sched.JobRef{}), Command: c}).Err
}

// Undrain takes a host out of drains.
func (s *Store) Undrain(ctx context.Context, c state.Undrain) error { return s.do(ctx, c) }

// Force starts a job as the command from prepare says. That is called again if the job changes meanwhile.
func (s *Store) Force(ctx context.Context, by state.Caller, prepare func(*state.View) (state.Command, error)) error {
	_, err := s.prepared(ctx, state.KeyOf(by.Key, by.User, sched.JobRef{}), prepare)
	return err
}
