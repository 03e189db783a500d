package state

import (
	"cmp"
	"slices"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// Lease is a host of an elastic pool, from the decision to start it until it has been stopped.
type Lease struct {
	Host sched.ElasticHost
	// Began is the time of that decision.
	Began int64
	// Launched means that a leader has set about running the start command, so that no other may.
	Launched bool
	// Stop is the pool's command at the start, for when the pool is gone.
	Stop string
}

// Lease returns the lease of a host, if it has one.
func (v *View) Lease(host string) (Lease, bool) {
	if i, found := v.findLease(host); found {
		return v.Leases[i], true
	}
	return Lease{}, false
}

func (v *View) findLease(host string) (int, bool) {
	return slices.BinarySearchFunc(v.Leases, host, func(l Lease, name string) int { return cmp.Compare(l.Host.Name, name) })
}

func (v *View) isStopping(host string) bool {
	lease, _ := v.Lease(host)
	return lease.Host.State == sched.ElasticStopping
}

func (v *View) leaseChanges(yield func(sched.ElasticHost) bool) {
	for _, lease := range v.Leases {
		if !yield(lease.Host) {
			return
		}
	}
}

// putLease stores a lease, or deletes one that is off.
func (s *State) putLease(lease Lease) {
	i, found := s.findLease(lease.Host.Name)
	after := s.Leases[i:]
	if found {
		after = after[1:]
	}
	var kept []Lease
	if lease.Host.State != sched.ElasticOff {
		kept = []Lease{lease}
	}
	s.Leases = slices.Concat(s.Leases[:i], kept, after)
	s.effects = append(s.effects, Effect{Host: &HostEffect{Host: Host{Name: lease.Host.Name}, Leased: true}})
}

// moveLease makes a change that the scheduler did not decide, and so must hear of.
func (s *State) moveLease(lease Lease, to sched.ElasticState, failure string) {
	lease.Host.State, lease.Host.Since, lease.Host.Failure = to, s.Clock, failure
	s.putLease(lease)
	s.tell(lease.Host)
}

// Scale carries out a round's decisions about elastic hosts. It needs version.Second, as do the other commands here.
type Scale struct{ Leases []Lease }

func (c Scale) apply(s *State) Result {
	var busy map[string]bool
	for _, decided := range c.Leases {
		name := decided.Host.Name
		lease, exists := s.Lease(name)
		if decided.Host.State == sched.ElasticStarting {
			s.beginLease(decided, lease)
			continue
		}
		if !exists || lease.Host.State == sched.ElasticStopping {
			continue // the scheduler is about to hear of that
		}
		if busy == nil {
			busy = s.busyHosts()
		}
		if busy[name] {
			s.tell(lease.Host) // An admin has forced a job onto it meanwhile.
			continue
		}
		lease.Host = decided.Host
		s.putLease(lease)
	}
	return Result{}
}

// beginLease corrects the scheduler if the name has been taken meanwhile.
func (s *State) beginLease(decided, old Lease) {
	name := decided.Host.Name
	if old.Host.State != sched.ElasticOff || s.host(name) != nil {
		old.Host.Name = name
		s.tell(old.Host)
		return
	}
	decided.Began = s.Clock
	s.putLease(decided)
}

func (v *View) busyHosts() map[string]bool {
	busy := map[string]bool{}
	for el := range v.byHost.all() {
		for _, placement := range el.Allocation.Hosts {
			busy[placement.Host] = true
		}
	}
	return busy
}

// Launch comes before a host's start command runs. It succeeds once for each lease.
type Launch struct{ Host string }

func (c Launch) apply(s *State) Result {
	lease, _ := s.Lease(c.Host)
	if lease.Host.State != sched.ElasticStarting || lease.Launched {
		return Result{Err: wire.ErrState.Errorf("host %s is not waiting to be started", c.Host)}
	}
	lease.Launched = true
	s.putLease(lease)
	return Result{}
}

// FailStart gives up a host whose start command has failed, unless it has joined all the same.
type FailStart struct{ Host, Failure string }

func (c FailStart) apply(s *State) Result {
	if lease, _ := s.Lease(c.Host); lease.Host.State == sched.ElasticStarting {
		s.moveLease(lease, sched.ElasticStopping, c.Failure)
	}
	return Result{}
}

// EndLease follows a host's stop command. It removes the host and revokes its key and token, which frees its name.
type EndLease struct{ Host string }

func (c EndLease) apply(s *State) Result {
	lease, _ := s.Lease(c.Host)
	if lease.Host.State == sched.ElasticStopping {
		ActOnHost{Host: c.Host, Verb: wire.RemoveHost}.apply(s)
		s.moveLease(lease, sched.ElasticOff, "")
	}
	return Result{}
}

// joinLease notes the join of a host that came under a lease.
func (s *State) joinLease(host string) error {
	switch lease, _ := s.Lease(host); lease.Host.State {
	case sched.ElasticStarting:
		lease.Host.State, lease.Host.Since = sched.ElasticUp, s.Clock
		s.putLease(lease)
	case sched.ElasticOff, sched.ElasticStopping:
		return wire.ErrState.Errorf("host %s is being stopped", host)
	}
	return nil
}

// reclaim gives up an elastic host that has gone silent or that an admin removes. It reports false for any other.
// Such a host will not return, so no job that has a part on it is left in doubt.
func (s *State) reclaim(h *Host, rerunQueues []string) bool {
	lease, _ := s.Lease(h.Name)
	if lease.Host.State != sched.ElasticUp {
		return false
	}
	why := "its host " + h.Name + " was reclaimed"
	lost := agentproto.Finished{Ending: agentproto.Lost, Reason: agentproto.ReasonZombie, Message: why}
	for _, el := range slices.Collect(s.byHost.all()) {
		if !slices.ContainsFunc(el.Allocation.Hosts, func(p sched.Placement) bool { return p.Host == h.Name }) {
			continue
		}
		e := s.draft(el.Ref())
		rerun := e.job.shared().Submission.Rerunnable || slices.Contains(rerunQueues, e.job.queue())
		switch {
		case e.host() == h.Name:
			e.conclude(Report{Finished: lost, Rerun: rerun})
		case e.Fate != undecided:
		case rerun:
			e.Fate, e.Reason, e.Message = fateRequeue, lost.Reason, "requeued: "+why
			e.save(OrderKill, why)
		default:
			e.Fate, e.Reason, e.Message = fateExit, lost.Reason, why
			e.save(OrderKill, why)
		}
	}
	s.moveLease(lease, sched.ElasticStopping, "")
	ActOnHost{Host: h.Name, Verb: wire.RemoveHost}.remove(s, h)
	return true
}
