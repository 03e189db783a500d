package store

import "github.com/myxce/xce/sched"

// Exit codes for ends that no process reported.
const (
	exitKilledWaiting = 126
	exitKilled        = 130
	exitLost          = 255
)

// An element is a job, or one element of an array, while a command changes it.
// Its task is a private copy until save, end or requeue stores it.
type element struct {
	task
	s      *state
	job    *job
	stored *task
}

// element returns nil unless ref names something that waits or is active.
func (s *state) element(ref sched.JobRef) *element {
	j := s.job(ref.ID)
	if j == nil || !j.indices().has(ref.Index) {
		return nil
	}
	e := &element{s: s, job: j, stored: s.taskAt(ref)}
	switch {
	case e.stored == nil:
		e.task = *j.untouched()
		e.ID, e.Index, e.Through = ref.ID, ref.Index, ref.Index
	case e.stored.Phase == ended:
		return nil
	default:
		e.task = *e.stored
	}
	return e
}

// settle adds an event to the history, takes the old task out of the state, and returns the new one.
func (e *element) settle(at int64, text string) *task {
	t := e.task
	t.History = withEvent(t.History, event{Time: at, State: e.s.describe(e.job, e.Index, &t).State, Text: text})
	if e.stored != nil {
		e.s.dropTask(e.job, e.stored)
	}
	return &t
}

func (e *element) save(order Order, text string) {
	t := e.settle(e.s.Clock, text)
	e.s.putTask(e.job, t)
	e.s.announce(e.job, e.Index, t, order)
}

// end makes the element DONE or EXIT at the time e.Ended, or else now.
func (e *element) end(order Order, done bool, exitCode int, text string) {
	s := e.s
	e.Phase, e.Done, e.ExitCode = ended, done, exitCode
	if e.Ended == 0 {
		e.Ended = s.Clock
	}
	t := e.settle(e.Ended, text)
	s.archive.addTask(t)
	s.bury(e.job, e.Index, e.Index, done, exitCode)
	s.chargeUsage(e.job, t)
	s.tell(sched.Finish{Job: t.ref(), Done: done, ExitCode: exitCode, CPUTime: t.CPUTime})
	s.announce(e.job, e.Index, t, order).Last = s.retireIfEnded(e.job)
}

// requeue makes an active element wait again.
func (e *element) requeue(text string) {
	e.s.chargeUsage(e.job, &e.task)
	e.s.tell(sched.Requeue{Job: e.ref(), CPUTime: e.CPUTime})
	if e.Fate == fateRequeueHeld && !e.Stopped {
		e.Stopped = true
		e.s.tell(sched.Hold{Job: e.ref()})
	}
	e.task = task{
		ID: e.ID, Index: e.Index, Through: e.Index,
		Attempt: e.Attempt, Stopped: e.Stopped, PreExecFailures: e.PreExecFailures, History: e.History,
	}
	e.save(NoOrder, text)
}

func (s *state) chargeUsage(j *job, t *task) {
	if t.CPUTime <= 0 {
		return
	}
	usage := sched.Usage{Queue: j.queue(), User: j.user()}
	if kept, ok := s.usage.Get(usage); ok {
		usage = kept
	}
	s.usage.Set(usage.Add(s.Clock, t.CPUTime))
}
