package sched

import (
	"maps"
	"math"
	"path"
	"slices"

	"github.com/myxce/xce/resmgr"
)

// maxJobGroupDepth is the deepest level of a path at which a job group can have a limit.
const maxJobGroupDepth = 32

// noCap is the cap of a job group without a limit.
const noCap = resmgr.Amount(math.MaxInt64)

// JobGroupLimit caps the jobs and array elements that hold an allocation in a job group and the groups below it.
type JobGroupLimit struct {
	// Group is a path such as "/chip/regress", at most 32 levels deep.
	Group string
	// Jobs is the cap. If it is negative, the group has none any more.
	Jobs int
}

// jobGroupTable counts every group that has jobs, with a limit or not, so that a new limit only changes a cap.
type jobGroupTable struct {
	groupLimits   map[string]JobGroupLimit
	groupCounters map[string]*counter
}

func newJobGroupTable() jobGroupTable {
	return jobGroupTable{groupLimits: map[string]JobGroupLimit{}, groupCounters: map[string]*counter{}}
}

func (l JobGroupLimit) applyTo(c *Core) {
	l.Group = path.Clean("/" + l.Group)
	if !slices.Contains(groupsOnPath(l.Group), l.Group) {
		c.warn("skipped the limit of job group %q: it is the root, or more than %d levels deep", l.Group, maxJobGroupDepth)
		return
	}
	c.groupLimits[l.Group] = l
	if l.Jobs < 0 {
		delete(c.groupLimits, l.Group)
	}
	if n := c.groupCounters[l.Group]; n != nil {
		n.limit.Caps[0].Value.Amount = c.capOfGroup(l.Group)
	}
}

func (t *jobGroupTable) capOfGroup(group string) resmgr.Amount {
	if l, limited := t.groupLimits[group]; limited {
		return resmgr.Amount(min(l.Jobs, math.MaxInt32)) * resmgr.One
	}
	return noCap
}

// groupsOnPath lists a group and those above it, from the top.
func groupsOnPath(group string) (groups []string) {
	group = path.Clean("/" + group)
	for end := 2; end <= len(group) && len(groups) < maxJobGroupDepth; end++ {
		if end == len(group) || group[end] == '/' {
			groups = append(groups, group[:end])
		}
	}
	return groups
}

func (t *jobGroupTable) bindJobGroups(cl *class, group string) {
	for _, name := range groupsOnPath(group) {
		n := t.groupCounters[name]
		if n == nil {
			caps := []resmgr.NameValue{{Name: "jobs", Value: resmgr.Number(t.capOfGroup(name))}}
			l := &limit{Limit: Limit{Name: name, Caps: caps}, columns: []int{jobsColumn}, floors: []resmgr.Amount{resmgr.One}, ofJobGroup: true}
			n = l.newCounter()
			t.groupCounters[name] = n
		}
		cl.counters = append(cl.counters, n)
	}
}

func (t *jobGroupTable) saveGroupLimits() (changes []Change) {
	for _, group := range slices.Sorted(maps.Keys(t.groupLimits)) {
		changes = append(changes, t.groupLimits[group])
	}
	return changes
}
