package simdriver

import (
	"cmp"
	"slices"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver/workload"
)

// traceSource feeds a trace's jobs. The core breaks ties by id, so it knows them by their order of arrival.
type traceSource struct {
	workload *Workload
	origin   int64
	begun    bool
	next     int
	// kills holds the positions of the jobs that were killed while they waited, in order of that time.
	kills        []int
	requirements *requirementFitter
}

func newTraceSource(w *Workload) *traceSource {
	t := &traceSource{workload: w, origin: w.origin.UnixNano()}
	jobs := w.trace.Jobs
	for i := range jobs {
		if neverStarted(&jobs[i]) {
			t.kills = append(t.kills, i)
		}
	}
	slices.SortStableFunc(t.kills, func(a, b int) int { return cmp.Compare(jobs[a].Detail.End, jobs[b].Detail.End) })
	return t
}

func neverStarted(job *workload.Job) bool { return job.Detail != nil && job.Detail.Start == 0 }

func traceRef(position int) sched.JobRef { return sched.JobRef{ID: int64(position) + 1} }

func (t *traceSource) nextTime() int64 {
	if !t.begun {
		return t.workload.start
	}
	return min(t.nextArrival(), t.nextKill())
}

func (t *traceSource) nextArrival() int64 {
	if jobs := t.workload.trace.Jobs; t.next < len(jobs) {
		return t.origin + int64(jobs[t.next].Submit)
	}
	return simNever
}

func (t *traceSource) nextKill() int64 {
	if len(t.kills) > 0 {
		return t.origin + int64(t.workload.trace.Jobs[t.kills[0]].Detail.End)
	}
	return simNever
}

func (t *traceSource) emit(s *simulation) {
	if !t.begun {
		t.begin(s) // The hosts get a round to themselves, so that the first jobs can be fitted to them.
		return
	}
	for ; t.nextArrival() <= s.now; t.next++ {
		t.submit(s, t.next)
	}
	for ; t.nextKill() <= s.now; t.kills = t.kills[1:] {
		s.kill(traceRef(t.kills[0]), simOutcome{})
	}
}

func (t *traceSource) begin(s *simulation) {
	t.begun = true
	_, s.zone = t.workload.origin.Zone()
	for _, host := range t.workload.hosts {
		if host, kept := s.editHost(host); kept {
			s.addIdleHost(host)
		}
	}
}

func (t *traceSource) submit(s *simulation, position int) {
	job := &t.workload.trace.Jobs[position]
	ref := traceRef(position)
	spec := sched.Job{
		ID: ref.ID, User: job.User, Queue: job.Queue, Submitted: t.origin + int64(job.Submit),
		Slots: job.Slots, RunLimit: job.Limit,
	}
	// A trace without CPU times is taken to keep its slots busy.
	busy := time.Duration(min(float64(job.Run)*float64(job.Slots), float64(simHorizon/1000)))
	attempt := simAttempt{run: job.Run, cpu: busy, outcome: simOutcome{done: true}}
	if job.Detail != nil {
		t.addDetail(s, position, &spec, &attempt)
	}
	if job.Queue != "" && len(s.cluster.queues) > 1 && !s.cluster.queues[job.Queue] {
		s.result.Notes[noteMovedQueue]++
	}
	s.editJob(&spec)
	admission := s.admit(&spec)
	s.arrive(simJob{ref: ref, attempt: attempt}, JobResult{
		Job: sched.JobRef{ID: job.ID, Index: job.Index}, Name: spec.Name, User: job.User, Queue: cmp.Or(job.Queue, spec.Queue),
		Slots: job.Slots, Submit: job.Submit, limit: job.Limit,
	}, admission)
	if admission.refusal == nil {
		s.sendJob(spec)
	}
}

func (t *traceSource) addDetail(s *simulation, position int, spec *sched.Job, attempt *simAttempt) {
	job := &t.workload.trace.Jobs[position]
	d, notes := job.Detail, s.result.Notes
	dependency := t.workload.dependencies[position]
	spec.Name, spec.Project, spec.Dependency = d.Name, d.Project, dependency.text
	for _, set := range dependency.newSets {
		s.sendJobSet(set)
	}
	attempt.cpu, attempt.outcome = d.CPUTime, simOutcome{done: d.Done, exitCode: d.ExitCode}
	if neverStarted(job) {
		attempt.run, attempt.assumed = t.workload.typical.assume(job.Queue, 0, job.Limit), true
	}
	if position > 0 && isRepeat(&t.workload.trace.Jobs[position-1], job) {
		notes["recorded more than once, and simulated each time"]++
	}
	if d.Begin > 0 {
		spec.Begin = t.origin + int64(d.Begin)
	}
	if d.Dependency != "" && spec.Dependency == "" {
		notes["held until the recorded start, for a dependency that the file does not explain"]++
		spec.Begin = t.origin + int64(cmp.Or(d.Start, d.End))
	}
	if t.requirements == nil {
		t.requirements = newRequirementFitter(s.core)
	}
	var whole bool
	spec.Requirement, whole = t.requirements.fit(d.Requirement)
	if !whole {
		notes["with a requirement cut down to what the simulated cluster can supply"]++
	}
	if slices.ContainsFunc(d.Hosts, func(host string) bool { return !s.hasHost(host) }) {
		notes["allowed on any host, in place of hosts or groups that the simulated cluster lacks"]++
	} else {
		spec.Hosts = d.Hosts
	}
}

// isRepeat reports whether two records are of one run, as where overlapping copies of a file were joined.
func isRepeat(a, b *workload.Job) bool {
	return a.ID == b.ID && a.Index == b.Index && a.Submit == b.Submit && a.Detail != nil && a.Detail.End == b.Detail.End
}
