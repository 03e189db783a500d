package simdriver

import (
	"math"
	"time"
)

// Unbounded is the wait of a job that can never run, and any figure that such a wait decides.
const Unbounded = time.Duration(math.MaxInt64)

// Totals sums up every job, so that no scenario gains by running fewer of them.
type Totals struct {
	// Stats counts a job that was killed while it waited until then, and one that still waits until its End.
	// One that can never run makes the mean wait, the longest wait and the makespan Unbounded, and the slowdown infinite.
	Stats
	// These add up to Jobs.
	Ran, KilledWaiting, StillWaiting, NeverRun int
}

// Totals sums up all jobs.
func (r *Result) Totals() Totals {
	return r.TotalsBy(func(*JobResult) string { return "" })[""]
}

// TotalsBy sums up all jobs, in the groups that key puts them in.
func (r *Result) TotalsBy(key func(*JobResult) string) map[string]Totals {
	groups := map[string]*totalsSum{}
	for i := range r.Jobs {
		job := &r.Jobs[i]
		name := key(job)
		if groups[name] == nil {
			groups[name] = &totalsSum{statsSum: newStatsSum(job)}
		}
		groups[name].count(job)
	}
	totals := make(map[string]Totals, len(groups))
	for name, sum := range groups {
		totals[name] = sum.totals()
	}
	return totals
}

// Waited is the job's wait as Totals counts it, whether or not the job ran.
func (j *JobResult) Waited() time.Duration {
	switch {
	case j.Stuck != "" && !j.Waiting:
		return Unbounded
	case j.Started:
		return j.Wait()
	}
	return max(0, j.End-j.Submit)
}

type totalsSum struct {
	statsSum
	counts Totals
}

func (s *totalsSum) count(job *JobResult) {
	s.add(job, job.Waited())
	switch {
	case job.Waiting:
		s.counts.StillWaiting++
	case job.Stuck != "":
		s.counts.NeverRun++
	case job.Started:
		s.counts.Ran++
	default:
		s.counts.KilledWaiting++
	}
}

func (s *totalsSum) totals() Totals {
	t := s.counts
	t.Stats = s.stats()
	if t.NeverRun == 0 {
		return t
	}
	t.MeanWait, t.Makespan, t.MeanSlowdown = Unbounded, Unbounded, math.Inf(1)
	if s.waits[t.Jobs/2] == Unbounded {
		t.MedianWait = Unbounded
	}
	return t
}
