package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
)

// A Series stores one user's jobs as calls of Submit in a row would, up to the first that fails. But it sends each
// without waiting for the one ahead, so that many share a write.
type Series struct {
	// IDs are those of the jobs that are stored. An error of Submit or Wait is that of the next job, and ends the series.
	IDs []int64

	store      *Store
	maxPending int
	unanswered []*sentJob
}

type sentJob struct {
	key    state.Key
	spec   state.Spec
	answer chan state.Result
}

// NewSeries returns an empty series. maxPending is as in Submit.
func (s *Store) NewSeries(maxPending int) *Series { return &Series{store: s, maxPending: maxPending} }

// Submit adds a job under a key that is not empty.
func (q *Series) Submit(ctx context.Context, key string, spec state.Spec) error {
	return q.add(ctx, sentJob{key: state.KeyOf(key, spec.User.Name, sched.JobRef{}), spec: spec})
}

func (q *Series) add(ctx context.Context, job sentJob) error {
	if len(q.unanswered) > 0 && q.sendBehind(job) {
		return nil
	}
	if err := q.Wait(ctx); err != nil {
		return err
	}
	c, err := q.prepare(job)
	if err == nil {
		q.send(job, c)
	}
	return err
}

// sendBehind sends a job behind those that are unanswered, and reports whether it can do without their answers.
func (q *Series) sendBehind(job sentJob) bool {
	if q.store.featureLevel() < version.Second || q.namesUnanswered(job.spec.Submission.Dependency) {
		return false
	}
	c, err := q.prepare(job)
	if err != nil {
		return false // it may depend on one of them by id
	}
	if state.BringsSets(c) {
		return false // those ahead may bring the same
	}
	q.send(job, state.After(q.unanswered[len(q.unanswered)-1].key, c))
	return true
}

// namesUnanswered reports whether a name in a dependency stands for a job that has no id yet.
func (q *Series) namesUnanswered(dependency string) (found bool) {
	if dependency == "" {
		return false
	}
	_, _, err := sched.ResolveDependency(dependency, func(pattern string) ([]int64, error) {
		name, isPrefix := strings.CutSuffix(pattern, "*")
		found = found || slices.ContainsFunc(q.unanswered, func(job *sentJob) bool {
			return state.NameMatches(job.spec.Submission.Name, name, isPrefix)
		})
		return []int64{1}, nil // any id lets the search go on
	})
	return found || err != nil
}

func (q *Series) prepare(job sentJob) (state.Command, error) {
	return q.store.View().PrepareSubmit(job.spec, q.maxPending, time.Now())
}

func (q *Series) send(job sentJob, c state.Command) {
	answer := make(chan state.Result, 1)
	job.answer = answer
	q.unanswered = append(q.unanswered, &job)
	q.store.send(state.Request{Key: job.key, Command: c}, proposal{answer: func(res state.Result) { answer <- res }})
}

// Wait returns once every job is stored, or one has failed.
func (q *Series) Wait(ctx context.Context) error {
	for len(q.unanswered) > 0 {
		var res state.Result
		select {
		case res = <-q.unanswered[0].answer:
		case <-ctx.Done():
			return ctx.Err()
		}
		if errors.Is(res.Err, state.ErrStale) {
			res.Err = q.sendAgain(ctx)
		} else if res.Err == nil {
			q.IDs, q.unanswered = append(q.IDs, res.Job), q.unanswered[1:]
		}
		if res.Err != nil {
			return res.Err
		}
	}
	return nil
}

// sendAgain prepares the unanswered jobs afresh, since those behind a stale one are stale too.
func (q *Series) sendAgain(ctx context.Context) error {
	stale := q.unanswered
	q.unanswered = nil
	for _, job := range stale {
		if err := q.add(ctx, *job); err != nil {
			return err
		}
	}
	return nil
}
