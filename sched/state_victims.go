package sched

import (
	"cmp"
	"iter"
	"slices"

	"github.com/tidwall/btree"

	"github.com/myxce/xce/resmgr"
)

// victimSet is the tasks that yield to a queue, less those that the pass has altered. Queues that preempt the same
// ones share a set, which is made when a job of theirs first fails to start.
type victimSet struct {
	queues []*queue
	tasks  *btree.BTreeG[rankedTask]
	// seats has an entry for each host of each task, and counts has how many that makes by host id.
	seats  *btree.BTreeG[seatedTask]
	counts []int32
	hosts  bitset
	// slots, and by column pooled, is at least what the tasks would yield together.
	slots  int
	pooled []resmgr.Amount
	// poolCharges counts the charges in pooled.
	poolCharges int
	// irregular counts the tasks that name a host twice, or are charged on a host where they have no slot.
	irregular int

	indexes map[victimIndexKey]*victimIndex
	// peaks has, by column, the most that any of the hosts had available in the pass peaksIn.
	peaks   []resmgr.Amount
	peaksIn uint64
}

// rankedTask is a task with its place in the order in which victims are tried.
type rankedTask struct {
	tier int
	task *task
}

func rankTask(t *task) rankedTask { return rankedTask{t.queue().tierPriority, t} }

// compare puts the lowest tier first, and then the task that started last.
func (a rankedTask) compare(b rankedTask) int {
	if a.tier != b.tier {
		return cmp.Compare(a.tier, b.tier)
	}
	return b.task.compareStarts(&a.task.tenure)
}

// seatedTask without a task comes before all those of its host.
type seatedTask struct {
	host hostID
	rankedTask
}

func (a seatedTask) before(b seatedTask) bool {
	switch {
	case a.host != b.host:
		return a.host < b.host
	case a.task == nil || b.task == nil:
		return b.task != nil
	}
	return a.compare(b.rankedTask) < 0
}

// victimsOf returns the set of a queue that preempts.
func (p *Pass) victimsOf(q *queue) *victimSet {
	if q.victimSet == nil {
		q.victimSet = p.victimSetOf(q.victims)
	}
	return q.victimSet
}

func (p *Pass) victimSetOf(queues []*queue) *victimSet {
	c := p.core
	for _, set := range c.victimSets {
		if slices.Equal(set.queues, queues) {
			return set
		}
	}
	set := &victimSet{
		queues: queues, pooled: make([]resmgr.Amount, len(c.consumables)), indexes: map[victimIndexKey]*victimIndex{},
		tasks: newTree(func(a, b rankedTask) bool { return a.compare(b) < 0 }), seats: newTree(seatedTask.before),
	}
	for t := range c.allTasks {
		if set.admits(t) && !p.altered[t] {
			set.count(c, t, +1)
		}
	}
	c.victimSets = append(c.victimSets, set)
	return set
}

func (set *victimSet) admits(t *task) bool {
	return t.suspended == "" && !t.holding.exclusive && !t.forced && t.holding.standing.member == 0 &&
		slices.Contains(set.queues, t.queue())
}

// trackVictims enters a task in each set that admits it, or with a sign of -1 takes it out.
func (c *Core) trackVictims(t *task, sign int) {
	for _, set := range c.victimSets {
		if set.admits(t) {
			set.count(c, t, sign)
		}
	}
}

func (set *victimSet) count(c *Core, t *task, sign int) {
	ranked := rankTask(t)
	putInTree(set.tasks, ranked, sign > 0)
	set.slots += sign * t.holding.slots()
	regular := true
	for _, s := range t.holding.seats {
		regular = set.countSeat(seatedTask{s.host.id, ranked}, sign) && regular
		c.touch(s.host)
	}
	// A charge is made right after the seat that it belongs to, so one walk through the seats finds them all.
	seats := t.holding.seats
	for i := range t.holding.charges {
		switch ch := &t.holding.charges[i]; {
		case !c.yields(ch):
		case ch.pool != nil:
			set.pooled[ch.column] += resmgr.Amount(sign) * ch.amount
			set.poolCharges += sign
		case len(seats) > 1 && seats[1].host == ch.host:
			seats = seats[1:]
		case seats[0].host != ch.host && !t.holding.sitsOn(ch.host.id):
			regular = false
		}
	}
	if !regular {
		set.irregular += sign
	}
	for _, index := range set.indexes {
		index.follow(c, ranked, sign)
	}
}

// countSeat reports false if that has been done already.
func (set *victimSet) countSeat(s seatedTask, sign int) bool {
	if !putInTree(set.seats, s, sign > 0) {
		return false
	}
	if missing := int(s.host) + 1 - len(set.counts); missing > 0 {
		set.counts = append(set.counts, make([]int32, missing)...)
	}
	set.counts[s.host] += int32(sign)
	set.hosts.put(s.host, set.counts[s.host] > 0)
	return true
}

// on yields the tasks that have slots on a host, in order.
func (set *victimSet) on(id hostID) iter.Seq[rankedTask] {
	return func(yield func(rankedTask) bool) {
		if set.hosts.has(id) {
			set.seats.Ascend(seatedTask{host: id}, func(s seatedTask) bool { return s.host == id && yield(s.rankedTask) })
		}
	}
}

// putInTree makes an item present or absent, and reports whether that is a change.
func putInTree[T any](tree *btree.BTreeG[T], item T, present bool) bool {
	if present {
		_, was := tree.Set(item)
		return !was
	}
	_, was := tree.Delete(item)
	return was
}
