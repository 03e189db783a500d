package sched

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tidwall/btree"
)

// Backoff follows the Requeue of a job or array element that asks to run again and again.
type Backoff struct {
	Job JobRef
	// Until is the time before which it may not start.
	Until int64
	// Capped says, in place of that, that it is held for having been requeued too often. Send the Hold first.
	Capped bool
}

// backoffTable is nil inside until the first Backoff.
type backoffTable struct {
	backoffs map[JobRef]Backoff
	// byUntil leaves out those that are capped.
	byUntil *btree.BTreeG[Backoff]
}

func backoffEndsBefore(a, b Backoff) bool {
	return cmp.Or(cmp.Compare(a.Until, b.Until), a.Job.Compare(b.Job)) < 0
}

func (b Backoff) applyTo(c *Core) {
	j, position, err := c.findLive(b.Job)
	if err != nil {
		c.warn("skipped the back-off of job %s: %v", b.Job, err)
		return
	}
	if !j.state(position).waits() {
		return
	}
	c.dropBackoff(b.Job)
	if c.backoffs == nil {
		c.backoffTable = backoffTable{map[JobRef]Backoff{}, newTree(backoffEndsBefore)}
	}
	if b.Capped {
		c.backoffs[b.Job] = b
	} else if b.Until > c.now {
		c.backoffs[b.Job] = b
		c.byUntil.Set(b)
	}
	c.requalify(j, position)
}

func (c *Core) dropBackoff(ref JobRef) {
	if b, backsOff := c.backoffs[ref]; backsOff {
		delete(c.backoffs, ref)
		c.byUntil.Delete(b)
	}
}

// requalify puts an element that is not held in line, or takes it out.
func (c *Core) requalify(j *job, position int) {
	if state := j.state(position); state == waiting || state == deferred {
		c.setState(j, position, waiting)
		c.refresh(j)
	}
}

func (c *Core) backsOff(j *job, position int) bool {
	return len(c.backoffs) > 0 && c.backoffs[j.ref(position)].Until > c.now
}

func (c *Core) endBackoffs() {
	for b, ok := c.byUntil.Min(); ok && b.Until <= c.now; b, ok = c.byUntil.Min() {
		c.dropBackoff(b.Job)
		if j, position, err := c.findLive(b.Job); err == nil {
			c.requalify(j, position)
		}
	}
}

// saveBackoffs comes after the jobs in a checkpoint.
func (c *Core) saveBackoffs() (changes []Change) {
	for _, ref := range slices.SortedFunc(maps.Keys(c.backoffs), JobRef.Compare) {
		changes = append(changes, c.backoffs[ref])
	}
	return changes
}
