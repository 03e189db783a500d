package sched

import (
	"fmt"
	"slices"
	"strings"

	"github.com/myxce/xce/resmgr"
)

func (c *Core) summarizePools(o *option, n *need) string {
	var states, notes []string
	for _, p := range n.pools {
		state := c.describePool(p, n)
		if len(n.pools) > 1 {
			state = "pool " + p.name + ": " + state
		}
		states = append(states, state)
		if m := p.meterOf(n.column); m != nil {
			notes = append(notes, c.describeOwed(m)...)
		}
	}
	summary := fmt.Sprintf("not enough %s is available: it needs %s (%s)", n.Name, c.describeNeed(o, n), strings.Join(states, "; "))
	return strings.Join(append([]string{summary}, notes...), "; ")
}

func (c *Core) describePool(p *pool, n *need) string {
	use := c.poolUse(p, n.column)
	if use.Stale != "" {
		return "the pool is stale, and starts nothing: " + use.Stale
	}
	state := c.amount(n.Name, use.Used)
	if use.Total.IsSet() {
		state += " of " + c.amount(n.Name, use.Total.Amount)
	}
	state += " in use"
	switch {
	case use.Outside.IsSet():
		state += " by our jobs, " + c.amount(n.Name, use.Outside.Amount) + " outside"
	case use.Reported.IsSet():
		state += ", " + c.amount(n.Name, use.Reported.Amount) + " reported free"
	case !p.has(n.consumable):
		state += ", no amount reported"
	}
	return state
}

// describeOwed names the victims that have not handed the resource back.
func (c *Core) describeOwed(m *meter) (notes []string) {
	var overdue, expected []string
	for _, t := range m.tasksByStart() {
		if c.holdOf(t, m).Overdue {
			overdue = append(overdue, t.ref.String())
		} else if m.isOwedBy(t) {
			expected = append(expected, t.ref.String())
		}
	}
	if len(overdue) > 0 {
		notes = append(notes, fmt.Sprintf("preempted %s did not hand %s back, so no more are preempted for it", nameJobs(overdue), m.resource.Name))
	}
	if len(expected) > 0 {
		notes = append(notes, fmt.Sprintf("%s has not come back from preempted %s yet", m.resource.Name, nameJobs(expected)))
	}
	return notes
}

func nameJobs(refs []string) string {
	switch {
	case len(refs) == 1:
		return "job " + refs[0]
	case len(refs) > maxExamples:
		return fmt.Sprintf("jobs %s and %d more", strings.Join(refs[:maxExamples], ", "), len(refs)-maxExamples)
	}
	return "jobs " + strings.Join(refs, ", ")
}

func (c *Core) summarizeVictim(t *task) string {
	_, missing, _ := c.resumption(t)
	summary := "it was preempted, and waits to get back " + c.describeHolding(&missing)
	for i := range missing.charges {
		switch m := missing.charges[i].meter(); {
		case m == nil:
		case m.isStale():
			summary += fmt.Sprintf("; pool %s is stale: %s", m.pool.name, m.estimate.Fault)
		case m.isOwedBy(t):
			summary += "; it has not handed " + m.resource.Name + " back"
		}
	}
	return summary
}

// poolUse returns the account of a consumable resource in a pool.
func (c *Core) poolUse(p *pool, column int) ResourceUse {
	use := c.resourceUse(&p.supply, column)
	use.Available = max(0, use.Available)
	m := p.meterOf(column)
	if m == nil {
		return use
	}
	use.Stale = m.estimate.Fault
	isSized := use.Total.IsSet() || !m.live || m.learnt.Itemized
	if isSized {
		use.Total = resmgr.Number(m.size())
	}
	if isSized && !m.isStale() {
		use.Outside = resmgr.Number(m.size() - m.room())
	}
	if m.live && !m.isStale() {
		use.Reported = resmgr.Number(m.learnt.Free)
	}
	return use
}

// PoolHolders returns the jobs that have reserved or checked out a resource of a pool, in order of job.
func (c *Core) PoolHolders(poolName, resource string) (holders []PoolHolder) {
	p, column := c.poolNamed(poolName), c.columnOf(resource)
	if p == nil || column < 0 {
		return nil
	}
	m, tasks := &meter{pool: p, column: column}, c.allTasks
	if own := p.meterOf(column); own != nil {
		m, tasks = own, slices.Values(own.tasksByStart())
	}
	for t := range tasks {
		holder := PoolHolder{
			Job: t.ref, User: t.job.class.template.User, Reserved: m.amountIn(&t.granted), Charged: m.amountIn(&t.holding),
			Suspended: t.suspended != "",
		}
		if m.live {
			h := c.holdOf(t, m)
			holder.Overdue = h.Overdue
			if m.learnt.Itemized && !m.isStale() && m.learnt.At > t.started {
				holder.CheckedOut = resmgr.Number(h.Seen)
			}
		}
		if holder.Reserved+holder.Charged > 0 {
			holders = append(holders, holder)
		}
	}
	slices.SortFunc(holders, func(a, b PoolHolder) int { return a.Job.Compare(b.Job) })
	return holders
}
