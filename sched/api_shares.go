package sched

import (
	"cmp"
	"slices"
	"time"

	"github.com/myxce/xce/resmgr"
)

// ShareFactors weigh a holder's use. Its priority is its shares over
//
//	CPUTime x CPU hours + RunTime x hours since its running jobs started + RunJob x (1 + slots held)
//
// or over 0.01, if that is more. Each factor is from 0 to 1,000.
type ShareFactors struct {
	CPUTime, RunTime, RunJob resmgr.Amount
	// History is the time in which past CPU hours fall to a tenth, from a minute to a year.
	History time.Duration
}

var defaultFactors = ShareFactors{CPUTime: resmgr.One * 7 / 10, RunTime: resmgr.One * 7 / 10, RunJob: 3 * resmgr.One, History: 5 * time.Hour}

// FactorsOf returns the factors that apply in a queue: those of the queue whose Shares govern it, else the
// configuration's, else LSF's defaults.
func (cfg Config) FactorsOf(queue string) ShareFactors {
	var own *ShareFactors
	for i := range cfg.Queues {
		if q := &cfg.Queues[i]; q.Name == queue || slices.Contains(q.ShareQueues, queue) {
			own = cmp.Or(own, q.ShareFactors)
		}
	}
	return *cmp.Or(own, cfg.ShareFactors, &defaultFactors)
}

// ShareTree is the state of fair share in the queues that one list of shares governs.
type ShareTree struct {
	// Queues begins with the one that has the Shares.
	Queues  []string
	Factors ShareFactors
	// Holders has those that the configuration names, and the users with jobs or past use. Each comes before its
	// members, and after the siblings that have a higher priority.
	Holders []ShareHolder
}

// ShareHolder is a user or a group in a ShareTree. A group's figures include those of its members.
type ShareHolder struct {
	// Path has the groups above the holder, and then its own name.
	Path   []string
	Group  bool
	Shares int
	// Priority is as ShareFactors defines it. It is for display: the core compares whole numbers.
	Priority float64
	// Slots are those that its jobs hold, and Pending counts its jobs and array elements that wait.
	Slots, Pending int
	// CPUTime is that of ended jobs, decayed. RunTime is the time since each running job started, summed.
	CPUTime, RunTime time.Duration
}

// Shares returns each tree of fair share, in the order of the configuration.
func (c *Core) Shares() (trees []ShareTree) {
	active := c.activeHolders()
	for _, q := range c.queues {
		if len(q.Shares) == 0 {
			continue
		}
		names := []string{q.Name}
		for _, other := range c.queues {
			if other.root == q.root && other != q {
				names = append(names, other.Name)
			}
		}
		trees = append(trees, ShareTree{Queues: names, Factors: q.root.weights.ShareFactors, Holders: c.describeMembers(nil, q.root, active)})
	}
	return trees
}

// activeHolders counts the waiting jobs of each holder that has jobs or past use.
func (c *Core) activeHolders() map[*holder]int {
	pending := map[*holder]int{}
	add := func(h *holder, jobs int) {
		for ; h.parent != nil; h = h.parent {
			pending[h] += jobs
		}
	}
	for _, cl := range c.classes {
		if cl.jobCount == 0 {
			continue
		}
		for _, jobs := range cl.gated {
			add(cl.holder, jobs)
		}
	}
	for j := range c.dependents {
		add(j.class.holder, j.count(deferred))
	}
	for key := range c.usage {
		add(c.holderOf(c.queueNamed(key.queue), key.user, key.group), 0)
	}
	return pending
}

// describeMembers appends all the holders below h.
func (c *Core) describeMembers(list []ShareHolder, h *holder, active map[*holder]int) []ShareHolder {
	named := map[*holder]bool{}
	for _, share := range h.division {
		if key, own := c.entryOf(share); own {
			named[c.memberOf(h, key, share.Shares)] = true
		}
	}
	members := slices.DeleteFunc(slices.Clone(h.members), func(m *holder) bool {
		_, isActive := active[m]
		return !isActive && !named[m]
	})
	slices.SortFunc(members, func(a, b *holder) int {
		return cmp.Or(compareShares(a.shares, a.costAt(c.now), b.shares, b.costAt(c.now)), a.compare(b.holderKey))
	})
	for _, m := range members {
		list = c.describeMembers(append(list, c.describeHolder(m, active[m])), m, active)
	}
	return list
}

func (c *Core) describeHolder(h *holder, pending int) ShareHolder {
	seconds := func(n int64) time.Duration { return time.Duration(min(n, never/int64(time.Second))) * time.Second }
	described := ShareHolder{
		Group: h.group, Shares: int(h.shares), Priority: float64(h.shares) * float64(costUnit) / float64(max(h.costAt(c.now), leastCost)),
		Slots: h.slots, Pending: pending, CPUTime: seconds(h.pastAt(c.now)), RunTime: seconds(h.runSecondsAt(c.now)),
	}
	for ; h.parent != nil; h = h.parent {
		described.Path = slices.Insert(described.Path, 0, h.name)
	}
	return described
}
