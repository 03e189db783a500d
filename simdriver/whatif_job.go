package simdriver

import (
	"container/heap"
	"iter"
	"time"

	"github.com/myxce/xce/sched"
)

// simAttempt is one stay of a job on its hosts, from dispatch to release.
type simAttempt struct {
	// run leaves out the time spent suspended.
	run, cpu time.Duration
	// evictions holds how long each earlier try had run when it was preempted by requeue.
	evictions []time.Duration
	// assumed means that the workload does not show how long the attempt takes.
	assumed bool
	// requeue ends the attempt with the job waiting again. Otherwise outcome ends the job.
	requeue bool
	// backoff is the least time from its start to that of the next attempt.
	backoff time.Duration
	outcome simOutcome
	// revived is when the job, having ended, was put back for this attempt, or 0.
	revived int64
}

type simOutcome struct {
	done     bool
	exitCode int
}

// simJob is a job or an array element that has arrived and has not ended for good.
type simJob struct {
	ref sched.JobRef
	row int
	// attempt is the present or next one. spec is the job as the core last had it, for a revival; a trace has none.
	attempt simAttempt
	later   []simAttempt
	spec    *sched.Job
	// longest cuts attempts short, if the scenario gave the job a shorter run limit than it had.
	longest time.Duration

	// slots is 0 while the job waits. ran is the attempt's run time up to since.
	slots   int
	running bool
	ran     time.Duration
	since   int64

	// due is the end of the attempt or the time of the revival, and place is the position among the timers.
	due   int64
	place int
}

// simTimers is a heap of the jobs that something is due to happen to, soonest first.
type simTimers []*simJob

func (t simTimers) Len() int { return len(t) }

func (t simTimers) Less(i, j int) bool {
	return t[i].due < t[j].due || t[i].due == t[j].due && t[i].row < t[j].row
}

func (t simTimers) Swap(i, j int) {
	t[i], t[j] = t[j], t[i]
	t[i].place, t[j].place = i, j
}

func (t *simTimers) Push(x any) {
	job := x.(*simJob)
	job.place = len(*t)
	*t = append(*t, job)
}

func (t *simTimers) Pop() any {
	last := len(*t) - 1
	job := (*t)[last]
	*t, job.place = (*t)[:last], -1
	return job
}

func (s *simulation) carryOut(d *sched.Decision) {
	if d.Kind == sched.Pend {
		if s.reasons != nil {
			noteReason(s.reasons, d)
		}
		return
	}
	job := s.live[d.Job]
	if job == nil {
		return
	}
	switch {
	case d.Kind == sched.Dispatch:
		s.place(job, d.Allocation, s.now)
		s.proceed(job)
	case d.Kind == sched.Resume:
		s.proceed(job)
	case d.Kind == sched.Preempt && d.Requeue:
		s.send(sched.Requeue{Job: job.ref, CPUTime: s.release(job)})
		job.attempt.evictions = job.attempt.evictions[min(1, len(job.attempt.evictions)):]
	case d.Kind == sched.Preempt, d.Kind == sched.Suspend:
		s.pause(job)
	}
}

// place notes that a job has held an allocation since the time at.
func (s *simulation) place(job *simJob, allocation sched.Allocation, at int64) {
	job.slots = 0
	for _, placement := range allocation.Hosts {
		job.slots += placement.Slots
	}
	if row := &s.result.Jobs[job.row]; !row.Started {
		row.Started, row.Start, row.Slots = true, s.workload.offset(at), job.slots
	}
}

// proceed starts the clock of a job that holds its allocation.
func (s *simulation) proceed(job *simJob) {
	if job.running {
		return
	}
	run := job.attempt.run
	if tries := job.attempt.evictions; len(tries) > 0 {
		run = max(run, tries[0]+1) // This try was seen to last that long without ending.
	}
	if job.longest > 0 {
		run = min(run, job.longest)
	}
	job.running, job.since, job.due = true, s.now, s.now+int64(max(0, run-job.ran))
	s.cluster.busy += job.slots
	heap.Push(&s.timers, job)
}

func (s *simulation) pause(job *simJob) {
	if !job.running {
		return
	}
	job.running = false
	job.ran += time.Duration(s.now - job.since)
	s.cluster.busy -= job.slots
	if job.place >= 0 {
		heap.Remove(&s.timers, job.place)
	}
}

// setLongest gives a job another run limit, which may move the end of the attempt under way.
func (s *simulation) setLongest(job *simJob, longest time.Duration) {
	changed := longest != job.longest
	job.longest = longest
	if changed && job.running {
		s.pause(job)
		s.proceed(job)
	}
}

// release takes a job off its hosts, and returns the share of the attempt's CPU time that it used.
func (s *simulation) release(job *simJob) time.Duration {
	s.pause(job)
	cpu := job.attempt.cpu
	if job.slots == 0 {
		return 0
	}
	if job.ran < job.attempt.run {
		cpu = time.Duration(float64(cpu) * (float64(job.ran) / float64(job.attempt.run)))
	}
	s.result.Jobs[job.row].Run += job.ran
	job.slots, job.ran = 0, 0
	return cpu
}

// expire ends a job's attempt, or revives the job.
func (s *simulation) expire(job *simJob) {
	switch {
	case !job.running:
		s.revive(job)
	case job.longest > 0 && job.attempt.run > job.longest:
		s.result.Notes["cut short by the queue's run limit"]++
		s.finish(job, simOutcome{exitCode: 140})
	case job.attempt.requeue:
		until := s.now + int64(job.attempt.backoff-job.attempt.run)
		s.send(sched.Requeue{Job: job.ref, CPUTime: s.release(job)})
		s.sendIf(until > s.now, sched.Backoff{Job: job.ref, Until: until})
		job.attempt, job.later = job.later[0], job.later[1:]
	default:
		s.finish(job, job.attempt.outcome)
	}
}

// kill ends a job at the moment when the workload's was killed, whatever it is doing here.
func (s *simulation) kill(ref sched.JobRef, outcome simOutcome) {
	if job := s.live[ref]; job != nil {
		s.finish(job, outcome)
	}
}

func (s *simulation) finish(job *simJob, outcome simOutcome) {
	if s.forecaster != nil {
		s.teachForecaster(job)
	}
	s.send(sched.Finish{Job: job.ref, Done: outcome.done, ExitCode: outcome.exitCode, CPUTime: s.release(job)})
	row := &s.result.Jobs[job.row]
	row.End = s.workload.offset(s.now)
	if row.Started {
		s.cluster.markFinish()
	}
	delete(s.live, job.ref)
	s.remember(job.ref, outcome)
	for i, attempt := range job.later {
		if attempt.revived != 0 {
			job.attempt, job.later, job.due = attempt, job.later[i+1:], max(s.now, attempt.revived)
			heap.Push(&s.timers, job)
			return
		}
	}
	s.ended++
	s.spare = append(s.spare, job)
}

func (s *simulation) revive(job *simJob) {
	id := job.ref.ID
	delete(s.endings[id], job.ref.Index)
	if s.isLive(id) {
		s.send(sched.Requeue{Job: job.ref})
	} else {
		spec := *job.spec
		spec.Queue, spec.Held = s.queueFor(spec.Queue), false
		s.sendJob(spec)
	}
	s.live[job.ref] = job
}

// hold passes on a stop or its release, and stops the clock of what runs.
func (s *simulation) hold(change sched.Hold) {
	applies := false
	for job := range s.elements(change.Job) {
		applies = true
		if !change.Release {
			s.pause(job)
		}
	}
	s.sendIf(applies, change)
}

// elements yields the live job that ref names or, for index 0 of an array, each live element.
func (s *simulation) elements(ref sched.JobRef) iter.Seq[*simJob] {
	indices := s.workload.arrays[ref.ID]
	if ref.Index != 0 || indices == nil {
		indices = []int{ref.Index}
	}
	return func(yield func(*simJob) bool) {
		for _, index := range indices {
			if job := s.live[sched.JobRef{ID: ref.ID, Index: index}]; job != nil && !yield(job) {
				return
			}
		}
	}
}

func (s *simulation) isLive(id int64) bool {
	for range s.elements(sched.JobRef{ID: id}) {
		return true
	}
	return false
}

// arrive gives a job or an element its row in the result, and makes it live unless it was refused.
func (s *simulation) arrive(job simJob, row JobResult, admission simAdmission) {
	s.cluster.measuring = true
	row.Assumed = job.attempt.assumed || len(job.later) > 0 && job.later[len(job.later)-1].assumed
	if admission.refusal != nil {
		row.Stuck = "refused: " + admission.refusal.Error()
		s.result.Jobs = append(s.result.Jobs, row)
		s.remember(job.ref, simOutcome{})
		s.ended++
		return
	}
	if admission.lifted > 0 && job.attempt.run >= admission.lifted {
		s.result.Notes["stopped at the recorded run limit, though the scenario would let it run on"]++
	}
	job.row, job.place, job.longest = len(s.result.Jobs), -1, admission.longest
	s.result.Jobs = append(s.result.Jobs, row)
	if len(s.spare) == 0 {
		s.spare = append(s.spare, new(simJob))
	}
	last := len(s.spare) - 1
	*s.spare[last] = job
	s.live[job.ref], s.spare = s.spare[last], s.spare[:last]
}
