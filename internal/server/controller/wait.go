package controller

import (
	"context"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/wire"
)

// waiter is a request that sleeps until something happens to a job.
type waiter struct {
	concerns func(*state.JobEffect) bool
	wake     chan struct{}
}

func (w waiter) notice(effect *state.JobEffect) {
	if w.concerns(effect) {
		nudge(w.wake)
	}
}

// nudge wakes the reader of a channel with room for one, unless it is already due to wake.
func nudge(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

func anyEffect(*state.JobEffect) bool { return true }

// until calls done now and after each effect on one of the jobs that concerns it, until it is true or fails.
func (t *term) until(ctx context.Context, ids []int64, concerns func(*state.JobEffect) bool, done func() (bool, error)) error {
	w := waiter{concerns, make(chan struct{}, 1)}
	for _, id := range ids {
		defer t.waiters.enlist(id, w)()
	}
	for {
		if finished, err := done(); finished || err != nil {
			return err
		}
		select {
		case <-w.wake:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (t *term) wait(ctx context.Context, c call) (rpc.Reply, error) {
	ref := c.Job
	concerns := func(effect *state.JobEffect) bool {
		index := effect.Job.Ref.Index
		return effect.Last || ref.Index != 0 && effect.Job.State.Ended() && (index == ref.Index || index == 0)
	}
	var job state.Job
	err := t.until(ctx, []int64{ref.ID}, concerns, func() (ended bool, err error) {
		if ref.Index == 0 && t.store.View().Live(ref.ID) {
			return false, nil
		}
		job, err = first(t.store, ref, func(state wire.State) bool { return state != wire.Done })
		return job.State.Ended(), err
	})
	if err != nil {
		return rpc.Reply{}, err
	}
	return rpc.Reply{Page: &wire.Page{Jobs: []wire.Job{t.viewOf(c.who).job(job, false)}}}, nil
}
