package simdriver

import (
	"slices"
	"sort"
	"time"

	"github.com/myxce/xce/sched"
)

const (
	day  = int64(24 * time.Hour)
	week = 7 * day
	// maxArrivals bounds the jobs that are remembered, and those that arrive in one play.
	maxArrivals = 20_000
)

// arrivalHistory holds the requests of the last week's ended jobs. A play lets them arrive again, since new jobs
// take room and may go ahead of those that wait.
type arrivalHistory struct {
	// jobs are in order of submission. They are all that were submitted from since on, and have ended.
	jobs  []*sched.Job
	since int64
}

func (h *arrivalHistory) add(ending sched.Ending) {
	job := ending.Job
	job.Dependency, job.Array, job.Throttle, job.Begin = "", nil, 0, 0
	job.Rank, job.First, job.Held = 0, false, false
	if len(h.jobs) == 0 && h.since == 0 {
		h.since = ending.Ended
	}
	h.jobs = slices.Insert(h.jobs, h.firstFrom(job.Submitted+1), &job)
	h.since = max(h.since, ending.Ended-week)
	if len(h.jobs) > maxArrivals {
		h.since = max(h.since, h.jobs[0].Submitted+1)
	}
	h.jobs = h.jobs[h.firstFrom(h.since):]
}

func (h *arrivalHistory) firstFrom(at int64) int {
	return sort.Search(len(h.jobs), func(i int) bool { return h.jobs[i].Submitted >= at })
}

// feed repeats the latest period over and over. That is a whole number of days if it can be, and differs between plays.
func (h *arrivalHistory) feed(now int64, play int, lastID int64) arrivalFeed {
	period := min(now-h.since, week)
	switch {
	case period >= day:
		period = (1 + int64(play)%(period/day)) * day
	case period <= 0, period < int64(time.Hour) && len(h.jobs) < maxArrivals/2:
		return arrivalFeed{} // So little says nothing of what is to come.
	}
	return arrivalFeed{jobs: h.jobs[h.firstFrom(now-period):], period: period, lastID: lastID, until: now + week}
}

// arrivalFeed yields the jobs that arrive in one play.
type arrivalFeed struct {
	jobs          []*sched.Job
	period, until int64
	// lastID is the last of a real job.
	lastID int64
	taken  int
}

func (f *arrivalFeed) nextTime() int64 {
	if len(f.jobs) == 0 || f.taken == maxArrivals {
		return simNever
	}
	repeats := int64(1 + f.taken/len(f.jobs))
	if at := f.jobs[f.taken%len(f.jobs)].Submitted + repeats*f.period; at <= f.until {
		return at
	}
	return simNever
}

func (f *arrivalFeed) take() sched.Job {
	job := *f.jobs[f.taken%len(f.jobs)]
	job.Submitted = f.nextTime()
	f.taken++
	job.ID = f.lastID + int64(f.taken)
	return job
}
