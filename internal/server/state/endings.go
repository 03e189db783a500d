package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/myxce/xce/sched"
)

// These bound LatestEndings.
const (
	maxEndings         = 20_000
	maxEndingsPerArray = 1_000
	endingsKept        = 64 * 24 * time.Hour
)

// LatestEndings returns, oldest first, the jobs and elements that ran and have lately ended, with only Job, Started,
// Ended and Ran set. It goes back as far as it can without reading over 20,000.
func (v *View) LatestEndings(now time.Time) (endings []sched.Ending, err error) {
	query := Query{Ended: true}
	query.EndedSince, err = v.startOfEndings(now)
	for read, more := 0, true; more && err == nil; {
		more = false
		var inArray int
		for j, fault := range v.Jobs(query) {
			read++
			if fault != nil || read > maxEndings {
				err = fault
				break
			}
			if j.Ref.ID != query.After.ID {
				inArray = 0
			}
			inArray++
			query.After = j.Ref
			if j.element.Started != 0 {
				endings = append(endings, j.ending())
			}
			if inArray == maxEndingsPerArray {
				query.After.Index, more = lastIndex, true
				break
			}
		}
	}
	slices.SortStableFunc(endings, func(a, b sched.Ending) int { return cmp.Compare(a.Ended, b.Ended) })
	return endings, err
}

// startOfEndings doubles a period for as long as the jobs that ended in it are few enough. That takes only the index.
func (v *View) startOfEndings(now time.Time) (time.Time, error) {
	period := endingsKept >> 16
	for ; period < endingsKept; period *= 2 {
		ids, err := v.archive.NextIDs(0, Query{Ended: true, EndedSince: now.Add(-2 * period)})
		if err != nil {
			return time.Time{}, err
		}
		if len(ids) > maxEndings {
			break
		}
	}
	return now.Add(-period), nil
}

func (j Job) ending() sched.Ending {
	spec, el := j.Spec(), j.element
	job := spec.Sched()
	job.ID, job.Submitted = j.Ref.ID, j.job.submitted
	ending := sched.Ending{Job: job, Started: el.Started, Ended: el.Ended, Ran: el.Ran}
	if !el.suspended() {
		ending.Ran += time.Duration(max(0, el.Ended-el.Since))
	}
	return ending
}
