package state

import (
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// A description is a job together with all that the state may lack in order to hold it.
type description struct {
	Job jobRecord
	// Blobs leaves out those that the state had when the command was prepared.
	Blobs []string
	// Outcomes are those of the jobs that it depends on and that had ended, when the state had seen Revivals.
	Outcomes []outcome
	Revivals int64
}

// accept returns the described job, having stored and told the outcomes that it depends on.
// If the description is out of date, it changes nothing and returns nil.
func (s *State) accept(d *description) *job {
	j := s.blobs.link(&d.Job, d.Blobs)
	if j == nil || len(d.Outcomes) > 0 && d.Revivals != s.Revivals {
		return nil
	}
	supplied := map[int64]outcome{}
	for _, o := range d.Outcomes {
		supplied[o.ID] = o
	}
	var needed []outcome
	for _, id := range j.extra.DependsOn {
		if s.job(id) != nil {
			continue
		}
		o, ok := supplied[id]
		if !ok {
			return nil
		}
		needed = append(needed, o)
	}
	for _, o := range needed {
		s.outcomes.Set(o)
		for _, part := range o.Parts {
			s.tell(part)
		}
	}
	return j
}

// MaxWaitingElements bounds the memory that one user's arrays take in the scheduler.
const MaxWaitingElements = 10_000_000

type submit struct {
	Description description
	User        string
	MaxPending  int
}

func (c submit) apply(s *State) Result {
	if c.MaxPending > 0 && s.waitingJobs[c.User] >= c.MaxPending {
		return Result{Err: wire.ErrLimit.Errorf("%s has %d pending jobs, and the limit for one user is %d",
			c.User, s.waitingJobs[c.User], c.MaxPending)}
	}
	if x := c.Description.Job.Extra; c.MaxPending > 0 && x != nil && len(x.Array) > 0 {
		most := max(c.MaxPending, MaxWaitingElements)
		if s.waitingElements[c.User]+indexSet(x.Array).count(0, lastIndex) > most {
			return Result{Err: wire.ErrLimit.Errorf("%s has %d pending jobs and array elements, and the limit for one user is %d",
				c.User, s.waitingElements[c.User], most)}
		}
	}
	j := s.accept(&c.Description)
	if j == nil {
		return Result{Err: ErrStale}
	}
	s.LastID++
	j.id, j.submitted = s.LastID, s.Clock
	if j.extra.Held {
		j.extra.History = []event{{Time: s.Clock, State: wire.Held, Text: "held from the start"}}
	}
	s.putJob(nil, j)
	s.tell(j.sched())
	s.announce(j, 0, j.untouched(), NoOrder)
	return Result{Job: j.id}
}

type modify struct {
	Description description
	By          string
	// Revision and Started are as they were when the command was prepared.
	Revision int
	Started  bool
}

func (c modify) apply(s *State) Result {
	old := s.job(c.Description.Job.ID)
	if old == nil || old.extra.Revision != c.Revision || c.Started != (s.progressOf(old).active > 0) {
		return Result{Err: ErrStale}
	}
	j := s.accept(&c.Description)
	if j == nil {
		return Result{Err: ErrStale}
	}
	asked := j.extra
	j.submitted, j.extra = old.submitted, old.extra
	j = j.edited(func(x *extra) {
		x.Dependency, x.DependsOn, x.AvoidHosts = asked.Dependency, asked.DependsOn, asked.AvoidHosts
		x.Revision, x.Modification = x.Revision+1, s.Modifications+1
	})
	text := "modified by " + c.By
	if j.queue() != old.queue() {
		text = "switched from queue " + old.queue() + " to " + j.queue() + " by " + c.By
	}
	s.putJob(old, j)
	s.tell(sched.Modify{Job: j.sched()})
	s.noteAll(j, text)
	return Result{Job: j.id}
}

// noteAll adds an event to the history of every element that has not ended.
func (s *State) noteAll(j *job, text string) {
	for _, el := range s.liveElements(j) {
		s.draft(el.Ref()).save(NoOrder, text)
	}
	s.noteUntouched(j, j.extra.Held, text)
}

// noteUntouched holds or releases the elements that have no record, and adds an event to their history.
func (s *State) noteUntouched(j *job, held bool, text string) {
	if s.progressOf(j).untouched == 0 {
		return
	}
	j = s.editJob(j, func(x *extra) {
		x.Held = held
		x.History = withEvent(x.History, event{Time: s.Clock, State: (&Element{Stopped: held}).state(false), Text: text})
	})
	s.announce(j, 0, j.untouched(), NoOrder)
}

// revive makes ended elements wait again.
type revive struct {
	// Description and Outcome are read only if the whole job has ended.
	Description description
	Outcome     *outcome
	// Elements are the elements as they were archived.
	Elements []Element
	By       string
	Hold     bool
}

func (c revive) apply(s *State) Result {
	j := s.job(c.Description.Job.ID)
	whole := j == nil
	if c.Description.Revivals != s.Revivals || whole != (c.Outcome != nil) || len(c.Elements) == 0 {
		return Result{Err: ErrStale}
	}
	if whole {
		if j = s.accept(&c.Description); j == nil {
			return Result{Err: ErrStale}
		}
		s.reinstate(j, *c.Outcome)
		s.tell(j.sched())
	}
	s.Revivals++
	j = s.editJob(j, func(x *extra) { x.Revived = true })
	for _, old := range c.Elements {
		if !s.takeFromTombstone(j, old.Index) {
			continue
		}
		e := s.draft(j.ref(old.Index))
		e.Attempt, e.History, e.Stopped = old.Attempt, old.History, c.Hold
		e.save(NoOrder, "requeued by "+c.By)
		s.tell(sched.Requeue{Job: e.Ref()})
		s.tell(sched.Hold{Job: e.Ref(), Release: !c.Hold})
	}
	if whole {
		for _, part := range s.endedParts(j) {
			s.tell(part)
		}
	}
	return Result{Job: j.id}
}

// reinstate brings a job back from the archive, with a tombstone for each element.
func (s *State) reinstate(j *job, o outcome) {
	s.putJob(nil, j)
	s.outcomes.Delete(o)
	for _, part := range o.Parts {
		ranges := part.Indices
		if !j.isArray() {
			ranges = onlyIndexZero
		}
		for _, r := range ranges {
			s.putTombstone(j, r.First, r.Last, part.Done, part.ExitCode)
		}
	}
}

// takeFromTombstone takes one element out of its tombstone, if it has one.
func (s *State) takeFromTombstone(j *job, index int) bool {
	el := s.elementAt(j.ref(index))
	if el == nil || el.Phase != ended || !j.indices().has(index) {
		return false
	}
	s.dropElement(j, el)
	s.putTombstone(j, el.Index, index-1, el.Done, el.ExitCode)
	s.putTombstone(j, index+1, el.Through, el.Done, el.ExitCode)
	return true
}
