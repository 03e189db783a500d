package store

import (
	"context"
	"time"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// Sweep does the same to many jobs, and puts each outcome in its target. It has one batch on its way at a time, so other
// commands wait for no more than that. Should it be cut short, the key makes it safe to try again.
// Below version.Second it takes none of the targets.
func (s *Store) Sweep(ctx context.Context, w state.Sweep, targets []state.Target) {
	if s.featureLevel() < version.Second || s.wasBegunSingly(w, targets) {
		return
	}
	w.Aim(targets)
	for !w.IsOver() {
		if ctx.Err() == nil {
			s.archive.Throttle()
		}
		s.sweepSome(ctx, &w)
	}
}

func (s *Store) sweepSome(ctx context.Context, w *state.Sweep) {
	if w.Action.Verb == wire.Requeue {
		s.reviving.Lock()
		defer s.reviving.Unlock()
	}
	view, swept := s.machine.swept(w)
	if batch := w.Prepare(view, swept, time.Now); batch != nil {
		w.Settle(s.sendAndWait(ctx, state.Request{Command: batch}))
	}
}

// wasBegunSingly finds a requeue whose first try came before the feature level rose, and so has the receipts of Act.
func (s *Store) wasBegunSingly(w state.Sweep, targets []state.Target) bool {
	if w.Action.Verb != wire.Requeue || w.Key == "" {
		return false
	}
	by := state.Caller{Key: w.Key, User: w.User}
	hasReceipt := func(ref sched.JobRef) bool {
		return s.carriedOut(state.KeyOf(by.Key, by.User, ref)) || s.carriedOut(revivalKey(by, ref, 0))
	}
	for _, t := range targets {
		// Act takes a whole array at any level, after the sweep has taken all the rest.
		if hasReceipt(t.Ref) && !s.View().IsWholeArray(t.Ref) {
			return true
		}
	}
	return false
}
