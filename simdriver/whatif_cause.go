package simdriver

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

// discrepancy is the waiting that only one of a recording and its baseline has, in the jobs that met one reason first.
type discrepancy struct {
	reason sched.Reason
	total  time.Duration
	// worst is the job with the widest gap.
	worst sched.JobRef
	gap   time.Duration
}

// likelyCause says why a baseline, as of the end of its recording, has other waits than the recording.
func (s *simulation) likelyCause(simulated *Result) string {
	w := s.workload
	for _, recorded := range w.strategies {
		if given := s.core.Strategy(); recorded != given {
			return contrastStrategies(recorded, given, "simulated")
		}
	}
	if w.gaps > 0 {
		return "rounds are missing from the recording"
	}
	d := s.largestDiscrepancy(simulated)
	return fmt.Sprintf("%s; job %s differs most", w.explain(d.reason), d.worst)
}

func (s *simulation) largestDiscrepancy(simulated *Result) discrepancy {
	byReason := map[sched.Reason]discrepancy{}
	for i := range simulated.Jobs {
		job := &simulated.Jobs[i]
		gap := s.workload.actual.Jobs[i].Waited() - job.Waited()
		reason := s.workload.reasons[job.Job.ID]
		if gap < 0 {
			reason = s.reasons[job.Job.ID]
		}
		d := byReason[reason]
		d.reason = reason
		d.total += gap.Abs()
		if gap.Abs() > d.gap {
			d.worst, d.gap = job.Job, gap.Abs()
		}
		byReason[reason] = d
	}
	return slices.MaxFunc(slices.Collect(maps.Values(byReason)), func(a, b discrepancy) int {
		return cmp.Or(cmp.Compare(a.total, b.total), cmp.Compare(a.reason.String(), b.reason.String()))
	})
}

// explain names what a simulation leaves out that bears on a reason for waiting.
func (w *Workload) explain(reason sched.Reason) string {
	_, isLoad := resmgr.Builtin(reason.Subject)
	switch {
	case reason.Cause == "":
		return "jobs reached the scheduler, or were dispatched, later than they were submitted"
	case reason.Cause == sched.CauseUnexamined:
		return "the live scheduler ran out of its budget, or had another picker"
	case w.hasPool(reason.Subject, func(pool *reportedPool) bool { return pool.inferred }):
		return fmt.Sprintf("jobs waited for %s, which the recorded scheduler counted by older rules, without estimating outside use", reason)
	case w.hasPool(reason.Subject, func(*reportedPool) bool { return true }):
		return fmt.Sprintf("jobs waited for %s, which came back only with the server's reports, or which jobs did not use as they had reserved it", reason)
	case reason.Cause == sched.CauseElastic:
		return fmt.Sprintf("jobs waited for %s, whose starts all succeed and take equally long in a simulation", reason)
	case reason.Cause == sched.CauseHosts, reason.Cause == sched.CauseResource && isLoad:
		return fmt.Sprintf("jobs waited for %s, and the load that jobs cause on hosts is not simulated", reason)
	case w.evictions > 0:
		return fmt.Sprintf("jobs waited for %s, and jobs that were preempted by requeue go at once in a simulation", reason)
	}
	return fmt.Sprintf("jobs waited for %s, and this release decides otherwise than the live scheduler did (xce-sim verify tells)", reason)
}

// hasPool reports whether a reported pool of the resource passes a test.
func (w *Workload) hasPool(resource string, is func(*reportedPool) bool) bool {
	for key, pool := range w.pools {
		if key.resource == resource && is(pool) {
			return true
		}
	}
	return false
}

// noteReason keeps the first reason for which each job waited.
func noteReason(reasons map[int64]sched.Reason, d *sched.Decision) {
	if _, known := reasons[d.Job.ID]; !known {
		reasons[d.Job.ID] = d.Reason
	}
}
