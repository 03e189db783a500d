package controller

import (
	"slices"
	"time"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
)

const (
	// leastLookDelay is the time from a round to the look at why jobs wait. A briefer wait is not explained.
	leastLookDelay = 250 * time.Millisecond
	// lookRestFactor keeps looking to a hundredth of one processor, however many jobs wait.
	lookRestFactor = 100
	// maxCohorts is the most that one look takes in, and cohortsPerInspection how many hold up a round together.
	maxCohorts           = 10_000
	cohortsPerInspection = 16
	// causeInterval keeps the causes that are stored to five a second, after a burst of maxCohorts.
	causeInterval = 200 * time.Millisecond
)

// A causeWatch follows why each cohort waits, and stores the changes.
type causeWatch struct {
	*term
	// known is what was stored as of the last look, which was at the time looked.
	known  map[state.Cohort]sched.Reason
	looked int64
	// paid is when the causes so far would all have been stored, at one in each causeInterval.
	paid time.Time
}

// keepCauses looks a while after each round, since only a round changes a reason.
func (t *term) keepCauses() {
	w := causeWatch{term: t, looked: t.store.View().Now(t.began)}
	for delay := leastLookDelay; ; {
		select {
		case <-t.ctx.Done():
			return
		case <-t.rounds:
		}
		changed := t.store.View().Now(time.Now())
		sleep(t.ctx, max(delay, time.Until(w.paid)))
		if t.ctx.Err() == nil && t.store.View().FeatureLevel() >= version.Second {
			delay = max(leastLookDelay, lookRestFactor*w.look(changed))
		}
	}
}

// look stores the reasons that differ, as having changed at the given time. It returns how long they took to find.
func (w *causeWatch) look(changed int64) (took time.Duration) {
	began, view := time.Now(), w.store.View()
	now := view.Now(began)
	reasons := w.reasons(view)
	took = time.Since(began)

	var causes []state.Cause
	for cohort, reason := range reasons {
		if old, known := w.known[cohort]; !known {
			causes = append(causes, state.Cause{Cohort: cohort, Since: w.looked, Reason: reason})
		} else if old != reason {
			causes = append(causes, state.Cause{Cohort: cohort, Since: changed, Reason: reason})
		}
	}
	for cohort := range w.known {
		if _, waits := reasons[cohort]; !waits {
			causes = append(causes, state.Cause{Cohort: cohort, Since: now})
		}
	}
	// The store has logged a failing disk, and the next look tries again.
	if len(causes) == 0 || w.store.NoteCauses(w.ctx, causes) == nil {
		w.known, w.looked = reasons, now
		w.paid = began.Add(max(w.paid.Sub(began), -maxCohorts*causeInterval) + time.Duration(len(causes))*causeInterval)
	}
	return took
}

func (w *causeWatch) reasons(view *state.View) map[state.Cohort]sched.Reason {
	type waiter struct {
		cohort state.Cohort
		job    sched.JobRef
	}
	var waiters []waiter
	for cohort, job := range view.Cohorts() {
		waiters = append(waiters, waiter{cohort, job})
		if len(waiters) == maxCohorts {
			break
		}
	}
	reasons := make(map[state.Cohort]sched.Reason, len(waiters))
	for batch := range slices.Chunk(waiters, cohortsPerInspection) {
		w.driver.Inspect(func(core *sched.Core) {
			for _, one := range batch {
				reason, _ := core.Reason(one.job)
				if reason.Cause == "" {
					reason = w.known[one.cohort] // the job is on its way to the scheduler, or to a host
				}
				if reason.Cause != "" {
					reasons[one.cohort] = reason
				}
			}
		})
	}
	return reasons
}
