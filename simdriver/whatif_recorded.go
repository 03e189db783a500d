package simdriver

import (
	"time"

	"github.com/myxce/xce/sched"
)

// simEvent is something that a recording shows to have come from outside the scheduler.
type simEvent struct {
	at    int64
	apply func(*simulation)
	// undo is set for the events that a cluster's shutdown consists of, and takes them back.
	undo []sched.Change
}

// recordedSource feeds the events of a recording.
type recordedSource struct{ events []simEvent }

func (r *recordedSource) nextTime() int64 {
	if len(r.events) == 0 {
		return simNever
	}
	return r.events[0].at
}

func (r *recordedSource) emit(s *simulation) {
	for ; r.nextTime() <= s.now; r.events = r.events[1:] {
		r.events[0].apply(s)
	}
}

// submitRecorded brings in a job with the attempts that the recording shows. One from a checkpoint was
// accepted in the past, so it is never refused.
func (s *simulation) submitRecorded(job *recordedJob, fromCheckpoint bool) {
	spec := job.spec
	if !s.cluster.queues[spec.Queue] {
		s.result.Notes[noteMovedQueue] += len(job.elements)
		spec.Queue = s.cluster.defaultQueue
	}
	if !fromCheckpoint {
		s.editJob(&spec)
	}
	var admission simAdmission
	if !fromCheckpoint || spec.Derived != (sched.Derived{}) || spec.Application != "" {
		admission = s.admit(&spec)
	}
	if fromCheckpoint {
		admission.refusal = nil
	}
	for i := range job.elements {
		element := &job.elements[i]
		ref := sched.JobRef{ID: spec.ID, Index: element.index}
		delete(s.endings[ref.ID], ref.Index)
		row := job.row(s.workload, element.index)
		s.arrive(simJob{ref: ref, attempt: element.attempts[0], later: element.attempts[1:], spec: &spec}, row, admission)
	}
	if admission.refusal == nil {
		s.sendJob(spec)
	}
}

// adopt takes over a job that was already on its hosts when the recording began.
func (s *simulation) adopt(running sched.Running) {
	job := s.live[running.Job]
	if job == nil {
		return
	}
	s.send(running)
	s.place(job, running.Allocation, running.Started)
	job.ran = running.Ran
	if isProceeding(running) {
		job.ran += time.Duration(s.now - running.Since)
		s.proceed(job)
	}
}

func isProceeding(running sched.Running) bool { return running.Suspended == "" && !running.Stopped }

// modify passes on a change as the scenario would admit it, or as it was recorded if the scenario would refuse it.
func (s *simulation) modify(change sched.Modify) {
	if !s.isLive(change.Job.ID) {
		return
	}
	s.editJob(&change.Job)
	admission := s.admit(&change.Job)
	for job := range s.elements(sched.JobRef{ID: change.Job.ID}) {
		s.setLongest(job, admission.longest)
		spec := change.Job
		spec.Array, spec.Submitted = job.spec.Array, job.spec.Submitted
		*job.spec = spec
	}
	s.prepareFor(&change.Job)
	s.send(change)
}
