package apiserver

import (
	"slices"
	"sync"

	"github.com/myxce/xce/wire"
)

// recentJobs is how many ends the summary lists.
const recentJobs = 20

// seenEnds has the last jobs that ended while this server watched, however long ago.
// The controller looks only a short way back for them, since that reads every end on the way.
type seenEnds struct {
	mu sync.Mutex
	// jobs are oldest first.
	jobs []*wire.Job
}

// note takes any change of a job, so that one that is requeued leaves the list.
func (s *seenEnds) note(job *wire.Job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jobs = slices.DeleteFunc(s.jobs, func(seen *wire.Job) bool { return seen.ID == job.ID && seen.Index == job.Index })
	if job.State.Ended() {
		s.jobs = append(s.jobs, job)
		s.jobs = slices.Delete(s.jobs, 0, max(len(s.jobs)-recentJobs, 0))
	}
}

// fillUp puts earlier ends before the controller's latest, up to recentJobs in all.
func (s *seenEnds) fillUp(latest []wire.Job) []wire.Job {
	s.mu.Lock()
	defer s.mu.Unlock()
	var jobs []wire.Job
	for _, seen := range s.jobs {
		if len(latest) == 0 || seen.Ended.Before(latest[0].Ended) {
			jobs = append(jobs, *seen)
		}
	}
	jobs = append(jobs, latest...)
	return jobs[max(len(jobs)-recentJobs, 0):]
}
