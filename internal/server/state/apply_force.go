package state

import (
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// Force starts a waiting job on an allocation of an admin's choice. It needs version.Second.
type Force struct {
	Job           sched.JobRef
	Allocation    sched.Allocation
	Unsuspendable bool
	By            string
	// Revision is that of the job for which the allocation was worked out.
	Revision int
}

// Revision counts the changes to the job's description.
func (j Job) Revision() int { return j.job.extra.Revision }

func (c Force) apply(s *State) Result {
	e := s.draft(c.Job)
	switch {
	case e == nil:
		return Result{Err: errEnded(c.Job)}
	case e.Phase == active:
		return Result{Err: wire.ErrState.Errorf("Job has already started")}
	case e.job.extra.Revision != c.Revision, s.clashes(c.Allocation, func(*Element) bool { return true }):
		return Result{Err: ErrStale}
	}
	for _, place := range c.Allocation.Hosts {
		if h := s.host(place.Host); h == nil || h.Silent || h.Locked || s.isStopping(place.Host) {
			return Result{Err: wire.ErrState.Errorf("host %s is unavailable or locked", place.Host)}
		}
	}
	e.Allocation = c.Allocation
	e.begin(s.Clock)
	e.Forced, e.Unsuspendable, e.Stopped = true, c.Unsuspendable, false
	s.tell(e.running(e.job))
	e.save(OrderStart, "dispatched to "+e.describeHosts()+", forced by "+c.By)
	return Result{Job: c.Job.ID}
}
