package controller

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
)

// estimateInterval is the least time between two saves of the pools' estimates.
const estimateInterval = time.Second

// estimates has the scheduler's latest estimate for each pool that gets only a count. Without it, the next term could
// not tell outsiders from jobs that have just checked out. One report of lmstat tells all that anew.
type estimates struct {
	mu sync.Mutex
	// latest is replaced, never altered.
	latest []sched.PoolEstimate
	// unsaved has room for one signal.
	unsaved chan struct{}
}

// note takes in the estimates that a round has changed.
func (e *estimates) note(changed []sched.PoolEstimate, queries []config.Query) {
	if len(changed) == 0 {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	known := slices.DeleteFunc(slices.Concat(changed, e.latest), func(estimate sched.PoolEstimate) bool { return estimate.Fault != "" })
	e.latest = estimatesFor(queries, known)
	nudge(e.unsaved)
}

// estimatesFor returns, for each pool that gets only a count, the first of the known estimates that is its own.
func estimatesFor(queries []config.Query, known []sched.PoolEstimate) (found []sched.PoolEstimate) {
	for _, q := range queries {
		for _, pool := range q.Pools {
			i := slices.IndexFunc(known, func(e sched.PoolEstimate) bool { return e.Pool == pool.Name && e.Resource == pool.Resource })
			if i >= 0 && !q.Lmstat {
				found = append(found, known[i])
			}
		}
	}
	return found
}

// keepEstimates saves the estimates as they change.
func (t *term) keepEstimates() {
	for t.ctx.Err() == nil {
		select {
		case <-t.ctx.Done():
		case <-t.estimates.unsaved:
			t.saveEstimates(t.ctx)
			sleep(t.ctx, estimateInterval)
		}
	}
}

func (t *term) saveEstimates(ctx context.Context) {
	t.estimates.mu.Lock()
	latest := t.estimates.latest
	t.estimates.mu.Unlock()
	switch view := t.store.View(); {
	case slices.Equal(latest, view.Estimates):
	case view.FeatureLevel() < version.Second:
		nudge(t.estimates.unsaved)
	default:
		if err := t.store.SetEstimates(ctx, latest); err != nil && t.ctx.Err() == nil {
			t.log.Warn("cannot save the outside use of pools", "error", err)
		}
	}
}

// restorePools returns the changes that bring back the saved estimates, and close each pool until it reports.
func (t *term) restorePools(saved []sched.PoolEstimate) (changes []sched.Change) {
	t.estimates.latest = estimatesFor(t.config().Queries, saved)
	for _, estimate := range t.estimates.latest {
		changes = append(changes, estimate)
	}
	return append(changes, awaitReports(nil, t.config())...)
}
