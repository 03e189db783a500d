package state

import "github.com/myxce/xce/sched"

// revive makes ended elements wait again.
type revive struct {
	// Description and Outcome are read only if the whole job has ended.
	Description description
	Outcome     *outcome
	// Elements have the attempt numbers, histories and totals that were archived.
	Elements []Element
	By       string
	Hold     bool
	// Refresh, if set, follows at once, so that no element starts without it.
	Refresh *modify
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
	if !j.extra.Revived {
		j = s.editJob(j, func(x *extra) { x.Revived = true })
	}
	for _, old := range c.Elements {
		if !s.takeFromTombstone(j, old.Index) {
			continue
		}
		e := s.draft(j.ref(old.Index))
		e.Attempt, e.History, e.Stopped = old.Attempt, old.History, c.Hold
		if old.Tab != nil {
			e.Booked, e.Tab = s.Clock, old.Tab
		}
		e.save(NoOrder, "requeued by "+c.By)
		s.tell(sched.Requeue{Job: e.Ref()})
		s.tell(sched.Hold{Job: e.Ref(), Release: !c.Hold})
	}
	if whole {
		for _, part := range s.endedParts(j) {
			s.tell(part)
		}
	}
	if c.Refresh != nil {
		c.Refresh.apply(s)
	}
	s.Revivals++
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
