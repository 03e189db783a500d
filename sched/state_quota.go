package sched

import (
	"math"
	"slices"

	"github.com/myxce/xce/resmgr"
)

// ledger is what counts against a limit that depends on the host, for one user, queue or project, or for all.
type ledger struct {
	limit *limit
	// total is the one counter of a limit on a set of hosts.
	total *counter
	// byHost has the counters of a limit for each host. Those of the hosts that are not busy are idle or absent.
	byHost map[hostID]*counter
	busy   bitset
	// spent has the hosts on which no job can start, as of a version of the limit. It may be the limit's members.
	spent   bitset
	version uint64
}

func (l *limit) ledger(key counterKey) *ledger {
	g := l.ledgers[key]
	if g != nil {
		return g
	}
	g = &ledger{limit: l}
	if l.PerHost {
		g.byHost = map[hostID]*counter{}
	} else {
		g.total = l.newCounter()
	}
	l.ledgers[key] = g
	return g
}

// counterOn returns the counter that a member of the limit counts against, to read.
func (g *ledger) counterOn(id hostID) *counter {
	switch {
	case g.total != nil:
		return g.total
	case g.busy.has(id):
		return g.byHost[id]
	}
	return g.limit.unused
}

// count adds a holding, or with a sign of -1 takes it off.
func (g *ledger) count(h *holding, sign int) {
	l := g.limit
	if g.total != nil {
		g.total.count(h, l.covers, sign)
		g.version = 0
		return
	}
	for _, s := range h.seats {
		id := s.host.id
		if !l.members.has(id) {
			continue
		}
		n := g.byHost[id]
		if n == nil {
			n = l.newCounter()
			g.byHost[id] = n
		}
		n.count(h, func(on *host) bool { return on == s.host }, sign)
		g.busy.put(id, !n.idle())
		if g.version == l.version && !l.unused.isSpent() {
			g.spent.put(id, n.isSpent())
		}
	}
}

// update must come before a read of spent.
func (g *ledger) update() {
	l := g.limit
	if g.version == l.version {
		return
	}
	g.spent, g.version = nil, l.version
	if l.unused.isSpent() || g.total != nil && g.total.isSpent() {
		g.spent = l.members
		return
	}
	for id, n := range g.byHost {
		g.spent.put(id, n.isSpent())
	}
}

// isSpent reports whether a cap leaves too little for any job that counts against it.
func (n *counter) isSpent() bool {
	for i, floor := range n.limit.floors {
		if floor > 0 && n.room(i) < floor {
			return true
		}
	}
	return false
}

// lowerFloors follows the binding of a class of the shape to the limit.
func (l *limit) lowerFloors(s *shape) {
	for i, column := range l.columns {
		for _, o := range s.options {
			var least resmgr.Amount
			if column < 0 || o.compound == nil {
				least = o.least(column, 1)
			}
			if least < l.floors[i] {
				l.floors[i] = least
				l.version++
			}
		}
	}
}

// slotsUnder returns the most slots that a cap with so much room leaves the option on one host.
func (o *option) slotsUnder(column int, room resmgr.Amount) int {
	switch one := o.least(column, 1); {
	case one == 0:
	case room < one:
		return 0
	case o.growsWithSlots(column):
		return int(room / one)
	}
	return math.MaxInt
}

// slotsFor returns the most slots that all the caps leave the option on one host.
func (n *counter) slotsFor(o *option) int {
	slots := math.MaxInt
	for i, column := range n.limit.columns {
		slots = min(slots, o.slotsUnder(column, n.room(i)))
	}
	return slots
}

// limitSet is all that a job counts against.
type limitSet struct {
	// counters are of the limits that apply on any host.
	counters   []*counter
	hostLimits []*ledger
}

func (s *limitSet) updateLedgers() {
	for _, g := range s.hostLimits {
		g.update()
	}
}

// isSpentOn reports whether a ledger keeps every job off the host.
func (s *limitSet) isSpentOn(id hostID) bool {
	for _, g := range s.hostLimits {
		if g.spent.has(id) {
			return true
		}
	}
	return false
}

// isSpentOnAll reports whether the ledgers together keep every job off all of some hosts.
func (s *limitSet) isSpentOnAll(hosts bitset) bool {
	s.updateLedgers()
	for i, left := range hosts {
		for _, g := range s.hostLimits {
			left &^= g.spent.word(i)
		}
		if left != 0 {
			return false
		}
	}
	return true
}

// quota is a limitSet, stored once for all the classes that have it.
type quota struct {
	limitSet
	// onHosts is the quota of only its hostLimits, if it has any.
	onHosts       *quota
	listedClasses int
	// spent caches isSpent, as of a touch in the pass with a serial number.
	spent            bool
	askedIn, askedAt uint64
}

// quotaKey is a quota and one more counter or ledger.
type quotaKey struct {
	base    *quota
	counter *counter
	ledger  *ledger
}

type quotaTable struct {
	quotas     []*quota
	quotaByKey map[quotaKey]*quota
	// These count the listed classes.
	listedWithQuota, listedWithout int
}

// quotaOf returns nil for an empty set.
func (t *quotaTable) quotaOf(set limitSet) (q *quota) {
	for i, g := range set.hostLimits {
		q = t.quotaAt(quotaKey{base: q, ledger: g}, limitSet{hostLimits: set.hostLimits[:i+1]})
		q.onHosts = q
	}
	onHosts := q
	for i, n := range set.counters {
		q = t.quotaAt(quotaKey{base: q, counter: n}, limitSet{set.counters[:i+1], set.hostLimits})
		q.onHosts = onHosts
	}
	return q
}

func (t *quotaTable) quotaAt(key quotaKey, set limitSet) *quota {
	q := t.quotaByKey[key]
	if q != nil {
		return q
	}
	if t.quotaByKey == nil {
		t.quotaByKey = map[quotaKey]*quota{}
	}
	q = &quota{limitSet: set}
	t.quotas, t.quotaByKey[key] = append(t.quotas, q), q
	return q
}

// countQuota follows a class as it enters its lane, or with a sign of -1 leaves it.
func (t *quotaTable) countQuota(cl *class, sign int) {
	if cl.quota == nil {
		t.listedWithout += sign
		return
	}
	t.listedWithQuota += sign
	cl.quota.listedClasses += sign
}

func (c *Core) dropIdleQuotas() {
	c.quotaTable = quotaTable{}
	for _, cl := range c.classes {
		cl.quota = c.quotaOf(cl.limitSet)
		if cl.listed {
			c.countQuota(cl, +1)
		}
	}
}

// isSpent reports whether a quota would let no job start even on an idle cluster. Such a job preempts nobody and
// reserves nothing. Victims go on counting against limits, so this stays true for the rest of the pass.
func (p *Pass) isSpent(q *quota) bool {
	c := p.core
	if q.askedIn == p.serial && (q.spent || q.askedAt == c.stamp) {
		return q.spent
	}
	knowsAllHosts := len(c.elasticPools)+len(c.leased) == 0
	q.spent = slices.ContainsFunc(q.counters, (*counter).isSpent) || q.onHosts != nil && knowsAllHosts && q.isSpentOnAll(c.acceptingHosts)
	q.askedIn, q.askedAt = p.serial, c.stamp
	return q.spent
}
