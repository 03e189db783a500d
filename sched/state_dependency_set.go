package sched

import (
	"cmp"
	"maps"
	"slices"
)

// JobSet is the change that defines a set of jobs for dependencies to share. See RewriteDependency.
// Send it after the sets that it includes, and before the jobs that depend on it. The core remembers how its Jobs
// end for as long as it has the set, so send Ended for those that have ended already, before it.
//
// A set never changes, and defining it again does nothing. One with neither Jobs nor Sets has the core forget the
// set, which no job or other set may be using.
type JobSet struct {
	// ID is positive, and has nothing to do with the ids of jobs.
	ID int64
	// The set holds Jobs, and the jobs of Sets.
	Jobs, Sets []int64
}

type jobSet struct {
	JobSet
	// height is above that of each set that this one includes, and includers counts the sets that include it.
	height, includers int
	// predicates stay when their last user goes, since the next job is likely to ask the same.
	predicates []*predicate
}

func (spec JobSet) applyTo(c *Core) {
	switch known := c.jobSets[spec.ID]; {
	case len(spec.Jobs)+len(spec.Sets) == 0:
		c.forgetJobSet(known)
	case known == nil:
		c.defineJobSet(spec)
	}
}

func (c *Core) defineJobSet(spec JobSet) {
	if spec.ID < 1 || slices.ContainsFunc(spec.Sets, func(id int64) bool { return c.jobSets[id] == nil }) {
		c.warn("skipped job set %d: its id must be positive, and the sets that it includes known", spec.ID)
		return
	}
	set := &jobSet{JobSet: spec}
	for _, id := range spec.Sets {
		included := c.jobSets[id]
		included.includers++
		set.height = max(set.height, included.height+1)
	}
	for _, id := range spec.Jobs {
		c.watched(id).watchers.sets++
	}
	if c.jobSets == nil {
		c.jobSets = map[int64]*jobSet{}
	}
	c.jobSets[spec.ID] = set
}

func (c *Core) forgetJobSet(set *jobSet) {
	if set == nil {
		return
	}
	if set.includers > 0 || slices.ContainsFunc(set.predicates, func(n *predicate) bool { return len(n.users) > 0 }) {
		c.warn("skipped the removal of job set %d: it is in use", set.ID)
		return
	}
	for _, n := range set.predicates {
		c.discard(n)
	}
	for _, id := range set.Sets {
		c.jobSets[id].includers--
	}
	for _, id := range set.Jobs {
		c.jobs.get(id).watchers.sets--
		c.forgetIfUnwatched(c.jobs.get(id))
	}
	delete(c.jobSets, set.ID)
}

// askOfSet returns the one predicate that holds when each job of a set passes q.
func (c *Core) askOfSet(set *jobSet, q question) *predicate {
	if n := findPredicate(set.predicates, q); n != nil {
		return n
	}
	operands := make([]*predicate, 0, len(set.Sets)+len(set.Jobs))
	for _, id := range set.Sets {
		operands = append(operands, c.askOfSet(c.jobSets[id], q))
	}
	for _, id := range set.Jobs {
		operands = append(operands, c.askOfJob(id, q))
	}
	n := combine(opAnd, operands...)
	n.question, n.ofSet = q, true
	set.predicates = append(set.predicates, n)
	return n
}

// saveJobSets comes before the jobs in a checkpoint.
func (c *Core) saveJobSets() (changes []Change) {
	includedFirst := func(a, b *jobSet) int { return cmp.Or(cmp.Compare(a.height, b.height), cmp.Compare(a.ID, b.ID)) }
	for _, set := range slices.SortedFunc(maps.Values(c.jobSets), includedFirst) {
		changes = append(changes, set.JobSet)
	}
	return changes
}
