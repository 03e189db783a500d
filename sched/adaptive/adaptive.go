// Package adaptive is the scheduling policy of that name: a sched.Strategy that learns how long each user's jobs run,
// and lets those go first that have waited long for their length.
//
// A prediction only orders jobs. Reservations and backfill go by run limits, as under sched.Easy, so a wrong one
// breaks no promise and ends no job.
//
// A configuration with the policy sched.Adaptive is all that a controller or a simulation needs. A core of your own
// needs sched.WithAdaptive(adaptive.Strategy()). To build on the strategy, change its functions and its Name.
package adaptive

import (
	"fmt"
	"time"

	"github.com/myxce/xce/sched"
)

// Name is the strategy's, in checkpoints and recordings. Its decisions must never change under this name.
const Name = "adaptive"

// Strategy returns the strategy. It has no settings.
func Strategy() sched.Strategy {
	return sched.Strategy{Name: Name, Rank: rank, RankBackfill: rankBackfill, Ended: learn, Explain: explain}
}

func explain(view sched.View, job sched.Job) string {
	history := view.Recall(job.User)
	p := profileOf(&job)
	expected := time.Duration(max(1, power(predict(history, p))-runFloor)) * time.Second
	if job.RunLimit > 0 {
		expected = min(expected, job.RunLimit)
	}
	basis := "from its run limit alone"
	switch {
	case len(history) > 0:
		basis = fmt.Sprintf("from its user's last jobs: %d of the %d remembered are like it", countAlike(history, p), len(history))
	case job.RunLimit == 0:
		return "its run time is unknown: it has no run limit, and no job of its user has ended yet."
	}
	return fmt.Sprintf("it is expected to run for about %s, %s.", rough(expected), basis)
}

// rough gives no more precision than a prediction has.
func rough(d time.Duration) string {
	switch {
	case d < 100*time.Second:
		return fmt.Sprintf("%d s", (d+time.Second-1)/time.Second)
	case d < 3*time.Hour:
		return fmt.Sprintf("%d min", d.Round(time.Minute)/time.Minute)
	}
	return fmt.Sprintf("%d h", d.Round(time.Hour)/time.Hour)
}
