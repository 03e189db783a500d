package simdriver

import (
	"slices"
	"time"

	"github.com/myxce/xce/sched"
)

// recordedLeases is what an extractor knows of a recording's elastic hosts. They followed from the scheduler's
// decisions, so a simulation keeps only those that were there at the start, and how long hosts took to join.
type recordedLeases struct {
	// latest has each name that has been an elastic host's.
	latest map[string]sched.ElasticHost
	delays observedRuns
}

func (r *recordedLeases) note(host sched.ElasticHost) {
	if r.latest == nil {
		r.latest, r.delays = map[string]sched.ElasticHost{}, observedRuns{}
	}
	r.latest[host.Name] = host
}

// noteLeases must see a checkpoint before its hosts are taken.
func (x *extractor) noteLeases(changes []sched.Change) {
	for _, change := range changes {
		if host, isLease := change.(sched.ElasticHost); isLease {
			x.leases.note(host)
		}
	}
}

// takesElastic reports whether a change is about an elastic host, and then deals with it.
func (x *extractor) takesElastic(change sched.Change) bool {
	var name string
	switch c := change.(type) {
	case sched.ElasticBackoff:
		return true
	case sched.ElasticHost:
		x.leases.note(c)
		if !x.begun && c.State == sched.ElasticStarting {
			x.emit(func(s *simulation) { s.inherit(c, sched.Host{}) })
		}
		return true
	case sched.Host:
		x.noteJoin(c)
		name = c.Name
	case sched.RemoveHost:
		name = c.Name
	case sched.Load:
		name = c.Host
	case sched.SetValues:
		name = c.Host
	}
	return x.leases.latest[name].State != sched.ElasticOff
}

func (x *extractor) noteJoin(host sched.Host) {
	switch lease := x.leases.latest[host.Name]; {
	case lease.State == sched.ElasticUp && !x.begun:
		x.emit(func(s *simulation) { s.inherit(lease, host) })
	case lease.State == sched.ElasticStarting && !host.Down:
		x.leases.delays.add(lease.Pool, max(time.Duration(x.now-lease.Since), 1))
		lease.State = sched.ElasticUp
		x.leases.note(lease)
	}
}

// inherit takes over an elastic host that was there when a recording began. recorded serves if its pool is gone.
func (s *simulation) inherit(lease sched.ElasticHost, recorded sched.Host) {
	s.sendElastic(lease)
	s.provider.carryOut(lease, s.now, false)
	if lease.State == sched.ElasticUp && !s.provider.join(lease) {
		recorded.Down = false
		s.sendElastic(recorded)
	}
}

// sendElastic passes on a change that only follows from a decision about elastic hosts.
func (s *simulation) sendElastic(change sched.Change) {
	s.elasticChanges++
	switch c := change.(type) {
	case sched.Host:
		s.setHost(c)
	case sched.RemoveHost:
		s.changeCluster(c)
	default:
		s.send(c)
	}
}

// configurePools gives the elastic hosts that are up what a new configuration says of them.
func (s *simulation) configurePools(pools []sched.ElasticPool) {
	s.provider.pools = pools
	s.result.Elastic = s.result.Elastic || len(pools) > 0
	var up []sched.ElasticHost
	for _, pool := range s.core.Elastic() {
		up = append(up, pool.Hosts...)
	}
	for _, host := range slices.DeleteFunc(up, func(h sched.ElasticHost) bool { return !s.hasHost(h.Name) }) {
		s.provider.join(host)
	}
}

// provide takes over the elastic hosts of a forecast's outset.
func (p *play) provide() {
	p.provider = provider{pools: p.core.Config().Elastic, send: func(change sched.Change) {
		p.elasticChanges++
		p.changes = append(p.changes, change)
	}}
	p.unforeseeable = map[string]string{}
	isOverdue := func(host sched.ElasticHost) bool {
		return host.State == sched.ElasticStarting && p.provider.joinTime(host) < p.now
	}
	for _, pool := range p.core.Elastic() {
		switch {
		case pool.Backoff.Failures > 0:
			p.unforeseeable[pool.Name] = "whose starts fail"
		case slices.ContainsFunc(pool.Hosts, isOverdue):
			p.unforeseeable[pool.Name] = "whose starts take longer than its start_delay"
		}
		p.scale(pool.Hosts)
	}
}

// scale leaves alone the pools whose starts fail or are overdue, since nothing says when their hosts will come.
func (p *play) scale(hosts []sched.ElasticHost) {
	for _, host := range hosts {
		if p.unforeseeable[host.Pool] == "" {
			_, hasJoined := p.core.Host(host.Name)
			p.provider.carryOut(host, p.now, hasJoined)
		}
	}
}
