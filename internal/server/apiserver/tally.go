package apiserver

import (
	"sync"
	"time"

	"github.com/myxce/xce/wire"
)

const (
	bucketSeconds = 5
	bucketCount   = 120
	recentJobs    = 20
)

// tally counts the jobs that have ended while this server watched.
type tally struct {
	mu    sync.Mutex
	total ends
	// buckets and recent are rings.
	buckets [bucketCount]bucket
	recent  [recentJobs]wire.Job
}

type ends struct{ done, exited int }

type bucket struct {
	number int64
	ends
}

func (e *ends) add(state wire.State) {
	if state == wire.Done {
		e.done++
	} else {
		e.exited++
	}
}

func (t *tally) count(now time.Time, job wire.Job) {
	t.mu.Lock()
	defer t.mu.Unlock()
	number := now.Unix() / bucketSeconds
	b := &t.buckets[number%bucketCount]
	if b.number != number {
		*b = bucket{number: number}
	}
	b.add(job.State)
	t.recent[(t.total.done+t.total.exited)%recentJobs] = job
	t.total.add(job.State)
}

func (t *tally) totals() ends {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.total
}

// throughput holds the numbers of jobs that ended in each interval, oldest first. The last is still filling.
type throughput struct {
	IntervalSeconds int              `json:"interval_s"`
	Done            [bucketCount]int `json:"done"`
	Exited          [bucketCount]int `json:"exited"`
}

func (t *tally) throughput(now time.Time) throughput {
	t.mu.Lock()
	defer t.mu.Unlock()
	result := throughput{IntervalSeconds: bucketSeconds}
	first := now.Unix()/bucketSeconds - bucketCount + 1
	for _, b := range t.buckets {
		if i := b.number - first; 0 <= i && i < bucketCount {
			result.Done[i], result.Exited[i] = b.done, b.exited
		}
	}
	return result
}

func (t *tally) recentlyEnded() []wire.Job {
	t.mu.Lock()
	defer t.mu.Unlock()
	var jobs []wire.Job
	count := t.total.done + t.total.exited
	for n := max(count-recentJobs, 0); n < count; n++ {
		jobs = append(jobs, t.recent[n%recentJobs])
	}
	return jobs
}
