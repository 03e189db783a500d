package state

import (
	"slices"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// Act is what a user or an admin does to a job. Index 0 of an array means each element.
type Act struct {
	Job    sched.JobRef
	Action wire.Action
	User   string
	Admin  bool
}

func (c Act) apply(s *State) Result {
	j := s.job(c.Job.ID)
	if j == nil {
		return Result{Err: errEnded(c.Job)}
	}
	if err := mayChange(j, c.User, c.Admin); err != nil {
		return Result{Err: err}
	}
	targets, untouched := []sched.JobRef{c.Job}, false
	if c.Job.Index == 0 {
		targets, untouched = nil, s.progressOf(j).untouched > 0
		for el := range s.elementsFrom(j.ref(0)) {
			if c.changes(el) {
				targets = append(targets, el.Ref())
			}
		}
	} else if s.draft(c.Job) == nil {
		return Result{Err: errEnded(c.Job)}
	}
	var err error
	switch c.Action.Verb {
	case wire.Kill:
		c.kill(s, j, targets, untouched)
	case wire.Stop, wire.Resume:
		c.hold(s, j, targets)
	case wire.Requeue:
		err = c.requeue(s, j, targets)
	case wire.Top, wire.Bottom:
		err = c.move(s, j)
	default:
		err = wire.ErrInvalid.Errorf("unknown action %q", c.Action.Verb)
	}
	return Result{Job: j.id, Err: err}
}

// changes is false for the records that the action is sure to leave as they are.
func (c Act) changes(el *Element) bool {
	switch c.Action.Verb {
	case wire.Stop, wire.Resume:
		return el.Phase != ended && el.Stopped != (c.Action.Verb == wire.Stop)
	case wire.Kill:
		return el.Phase != ended
	}
	return el.Phase == active
}

// applyToWaiting does a part of the action on a whole array: that on the waiting records from first to last.
func (c Act) applyToWaiting(s *State, first, last int) {
	var targets []sched.JobRef
	for el := range s.elementsFrom(sched.JobRef{ID: c.Job.ID, Index: first}) {
		if el.Index > last {
			break
		}
		if el.Phase == waiting && c.changes(el) {
			targets = append(targets, el.Ref())
		}
	}
	for _, ref := range targets {
		c.Job = ref
		c.apply(s)
	}
}

func errEnded(ref sched.JobRef) error {
	return wire.ErrEnded.Errorf("job %s has already finished", ref)
}

func mayChange(j *job, user string, admin bool) error {
	if !admin && user != j.user() {
		return wire.ErrDenied.Errorf("permission denied: job %d belongs to %s", j.id, j.user())
	}
	return nil
}

// reason returns LSF's name for the action, such as TERM_FORCE_OWNER.
func (c Act) reason(j *job, prefix string) string {
	if c.User == j.user() {
		return prefix + "OWNER"
	}
	return prefix + "ADMIN"
}

func (c Act) kill(s *State, j *job, targets []sched.JobRef, untouched bool) {
	reason, text := c.reason(j, "TERM_"), "killed by "+c.User
	if c.Action.Force {
		reason = c.reason(j, "TERM_FORCE_")
	}
	for _, ref := range targets {
		e := s.draft(ref)
		e.Reason, e.Message = reason, text
		switch {
		case e.Phase == waiting:
			e.end(NoOrder, false, exitKilledWaiting, text)
		case c.Action.Force && c.Action.AsDone:
			e.end(OrderAbort, true, 0, text)
		case c.Action.Force:
			e.end(OrderAbort, false, exitKilled, text)
		case !e.killed():
			e.Fate = fateExit
			if c.Action.AsDone {
				e.Fate = fateDone
			}
			e.save(OrderKill, "kill requested by "+c.User)
		}
	}
	if untouched {
		s.killUntouched(j, reason, text)
	}
}

// killUntouched kills all the elements that have no record, at a cost that does not grow with their number.
func (s *State) killUntouched(j *job, reason, text string) {
	if !j.isArray() {
		e := s.draft(j.ref(0))
		e.Reason, e.Message = reason, text
		e.end(NoOrder, false, exitKilledWaiting, text)
		return
	}
	killed := &Element{
		Phase: ended, Ended: s.Clock, ExitCode: exitKilledWaiting, Reason: reason, Message: text, Settings: len(j.extra.Earlier),
		History: withEvent(j.extra.History, event{Time: s.Clock, State: wire.Exited, Text: text}),
	}
	j = s.editJob(j, func(x *extra) { x.Killed = killed })
	s.book([]Use{j.killedTogether(s.progressOf(j).untouched)})
	for _, part := range slices.Collect(s.spans(j, 0)) {
		if part.element == nil {
			s.putTombstone(j, part.first, part.last, false, exitKilledWaiting)
		}
	}
	s.tell(sched.Finish{Job: j.ref(0), ExitCode: exitKilledWaiting})
	s.announce(j, 0, killed, NoOrder).Last = s.retireIfEnded(j)
}

func (c Act) hold(s *State, j *job, targets []sched.JobRef) {
	stop, text := c.Action.Verb == wire.Stop, "resumed by "+c.User
	if stop {
		text = "stopped by " + c.User
	}
	s.tell(sched.Hold{Job: c.Job, Release: !stop})
	for _, ref := range targets {
		switch e := s.draft(ref); {
		case e.Stopped == stop:
		case e.Phase == waiting:
			e.Stopped = stop
			if e.Backoff != nil && e.Backoff.Capped {
				e.Backoff = nil // it may be requeued as often again
			}
			e.save(NoOrder, text)
		default:
			e.save(e.setSuspension(s.Clock, e.Suspended, stop), text)
		}
	}
	if c.Job.Index == 0 && j.extra.Held != stop {
		s.noteUntouched(j, stop, text)
	}
}

func (c Act) requeue(s *State, j *job, targets []sched.JobRef) error {
	err := error(wire.ErrState.Errorf("job %s has not started", c.Job))
	for _, ref := range targets {
		e := s.draft(ref)
		if e.Phase != active {
			continue
		}
		if e.killed() {
			if err != nil {
				err = wire.ErrState.Errorf("job %s is being killed; requeue it once it has ended", ref)
			}
			continue
		}
		e.Fate = fateRequeue
		if c.Action.Hold {
			e.Fate = fateRequeueHeld
		}
		e.Reason, e.Message = c.reason(j, "TERM_REQUEUE_"), "requeued by "+c.User
		e.save(OrderKill, "requeue requested by "+c.User)
		err = nil
	}
	return err
}

// move ranks a job before or after the waiting jobs of its queue: all of them for an admin, else the user's own.
// An admin's move to the top also beats priorities and fair share, until the next move to the bottom.
func (c Act) move(s *State, j *job) error {
	if !s.progressOf(j).waits() {
		return wire.ErrState.Errorf("job %s is not pending", c.Job)
	}
	rank := j.rank()
	for other := range s.jobs.all() {
		switch {
		case other == j || other.queue() != j.queue() || !c.Admin && other.user() != c.User || !s.progressOf(other).waits():
		case c.Action.Verb == wire.Top:
			rank = min(rank, other.rank()-1)
		default:
			rank = max(rank, other.rank()+1)
		}
	}
	first := c.Action.Verb == wire.Top && (j.extra.First || c.Admin && s.FeatureLevel() >= version.Second)
	j = s.editJob(j, func(x *extra) { x.Shift, x.First = x.Shift+rank-j.rank(), first })
	s.tell(s.modifyChange(j))
	s.noteAll(j, "moved to the "+string(c.Action.Verb)+" by "+c.User)
	return nil
}

// Expire kills what still waits of a job whose deadline has passed.
type Expire struct{ ID int64 }

func (c Expire) apply(s *State) Result {
	const text = "its deadline passed before it started"
	j := s.job(c.ID)
	if j == nil {
		return Result{}
	}
	untouched := s.progressOf(j).untouched > 0
	for _, el := range s.liveElements(j) {
		if el.Phase == waiting {
			e := s.draft(el.Ref())
			e.Reason, e.Message = agentproto.ReasonDeadline, text
			e.end(NoOrder, false, exitKilledWaiting, text)
		}
	}
	if untouched {
		s.killUntouched(j, agentproto.ReasonDeadline, text)
	}
	return Result{Job: c.ID}
}
