package sched

import (
	"slices"
	"strings"
	"time"

	"github.com/myxce/xce/resmgr"
)

const (
	maxShares = 1_000_000
	maxFactor = 1000 * resmgr.One
	// maxHolderCount bounds the holders that one tree names, since a group may appear in it many times over.
	maxHolderCount = 100_000
	maxHistory     = 365 * 24 * time.Hour
)

// compileGroupShares checks how the user groups divide their shares.
func (k *compiler) compileGroupShares() {
	k.divisions, k.treeSizes = map[string][]Share{}, map[string]int{}
	for _, g := range k.config.UserGroups {
		k.divisions[g.Name] = g.Shares
	}
	for i, g := range k.config.UserGroups {
		k.at("UserGroups", i, "user group", g.Name)
		k.checkShares(g.Shares)
		k.countHolders(g.Shares, []string{g.Name})
	}
}

func (k *compiler) checkShares(list []Share) {
	for _, share := range list {
		group, each := strings.CutSuffix(share.Holder, "@")
		if _, known := k.divisions[group]; each && !known {
			k.failf("Shares", "unknown user group %q", group)
		}
		if share.Shares < 1 || share.Shares > maxShares {
			k.failf("Shares", "the shares of %q must be from 1 to %d", share.Holder, maxShares)
		}
	}
}

// countHolders counts the entries of a list, which is reached through the groups in trail, and of all lists below it.
func (k *compiler) countHolders(list []Share, trail []string) (count int) {
	for _, share := range list {
		group := share.Holder
		_, counted := k.treeSizes[group]
		switch {
		case counted || len(k.divisions[group]) == 0:
		case slices.Contains(trail, group):
			k.failf("Shares", "groups hold shares of each other: %s > %s", strings.Join(trail, " > "), group)
		case len(trail) == maxGroupDepth:
			k.failf("Shares", "the shares of %q are nested more than %d deep", group, maxGroupDepth)
		default:
			k.treeSizes[group] = k.countHolders(k.divisions[group], append(slices.Clip(trail), group))
		}
		count = min(count+1+k.treeSizes[group], maxHolderCount+1)
	}
	return count
}

func (k *compiler) checkFactors(field string, f *ShareFactors) {
	switch {
	case f == nil:
	case min(f.CPUTime, f.RunTime, f.RunJob) < 0 || max(f.CPUTime, f.RunTime, f.RunJob) > maxFactor:
		k.failf(field, "a factor of fair share must be from 0 to %s", maxFactor)
	case f.History < time.Minute || f.History > maxHistory:
		k.failf(field, "the history of fair share must be from a minute to 365 days")
	}
}

// compileTree gives a queue that has Shares a tree, and lends that to its ShareQueues.
func (k *compiler) compileTree(q *queue) {
	k.checkShares(q.Shares)
	k.checkFactors("ShareFactors", q.ShareFactors)
	if len(q.Shares) == 0 {
		k.checkWithoutShares(q)
		return
	}
	if k.countHolders(q.Shares, nil) > maxHolderCount {
		k.failf("Shares", "its tree names more than %d holders", maxHolderCount)
	}
	q.root = &holder{division: q.Shares, weights: q.plainRoot.weights}
	set := []*queue{q}
	for _, name := range q.ShareQueues {
		switch other := k.queueByName[name]; {
		case other == nil:
			k.failf("ShareQueues", "unknown queue %q", name)
		case other.root == q.root:
		case len(other.Shares) > 0 || other.hasFairShare():
			k.failf("ShareQueues", "queue %q has fair share already", name)
		default:
			other.root, set = q.root, append(set, other)
		}
	}
	if q.SharesFirst {
		k.mergeTiers(set)
	}
}

func (k *compiler) checkWithoutShares(q *queue) {
	switch {
	case len(q.ShareQueues) > 0:
		k.failf("ShareQueues", "it has no shares to apply to other queues")
	case q.ShareFactors != nil:
		k.failf("ShareFactors", "it has no shares of its own")
	case q.SharesFirst:
		k.failf("SharesFirst", "it has no shares of its own")
	}
}

// mergeTiers has a set of queues served with the highest of them. A victim must stay below the queue that preempts it.
func (k *compiler) mergeTiers(set []*queue) {
	highest := set[0].Priority
	for _, q := range set {
		highest = max(highest, q.Priority)
	}
	for _, urgent := range k.queues {
		for _, victim := range urgent.victims {
			if slices.Contains(set, victim) && urgent.Priority <= highest {
				k.failf("SharesFirst", "queue priority must count first, since %q preempts %q", urgent.Name, victim.Name)
				return
			}
		}
	}
	for _, q := range set {
		q.tierPriority = highest
	}
}
