package state

import (
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// A description is a job together with all that the state may lack in order to hold it.
type description struct {
	Job jobRecord
	// Blobs leaves out those that the state had when the command was prepared.
	Blobs []string
	// Outcomes are those of the jobs that it depends on and that had ended, when the state had seen Revivals.
	Outcomes []outcome
	Revivals int64
	// Sets are the job sets that it depends on and that the state lacked, each after its parts.
	Sets []sched.JobSet
}

// blob returns nil unless the description has it.
func (d *description) blob(h Hash) *Blob {
	for _, data := range d.Blobs {
		if b, err := ParseBlob(data); err == nil && b.hash == h {
			return b
		}
	}
	return nil
}

// accept returns the described job, having stored and told what it depends on.
// If the description is out of date, it changes no job and returns nil.
func (s *State) accept(d *description) *job {
	j := s.link(&d.Job, d.blob)
	if j == nil || len(d.Outcomes) > 0 && d.Revivals != s.Revivals {
		return nil
	}
	if !s.acceptDependency(d, j) {
		return nil
	}
	return j
}

// MaxWaitingElements bounds the memory that one user's arrays take in the scheduler.
const MaxWaitingElements = 10_000_000

type submit struct {
	Description description
	User        string
	MaxPending  int
}

func (c submit) apply(s *State) Result {
	if c.MaxPending > 0 && s.waitingJobs[c.User] >= c.MaxPending {
		return Result{Err: wire.ErrLimit.Errorf("%s has %d pending jobs, and the limit for one user is %d",
			c.User, s.waitingJobs[c.User], c.MaxPending)}
	}
	if x := c.Description.Job.Extra; c.MaxPending > 0 && x != nil && len(x.Array) > 0 {
		most := max(c.MaxPending, MaxWaitingElements)
		if s.waitingElements[c.User]+indexSet(x.Array).count(0, lastIndex) > most {
			return Result{Err: wire.ErrLimit.Errorf("%s has %d pending jobs and array elements, and the limit for one user is %d",
				c.User, s.waitingElements[c.User], most)}
		}
	}
	j := s.accept(&c.Description)
	if j == nil {
		return Result{Err: ErrStale}
	}
	s.LastID++
	j.id, j.submitted = s.LastID, s.Clock
	if j.extra.Held {
		j.extra.History = []event{{Time: s.Clock, State: wire.Held, Text: "held from the start"}}
	}
	s.putJob(nil, j)
	s.tell(j.sched())
	s.announce(j, 0, j.untouched(), NoOrder)
	return Result{Job: j.id}
}
