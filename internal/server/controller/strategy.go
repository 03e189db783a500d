package controller

import (
	"fmt"
	"runtime/debug"

	"github.com/myxce/xce/sched"
)

// guarded returns s with functions that report a panic to fail, and then answer as if they had nothing to say.
// A panic in the middle of a round would leave the core half changed, and end a process that is not ours.
func guarded(s sched.Strategy, fail func(error)) sched.Strategy {
	catch := func(function string, job *sched.Job) {
		if cause := recover(); cause != nil {
			fail(fmt.Errorf("strategy %s: %s panicked on a job of user %s in queue %s: %v\n%s", s.Name, function, job.User, job.Queue, cause, debug.Stack()))
		}
	}
	guardRank := func(name string, rank func(sched.View, sched.Job) int64) func(sched.View, sched.Job) int64 {
		if rank == nil {
			return nil
		}
		return func(v sched.View, job sched.Job) int64 {
			defer catch(name, &job)
			return rank(v, job)
		}
	}
	g := s
	g.Rank, g.RankBackfill = guardRank("Rank", s.Rank), guardRank("RankBackfill", s.RankBackfill)
	if s.Filter != nil {
		g.Filter = func(request sched.Job, host sched.Host) bool {
			defer catch("Filter", &request)
			return s.Filter(request, host)
		}
	}
	if s.Score != nil {
		g.Score = func(v sched.View, request sched.Job, host sched.HostView) int64 {
			defer catch("Score", &request)
			return s.Score(v, request, host)
		}
	}
	if s.Ended != nil {
		g.Ended = func(memory *sched.Memory, ending sched.Ending) {
			defer catch("Ended", &ending.Job)
			s.Ended(memory, ending)
		}
	}
	if s.Explain != nil {
		g.Explain = func(v sched.View, job sched.Job) (line string) {
			defer func() { // No decision rests on it, so a user's question must not stop the cluster.
				if cause := recover(); cause != nil {
					line = fmt.Sprint("its Explain panicked: ", cause)
				}
			}()
			return s.Explain(v, job)
		}
	}
	return g
}
