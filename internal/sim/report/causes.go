package report

import (
	"time"

	"github.com/myxce/xce/sched"
)

const (
	// exactEffort bounds the waiting jobs, summed over the rounds, for which every round is asked for reasons.
	// One round counts for at most roundEffort, since alike jobs share a reason.
	exactEffort, roundEffort = 30_000_000, 1000
	// staleShare is the part of all waiting so far that one answer may stand for after that.
	staleShare = 1.0 / 1000
)

// causeTally adds up waiting time by reason. Asking the core for reasons can cost far more than a round,
// so in a very long run an answer is reused, scaled to the number that wait, until it may be out of date.
type causeTally struct {
	// waited, total and sinceAnswer are in job-seconds.
	waited             map[sched.Reason]float64
	total, sinceAnswer float64

	answer                       []sched.WaitCount
	effort, pending, pendingThen int
}

func (c *causeTally) advance(elapsed time.Duration) {
	scale := elapsed.Seconds()
	if c.pendingThen > 0 {
		scale *= float64(c.pending) / float64(c.pendingThen)
	}
	for _, count := range c.answer {
		waited := float64(count.Jobs) * scale
		c.waited[count.Reason] += waited
		c.total, c.sinceAnswer = c.total+waited, c.sinceAnswer+waited
	}
}

func (c *causeTally) exact() bool { return c.effort <= exactEffort }

// update follows a round. It is routine if jobs merely came and went.
func (c *causeTally) update(core *sched.Core, pending int, routine bool) {
	c.effort, c.pending = c.effort+min(pending, roundEffort), pending
	similar := pending < 2*c.pendingThen && c.pendingThen < 2*pending || pending == c.pendingThen
	if c.exact() || !routine || !similar || c.sinceAnswer > staleShare*c.total {
		c.answer, c.pendingThen, c.sinceAnswer = core.Waits(), pending, 0
	}
}
