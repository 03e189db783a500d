package sched

import (
	"cmp"
	"slices"
	"time"
)

// A pool waits firstStartBackoff after a failed start, and twice as long after each further one.
const (
	firstStartBackoff   = 5 * time.Second
	longestStartBackoff = 5 * time.Minute
)

// lease is what a host has if its name is an elastic pool's, or was when it was started.
type lease struct {
	ElasticHost
	// pool is nil if none has the name any more.
	pool *elasticPool
	// place counts the hosts of all pools before this one, and exception says that it is one of the pool's Exceptions.
	place     int
	exception bool
	// retired means that the configuration no longer has the host as it was started.
	retired bool

	// These belong to the plan under way. Hosts are filled in order of turn.
	turn   int
	needed bool
}

type elasticTable struct {
	// leased holds the hosts that are not off, in order of number.
	leased []*host
}

// isProspect reports whether the host is a pool's, and has not joined.
func (h *host) isProspect() bool { return h.removed && h.lease != nil && h.lease.pool != nil }

// isLeaving reports whether the host must get no new job, since it is to be stopped.
func (h *host) isLeaving() bool {
	return h.lease != nil && (h.lease.retired || h.lease.State == ElasticStopping)
}

// isExpected reports whether the host is a prospect that a waiting job can count on.
func (h *host) isExpected() bool {
	return h.isProspect() && h.kept.slots == 0 && h.window.isOpen() && (h.lease.pool.backoff.Failures == 0 || h.isOnItsWay())
}

// isOnItsWay reports whether the host has been started and is kept, but cannot take jobs until it joins or returns.
func (h *host) isOnItsWay() bool { return h.isLive() && (h.removed || h.spec.Down) }

// isLive reports whether the host counts toward its pool's Min.
func (h *host) isLive() bool { return h.lease != nil && h.lease.State != ElasticOff && !h.isLeaving() }

// hostsAndProspects lists the hosts that an explanation speaks of.
func (c *Core) hostsAndProspects() []*host {
	hosts := slices.DeleteFunc(slices.Clone(c.hosts), func(h *host) bool { return h.removed && !h.isProspect() })
	slices.SortFunc(hosts, compareHosts)
	return hosts
}

func (c *Core) isElasticName(name string) bool {
	h := c.hostByName[name]
	return h != nil && h.isProspect()
}

// addProspects enters every host that the pools of a new configuration may start.
func (c *Core) addProspects() {
	place := 0
	for _, p := range c.elasticPools {
		for number := 1; number <= p.Max; number++ {
			h := c.hostNamed(p.hostName(number))
			h.lease = &lease{pool: p, place: place}
			p.hosts = append(p.hosts, h)
			c.expect(h)
			place++
		}
		for _, spec := range p.Exceptions {
			if p.Has(spec.Name) {
				c.hostByName[spec.Name].lease.exception = true
			}
		}
	}
}

// expect describes a prospect as it will be. It stays marked as removed, and so takes no job.
func (c *Core) expect(h *host) {
	spec, load := h.lease.pool.Expected(h.name)
	c.setHost(h, spec)
	c.setLoad(&h.supply, load)
	h.removed = true
	c.reassess(h)
}

// noteJoin follows a Host change for a host that has a lease.
func (c *Core) noteJoin(h *host, spec Host) {
	if h.removed {
		h.reported = nil // it was only expected
	}
	if l := h.lease; l.State == ElasticStarting && !spec.Down {
		l.State, l.Since = ElasticUp, c.now
		if l.IdleSince != 0 {
			l.IdleSince = c.now
		}
		if l.pool != nil {
			l.pool.backoff = ElasticBackoff{}
		}
	}
}

// compareNumbered puts cloud2 before cloud10.
func compareNumbered(a, b *host) int {
	return cmp.Or(cmp.Compare(len(a.name), len(b.name)), compareHosts(a, b))
}

func (e ElasticHost) applyTo(c *Core) {
	if e.Name == "" || !slices.Contains([]ElasticState{ElasticOff, ElasticStarting, ElasticUp, ElasticStopping}, e.State) {
		c.warn("skipped the state %q of the elastic host %q", e.State, e.Name)
		return
	}
	h := c.hostNamed(e.Name)
	if h.lease == nil {
		h.lease = &lease{}
	}
	l := h.lease
	if l.State == ElasticStarting && e.Failure != "" && l.pool != nil {
		l.pool.noteFailure(l.Since, e, c.now)
	}
	i, listed := slices.BinarySearchFunc(c.leased, h, compareNumbered)
	switch {
	case e.State == ElasticOff && listed:
		c.leased = slices.Delete(c.leased, i, i+1)
	case e.State != ElasticOff && !listed:
		c.leased = slices.Insert(c.leased, i, h)
	}
	if h.isLive() {
		l.pool.live--
	}
	l.ElasticHost, l.needed = e, false
	l.retired = e.State != ElasticOff && (l.pool == nil || l.pool.Name != e.Pool || !slices.Equal(l.pool.Users, e.Users))
	if h.isLive() {
		l.pool.live++
	}
	c.reassess(h)
}

// noteFailure counts the hosts that were started together as one failure.
func (p *elasticPool) noteFailure(started int64, failed ElasticHost, now int64) {
	b := &p.backoff
	b.Pool, b.Host, b.Failure = p.Name, failed.Name, failed.Failure
	if b.Failures > 0 && started <= b.At {
		return
	}
	const mostDoublings = 16
	b.At, b.Until = now, later(now, min(firstStartBackoff<<min(b.Failures, mostDoublings), longestStartBackoff))
	b.Failures++
}

func (b ElasticBackoff) applyTo(c *Core) {
	p := c.elasticPoolNamed(b.Pool)
	if p == nil {
		c.warn("skipped the back-off of the unknown elastic pool %q", b.Pool)
		return
	}
	if b.Failures <= 0 {
		b = ElasticBackoff{}
	}
	p.backoff = b
	c.loadVersion++
}

func (c *Core) saveElastic() (changes []Change) {
	for _, h := range c.leased {
		changes = append(changes, h.lease.ElasticHost)
	}
	for _, p := range c.elasticPools {
		if p.backoff.Failures > 0 {
			changes = append(changes, p.backoff)
		}
	}
	return changes
}
