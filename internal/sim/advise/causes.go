package advise

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/myxce/xce/sched"
)

// sampledJobs is the size of workload up to which the core is asked for reasons after every round.
// Asking can cost far more than the round, so a larger one is asked as many times in all.
const sampledJobs = 1000

// causes is waiting by reason, in seconds.
type causes map[sched.Reason]float64

// ranked lists the reasons, the weightiest first.
func (c causes) ranked() []sched.Reason {
	return slices.SortedFunc(maps.Keys(c), func(a, b sched.Reason) int {
		return cmp.Or(cmp.Compare(c[b], c[a]), cmp.Compare(a.String(), b.String()))
	})
}

func (c causes) sum(counts func(sched.Reason) bool) float64 {
	sum := 0.0
	for _, reason := range c.ranked() { // A fixed order gives a fixed sum.
		if counts(reason) {
			sum += c[reason]
		}
	}
	return sum
}

// on returns the waiting that a lever bears on.
func (c causes) on(l *lever) float64 { return c.sum(l.eases) }

// tally adds up causes in a simulation. Each answer of the core's stands until the next.
type tally struct {
	waited         causes
	answer         []sched.WaitCount
	now            int64
	rounds, stride int
	seen           map[sched.Reason]bool
}

func newTally(jobs int) *tally {
	return &tally{waited: causes{}, stride: 1 + jobs/sampledJobs, seen: map[sched.Reason]bool{}}
}

func (t *tally) observe(core *sched.Core, in sched.Input, out sched.Outcome) {
	if elapsed := time.Duration(in.Now - t.now); elapsed > 0 {
		for _, count := range t.answer {
			t.waited[count.Reason] += float64(count.Jobs) * elapsed.Seconds()
		}
	}
	t.now = in.Now
	due := t.rounds%t.stride == 0
	t.rounds++
	for i := range out.Decisions {
		// No reason is to be missed for falling between two samples.
		if d := &out.Decisions[i]; d.Kind == sched.Pend && !t.seen[d.Reason] {
			t.seen[d.Reason], due = true, true
		}
	}
	if due {
		t.answer = core.Waits()
	}
}
