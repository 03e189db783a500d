package state

import (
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

// accept returns the described job, having stored and told the outcomes that it depends on.
// If the description is out of date, it changes nothing and returns nil.
func (s *State) accept(d *description) *job {
	j := s.link(&d.Job, d.blob)
	if j == nil || len(d.Outcomes) > 0 && d.Revivals != s.Revivals {
		return nil
	}
	supplied := map[int64]outcome{}
	for _, o := range d.Outcomes {
		supplied[o.ID] = o
	}
	var needed []outcome
	for _, id := range j.extra.DependsOn {
		if s.job(id) != nil {
			continue
		}
		o, ok := supplied[id]
		if !ok {
			return nil
		}
		needed = append(needed, o)
	}
	for _, o := range needed {
		s.outcomes.Set(o)
		for _, part := range o.Parts {
			s.tell(part)
		}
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
