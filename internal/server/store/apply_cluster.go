package store

import (
	"slices"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/pki"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func (s *state) putHost(e HostEffect) {
	h := e.Host
	s.hosts.Set(&h)
	s.effects = append(s.effects, Effect{Host: &e})
}

type join struct {
	Host, Instance string
	Attributes     agentproto.Attributes
}

func (c join) apply(s *state) result {
	h := Host{Name: c.Host}
	if old := s.host(c.Host); old != nil {
		h = *old
	}
	wasSilent := h.Silent
	h.Attributes, h.Instance, h.Silent = c.Attributes, c.Instance, false
	s.putHost(HostEffect{Host: h, Joined: true})
	if wasSilent {
		for _, el := range s.elementsOn(c.Host) {
			s.draft(el.ref()).save(NoOrder, c.Host+" is back")
		}
	}
	return result{}
}

type silence struct {
	Host        string
	RerunQueues []string
}

func (c silence) apply(s *state) result {
	old := s.host(c.Host)
	if old == nil || old.Silent {
		return result{}
	}
	h := *old
	h.Silent = true
	s.putHost(HostEffect{Host: h, Silenced: true})
	for _, el := range s.elementsOn(c.Host) {
		e := s.draft(el.ref())
		if !e.killed() && (e.job.shared().Submission.Rerunnable || slices.Contains(c.RerunQueues, e.job.queue())) {
			e.requeue("requeued: " + c.Host + " went silent")
		} else {
			e.save(NoOrder, c.Host+" went silent")
		}
	}
	return result{}
}

type actOnHost struct {
	Host, Comment string
	Verb          wire.HostVerb
	RerunQueues   []string
}

func (c actOnHost) apply(s *state) result {
	old := s.host(c.Host)
	if c.Verb == wire.RevokeHost || c.Verb == wire.RemoveHost && old == nil { // a host may enrol and never join
		c.revoke(s, old)
		return result{}
	}
	if old == nil {
		return result{err: wire.ErrNotFound.Errorf("host %q has not joined", c.Host)}
	}
	h := *old
	switch c.Verb {
	case wire.RemoveHost:
		c.remove(s, old)
		return result{}
	case wire.CloseHost, wire.OpenHost:
		h.Closed = c.Verb == wire.CloseHost
	case wire.LockHost, wire.UnlockHost:
		h.Locked = c.Verb == wire.LockHost
	case wire.HideHost, wire.UnhideHost:
		h.Hidden = c.Verb == wire.HideHost
	default:
		return result{err: wire.ErrInvalid.Errorf("unknown action %q", c.Verb)}
	}
	if c.Comment != "" || !h.Closed && !h.Locked && !h.Hidden {
		h.Comment = c.Comment
	}
	s.putHost(HostEffect{Host: h, Verb: c.Verb})
	return result{}
}

func (c actOnHost) revoke(s *state, h *Host) {
	s.credentials.Set(credential{Host: c.Host, Record: pki.HostRecord{Revoked: s.Clock}})
	if h == nil {
		h = &Host{Name: c.Host}
	}
	s.effects = append(s.effects, Effect{Host: &HostEffect{Host: *h, Verb: c.Verb}})
}

func (c actOnHost) remove(s *state, h *Host) {
	lost := agentproto.Finished{Ending: agentproto.Lost, Reason: agentproto.ReasonZombie, Message: "its host was removed"}
	for _, el := range s.elementsOn(c.Host) {
		e := s.draft(el.ref())
		e.conclude(Report{Finished: lost, Rerun: slices.Contains(c.RerunQueues, e.job.queue())})
	}
	s.hosts.Delete(h)
	c.revoke(s, h)
}

type enrol struct{ Enrolment pki.Enrolment }

func (c enrol) apply(s *state) result {
	kept := credential{Host: c.Enrolment.Host}
	var err error
	if kept.Record, err = s.credentials.get(kept).Record.Enrol(c.Enrolment); err != nil {
		return result{err: wire.ErrDenied.Errorf("%v", err)}
	}
	s.credentials.Set(kept)
	return result{}
}

type actOnQueue struct {
	Configured sched.QueueState
	Verb       wire.QueueVerb
}

func (c actOnQueue) apply(s *state) result {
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
		return result{err: wire.ErrInvalid.Errorf("unknown action %q", c.Verb)}
	}
	s.Queues = upsert(s.Queues, q, func(q sched.QueueState) string { return q.Queue })
	s.tell(q)
	return result{}
}

type setConfig struct{ Config Config }

func (c setConfig) apply(s *state) result {
	s.InForce = &c.Config
	s.effects = append(s.effects, Effect{Config: new(c.Config)})
	return result{}
}

type setSecret struct{ Secret secret }

func (c setSecret) apply(s *state) result {
	s.Secrets = upsert(s.Secrets, c.Secret, func(s secret) string { return s.Name })
	return result{}
}

// upsert returns a copy of list in which item replaces any of the same name.
func upsert[T any](list []T, item T, name func(T) string) []T {
	others := slices.DeleteFunc(slices.Clone(list), func(other T) bool { return name(other) == name(item) })
	return append(others, item)
}
