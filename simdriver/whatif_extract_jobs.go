package simdriver

import (
	"cmp"
	"slices"
	"time"

	"github.com/myxce/xce/sched"
)

// recordedJob is a submission, and what the recording shows of each of its elements.
type recordedJob struct {
	spec      sched.Job
	submitted int64
	// elements are in order of index. A job that is no array has one, of index 0.
	elements []recordedElement
}

// row starts the result of one of the job's elements.
func (j *recordedJob) row(w *Workload, index int) JobResult {
	return JobResult{
		Job: sched.JobRef{ID: j.spec.ID, Index: index}, Name: j.spec.Name, User: j.spec.User, Queue: j.spec.Queue,
		Slots: max(1, j.spec.Slots), Submit: w.offset(j.submitted),
	}
}

type recordedElement struct {
	index    int
	attempts []simAttempt
	ended    bool
	actual   actualFate

	// These describe the attempt in progress. ran is its run time up to since.
	allocation       *sched.Allocation
	running, evicted bool
	ran              time.Duration
	evictions        []time.Duration
	since, revived   int64
}

func (x *extractor) element(ref sched.JobRef) *recordedElement {
	job := x.jobs[ref.ID]
	if job == nil {
		return nil
	}
	i, found := slices.BinarySearchFunc(job.elements, ref.Index, func(e recordedElement, index int) int {
		return cmp.Compare(e.index, index)
	})
	if !found {
		return nil
	}
	return &job.elements[i]
}

// each visits the element that ref names or, for index 0 of an array, all of them, unless they have ended.
func (x *extractor) each(ref sched.JobRef, visit func(sched.JobRef, *recordedElement)) {
	if element := x.element(ref); element != nil {
		if !element.ended {
			visit(ref, element)
		}
	} else if job := x.jobs[ref.ID]; job != nil && ref.Index == 0 {
		for i := range job.elements {
			if element := &job.elements[i]; !element.ended {
				visit(sched.JobRef{ID: ref.ID, Index: element.index}, element)
			}
		}
	}
}

func (x *extractor) submit(spec sched.Job, stayEnded simEndings, fromCheckpoint bool) {
	x.lastJobEvent = x.now
	if job := x.jobs[spec.ID]; job != nil {
		for i := range job.elements {
			if _, stays := stayEnded[job.elements[i].index]; !stays {
				x.revive(spec.ID, &job.elements[i])
			}
		}
		return
	}
	job := &recordedJob{spec: spec, submitted: min(cmp.Or(spec.Submitted, x.now), x.now)}
	indices := elementIndices(spec.Array)
	for _, index := range indices {
		if _, ended := stayEnded[index]; !ended {
			job.elements = append(job.elements, recordedElement{index: index})
		}
	}
	if len(job.elements) == 0 {
		return
	}
	if len(spec.Array) > 0 {
		x.workload.arrays[spec.ID] = indices
	}
	x.jobs[spec.ID], x.order = job, append(x.order, job)
	x.workload.size += len(job.elements)
	x.recall(spec.Dependency)
	x.emit(func(s *simulation) { s.submitRecorded(job, fromCheckpoint) })
}

func (x *extractor) revive(id int64, element *recordedElement) {
	if element.ended {
		element.ended, element.revived = false, x.now
		x.workload.recalled[id] = true
	}
}

func (x *extractor) decision(d *sched.Decision) {
	element := x.element(d.Job)
	if element == nil || element.ended {
		return
	}
	switch {
	case d.Kind == sched.Pend:
		noteReason(x.workload.reasons, d)
	case d.Kind == sched.Dispatch:
		x.place(element, d.Allocation, x.now)
		element.proceed(x.now)
	case d.Kind == sched.Resume:
		element.proceed(x.now)
	case d.Kind == sched.Preempt && d.Requeue:
		element.evicted = true
		x.workload.evictions++
	case d.Kind == sched.Preempt, d.Kind == sched.Suspend:
		element.pause(x.now)
	}
}

// place notes that a job has held an allocation since the time at.
func (x *extractor) place(element *recordedElement, allocation sched.Allocation, at int64) {
	x.lastJobEvent = x.now
	if !element.actual.started {
		element.actual.started, element.actual.start = true, at
	}
	if element.allocation == nil {
		element.allocation = &allocation
		x.load.count(&allocation, +1)
		x.holders.add(element)
	}
}

func (e *recordedElement) proceed(now int64) {
	if !e.running {
		e.running, e.since = true, now
	}
}

func (e *recordedElement) pause(now int64) {
	if e.running {
		e.running, e.ran = false, e.ran+time.Duration(now-e.since)
	}
}

// release ends the attempt in progress, and returns it.
func (x *extractor) release(element *recordedElement) simAttempt {
	element.pause(x.now)
	if element.allocation != nil {
		x.load.count(element.allocation, -1)
		x.holders.remove(element)
	}
	attempt := simAttempt{run: element.ran, evictions: element.evictions, revived: element.revived}
	element.actual.run += element.ran
	element.actual.end = x.now
	*element = recordedElement{index: element.index, attempts: element.attempts, actual: element.actual}
	return attempt
}

func (x *extractor) running(c sched.Running) {
	element := x.element(c.Job)
	if element == nil {
		return
	}
	if x.begun && c.Forced && element.allocation == nil {
		x.emit(func(s *simulation) { s.force(c) })
	}
	x.revive(c.Job.ID, element)
	x.place(element, c.Allocation, c.Started)
	element.ran, element.since, element.running = c.Ran, c.Since, isProceeding(c)
	element.evicted = c.Evicted
	if !x.begun && !c.Evicted {
		x.emit(func(s *simulation) { s.adopt(c) })
	}
}

func (x *extractor) hold(c sched.Hold) {
	if !c.Release {
		x.each(c.Job, func(_ sched.JobRef, element *recordedElement) { element.pause(x.now) })
	}
	x.emit(func(s *simulation) { s.hold(c) })
}

func (x *extractor) finish(c sched.Finish) {
	x.lastJobEvent = x.now
	outcome := simOutcome{done: c.Done, exitCode: c.ExitCode}
	x.each(c.Job, func(ref sched.JobRef, element *recordedElement) {
		switch placed := element.allocation != nil; {
		case placed && ref != c.Job: // Index 0 ends only the elements that wait.
		case placed && (element.running || c.Done):
			attempt := x.release(element)
			attempt.cpu, attempt.outcome = c.CPUTime, outcome
			element.attempts, element.ended = append(element.attempts, attempt), true
		default:
			x.cutOff(ref, element, outcome)
		}
	})
}

// cutOff ends a job that was not seen to run to its end. The simulation ends it at this same time, at the latest.
func (x *extractor) cutOff(ref sched.JobRef, element *recordedElement, outcome simOutcome) {
	x.leaveOpen(element)
	x.emit(func(s *simulation) { s.kill(ref, outcome) })
}

func (x *extractor) leaveOpen(element *recordedElement) {
	attempt := x.release(element)
	attempt.assumed, attempt.outcome = true, simOutcome{done: true}
	element.attempts, element.ended = append(element.attempts, attempt), true
}

func (x *extractor) requeue(c sched.Requeue) {
	switch element := x.element(c.Job); {
	case element == nil:
	case element.ended:
		x.revive(c.Job.ID, element)
	case element.evicted:
		try := x.release(element) // The scheduler cut this short, and may not do so again.
		element.revived, element.evictions = try.revived, append(try.evictions, try.run)
	case element.allocation != nil:
		attempt := x.release(element)
		attempt.cpu, attempt.requeue = c.CPUTime, true
		element.attempts = append(element.attempts, attempt)
	}
}

// reconcile settles the jobs that a later checkpoint shows to have gone, or to wait again.
func (x *extractor) reconcile(changes []sched.Change) {
	present, placed := map[int64]bool{}, map[sched.JobRef]bool{}
	for _, change := range changes {
		switch c := change.(type) {
		case sched.Job:
			present[c.ID] = true
		case sched.Ended:
			present[c.ID] = true
		case sched.Running:
			placed[c.Job] = true
		}
	}
	x.endings(changes)
	for _, job := range x.order {
		for i := range job.elements {
			element := &job.elements[i]
			switch ref := (sched.JobRef{ID: job.spec.ID, Index: element.index}); {
			case element.ended:
			case !present[ref.ID]:
				x.cutOff(ref, element, simOutcome{done: true})
			case !placed[ref]:
				x.requeue(sched.Requeue{Job: ref})
			}
		}
	}
}

// assumeRunTimes closes the attempts that are open at the end, and gives a length to all that lack one.
func (x *extractor) assumeRunTimes() {
	observed := observedRuns{}
	var open []func(typicalRuns)
	for _, job := range x.order {
		for i := range job.elements {
			element := &job.elements[i]
			if !element.ended {
				x.leaveOpen(element)
			}
			for k := range element.attempts {
				if attempt := &element.attempts[k]; attempt.assumed {
					open = append(open, func(typical typicalRuns) {
						attempt.run = typical.assume(job.spec.Queue, attempt.run, job.spec.RunLimit)
						attempt.cpu = attempt.run
					})
				} else if !attempt.requeue {
					observed.add(job.spec.Queue, attempt.run)
				}
			}
		}
	}
	typical := observed.typical()
	for _, settle := range open {
		settle(typical)
	}
}
