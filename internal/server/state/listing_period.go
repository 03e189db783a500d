package state

import (
	"math"
	"time"
)

// Ids rise with the time of submission, so they serve as its index. That holds between the resets of the clock,
// which the archive notes.

// HasPeriodOf reports whether a job's times are within the query's periods.
func (q Query) HasPeriodOf(j Job) bool {
	if j.State.Ended() && !q.AdmitsEnd(j.Ended()) {
		return false
	}
	return isWithin(j.job.submitted, q.SubmittedSince, q.SubmittedBefore) && isWithin(j.element.Started, q.StartedSince, q.StartedBefore)
}

// isWithin is true of any time if there is no period, and otherwise false of 0.
func isWithin(nanos int64, since, before time.Time) bool {
	if since.IsZero() && before.IsZero() {
		return true
	}
	at := timeOf(nanos)
	return nanos != 0 && !at.Before(since) && (before.IsZero() || at.Before(before))
}

// IsByStart reports whether the query has a period of dispatch.
func (q Query) IsByStart() bool { return !q.StartedSince.IsZero() || !q.StartedBefore.IsZero() }

// lastSubmission returns a time from which on no job of the query was submitted, or the zero time.
func (q Query) lastSubmission() time.Time {
	last := q.SubmittedBefore
	limit := func(before time.Time) {
		// The time of a submission may be that far ahead of a round's or a host's.
		if bound := before.Add(maxClockLead); !before.IsZero() && (last.IsZero() || bound.Before(last)) {
			last = bound
		}
	}
	limit(q.StartedBefore)
	if !q.Waiting && !q.Active {
		limit(q.EndedBefore)
	}
	return last
}

// A cutoff tells a listing where it can stop.
type cutoff struct {
	submitted time.Time
	// lastReset is the latest id that a job with an earlier time follows.
	lastReset int64
}

func (c cutoff) isReachedBy(j *job) bool {
	return !c.submitted.IsZero() && j.id > c.lastReset && !timeOf(j.submitted).Before(c.submitted)
}

// narrow has a listing start at the first job that its periods admit, and stop after the last.
func (l *listing) narrow() error {
	q := &l.query
	q.Waiting = q.Waiting && !q.IsByStart()
	l.cutoff.submitted = q.lastSubmission()
	if l.cutoff.submitted.IsZero() && q.SubmittedSince.IsZero() {
		return nil
	}
	resets, err := l.view.archive.ClockResets()
	if err != nil {
		return err
	}
	if len(resets) > 0 {
		l.cutoff.lastReset = resets[len(resets)-1]
	}
	if q.After.ID > 0 || q.SubmittedSince.IsZero() {
		return nil
	}
	for _, last := range append(resets, l.view.LastID) {
		l.first, err = l.view.firstSubmitted(q.SubmittedSince, l.first, last)
		if err != nil || l.first <= last {
			break
		}
	}
	return err
}

// firstSubmitted searches ids that are in order of time. It returns one below which all are earlier than since.
func (v *View) firstSubmitted(since time.Time, low, high int64) (int64, error) {
	for low <= high {
		middle := low + (high-low)/2
		j, err := v.jobFrom(middle)
		if err != nil {
			return 0, err
		}
		if j != nil && j.id <= high && timeOf(j.submitted).Before(since) {
			low = j.id + 1
		} else {
			high = middle - 1
		}
	}
	return low, nil
}

// jobFrom returns the first job from an id on that is live or kept, or nil.
func (v *View) jobFrom(id int64) (*job, error) {
	var live *job
	limit := int64(math.MaxInt64)
	for live = range v.jobs.from(&job{id: id}) {
		limit = live.id
		break
	}
	archived := idCursor{archive: v.archive, next: id}
	for limit > id {
		// Most ids are in use, and it costs less to read one than to find the next.
		if whole, err := v.archive.Job(id); whole != nil || err != nil {
			return whole.jobOrNil(), err
		}
		next, ok, err := archived.take(limit)
		if !ok {
			return live, err
		}
		id = next
	}
	return live, nil
}

func (j *EndedJob) jobOrNil() *job {
	if j == nil {
		return nil
	}
	return j.job
}
