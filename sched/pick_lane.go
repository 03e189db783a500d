package sched

import (
	"cmp"
	"math/bits"
	"strings"
	"time"
)

// lane is the classes of one holder of shares in a queue, or of all the queue's users if it has no fair share.
type lane struct {
	shares uint64
	// classes are in the order of their first jobs.
	classes []*class

	// These count the lane's jobs that hold an allocation.
	tasks, slots int
	startSeconds int64
	history      []*Usage
	// pastSeconds is the decayed sum of history, as of pastMinute if pastKnown.
	pastSeconds, pastMinute int64
	pastKnown               bool

	// These belong to the pass under way. It has visited classes[:next], and will visit those in again once more.
	next  int
	again heap[*class]
	cost  uint64
	// backfill holds the classes that it has put off.
	backfill []*class
}

func (c *Core) laneOf(q *queue, user string) *lane {
	name, shares := c.shareOf(q, user)
	l := q.laneByName[name]
	if l == nil {
		if q.laneByName == nil {
			q.laneByName = map[string]*lane{}
		}
		l = &lane{shares: uint64(shares)}
		q.lanes, q.laneByName[name] = append(q.lanes, l), l
	}
	return l
}

// shareOf returns the holder of a user's shares: the user's own entry, else a group's, else a catch-all.
func (c *Core) shareOf(q *queue, user string) (holder string, shares int) {
	if len(q.Shares) == 0 {
		return "", 1
	}
	const own, ofGroup, catchAll, none = 0, 1, 2, 3
	holder, shares = "user "+user, 1
	best := none
	for _, s := range q.Shares {
		group, each := strings.CutSuffix(s.Holder, "@")
		rank := none
		switch {
		case s.Holder == "default" || s.Holder == "others":
			rank, each = catchAll, s.Holder == "default"
		case c.userGroups.has(group):
			if c.userGroups.compiled[group].has(user) {
				rank = ofGroup
			}
		case s.Holder == user:
			rank, each = own, true
		}
		if rank < best {
			best, holder, shares = rank, "group "+s.Holder, s.Shares
			if each {
				holder = "user " + user
			}
		}
	}
	return holder, shares
}

func (l *lane) count(t *task, sign, slots int) {
	l.tasks += sign
	l.slots += slots
	l.startSeconds += int64(sign) * (t.started / int64(time.Second))
}

// A lane's cost is LSF's 0.7 x CPU hours + 0.7 x run hours + 3 x (1 + slots), times 36,000.
const (
	costPerSecond = 7
	costPerSlot   = 108_000
)

func (l *lane) costAt(now int64) uint64 {
	if minute := now / int64(time.Minute); !l.pastKnown || l.pastMinute != minute {
		l.pastSeconds, l.pastMinute, l.pastKnown = 0, minute, true
		for _, u := range l.history {
			l.pastSeconds += int64(u.Add(now, 0).CPUTime / time.Second)
		}
	}
	runSeconds := max(0, int64(l.tasks)*(now/int64(time.Second))-l.startSeconds)
	return uint64(costPerSecond*(l.pastSeconds+runSeconds) + costPerSlot*int64(1+l.slots))
}

// before puts the lane with more shares for its cost first.
//
//nolint:unused // heap calls it through its type parameter
func (l *lane) before(other *lane) bool {
	high, low := bits.Mul64(l.shares, other.cost)
	otherHigh, otherLow := bits.Mul64(other.shares, l.cost)
	if order := cmp.Or(cmp.Compare(high, otherHigh), cmp.Compare(low, otherLow)); order != 0 {
		return order > 0
	}
	return l.headTurn().compare(other.headTurn()) < 0
}

func (l *lane) exhausted() bool { return l.next == len(l.classes) && len(l.again) == 0 }

func (l *lane) headIsAgain() bool {
	return len(l.again) > 0 && (l.next == len(l.classes) || l.again[0].nextTurn.compare(l.classes[l.next].first) < 0)
}

func (l *lane) headTurn() turn {
	if l.headIsAgain() {
		return l.again[0].nextTurn
	}
	return l.classes[l.next].first
}

// take removes the lane's head from the pass and returns it.
func (l *lane) take() *class {
	if l.headIsAgain() {
		cl := l.again[0]
		l.again.pop()
		return cl
	}
	cl := l.classes[l.next]
	l.next++
	cl.next = 0
	return cl
}

// lineUp readies the tier for inTurn. reorder, if set, may give the classes of each lane other turns.
func (t *tier) lineUp(now int64, reorder func(*lane)) {
	for _, q := range t.queues {
		q.line = q.line[:0]
		for _, l := range q.lanes {
			if len(l.classes) == 0 || !q.dispatches() {
				continue
			}
			l.next, l.again = 0, l.again[:0]
			if len(q.Shares) > 0 {
				l.cost = l.costAt(now)
			}
			if reorder != nil {
				reorder(l)
			}
			q.line.push(l)
		}
	}
}

// inTurn yields the tier's classes in the order of their next jobs, following fair share as jobs start.
// A class comes again only if the caller has pushed it on its lane's again.
func (t *tier) inTurn(yield func(*class) bool) {
	for {
		var first *queue
		for _, q := range t.queues {
			if len(q.line) > 0 && (first == nil || q.line[0].headTurn().compare(first.line[0].headTurn()) < 0) {
				first = q
			}
		}
		if first == nil || !yield(first.line[0].take()) {
			return
		}
		if first.line[0].exhausted() {
			first.line.pop()
		} else if len(first.line) > 1 {
			first.line.fixFirst()
		}
	}
}
