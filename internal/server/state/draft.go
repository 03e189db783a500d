package state

import "github.com/myxce/xce/sched"

// Exit codes for ends that no process reported.
const (
	exitKilledWaiting = 126
	exitKilled        = 130
	exitLost          = 255
)

// A draft is a job, or one element of an array, while a command changes it.
// Its record is a private copy until save, end or requeue stores it.
type draft struct {
	Element
	s      *State
	job    *job
	stored *Element
	// run is set if a host has said when the attempt's command ran.
	run run
}

// draft returns nil unless ref names something that waits or is active.
func (s *State) draft(ref sched.JobRef) *draft {
	j := s.job(ref.ID)
	if j == nil || !j.indices().has(ref.Index) {
		return nil
	}
	e := &draft{s: s, job: j, stored: s.elementAt(ref)}
	switch {
	case e.stored == nil:
		e.Element = *j.untouched()
		e.ID, e.Index, e.Through = ref.ID, ref.Index, ref.Index
	case e.stored.Phase == ended:
		return nil
	default:
		e.Element = *e.stored
	}
	return e
}

// settle adds an event to the history, takes the old record out of the state, and returns the new one.
func (e *draft) settle(at int64, text string) *Element {
	el := e.Element
	el.History = withEvent(el.History, event{Time: at, State: e.s.jobAt(e.job, e.Index, &el).State, Text: text})
	if e.stored != nil {
		e.s.dropElement(e.job, e.stored)
	}
	return &el
}

func (e *draft) save(order Order, text string) {
	if e.stored != nil && e.stored.suspended() != e.suspended() {
		e.cut(cut{At: e.Since, Payer: e.job.payer(), Suspended: e.stored.suspended()})
	}
	el := e.settle(e.s.Clock, text)
	e.s.putElement(e.job, el)
	e.s.announce(e.job, e.Index, el, order)
}

// end makes the element DONE or EXIT at the time e.Ended, or else now.
func (e *draft) end(order Order, done bool, exitCode int, text string) {
	s := e.s
	if e.Phase == waiting {
		e.Settings = len(e.job.extra.Earlier)
	}
	e.Phase, e.Done, e.ExitCode = ended, done, exitCode
	if e.Ended == 0 {
		e.Ended = s.Clock
	}
	el := e.settle(e.Ended, text)
	e.bookEnd(el)
	s.archive.AddElement(el)
	s.putTombstone(e.job, e.Index, e.Index, done, exitCode)
	s.chargeUsage(e.job, el)
	s.tell(sched.Finish{Job: el.Ref(), Done: done, ExitCode: exitCode, CPUTime: el.CPUTime})
	s.announce(e.job, e.Index, el, order).Last = s.retireIfEnded(e.job)
}

// requeue makes an active element wait again.
func (e *draft) requeue(text string) {
	e.s.chargeUsage(e.job, &e.Element)
	e.s.tell(sched.Requeue{Job: e.Ref(), CPUTime: e.CPUTime})
	if e.Fate == fateRequeueHeld && !e.Stopped {
		e.Stopped = true
		e.s.tell(sched.Hold{Job: e.Ref()})
	}
	booked, tab := e.bookRequeue()
	e.Element = Element{
		ID: e.ID, Index: e.Index, Through: e.Index,
		Attempt: e.Attempt, Stopped: e.Stopped, PreExecFailures: e.PreExecFailures, History: e.History, Booked: booked, Tab: tab,
		Backoff: e.Backoff,
	}
	e.save(NoOrder, text)
}
