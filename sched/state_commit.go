package sched

import (
	"errors"
	"fmt"
	"slices"
)

// commit is the one function that turns a decision into state, whether it was just picked or is replayed.
func (c *Core) commit(d Decision) error {
	if d.Kind == Pend {
		return nil
	}
	j, position, err := c.findLive(d.Job)
	if err != nil {
		return err
	}
	if d.Kind == Dispatch {
		if !j.state(position).waits() {
			return errors.New("the job is not waiting")
		}
		return c.start(j, position, Running{Job: d.Job, Allocation: d.Allocation, Started: c.now, Since: c.now})
	}

	t := j.task(position)
	if t == nil {
		return errors.New("the job holds no allocation")
	}
	var cause Cause
	switch {
	case d.Kind == Preempt:
		cause = CausePreempted
	case d.Kind == Suspend && d.Reason.Cause != "":
		cause = d.Reason.Cause
	case d.Kind != Resume:
		return fmt.Errorf("unknown kind of decision %q", d.Kind)
	}
	c.detach(t)
	t.setSuspended(cause, c.now)
	t.evicted = d.Requeue
	if d.Kind == Resume {
		c.presumeCheckouts(t)
	}
	c.attach(t)
	return nil
}

// start gives an element an allocation, in place of any that it has.
func (c *Core) start(j *job, position int, r Running) error {
	if len(r.Allocation.Hosts) == 0 || slices.ContainsFunc(r.Allocation.Hosts, func(p Placement) bool { return p.Slots < 1 }) {
		return errors.New("the allocation has no slots")
	}
	if old := j.task(position); old != nil {
		c.detach(old)
		if !slices.Equal(old.allocation.Charges, r.Allocation.Charges) {
			delete(c.holds, old.ref)
		}
	}
	t := &task{
		tenure: tenure{started: r.Started, ref: r.Job},
		job:    j, allocation: r.Allocation, granted: c.bind(r.Allocation),
		ran: r.Ran, since: r.Since, suspended: r.Suspended, stopped: r.Stopped, evicted: r.Evicted, kept: r.Terms,
		forced: r.Forced, unsuspendable: r.Unsuspendable,
	}
	if t.evicted {
		t.suspended = CausePreempted
	} else if t.stopped && t.suspended == "" {
		t.suspended = CauseHeld
	}
	j.setTask(position, t)
	c.attach(t)
	c.setState(j, position, running)
	c.refresh(j)
	return nil
}
