package sched

import (
	"math/bits"
	"time"
)

// decayPerMinute is 0.1^(1/300) as a 32-bit fraction: CPU time falls to a tenth in five hours.
const decayPerMinute = 4262128389

type usageKey struct{ queue, user string }

// Add returns u as it stands at now, after cpu more has been used.
// The decay is in whole minutes and in integers, so it is the same on every processor.
func (u Usage) Add(now int64, cpu time.Duration) Usage {
	left, factor := uint64(max(u.CPUTime, 0)), uint64(decayPerMinute)
	for minutes := now/int64(time.Minute) - u.At/int64(time.Minute); minutes > 0 && left > 0; minutes >>= 1 {
		if minutes&1 == 1 {
			high, low := bits.Mul64(left, factor)
			left = high<<32 | low>>32
		}
		factor = factor * factor >> 32
	}
	u.CPUTime, u.At = time.Duration(later(int64(left), max(cpu, 0))), max(now, u.At)
	return u
}

func (u Usage) applyTo(c *Core) { *c.usageOf(c.queueNamed(u.Queue), u.User) = u }

func (c *Core) addUsage(cl *class, cpu time.Duration) {
	if cpu <= 0 {
		return
	}
	if cl.usage == nil {
		cl.usage = c.usageOf(cl.shape.queue, cl.template.User)
	}
	*cl.usage, cl.lane.pastKnown = cl.usage.Add(c.now, cpu), false
}

// usageOf returns a user's entry for the caller to change.
func (c *Core) usageOf(q *queue, user string) *Usage {
	key, l := usageKey{q.Name, user}, c.laneOf(q, user)
	u := c.usage[key]
	if u == nil {
		u = &Usage{Queue: q.Name, User: user}
		c.usage[key], l.history = u, append(l.history, u)
	}
	l.pastKnown = false
	return u
}
