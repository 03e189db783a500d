package sched

import "github.com/myxce/xce/resmgr/resreq"

// scan is what an option remembers of the hosts, so that a blocked request looks only at those that have changed.
// It never changes a decision.
type scan struct {
	// stamp is the touch up to which the rest is true.
	stamp uint64
	// No host ranked before from has a usable slot, if skips is set.
	from  mark
	skips bool
	// All hosts together have at most bound usable slots, if bounded is set.
	bound   int
	bounded bool
}

// candidates returns, best first, hosts among which are all that the option can use now.
// It returns none if it knows that they are too few for so many slots.
func (c *Core) candidates(o *option, slots int) []hostID {
	r, s := o.shape.ranking, &o.scan
	if c.isAbovePeaks(o) {
		return nil
	}
	r.update(c)
	if o.shape.readsPools {
		return r.hosts
	}
	if len(r.hosts) <= fewHosts {
		*s = scan{from: s.from}
		return r.hosts
	}
	c.catchUp(o)
	if s.bounded && s.bound < slots {
		return nil
	}
	hosts := r.hosts
	if s.skips {
		hosts = hosts[r.search(c, s.from):]
	}
	for len(hosts) > 0 && c.usable(o, hosts[0]) == 0 {
		hosts = hosts[1:]
	}
	if len(hosts) == 0 {
		s.bound, s.bounded = 0, true
		s.skipTo(r, c.hosts[r.hosts[len(r.hosts)-1]])
		c.tightenPeaks(o)
		return nil
	}
	s.skipTo(r, c.hosts[hosts[0]])
	return hosts
}

// fewHosts can be read as fast as remembered.
const fewHosts = 2

func (s *scan) skipTo(r *ranking, h *host) {
	s.from, s.skips = mark{append(s.from.scores[:0], r.scoresOf(h.id)...), h}, true
}

func (c *Core) catchUp(o *option) {
	r, s := o.shape.ranking, &o.scan
	worthwhile := len(r.hosts)
	for id := range c.touchedSince(s.stamp) {
		worthwhile--
		if worthwhile < 0 || !s.skips {
			s.skips, s.bounded = false, false
			break
		}
		if !r.ranked.has(id) {
			continue
		}
		if usable := c.usable(o, id); usable > 0 {
			s.bound += usable
			if r.compare(c, id, s.from) < 0 {
				s.skipTo(r, c.hosts[id])
			}
		}
	}
	s.stamp = c.stamp
}

// noteShortage records how few slots the candidates had, after they proved too few.
func (c *Core) noteShortage(o *option, candidates []hostID) {
	if s := &o.scan; s.skips && len(candidates) > 0 {
		s.bound, s.bounded = 0, true
		for _, id := range candidates {
			s.bound += c.usable(o, id)
		}
	}
}

// usable is at least the slots that a job could take on the host now, and 0 if it could take none.
func (c *Core) usable(o *option, id hostID) int {
	if !c.mayHold(o, id) {
		return 0
	}
	h := c.hosts[id]
	slots, _ := c.capacity(o, h, &h.trial, present)
	if s := o.shape; s.maxSlots == s.minSlots {
		return s.demand(s.minSlots).take(slots)
	} else if s.span.Kind == resreq.SpanOneHost && slots < s.minSlots {
		return 0
	}
	return slots
}
