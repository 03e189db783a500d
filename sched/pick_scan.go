package sched

import "slices"

// scan is what a sieve remembers of the hosts, so that a blocked request looks only at those that have changed.
// It never changes a decision.
type scan struct {
	// stamp is the touch up to which the next four are true.
	stamp uint64
	// No host ranked before from has a usable slot, if skips is set.
	from  mark
	skips bool
	// All hosts together have at most bound usable slots, if bounded is set.
	bounded bool
	bound   int

	// few is nil unless few hosts have had a usable slot of late.
	few *shortlist
}

// shortlist has, best first, all the hosts that had a usable slot as of a touch.
type shortlist struct {
	hosts []hostID
	stamp uint64
	// overflows counts the times in a row that too many hosts have had one since.
	overflows int
}

const (
	// fewHosts can be read as fast as remembered.
	fewHosts = 2
	// So many are read before a scan catches up, or to begin a shortlist.
	firstLooks, fewUnbarred = 32, 64
	// A shortlist has at most shortlistSize hosts. It outlasts some overflows, as the round's first jobs soon take what
	// has come free.
	shortlistSize, maxOverflows = 8, 8
)

// candidates returns, best first, hosts among which are all that pass the sieve. It returns none if it knows that they
// are too few for so many slots. The result is valid until the next call.
func (v *sieve) candidates(slots int) []hostID {
	c, o := v.core, v.option
	r := o.shape.ranking
	if c.isAbovePeaks(o) {
		return nil
	}
	r.update(c)
	if c.plain || o.shape.readsPools || len(r.hosts) <= fewHosts {
		return r.hosts
	}
	s := v.scan()
	if s.few == nil && !v.isBare() && v.barsAllBut(fewUnbarred) {
		s.few = &shortlist{}
	}
	if s.few != nil {
		switch {
		case v.relist(s.few):
			return s.few.hosts
		case s.few.overflows < maxOverflows:
			return r.hosts
		}
		s.few = nil
	}
	// Catching up costs a look at each host that has changed, and one of the best may do.
	if slots == 1 {
		for i, id := range r.hosts[:min(len(r.hosts), firstLooks, int(c.stamp-s.stamp))] {
			if v.usable(id) > 0 {
				return r.hosts[i:]
			}
		}
	}
	v.catchUp(s)
	if s.bounded && s.bound < slots {
		return nil
	}
	hosts := r.hosts
	if s.skips {
		hosts = hosts[r.search(c, s.from):]
	}
	for len(hosts) > 0 && v.usable(hosts[0]) == 0 {
		hosts = hosts[1:]
	}
	if len(hosts) == 0 {
		s.skips, s.bounded, s.few = false, false, &shortlist{stamp: c.stamp}
		c.tightenPeaks(o)
		return nil
	}
	s.skipTo(r, c.hosts[hosts[0]])
	return hosts
}

func (s *scan) skipTo(r *ranking, h *host) {
	s.from, s.skips = mark{append(s.from.scores[:0], r.scoresOf(h.id)...), h}, true
}

func (v *sieve) catchUp(s *scan) {
	c, r := v.core, v.option.shape.ranking
	// Each start or end of a job is a few touches.
	const touchesPerJob = 8
	worthwhile := len(r.hosts)
	if c.stamp-s.stamp > touchesPerJob*uint64(worthwhile) {
		worthwhile = 0
	}
	for id := range c.touchedSince(s.stamp) {
		worthwhile--
		if worthwhile < 0 || !s.skips {
			s.skips, s.bounded = false, false
			break
		}
		if !r.ranked.has(id) || !s.bounded && r.compare(c, id, s.from) >= 0 {
			continue
		}
		if usable := v.usable(id); usable > 0 {
			s.bound += usable
			if r.compare(c, id, s.from) < 0 {
				s.skipTo(r, c.hosts[id])
			}
		}
	}
	s.stamp = c.stamp
}

// relist brings a shortlist up to date, and reports whether the hosts are still few.
func (v *sieve) relist(l *shortlist) bool {
	c := v.core
	if l.stamp == c.stamp {
		return true
	}
	hosts := make([]hostID, 0, shortlistSize)
	for _, id := range l.hosts {
		if c.touches[id].stamp <= l.stamp {
			hosts = append(hosts, id)
		}
	}
	looks := 0
	for id := range v.changedSince(l.stamp) {
		looks++
		if v.usable(id) == 0 {
			continue
		}
		if len(hosts) == shortlistSize {
			l.overflows++
			return false
		}
		hosts = append(hosts, id)
	}
	*l = shortlist{hosts: append(l.hosts[:0], hosts...), stamp: c.stamp}
	if len(hosts) > 1 {
		v.option.shape.ranking.sort(c, l.hosts)
	} else if len(hosts) == 0 && looks > shortlistSize {
		c.tightenPeaks(v.option)
	}
	return true
}

// noteShortage records how few slots the candidates had, after they proved too few.
func (v *sieve) noteShortage(candidates []hostID) {
	c, s := v.core, v.scan()
	if c.plain || v.option.shape.readsPools || len(candidates) <= fewHosts || s.few != nil && s.few.stamp == c.stamp {
		return
	}
	bound, hosts := 0, make([]hostID, 0, shortlistSize+1)
	for _, id := range candidates {
		usable := v.usable(id)
		bound += usable
		if usable > 0 && len(hosts) <= shortlistSize {
			hosts = append(hosts, id)
		}
	}
	if len(hosts) <= shortlistSize {
		s.few = &shortlist{hosts: slices.Clone(hosts), stamp: c.stamp}
		return
	}
	s.stamp, s.bound, s.bounded, s.few = c.stamp, bound, true, nil
	s.skipTo(v.option.shape.ranking, c.hosts[hosts[0]])
}
