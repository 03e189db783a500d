package sched

import (
	"math/bits"
	"time"
)

// defaultDecay is 0.1^(1/300) as a 32-bit fraction: what a minute leaves of CPU time that falls to a tenth in five hours.
const defaultDecay = 4262128389

type usageKey struct{ queue, user, group string }

// Add returns u as it stands at now, after cpu more has been used, with a history of five hours.
// The decay is in whole minutes and in integers, so it is the same on every processor.
func (u Usage) Add(now int64, cpu time.Duration) Usage { return u.add(now, cpu, defaultDecay) }

// AddOver is Add with another ShareFactors.History.
func (u Usage) AddOver(history time.Duration, now int64, cpu time.Duration) Usage {
	return u.add(now, cpu, decayOver(history))
}

func (u Usage) add(now int64, cpu time.Duration, decay uint64) Usage {
	left := decayed(uint64(max(u.CPUTime, 0)), decay, now/int64(time.Minute)-u.At/int64(time.Minute))
	u.CPUTime, u.At = time.Duration(later(int64(left), max(cpu, 0))), max(now, u.At)
	return u
}

func decayed(amount, factor uint64, minutes int64) uint64 {
	for ; minutes > 0 && amount > 0; minutes >>= 1 {
		if minutes&1 == 1 {
			high, low := bits.Mul64(amount, factor)
			amount = high<<32 | low>>32
		}
		factor = factor * factor >> 32
	}
	return amount
}

// decayOver finds, bit by bit, the greatest 32-bit fraction for each minute that leaves at most a tenth after history.
func decayOver(history time.Duration) (decay uint64) {
	if history == defaultFactors.History {
		return defaultDecay
	}
	const whole = 1 << 50
	for bit := uint64(1) << 31; bit > 0; bit >>= 1 {
		if decayed(whole, decay|bit, int64(history/time.Minute)) <= whole/10 {
			decay |= bit
		}
	}
	return decay
}

func (u Usage) applyTo(c *Core) {
	q := c.queueNamed(u.Queue)
	h := c.holderOf(q, u.User, u.UserGroup)
	*c.usageOf(h, usageKey{q.Name, u.User, u.UserGroup}) = u
	h.forgetPast()
}

func (c *Core) addUsage(cl *class, cpu time.Duration) {
	if cpu <= 0 {
		return
	}
	if cl.usage == nil {
		cl.usage = c.usageOf(cl.holder, usageKey{cl.shape.queue.Name, cl.template.User, c.preferredGroup(&cl.template)})
	}
	*cl.usage = cl.usage.add(c.now, cpu, cl.holder.weights.decay)
	cl.holder.forgetPast()
}

// usageOf returns an entry in a leaf's history for the caller to change.
func (c *Core) usageOf(h *holder, key usageKey) *Usage {
	u := c.usage[key]
	if u == nil {
		u = &Usage{Queue: key.queue, User: key.user, UserGroup: key.group}
		c.usage[key], h.history = u, append(h.history, u)
	}
	return u
}
