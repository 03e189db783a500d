package sched

import (
	"slices"

	"github.com/tidwall/btree"
)

// resumeLine is the victims of one tier that wait to resume. It is nil until the first.
type resumeLine struct {
	// seated has, for each of their hosts, those that wait only for room there. hosts has those hosts.
	seated *btree.BTreeG[seatedVictim]
	hosts  bitset
	// As of the touch stamp, roomy has all those of the hosts that are not full, and open all that are not jammed.
	roomy, open bitset
	stamp       uint64
	// pooled has the others, and needs counts those of them that cannot resume without some of a pool.
	pooled *btree.BTreeG[*task]
	needs  map[poolColumn]int
	// astray counts those of them that are charged on a host where they have no slot.
	astray int
}

// seatedVictim without a task comes before all those of its host.
type seatedVictim struct {
	host *host
	task *task
}

func (a seatedVictim) before(b seatedVictim) bool { //nolint:unused // heap calls it through its type parameter
	return startedBefore(a.task, b.task)
}

func seatedBefore(a, b seatedVictim) bool {
	switch {
	case a.host != b.host:
		return a.host.id < b.host.id
	case a.task == nil || b.task == nil:
		return b.task != nil
	}
	return startedBefore(a.task, b.task)
}

func (l *resumeLine) isEmpty() bool { return l == nil || l.seated.Len()+l.pooled.Len() == 0 }

// trackSuspended enters a suspended task in its tables, or with a sign of -1 takes it out.
func (c *Core) trackSuspended(t *task, sign int) {
	putInTree(c.suspended, t, sign > 0)
	switch q := t.queue(); {
	case t.stopped || t.evicted: // No round resumes it.
	case t.suspended != CausePreempted || q.missing:
		putInTree(c.inPlace, t, sign > 0)
	default:
		tier := c.tiers[slices.IndexFunc(c.tiers, func(tier *tier) bool { return tier.priority == q.tierPriority })]
		if tier.resuming == nil {
			tier.resuming = &resumeLine{seated: newTree(seatedBefore), pooled: newTree(startedBefore), needs: map[poolColumn]int{}}
		}
		tier.resuming.count(c, t, sign)
	}
}

func (l *resumeLine) count(c *Core, t *task, sign int) {
	isElsewhere := func(ch charge) bool { return c.yields(&ch) && (ch.pool != nil || !t.granted.sitsOn(ch.host.id)) }
	if !slices.ContainsFunc(t.granted.charges, isElsewhere) && !slices.ContainsFunc(t.holding.charges, isElsewhere) {
		for _, s := range t.granted.seats {
			putInTree(l.seated, seatedVictim{s.host, t}, sign > 0)
			l.hosts.put(s.host.id, sign > 0 || l.next(s.host, nil) != nil)
			l.recheck(s.host.id)
		}
		return
	}
	putInTree(l.pooled, t, sign > 0)
	if slices.ContainsFunc(t.granted.charges, func(ch charge) bool { return ch.pool == nil && isElsewhere(ch) }) {
		l.astray += sign
	}
	for i, ch := range t.granted.charges {
		isSame := func(other charge) bool { return other.pool == ch.pool && other.column == ch.column }
		if ch.pool != nil && c.yields(&ch) && ch.amount > 0 && ch.lapse == 0 &&
			!slices.ContainsFunc(t.holding.charges, isSame) && slices.IndexFunc(t.granted.charges, isSame) == i {
			l.needs[poolColumn{ch.pool, ch.column}] += sign
		}
	}
}

func (l *resumeLine) recheck(id hostID) {
	l.roomy.put(id, true)
	l.open.put(id, true)
}

// next returns the seated victim on a host that started next after one, or with nil the first. It may be nil too.
func (l *resumeLine) next(h *host, after *task) (next *task) {
	l.seated.Ascend(seatedVictim{h, after}, func(v seatedVictim) bool {
		if v.host == h && v.task != after {
			next = v.task
		}
		return v.host == h && next == nil
	})
	return next
}
