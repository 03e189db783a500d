package controller

import (
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/resmgr/window"
	"github.com/myxce/xce/sched"
)

const (
	// longestPeriodWait bounds the delay after the clock is set or the zone's offset changes.
	longestPeriodWait = time.Minute
	// periodRecheck catches a dispatch that was on its way to the log as a period ended, and follows a failed write.
	periodRecheck = time.Second
)

// reviewReservations wakes endPeriods.
func (t *term) reviewReservations() {
	select {
	case t.rereserve <- struct{}{}:
	default:
	}
}

// endPeriods kills the jobs that have outstayed their advance reservations, and forgets those that are over.
// It works from the state alone, so a new leader makes up for what an outage has missed.
func (t *term) endPeriods() {
	for {
		var due <-chan time.Time
		if reservations := t.store.View().Reservations; len(reservations) > 0 {
			wait := longestPeriodWait
			for _, r := range reservations {
				wait = min(wait, t.endPeriod(r, time.Now()))
			}
			due = time.After(wait)
		}
		select {
		case <-t.ctx.Done():
			return
		case <-t.rereserve:
		case <-due:
		}
	}
}

// endPeriod returns how soon it must be called again.
func (t *term) endPeriod(r sched.AdvanceReservation, now time.Time) time.Duration {
	_, offset := now.Zone()
	endAfter := periodEnds(r, time.FixedZone("", offset))
	isOver := func(started time.Time) bool { return !now.Before(endAfter(started)) }
	end := state.EndReservation{Name: r.Name, Created: r.Created, Remove: r.Window == "" && isOver(now)}
	end.Attempts = t.attemptsBoundTo(r, func(started time.Time) bool { return isOver(started) && started.Before(endAfter(started)) })
	if end.Remove || len(end.Attempts) > 0 {
		if err := t.store.EndReservation(t.ctx, "", end); err != nil {
			return periodRecheck
		}
	}
	if end.Remove {
		return longestPeriodWait
	}
	if isOver(now.Add(-periodRecheck)) {
		return periodRecheck
	}
	return endAfter(now).Sub(now)
}

// periodEnds returns a function that gives the end of the period which holds a time, or else of the next.
func periodEnds(r sched.AdvanceReservation, zone *time.Location) func(time.Time) time.Time {
	weekly, _ := window.Parse(r.Window) // the scheduler has checked it
	return func(at time.Time) time.Time {
		at = at.In(zone)
		flip, flips := weekly.Next(at)
		switch {
		case r.End != 0:
			return time.Unix(0, r.End)
		case !flips:
			return time.Date(2200, 1, 1, 0, 0, 0, 0, zone)
		case !weekly.Open(at):
			flip, _ = weekly.Next(flip)
		}
		return flip
	}
}

// attemptsBoundTo returns the attempts that run in a reservation which is not open, and whose start passes a test.
func (t *term) attemptsBoundTo(r sched.AdvanceReservation, passes func(started time.Time) bool) (attempts []agentproto.Attempt) {
	if r.Open || len(r.Users) == 0 {
		return nil
	}
	view := t.store.View()
	for _, place := range r.Hosts {
		for _, job := range view.OnHost(place.Host) {
			if job.Reservation() != r.Name || job.IsEnding() {
				continue
			}
			// A job may be left over from an earlier reservation of this name.
			started := job.Started()
			if started.UnixNano() >= r.Created && passes(started) && t.config().Sched.UsersMatch(r.Users, job.User()) {
				attempts = append(attempts, job.Attempt())
			}
		}
	}
	return attempts
}
