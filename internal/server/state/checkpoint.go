package state

import (
	"iter"
	"slices"

	"github.com/myxce/xce/sched"
)

// Changes lists the queue states, advance reservations, leases, usage, job sets and jobs.
// After the configuration and the hosts, they are a checkpoint.
func (v *View) Changes() iter.Seq[sched.Change] {
	return func(yield func(sched.Change) bool) {
		if !yieldAll(yield, slices.Values(v.Queues)) || !yieldAll(yield, v.usage.all()) || !yieldAll(yield, v.jobGroupLimits) {
			return
		}
		if !yieldAll(yield, slices.Values(v.Reservations)) || !yieldAll(yield, v.leaseChanges) {
			return
		}
		for o := range v.outcomes.all() {
			if !yieldAll(yield, slices.Values(o.Parts)) {
				return
			}
		}
		if !yieldAll(yield, slices.Values(v.allSets())) {
			return
		}
		for j := range v.jobs.all() {
			if !v.yieldJob(j, yield) {
				return
			}
		}
	}
}

// yieldJob yields the changes that bring a job into a core that lacks it.
func (v *View) yieldJob(j *job, yield func(sched.Change) bool) bool {
	if !yield(j.sched()) || j.isArray() && !yieldAll(yield, slices.Values(v.endedParts(j))) {
		return false
	}
	for el := range v.elementsFrom(j.ref(0)) {
		switch {
		case el.Phase == active && !yield(el.running(j)):
			return false
		case el.Phase == waiting && el.Stopped != j.extra.Held && !yield(sched.Hold{Job: el.Ref(), Release: !el.Stopped}):
			return false
		}
		if change, holdsBack := el.backoffChange(v.Clock); holdsBack && !yield(change) {
			return false
		}
	}
	return true
}

func yieldAll[C sched.Change](yield func(sched.Change) bool, changes iter.Seq[C]) bool {
	for c := range changes {
		if !yield(c) {
			return false
		}
	}
	return true
}

// endedParts says how a job's ended elements ended, grouped by result.
func (v *View) endedParts(j *job) []sched.Ended {
	var parts []sched.Ended
	for el := range v.elementsFrom(j.ref(0)) {
		if el.Phase != ended {
			continue
		}
		i := slices.IndexFunc(parts, func(p sched.Ended) bool { return p.Done == el.Done && p.ExitCode == el.ExitCode })
		if i < 0 {
			i, parts = len(parts), append(parts, sched.Ended{ID: j.id, Done: el.Done, ExitCode: el.ExitCode})
		}
		if j.isArray() {
			parts[i].Indices = append(parts[i].Indices, j.indices().between(el.Index, el.Through)...)
		}
	}
	return parts
}
