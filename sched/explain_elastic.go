package sched

import (
	"fmt"
	"slices"
	"time"
)

// awaitedPool returns an elastic pool with a prospect that the option could use: one that is on its way, if any is.
func (c *Core) awaitedPool(o *option) (awaited *elasticPool) {
	for _, p := range c.elasticPools {
		o.shape.domain.update(c)
		for _, h := range p.hosts {
			isUseful := func(part *option) bool {
				return part.shape.demand(part.shape.minSlots).take(c.capacityWhenEmpty(part, nil, h, 0, atBest)) > 0
			}
			if !h.removed || awaited != nil && !h.isOnItsWay() || !slices.ContainsFunc(o.parts(), isUseful) {
				continue
			}
			if h.isOnItsWay() {
				return p
			}
			awaited = p
		}
	}
	return awaited
}

func (c *Core) summarizeElastic(p *elasticPool) string {
	counts := map[ElasticState]int{}
	for _, h := range p.hosts {
		counts[h.lease.State]++
	}
	summary := fmt.Sprintf("it waits for hosts of elastic pool %s, which has %d starting and %d up of at most %d",
		p.Name, counts[ElasticStarting], counts[ElasticUp], p.Max)
	b := p.backoff
	if b.Failures == 0 {
		return summary
	}
	summary += fmt.Sprintf("; the start of %s failed: %s", b.Host, b.Failure)
	if b.Failures > 1 {
		summary += fmt.Sprintf(" (%d failures in a row)", b.Failures)
	}
	if b.Until > c.now {
		summary += "; the pool backs off until " + c.clockTime(later(b.Until, time.Second-1))
	}
	return summary
}

// describeElastic says why a host takes no job, if that is a matter of its pool.
func (h *host) describeElastic() string {
	switch l := h.lease; {
	case l == nil:
		return ""
	case l.State == ElasticStopping:
		return "being stopped"
	case l.retired:
		return "being drained, as pool " + l.Pool + " has changed"
	case h.removed && l.State == ElasticOff:
		return "not started"
	case h.removed:
		return "starting"
	}
	return ""
}
