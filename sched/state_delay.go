package sched

import (
	"cmp"
	"math"
	"time"
)

// The jobs of a class must be tried alike, so a job moves to another class when the delay of an alternative is over.

// afterAnyDelay is a wait that opens every alternative.
const afterAnyDelay time.Duration = math.MaxInt64

// after returns the shape of a job that came with s and has waited so long.
func (s *shape) after(waited time.Duration) *shape {
	for s.hasDelay() && s.braces.next.braces.waited <= waited {
		s = s.braces.next
	}
	return s
}

// atFirst returns the shape that a job of s came with.
func (s *shape) atFirst() *shape {
	if s.braces == nil {
		return s
	}
	return s.braces.first
}

// hasDelay reports whether an alternative is yet to be tried.
func (s *shape) hasDelay() bool { return s.braces != nil && s.braces.next != nil }

// waitsSince is the time from which the job's delays count.
func (j *job) waitsSince() int64 { return max(j.submitted, j.begin) }

// delayEnd is for a job whose shape has a delay.
func (j *job) delayEnd() int64 { return later(j.waitsSince(), j.class.shape.braces.next.braces.waited) }

func delayEndsBefore(a, b *job) bool {
	return cmp.Or(cmp.Compare(a.delayEnd(), b.delayEnd()), cmp.Compare(a.id, b.id)) < 0
}

// classify puts a job in the class for its request and for the time that it has waited.
func (c *Core) classify(j *job, spec *Job) {
	j.class = c.classIn(c.shapeOf(spec).after(time.Duration(c.now-j.waitsSince())), spec)
	j.class.jobCount++
	if j.class.shape.hasDelay() {
		if c.delayed == nil {
			c.delayed = newTree(delayEndsBefore)
		}
		c.delayed.Set(j)
	}
}

// unclassify undoes classify.
func (c *Core) unclassify(j *job) {
	if j.class.shape.hasDelay() {
		c.delayed.Delete(j)
	}
	j.class.jobCount--
	j.class = nil
}

func (c *Core) endDelays() {
	for j, ok := c.delayed.Min(); ok && j.delayEnd() <= c.now; j, ok = c.delayed.Min() {
		for t := range j.tasks {
			c.detach(t)
		}
		spec := j.spec()
		c.recountWaiting(j, waitCounts{})
		c.unclassify(j)
		c.classify(j, &spec)
		for t := range j.tasks {
			c.attach(t)
		}
		c.refresh(j)
	}
}

// nextDelayEnd returns never if no job has a delay.
func (c *Core) nextDelayEnd() int64 {
	if j, ok := c.delayed.Min(); ok {
		return j.delayEnd()
	}
	return never
}
