package simdriver

import (
	"cmp"
	"slices"
	"time"

	"github.com/myxce/xce/sched"
)

// harvestedJob is a submission, and what the recording shows of each of its elements.
type harvestedJob struct {
	spec      sched.Job
	submitted int64
	// elements are in order of index. A job that is no array has one, of index 0.
	elements []harvestedElement
}

type harvestedElement struct {
	index    int
	attempts []simAttempt
	ended    bool

	// These describe the attempt in progress. ran is its run time up to since.
	allocation       *sched.Allocation
	running, evicted bool
	ran              time.Duration
	evictions        []time.Duration
	since, revived   int64
}

func (h *harvest) element(ref sched.JobRef) *harvestedElement {
	job := h.jobs[ref.ID]
	if job == nil {
		return nil
	}
	i, found := slices.BinarySearchFunc(job.elements, ref.Index, func(e harvestedElement, index int) int {
		return cmp.Compare(e.index, index)
	})
	if !found {
		return nil
	}
	return &job.elements[i]
}

// each visits the element that ref names or, for index 0 of an array, all of them, unless they have ended.
func (h *harvest) each(ref sched.JobRef, visit func(sched.JobRef, *harvestedElement)) {
	if element := h.element(ref); element != nil {
		if !element.ended {
			visit(ref, element)
		}
	} else if job := h.jobs[ref.ID]; job != nil && ref.Index == 0 {
		for i := range job.elements {
			if element := &job.elements[i]; !element.ended {
				visit(sched.JobRef{ID: ref.ID, Index: element.index}, element)
			}
		}
	}
}

func (h *harvest) submit(spec sched.Job, stayEnded simEndings, fromCheckpoint bool) {
	h.lastJobEvent = h.now
	if job := h.jobs[spec.ID]; job != nil {
		for i := range job.elements {
			if _, stays := stayEnded[job.elements[i].index]; !stays {
				h.revive(spec.ID, &job.elements[i])
			}
		}
		return
	}
	job := &harvestedJob{spec: spec, submitted: min(cmp.Or(spec.Submitted, h.now), h.now)}
	indices := elementIndices(spec.Array)
	for _, index := range indices {
		if _, ended := stayEnded[index]; !ended {
			job.elements = append(job.elements, harvestedElement{index: index})
		}
	}
	if len(job.elements) == 0 {
		return
	}
	if len(spec.Array) > 0 {
		h.workload.arrays[spec.ID] = indices
	}
	h.jobs[spec.ID], h.order = job, append(h.order, job)
	h.workload.size += len(job.elements)
	h.recall(spec.Dependency)
	h.emit(func(s *simulation) { s.submitRecorded(job, fromCheckpoint) })
}

func (h *harvest) revive(id int64, element *harvestedElement) {
	if element.ended {
		element.ended, element.revived = false, h.now
		h.workload.recalled[id] = true
	}
}

func (h *harvest) decision(d *sched.Decision) {
	element := h.element(d.Job)
	if element == nil || element.ended {
		return
	}
	switch {
	case d.Kind == sched.Dispatch:
		h.place(element, d.Allocation)
		element.proceed(h.now)
	case d.Kind == sched.Resume:
		element.proceed(h.now)
	case d.Kind == sched.Preempt && d.Requeue:
		element.evicted = true
	case d.Kind == sched.Preempt, d.Kind == sched.Suspend:
		element.pause(h.now)
	}
}

func (h *harvest) place(element *harvestedElement, allocation sched.Allocation) {
	h.lastJobEvent = h.now
	if element.allocation == nil {
		element.allocation = &allocation
		h.load.count(&allocation, +1)
	}
}

func (e *harvestedElement) proceed(now int64) {
	if !e.running {
		e.running, e.since = true, now
	}
}

func (e *harvestedElement) pause(now int64) {
	if e.running {
		e.running, e.ran = false, e.ran+time.Duration(now-e.since)
	}
}

// release ends the attempt in progress, and returns it.
func (h *harvest) release(element *harvestedElement) simAttempt {
	element.pause(h.now)
	if element.allocation != nil {
		h.load.count(element.allocation, -1)
	}
	attempt := simAttempt{run: element.ran, evictions: element.evictions, revived: element.revived}
	*element = harvestedElement{index: element.index, attempts: element.attempts}
	return attempt
}

func (h *harvest) running(c sched.Running) {
	element := h.element(c.Job)
	if element == nil {
		return
	}
	h.revive(c.Job.ID, element)
	h.place(element, c.Allocation)
	element.ran, element.since, element.running = c.Ran, c.Since, isProceeding(c)
	if element.evicted = c.Evicted; !h.begun && !c.Evicted {
		h.emit(func(s *simulation) { s.adopt(c) })
	}
}

func (h *harvest) hold(c sched.Hold) {
	if !c.Release {
		h.each(c.Job, func(_ sched.JobRef, element *harvestedElement) { element.pause(h.now) })
	}
	h.emit(func(s *simulation) { s.hold(c) })
}

func (h *harvest) finish(c sched.Finish) {
	h.lastJobEvent = h.now
	outcome := simOutcome{done: c.Done, exitCode: c.ExitCode}
	h.each(c.Job, func(ref sched.JobRef, element *harvestedElement) {
		switch placed := element.allocation != nil; {
		case placed && ref != c.Job: // Index 0 ends only the elements that wait.
		case placed && (element.running || c.Done):
			attempt := h.release(element)
			attempt.cpu, attempt.outcome = c.CPUTime, outcome
			element.attempts, element.ended = append(element.attempts, attempt), true
		default:
			h.cutOff(ref, element, outcome)
		}
	})
}

// cutOff ends a job that was not seen to run to its end. The simulation ends it at this same time, at the latest.
func (h *harvest) cutOff(ref sched.JobRef, element *harvestedElement, outcome simOutcome) {
	h.leaveOpen(element)
	h.emit(func(s *simulation) { s.kill(ref, outcome) })
}

func (h *harvest) leaveOpen(element *harvestedElement) {
	attempt := h.release(element)
	attempt.assumed, attempt.outcome = true, simOutcome{done: true}
	element.attempts, element.ended = append(element.attempts, attempt), true
}

func (h *harvest) requeue(c sched.Requeue) {
	switch element := h.element(c.Job); {
	case element == nil:
	case element.ended:
		h.revive(c.Job.ID, element)
	case element.evicted:
		try := h.release(element) // The scheduler cut this short, and may not do so again.
		element.revived, element.evictions = try.revived, append(try.evictions, try.run)
	case element.allocation != nil:
		attempt := h.release(element)
		attempt.cpu, attempt.requeue = c.CPUTime, true
		element.attempts = append(element.attempts, attempt)
	}
}

// reconcile settles the jobs that a later checkpoint shows to have gone, or to wait again.
func (h *harvest) reconcile(changes []sched.Change) {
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
	h.endings(changes)
	for _, job := range h.order {
		for i := range job.elements {
			element := &job.elements[i]
			switch ref := (sched.JobRef{ID: job.spec.ID, Index: element.index}); {
			case element.ended:
			case !present[ref.ID]:
				h.cutOff(ref, element, simOutcome{done: true})
			case !placed[ref]:
				h.requeue(sched.Requeue{Job: ref})
			}
		}
	}
}

// assumeRunTimes closes the attempts that are open at the end, and gives a length to all that lack one.
func (h *harvest) assumeRunTimes() {
	observed := observedRuns{}
	var open []func(typicalRuns)
	for _, job := range h.order {
		for i := range job.elements {
			element := &job.elements[i]
			if !element.ended {
				h.leaveOpen(element)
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
