package replaytest

import (
	"fmt"
	"slices"
	"time"

	"github.com/myxce/xce/sched"
)

// Learner returns a strategy with every function set. It puts first the user whose jobs have run the least.
func Learner() sched.Strategy {
	used := func(v sched.View, job sched.Job) int64 { return slices.Max(append(v.Recall(job.User), 0)) }
	return sched.Strategy{
		Name:         "learner",
		Rank:         used,
		RankBackfill: func(_ sched.View, job sched.Job) int64 { return int64(job.RunLimit) },
		Filter:       func(request sched.Job, host sched.Host) bool { return request.User != "user3" || host.Name != "h1" },
		Score:        func(_ sched.View, _ sched.Job, host sched.HostView) int64 { return int64(host.FreeSlots()) },
		Ended: func(m *sched.Memory, e sched.Ending) {
			m.Set(e.Job.User, slices.Max(append(m.Get(e.Job.User), 0))+int64(e.Ran/time.Second))
		},
		Explain: func(v sched.View, job sched.Job) string {
			return fmt.Sprintf("%s has run %d s", job.User, used(v, job))
		},
	}
}
