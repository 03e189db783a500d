package sched

import (
	"iter"
	"slices"
)

// Picker chooses the jobs to start in a round, in place of the built-in policies. It must depend on nothing but
// what the Pass shows it, or its recordings will not verify.
//
// It turns off Config.Policy, reservations, preemption, Input.Budget, the reordering by fair share after each start,
// and the ranks of a Strategy. Limits, suspension and resumption stay with the core. To keep them all, use a Strategy.
type Picker func(*Pass)

// Waiting yields the jobs and array elements that could start if there were room, by queue priority and then in
// their queue's order.
func (p *Pass) Waiting() iter.Seq[JobRef] {
	return func(yield func(JobRef) bool) {
		for _, j := range p.jobsInTurn() {
			for position := range j.size() {
				if p.isStartable(j, position) && !yield(j.ref(position)) {
					return
				}
			}
		}
	}
}

func (p *Pass) jobsInTurn() (jobs []*job) {
	for _, t := range p.core.tiers {
		start := len(jobs)
		p.lineUp(t, nil)
		t.inTurn(func(cl *class) bool {
			jobs = append(jobs, cl.line...)
			return true
		})
		slices.SortFunc(jobs[start:], func(a, b *job) int { return a.class.turnOf(a).compare(b.class.turnOf(b)) })
	}
	return jobs
}

func (p *Pass) isStartable(j *job, position int) bool {
	s := j.class.shape
	return s.fault == nil && s.queue.dispatches() && j.state(position) == waiting && !j.isPicked(position) && p.canStartMore(j)
}

// Job describes a job that Waiting has yielded, or its whole array. For an unknown job it is zero.
func (p *Pass) Job(ref JobRef) Job {
	status, _ := p.core.Job(ref)
	return status.Job
}

// Start dispatches a waiting job to the best hosts for it, and reports whether it fits them and its limits.
func (p *Pass) Start(ref JobRef) bool {
	j, position, err := p.core.findLive(ref)
	if err != nil || !p.isStartable(j, position) {
		return false
	}
	h, ok := p.place(j.class, heedAll)
	if ok {
		p.dispatch(j, position, h)
	}
	return ok
}
