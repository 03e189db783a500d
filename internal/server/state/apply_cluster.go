package state

import (
	"slices"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/pki"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func (s *State) putHost(e HostEffect) {
	h := e.Host
	s.hosts.Set(&h)
	s.effects = append(s.effects, Effect{Host: &e})
}

// Join keeps what lasts of a host that the leader's table has let in. An admin's marks stay.
type Join struct {
	Host, Instance string
	Attributes     agentproto.Attributes
	// Leased means that it was let in as an elastic host. It needs version.Second.
	Leased bool
}

func (c Join) apply(s *State) Result {
	if c.Leased {
		if err := s.joinLease(c.Host); err != nil {
			return Result{Err: err}
		}
	}
	h := Host{Name: c.Host}
	if old := s.host(c.Host); old != nil {
		h = *old
	}
	wasSilent := h.Silent
	h.Attributes, h.Instance, h.Silent = c.Attributes, c.Instance, false
	s.putHost(HostEffect{Host: h, Joined: true})
	if wasSilent {
		for _, el := range s.elementsOn(c.Host) {
			s.draft(el.Ref()).save(NoOrder, c.Host+" is back")
		}
	}
	return Result{}
}

// Silence marks a host as lost. Its rerunnable jobs, and those of RerunQueues, wait again.
type Silence struct {
	Host        string
	RerunQueues []string
}

func (c Silence) apply(s *State) Result {
	old := s.host(c.Host)
	if old == nil || old.Silent {
		return Result{}
	}
	if s.reclaim(old, c.RerunQueues) {
		return Result{}
	}
	h := *old
	h.Silent = true
	s.putHost(HostEffect{Host: h, Silenced: true})
	for _, el := range s.elementsOn(c.Host) {
		e := s.draft(el.Ref())
		if !e.killed() && (e.job.shared().Submission.Rerunnable || slices.Contains(c.RerunQueues, e.job.queue())) {
			e.requeue("requeued: " + c.Host + " went silent")
		} else {
			e.save(NoOrder, c.Host+" went silent")
		}
	}
	return Result{}
}

// ActOnHost is what an admin does to a host.
type ActOnHost struct {
	Host, Comment string
	Verb          wire.HostVerb
	RerunQueues   []string
}

func (c ActOnHost) apply(s *State) Result {
	old := s.host(c.Host)
	if c.Verb == wire.RevokeHost || c.Verb == wire.RemoveHost && old == nil { // a host may enrol and never join
		c.revoke(s, old)
		return Result{}
	}
	if old == nil {
		return Result{Err: wire.ErrNotFound.Errorf("host %q has not joined", c.Host)}
	}
	h := *old
	switch c.Verb {
	case wire.RemoveHost:
		if !s.reclaim(old, c.RerunQueues) {
			c.remove(s, old)
		}
		return Result{}
	case wire.CloseHost, wire.OpenHost:
		h.Closed = c.Verb == wire.CloseHost
	case wire.LockHost, wire.UnlockHost:
		h.Locked = c.Verb == wire.LockHost
	case wire.HideHost, wire.UnhideHost:
		h.Hidden = c.Verb == wire.HideHost
	default:
		return Result{Err: wire.ErrInvalid.Errorf("unknown action %q", c.Verb)}
	}
	if c.Comment != "" || !h.Closed && !h.Locked && !h.Hidden {
		h.Comment = c.Comment
	}
	s.putHost(HostEffect{Host: h, Verb: c.Verb})
	return Result{}
}

func (c ActOnHost) revoke(s *State, h *Host) {
	s.credentials.Set(credential{Host: c.Host, Record: pki.HostRecord{Revoked: s.Clock}})
	if h == nil {
		h = &Host{Name: c.Host}
	}
	s.effects = append(s.effects, Effect{Host: &HostEffect{Host: *h, Verb: c.Verb}})
}

func (c ActOnHost) remove(s *State, h *Host) {
	lost := agentproto.Finished{Ending: agentproto.Lost, Reason: agentproto.ReasonZombie, Message: "its host was removed"}
	for _, el := range s.elementsOn(c.Host) {
		e := s.draft(el.Ref())
		e.conclude(Report{Finished: lost, Rerun: slices.Contains(c.RerunQueues, e.job.queue())})
	}
	s.hosts.Delete(h)
	c.revoke(s, h)
}

// Enrol binds a host's name to a key.
type Enrol struct{ Enrolment pki.Enrolment }

func (c Enrol) apply(s *State) Result {
	kept := credential{Host: c.Enrolment.Host}
	var err error
	if kept.Record, err = s.credentials.get(kept).Record.Enrol(c.Enrolment); err != nil {
		return Result{Err: wire.ErrDenied.Errorf("%v", err)}
	}
	s.credentials.Set(kept)
	return Result{}
}

// ActOnQueue is what an admin does to a queue. Configured is the state that the configuration gives it.
type ActOnQueue struct {
	Configured sched.QueueState
	Verb       wire.QueueVerb
}

func (c ActOnQueue) apply(s *State) Result {
	q := c.Configured
	if i := slices.IndexFunc(s.Queues, func(kept sched.QueueState) bool { return kept.Queue == q.Queue }); i >= 0 {
		q = s.Queues[i]
	}
	switch c.Verb {
	case wire.CloseQueue, wire.OpenQueue:
		q.Closed = c.Verb == wire.CloseQueue
	case wire.InactivateQueue, wire.ActivateQueue:
		q.Inactive = c.Verb == wire.InactivateQueue
	default:
		return Result{Err: wire.ErrInvalid.Errorf("unknown action %q", c.Verb)}
	}
	s.Queues = upsert(s.Queues, q, func(q sched.QueueState) string { return q.Queue })
	s.tell(q)
	return Result{}
}

// SetConfig replaces the configuration.
type SetConfig struct{ Config Config }

func (c SetConfig) apply(s *State) Result {
	s.InForce = &c.Config
	s.effects = append(s.effects, Effect{Config: new(c.Config)})
	return Result{}
}

// SetSecret stores a Secret.
type SetSecret struct{ Secret Secret }

func (c SetSecret) apply(s *State) Result {
	s.Secrets = upsert(s.Secrets, c.Secret, func(s Secret) string { return s.Name })
	return Result{}
}

// RaiseLevel raises the feature level. It never falls.
type RaiseLevel struct{ Level version.Level }

func (c RaiseLevel) apply(s *State) Result {
	s.Level = max(s.Level, c.Level)
	return Result{}
}

// SetMemory keeps what the scheduler's strategy has learnt, for the next term. It needs version.Second.
type SetMemory struct{ Learnt sched.StrategyState }

func (c SetMemory) apply(s *State) Result {
	s.Learnt = c.Learnt
	return Result{}
}

// SetEstimates keeps the outside use of reported pools, for the next term. It needs version.Second.
type SetEstimates struct{ Estimates []sched.PoolEstimate }

func (c SetEstimates) apply(s *State) Result {
	s.Estimates = c.Estimates
	return Result{}
}

// upsert returns a copy of list in which item replaces any of the same name.
func upsert[T any](list []T, item T, name func(T) string) []T {
	others := slices.DeleteFunc(slices.Clone(list), func(other T) bool { return name(other) == name(item) })
	return append(others, item)
}
