package sched

import (
	"cmp"
	"math/bits"
	"strings"
	"time"

	"github.com/myxce/xce/resmgr"
)

// holder is a node in a tree of fair share. The root has no shares and keeps no account, and a queue without fair
// share has only a root.
type holder struct {
	holderKey
	shares  uint64
	weights *weights
	parent  *holder
	// division says how its members divide what it gets. It is empty in a leaf.
	division    []Share
	members     []*holder
	memberByKey map[holderKey]*holder

	// These count the jobs below it that hold an allocation.
	tasks, slots int
	startSeconds int64
	// history is a leaf's past use. pastSeconds is all that is below it, decayed, as of pastMinute if pastKnown.
	history                 []*Usage
	pastSeconds, pastMinute int64
	pastKnown               bool

	// These belong to the pass under way. A leaf orders its lanes, and any other holder its members.
	lanes heap[*lane]
	line  heap[*holder]
	// cost includes the jobs that the pass with the serial number pricedIn has started.
	cost, pricedIn uint64
}

type holderKey struct {
	name  string
	group bool
}

func (a holderKey) compare(b holderKey) int {
	return cmp.Or(cmp.Compare(a.name, b.name), compareBools(a.group, b.group))
}

// holderOf returns the leaf that a user's jobs count toward. preferred is the group that they ask for, if any.
func (c *Core) holderOf(q *queue, user, preferred string) *holder {
	h := q.root
	for len(h.division) > 0 {
		key, shares := c.shareOf(h.division, user, preferred)
		h = c.memberOf(h, key, shares)
	}
	return h
}

func (c *Core) memberOf(h *holder, key holderKey, shares int) *holder {
	m := h.memberByKey[key]
	if m != nil {
		return m
	}
	m = &holder{holderKey: key, shares: uint64(shares), weights: h.weights, parent: h}
	if key.group {
		m.division = c.divisions[key.name]
	}
	if h.memberByKey == nil {
		h.memberByKey = map[holderKey]*holder{}
	}
	h.members, h.memberByKey[key] = append(h.members, m), m
	return m
}

// entryOf returns the one holder that an entry names. It reports false if the entry gives each user a holder.
func (c *Core) entryOf(s Share) (key holderKey, own bool) {
	if s.Holder == "default" || strings.HasSuffix(s.Holder, "@") {
		return holderKey{}, false
	}
	return holderKey{s.Holder, s.Holder == "others" || c.userGroups.has(s.Holder)}, true
}

// shareOf returns the holder of a user's shares: the preferred group or one above it, else the user's own entry,
// else a group's, else a catch-all.
func (c *Core) shareOf(division []Share, user, preferred string) (key holderKey, shares int) {
	const ofPreferred, own, ofGroup, catchAll, none = 0, 1, 2, 3, 4
	key, shares = holderKey{name: user}, 1
	wanted, best := c.userGroups.compiled[preferred], none
	for _, s := range division {
		group, each := c.userGroups.compiled[strings.TrimSuffix(s.Holder, "@")], strings.HasSuffix(s.Holder, "@")
		rank := none
		switch {
		case s.Holder == "default" || s.Holder == "others":
			rank = catchAll
		case group == nil && s.Holder == user:
			rank = own
		case group == nil || !group.has(user):
		case !each && wanted != nil && wanted.has(user) && group.includes(wanted):
			rank = ofPreferred
		default:
			rank = ofGroup
		}
		if rank >= best {
			continue
		}
		best, key, shares = rank, holderKey{name: user}, s.Shares
		if named, isOne := c.entryOf(s); isOne {
			key = named
		}
	}
	return key, shares
}

func (h *holder) count(t *task, sign, slots int) {
	for ; h.parent != nil; h = h.parent {
		h.tasks += sign
		h.slots += slots
		h.startSeconds += int64(sign) * (t.started / int64(time.Second))
	}
}

// forgetPast follows each change of a leaf's history.
func (h *holder) forgetPast() {
	for ; h != nil; h = h.parent {
		h.pastKnown = false
	}
}

// pastAt returns the decayed CPU seconds of the ended jobs below h.
func (h *holder) pastAt(now int64) int64 {
	minute := now / int64(time.Minute)
	if h.pastKnown && h.pastMinute == minute {
		return h.pastSeconds
	}
	h.pastSeconds, h.pastMinute, h.pastKnown = 0, minute, true
	for _, u := range h.history {
		h.pastSeconds += int64(u.add(now, 0, h.weights.decay).CPUTime / time.Second)
	}
	for _, m := range h.members {
		h.pastSeconds += m.pastAt(now)
	}
	return h.pastSeconds
}

func (h *holder) runSecondsAt(now int64) int64 {
	return max(0, int64(h.tasks)*(now/int64(time.Second))-h.startSeconds)
}

// A holder's cost is the divisor of its priority, times costUnit.
const (
	secondsPerHour = 3600
	costUnit       = secondsPerHour * uint64(resmgr.One)
	leastCost      = costUnit / 100
)

// weights is a compiled ShareFactors.
type weights struct {
	ShareFactors
	// decay is what a minute leaves of past use, as a 32-bit fraction.
	decay uint64
}

func newWeights(f ShareFactors) *weights { return &weights{f, decayOver(f.History)} }

func (w *weights) costOfSlots(slots int) uint64 {
	return uint64(w.RunJob) * secondsPerHour * uint64(slots)
}

func (h *holder) costAt(now int64) uint64 {
	w := h.weights
	return uint64(w.CPUTime)*uint64(h.pastAt(now)) + uint64(w.RunTime)*uint64(h.runSecondsAt(now)) + w.costOfSlots(1+h.slots)
}

// compareShares puts the holder with more shares for its cost first.
func compareShares(shares, cost, otherShares, otherCost uint64) int {
	high, low := bits.Mul64(shares, max(otherCost, leastCost))
	otherHigh, otherLow := bits.Mul64(otherShares, max(cost, leastCost))
	if high != otherHigh {
		return cmp.Compare(otherHigh, high)
	}
	return cmp.Compare(otherLow, low)
}
