package sched

import (
	"fmt"
	"slices"
	"time"
)

// planInterval bounds the cost of planning: while jobs wait, only the first round of each such interval does it.
const planInterval = int64(200 * time.Millisecond)

// scale ends a round of a cluster with elastic hosts: it decides which to start and stop, and commits that or what is
// recorded. before is the time of the round before.
func (c *Core) scale(before int64, out, recorded *Outcome) {
	wake := int64(never)
	busy := c.markBusyHosts()
	plans := c.gated[gateOpen] > 0 && busy < c.elasticCapacity()
	// A simulation may have several rounds at one round instant, and none of them is put off.
	if plans && before/planInterval == c.now/planInterval && c.now%planInterval != 0 {
		wake = (c.now/planInterval + 1) * planInterval
	} else {
		if plans {
			c.plan()
		}
		out.Elastic = c.pickStartsAndStops()
	}
	committed := out.Elastic
	if recorded != nil {
		committed = recorded.Elastic
	}
	for _, e := range committed {
		e.applyTo(c)
	}
	// A failure changes what the waiting jobs can count on.
	if slices.ContainsFunc(committed, func(e ElasticHost) bool { return e.Failure != "" }) {
		wake = c.now
	}
	wake = min(wake, c.nextElasticWake())
	if wake != never && (out.Wake == 0 || wake < out.Wake) {
		out.Wake = wake
	}
}

func (c *Core) elasticCapacity() (hosts int) {
	for _, p := range c.elasticPools {
		hosts += p.Max
	}
	return hosts
}

// markBusyHosts marks as needed just the hosts on which a job runs or is suspended. It counts those that are live.
func (c *Core) markBusyHosts() (busy int) {
	for _, h := range c.leased {
		h.lease.needed = h.kept.slots > 0
	}
	// A victim has yielded its slots.
	c.suspended.Scan(func(t *task) bool {
		for _, s := range t.granted.seats {
			if s.host.isLive() || s.host.isLeaving() {
				s.host.lease.needed = true
			}
		}
		return true
	})
	for _, h := range c.leased {
		if h.lease.needed {
			h.lease.IdleSince = 0
		}
		if h.lease.needed && h.isLive() {
			busy++
		}
	}
	return busy
}

// plan goes through a pass in which every host that could come is there, and marks those that get a job as needed.
// So whatever would keep a job from starting, such as a limit or a licence, also keeps it from starting a host.
func (c *Core) plan() {
	opened := c.openProspects()
	p := c.openPass()
	p.planning = true
	p.schedule()
	for _, t := range p.tenures {
		for _, s := range t.tenure.holding.seats {
			if l := s.host.lease; l != nil && (s.host.removed || l.State != ElasticOff) {
				l.needed = true
			}
		}
	}
	p.planning = false
	p.close()
	for _, pool := range c.elasticPools {
		pool.sample = nil
	}
	for _, h := range opened {
		c.reassess(h)
	}
}

// openProspects lets the hosts that are on their way accept jobs, and after them those that may be started.
func (c *Core) openProspects() (opened []*host) {
	total := c.elasticCapacity()
	for _, p := range c.elasticPools {
		p.witness = nil
		mayStart, first := p.startsAllowed(c.now) > 0, p.firstToStart()
		for i, h := range p.hosts {
			l := h.lease
			switch {
			case h.isOnItsWay():
				l.turn = 1 + l.place
			case h.removed && l.State == ElasticOff && mayStart:
				l.turn = 1 + total + l.place - i + (i-first+p.Max)%p.Max
			default:
				if h.isLive() && h.isOpen() && !l.needed && !l.exception {
					p.witness = h
				}
				if h.isLive() && h.namesGPUs && !l.exception {
					p.sample = h
				}
				continue
			}
			h.accepting = h.isOpen() && c.pastSched(h, h.thresholds) == nil
			c.touch(h)
			opened = append(opened, h)
		}
	}
	c.loadVersion++
	return opened
}

// planTurn ranks a host before all else that does, so that a plan fills as few new hosts as it can.
func (h *host) planTurn() int {
	if h.lease != nil && (h.removed || h.spec.Down) {
		return h.lease.turn
	}
	return 0
}

// shuns reports whether a plan is to leave a prospect alone, since a host like it is idle and cannot take the job.
// Otherwise a job that asks for more than such hosts turn out to have would start them all.
func (p *Pass) shuns(o *option, h *host) bool {
	witness := h.lease.pool.witness
	if witness == nil || h.lease.State != ElasticOff || h.lease.exception || !o.shape.domain.members.has(witness.id) {
		return false
	}
	capacity, _ := p.core.capacity(o, witness, &witness.kept, present)
	return capacity == 0
}

// startsAllowed is the most hosts that the pool's back-off lets it start now.
func (p *elasticPool) startsAllowed(now int64) int {
	switch {
	case p.backoff.Failures == 0:
		return p.Max
	case now < p.backoff.Until || slices.ContainsFunc(p.hosts, func(h *host) bool { return h.lease.State == ElasticStarting }):
		return 0
	}
	return 1
}

// firstToStart is the place in the pool after the host that failed last, so that one bad name blocks no others.
func (p *elasticPool) firstToStart() int {
	if p.backoff.Failures == 0 {
		return 0
	}
	return 1 + slices.IndexFunc(p.hosts, func(h *host) bool { return h.name == p.backoff.Host })
}

// surplus counts, for each pool, the live hosts beyond its Min.
func (c *Core) surplus() map[*elasticPool]int {
	surplus := make(map[*elasticPool]int, len(c.elasticPools))
	for _, p := range c.elasticPools {
		surplus[p] = p.live - p.Min
	}
	return surplus
}

func (c *Core) pickStartsAndStops() (decided []ElasticHost) {
	surplus := c.surplus()
	for _, p := range c.elasticPools {
		starts := c.pickStarts(p, -surplus[p])
		surplus[p] += len(starts)
		decided = append(decided, starts...)
	}
	for _, h := range slices.Backward(c.leased) {
		l := h.lease
		if l.needed {
			l.IdleSince = 0
		} else if l.IdleSince == 0 {
			l.IdleSince = max(c.now, 1)
		}
		stop := ElasticHost{Name: h.name, Pool: l.Pool, State: ElasticStopping, Since: c.now, Users: l.Users}
		switch {
		case l.State == ElasticStopping, l.retired && l.needed:
			continue
		case l.retired:
		case c.now >= l.startDeadline():
			stop.Failure = fmt.Sprintf("it did not join within %s", l.pool.StartTimeout)
			surplus[l.pool]--
		case c.now >= l.idleDeadline() && surplus[l.pool] > 0:
			surplus[l.pool]--
		default:
			continue
		}
		decided = append(decided, stop)
	}
	return decided
}

// pickStarts starts the prospects that the plan needs, and others if the pool would still be short of its Min.
func (c *Core) pickStarts(p *elasticPool, short int) (starts []ElasticHost) {
	if short <= 0 && c.gated[gateOpen] == 0 {
		return nil
	}
	var needed, others []*host
	first := p.firstToStart()
	for i := range p.hosts {
		switch h := p.hosts[(first+i)%p.Max]; {
		case !h.removed || h.lease.State != ElasticOff:
		case h.lease.needed:
			needed = append(needed, h)
			h.lease.needed = false
		case len(others) < short:
			others = append(others, h)
		}
	}
	chosen := slices.Concat(needed, others)
	for _, h := range chosen[:min(max(len(needed), short), len(chosen), p.startsAllowed(c.now))] {
		starts = append(starts, ElasticHost{Name: h.name, Pool: p.Name, State: ElasticStarting, Since: c.now, Users: p.Users})
	}
	return starts
}

func (l *lease) startDeadline() int64 {
	if l.State != ElasticStarting || l.pool.StartTimeout == 0 {
		return never
	}
	return later(l.Since, l.pool.StartTimeout)
}

func (l *lease) idleDeadline() int64 {
	if l.IdleSince == 0 {
		return never
	}
	return later(l.IdleSince, l.pool.Idle)
}

// nextElasticWake returns the next time at which a host may have to be started or stopped.
func (c *Core) nextElasticWake() int64 {
	wake, surplus := int64(never), c.surplus()
	consider := func(t int64) {
		if t > c.now {
			wake = min(wake, t)
		}
	}
	for _, p := range c.elasticPools {
		consider(p.backoff.Until)
	}
	for _, h := range c.leased {
		if !h.isLive() {
			continue
		}
		consider(h.lease.startDeadline())
		if surplus[h.lease.pool] > 0 {
			consider(h.lease.idleDeadline())
		}
	}
	return wake
}

// countProspects lets a reserved job count on the hosts that can be started for it.
func (pr *projection) countProspects() {
	for _, p := range pr.core.elasticPools {
		for _, h := range p.hosts {
			if !h.accepting && h.isExpected() {
				pr.count(h, &h.trial, +1)
			}
		}
	}
}
