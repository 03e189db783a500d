package sched

import (
	"cmp"

	"github.com/tidwall/btree"
)

// outline is what a reservation reads of most tenures. It passes tens of thousands, and loading each would cost more
// than all the rest of a round.
type outline struct {
	tenure *tenure
	// task is nil for a tenure of the overlay.
	task *task
	end  int64
	// slots is 0 unless the holding is on one host.
	host  hostID
	slots int32
	// pooled means that it is charged to a pool.
	pooled bool
}

func outlineOf(t *tenure, of *task) outline {
	o, h := outline{tenure: t, task: of, end: t.end}, &t.holding
	if h.isOnOneHost() && h.seats[0].slots <= maxJobSlots {
		o.host, o.slots = h.seats[0].host.id, int32(h.seats[0].slots)
	}
	for i := range h.charges {
		o.pooled = o.pooled || h.charges[i].pool != nil
	}
	return o
}

// compareEnds puts jobs whose end is unknown last, oldest first.
func (a outline) compareEnds(b outline) int {
	if a.end != b.end {
		return cmp.Compare(a.end, b.end)
	}
	return a.compareStarts(b)
}

func (a outline) compareStarts(b outline) int { return a.tenure.compareStarts(b.tenure) }

func endsBefore(a, b outline) bool { return a.compareEnds(b) < 0 }

// trackOutline enters a task in the tables of all tasks, or with a sign of -1 takes it out.
func (c *Core) trackOutline(t *task, sign int) {
	o := outlineOf(&t.tenure, t)
	putInTree(c.tasks, o, sign > 0)
	if c.byStart != nil {
		putInTree(c.byStart, o, sign > 0)
	}
}

func (c *Core) tasksByStart() *btree.BTreeG[outline] {
	if c.byStart == nil {
		c.byStart = newTree(func(a, b outline) bool { return a.compareStarts(b) < 0 })
		for o := range c.tasks.Scan {
			c.byStart.Set(o)
		}
	}
	return c.byStart
}
