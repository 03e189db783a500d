package client

import (
	"context"
	"crypto/rand"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// Reservations lists the advance reservations in order of name.
func (c *Client) Reservations(ctx context.Context) ([]sched.AdvanceReservationStatus, error) {
	reply, err := c.call(ctx, rpc.Request{Op: rpc.OpReservations})
	return reply.Reservations, err
}

// AddReservation makes an advance reservation, and returns its name. It is for admins, and for the users whom the
// configuration allows. The warnings name jobs and reservations that are in its way.
func (c *Client) AddReservation(ctx context.Context, request wire.ReservationRequest) (name string, warnings []string, err error) {
	reply, err := c.call(ctx, rpc.Request{Op: rpc.OpAddReservation, Key: rand.Text(), Reservation: &request})
	return string(reply.Data), reply.Warnings, err
}

// RemoveReservation deletes an advance reservation and, unless that is open, kills the jobs that run in it.
// It is for admins, and for whoever made it.
func (c *Client) RemoveReservation(ctx context.Context, name string) error {
	_, err := c.call(ctx, rpc.Request{Op: rpc.OpRemoveReservation, Key: rand.Text(), Name: name})
	return err
}

// Force starts a job or array element that waits or has ended. It is for admins.
func (c *Client) Force(ctx context.Context, job sched.JobRef, start wire.ForcedStart) error {
	_, err := c.call(ctx, rpc.Request{Op: rpc.OpForce, Key: rand.Text(), Job: job, Force: &start})
	return err
}
