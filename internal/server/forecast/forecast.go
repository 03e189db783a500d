// Package forecast tells a live cluster's users when their jobs will start. It works on a copy of the core and on the
// store's ended jobs, only when somebody asks, and one forecast at a time.
package forecast

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
	"github.com/myxce/xce/wire"
)

const (
	// maxJobs bounds the copy of the core, which is taken between two rounds.
	maxJobs   = 200_000
	timeLimit = 10 * time.Second
	// restFactor leaves the processor to others for so many times as long as a forecast has taken.
	restFactor = 2
	// A forecast serves for shelfLife while no job changes. One that took longer than costly serves for
	// reuseFactor times its cost, whatever changes.
	shelfLife   = 5 * time.Second
	costly      = 250 * time.Millisecond
	reuseFactor = 10
)

// Cluster is what a Service reads.
type Cluster struct {
	View func() *state.View
	// Checkpoint copies the core, once that has seen every change made so far.
	Checkpoint func(context.Context) (sched.Checkpoint, error)
	Strategy   sched.Strategy
}

// Service answers while Run runs. It is safe for concurrent use.
type Service struct {
	cluster Cluster
	work    chan func(context.Context)
	latest  atomic.Pointer[edition]
	// restUntil belongs to Run's goroutine.
	restUntil time.Time
}

// edition is one forecast of the whole cluster, or the reason that there is none.
type edition struct {
	forecasts *simdriver.Forecasts
	fault     error
	view      *state.View
	began     time.Time
	cost      time.Duration
}

// New returns a service that does nothing until it is asked.
func New(cluster Cluster) *Service {
	return &Service{cluster: cluster, work: make(chan func(context.Context))}
}

// Run does the work until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var expiry <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-expiry:
			s.latest.Store(nil)
		case work := <-s.work:
			work(ctx)
			if e := s.latest.Load(); e != nil {
				expiry = time.After(time.Until(e.expires()))
			}
		}
	}
}

// inTurn has Run's goroutine do the work, which goes on even if the asker leaves.
func (s *Service) inTurn(ctx context.Context, work func(context.Context) *edition) (*edition, error) {
	done := make(chan *edition, 1)
	select {
	case s.work <- func(ctx context.Context) { done <- work(ctx) }:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	select {
	case e := <-done:
		return e, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Of returns a forecast for each of some waiting jobs and array elements.
func (s *Service) Of(ctx context.Context, refs []sched.JobRef) ([]wire.Forecast, error) {
	asked := time.Now()
	e := s.latest.Load()
	if !s.serves(e, asked, refs) {
		var err error
		e, err = s.inTurn(ctx, func(ctx context.Context) *edition {
			if !s.serves(s.latest.Load(), asked, refs) {
				s.latest.Store(s.publish(ctx, nil))
			}
			return s.latest.Load()
		})
		if err != nil {
			return nil, err
		}
	}
	forecasts := make([]wire.Forecast, len(refs))
	for i, ref := range refs {
		forecasts[i] = e.of(ref)
	}
	return forecasts, nil
}

// IfSubmitted returns the forecast that a job, or an array's first element, would have if it were submitted now.
// awaited are the changes that tell a core of the ended jobs that it depends on.
func (s *Service) IfSubmitted(ctx context.Context, job sched.Job, awaited []sched.Change) (wire.Forecast, error) {
	indices, err := sched.ExpandRanges(job.Array)
	if err != nil {
		return wire.Forecast{}, err
	}
	p := &proposal{job: job, awaited: awaited}
	e, err := s.inTurn(ctx, func(context.Context) *edition { return s.publish(ctx, p) })
	if err != nil {
		return wire.Forecast{}, err
	}
	first := sched.JobRef{ID: p.job.ID}
	if len(indices) > 0 {
		first.Index = indices[0]
	}
	forecast := e.of(first)
	forecast.Job = sched.JobRef{}
	return forecast, nil
}

// proposal is a job that only the copy of the core is given.
type proposal struct {
	job     sched.Job
	awaited []sched.Change
}

func (p *proposal) addTo(cp sched.Checkpoint, lastID int64) sched.Checkpoint {
	p.job.ID, p.job.Submitted = lastID+1, cp.Now
	own, added := cp.Changes, append(slices.Clip(p.awaited), p.job)
	cp.Changes = func(yield func(sched.Change) bool) {
		for change := range own {
			if !yield(change) {
				return
			}
		}
		slices.Values(added)(yield)
	}
	return cp
}

func (s *Service) serves(e *edition, asked time.Time, refs []sched.JobRef) bool {
	switch {
	case e == nil || asked.After(e.expires()):
		return false
	case e.began.After(asked) || e.view == s.cluster.View():
		return true
	}
	return e.cost > costly && e.fault == nil && !slices.ContainsFunc(refs, func(ref sched.JobRef) bool {
		_, covered := e.forecasts.Of(ref)
		return !covered
	})
}

func (e *edition) expires() time.Time { return e.began.Add(max(shelfLife, reuseFactor*e.cost)) }

// of moves up to the present any time that has passed since the edition was made.
func (e *edition) of(ref sched.JobRef) wire.Forecast {
	if e.fault != nil {
		return wire.Forecast{Job: ref, Made: e.began, Unknown: e.fault.Error()}
	}
	forecast, covered := e.forecasts.Of(ref)
	if !covered {
		forecast.Unknown = cmp.Or(forecast.Unknown, "it has just stopped waiting")
	}
	now := time.Now()
	for _, at := range []*time.Time{&forecast.Earliest, &forecast.Likely, &forecast.Latest} {
		if !at.IsZero() && at.Before(now) {
			*at = now
		}
	}
	return forecast
}

// publish makes an edition, which with a proposal covers only that.
func (s *Service) publish(ctx context.Context, p *proposal) *edition {
	select {
	case <-time.After(time.Until(s.restUntil)):
	case <-ctx.Done():
	}
	e := &edition{began: time.Now(), view: s.cluster.View()}
	e.forecasts, e.fault = s.compute(ctx, e.view, p)
	e.cost = time.Since(e.began)
	s.restUntil = time.Now().Add(min(restFactor*e.cost, timeLimit))
	return e
}

func (s *Service) compute(ctx context.Context, view *state.View, p *proposal) (_ *simdriver.Forecasts, err error) {
	defer func() {
		// A question must not take the controller down, whatever future a strategy is led to.
		if fault := recover(); fault != nil {
			err = fmt.Errorf("the forecast crashed: %v", fault)
		}
	}()
	if view.Size().Jobs > maxJobs {
		return nil, fmt.Errorf("the cluster has over %d unfinished jobs, which is too many for a forecast", maxJobs)
	}
	forecaster := simdriver.Forecaster{Strategy: s.cluster.Strategy, TimeLimit: timeLimit}
	endings, err := view.LatestEndings(time.Now())
	if err != nil {
		return nil, fmt.Errorf("the ended jobs cannot be read: %w", err)
	}
	for _, ending := range endings {
		forecaster.Learn(ending)
	}
	cp, err := s.cluster.Checkpoint(ctx)
	if err != nil {
		return nil, err
	}
	cp.Now = max(cp.Now, time.Now().UnixNano()) // The last round may be long past.
	if p == nil {
		return forecaster.Forecast(ctx, cp)
	}
	cp = p.addTo(cp, s.cluster.View().LastID)
	return forecaster.Forecast(ctx, cp, p.job.ID)
}
