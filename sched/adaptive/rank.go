package adaptive

import (
	"time"

	"github.com/myxce/xce/sched"
)

const (
	// These are added to a wait and to a run limit, in seconds.
	waitFloor  = 450
	limitFloor = 1200
	// limitAbovePrediction stands for the limit of a job that has none, so that leaving it out gains nothing.
	limitAbovePrediction = 3 * doubling
	// draining is what it counts against a job that the cluster would have to keep slots idle for it.
	draining = 7 * doubling
	// longestWait, in seconds, keeps the arithmetic in range.
	longestWait = 1 << 26
	secondsADay = 24 * 60 * 60
)

// rank is the logarithm of
//
//	prediction^2 × limit^1.5 / (wait × slots^0.25)
//
// with draining added and ageing taken off.
func rank(view sched.View, job sched.Job) int64 {
	prediction := predict(view.Recall(job.User), profileOf(&job))
	limit := prediction + limitAbovePrediction
	if job.RunLimit > 0 {
		limit = log(int64(job.RunLimit/time.Second) + limitFloor)
	}
	wait, width := waited(view, &job), log(int64(max(1, job.Slots)))
	rank := 2*prediction + 3*limit/2 - log(wait+waitFloor) - width/4
	if job.Slots > view.FreeSlots() {
		rank += draining
	}
	return rank - ageing(wait, width)
}

// ageing outgrows every other term within days, so no job waits for ever. It is faster for a wide job, which has
// the longer way to go once it is first in line.
func ageing(wait, width int64) int64 {
	days := wait * (doubling + width/8) / secondsADay
	return 9*days/4 + 3*days*days/(4*doubling)
}

// rankBackfill is the logarithm of prediction / wait.
func rankBackfill(view sched.View, job sched.Job) int64 {
	return predict(view.Recall(job.User), profileOf(&job)) - log(waited(view, &job)+waitFloor)
}

// waited is in seconds. Time before a job may begin does not count.
func waited(view sched.View, job *sched.Job) int64 {
	seconds := (view.Now() - max(job.Submitted, job.Begin)) / int64(time.Second)
	return min(max(0, seconds), longestWait)
}
