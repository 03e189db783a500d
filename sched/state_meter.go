package sched

import (
	"cmp"
	"maps"
	"slices"

	"github.com/myxce/xce/resmgr"
)

// meter follows one resource of a pool that others use too.
type meter struct {
	pool     *pool
	resource *consumable
	column   int

	estimate PoolEstimate
	// live means that reports come, so that learnt is in use. Its Holds are in the meterTable.
	live   bool
	learnt PoolState
	// tasks are those that reserved the resource here, or are charged for it.
	tasks map[*task]struct{}
	// overdue counts their holds that are.
	overdue int
}

// hold overrides the presumption that a job holds what it reserved.
type hold struct {
	PoolHold
	meter *meter
}

type meterTable struct {
	// meters counts those of all pools.
	meters int
	holds  map[JobRef][]hold
}

func (s *supply) meterOf(column int) *meter {
	for _, m := range s.meters {
		if m.column == column {
			return m
		}
	}
	return nil
}

func (ch *charge) meter() *meter {
	if ch.pool == nil {
		return nil
	}
	return ch.pool.meterOf(ch.column)
}

func (m *meter) isStale() bool { return m.estimate.Fault != "" }

// size is the total from which outside use is taken.
func (m *meter) size() resmgr.Amount {
	if total := m.pool.total(m.resource); total.IsSet() {
		return total.Amount
	}
	return m.estimate.Total
}

func (m *meter) room() resmgr.Amount {
	switch {
	case m.isStale():
		return 0
	case m.live:
		return max(0, m.size()-m.estimate.Outside)
	}
	return max(0, m.size()-m.estimate.Outside-m.estimate.Unreserved)
}

// amountIn returns how much of the meter's resource a holding has.
func (m *meter) amountIn(h *holding) (sum resmgr.Amount) {
	for i := range h.charges {
		if ch := &h.charges[i]; ch.pool == m.pool && ch.column == m.column {
			sum += ch.amount
		}
	}
	return sum
}

func (m *meter) tasksByStart() []*task {
	return slices.SortedFunc(maps.Keys(m.tasks), func(a, b *task) int { return a.compareStarts(&b.tenure) })
}

// meterFor finds or makes the meter that a change names, and warns if there can be none.
func (c *Core) meterFor(poolName, resource string, live bool) *meter {
	p, column := c.poolNamed(poolName), c.columnOf(resource)
	if p == nil || column < 0 || !p.listed[c.consumables[column].index] || !c.consumables[column].Dynamic {
		c.warn("skipped a report: pool %q has no consumable, dynamic resource %q", poolName, resource)
		return nil
	}
	m := p.meterOf(column)
	if m != nil && m.live == live {
		return m
	}
	learnt := PoolState{Pool: poolName, Resource: resource}
	if m != nil {
		learnt.At = c.now // The estimate stands for a report.
	} else {
		m = &meter{pool: p, resource: &c.consumables[column], column: column, tasks: map[*task]struct{}{}}
		m.estimate = PoolEstimate{Pool: poolName, Resource: resource}
		p.meters = append(p.meters, m)
		slices.SortFunc(p.meters, func(a, b *meter) int { return a.column - b.column })
		c.meters++
	}
	m.live, m.learnt = live, learnt
	c.startAfresh(m)
	return m
}

// dropMeters returns a pool to plain amounts.
func (c *Core) dropMeters(p *pool) {
	dropped := p.meters
	p.meters, c.meters = nil, c.meters-len(dropped)
	for _, m := range dropped {
		c.startAfresh(m)
	}
}

// startAfresh forgets the meter's holds, and charges every task that it concerns again.
func (c *Core) startAfresh(m *meter) {
	for ref := range c.holds {
		c.dropHold(ref, m)
	}
	m.overdue = 0
	var concerned []*task
	for t := range c.allTasks {
		if m.amountIn(&t.granted)+m.amountIn(&t.holding) > 0 {
			concerned = append(concerned, t)
		}
	}
	for _, t := range concerned {
		c.detach(t)
		c.attach(t)
	}
}

// remeasure follows a change of a meter's estimate.
func (c *Core) remeasure(m *meter) {
	if m.pool.room[m.column] != m.room() {
		m.pool.room[m.column] = m.room()
		c.loadVersion++
	}
}

// trackMeters keeps the tasks of meters, as a task is attached or, with a sign of -1, detached.
func (c *Core) trackMeters(t *task, sign int) {
	for _, h := range c.holds[t.ref] {
		if h.Overdue {
			h.meter.overdue += sign
		}
	}
	for _, charges := range [][]charge{t.granted.charges, t.holding.charges} {
		for i := range charges {
			switch m := charges[i].meter(); {
			case m == nil:
			case sign > 0:
				m.tasks[t] = struct{}{}
			default:
				delete(m.tasks, t)
			}
		}
	}
}

// holdOf returns what the task is taken to hold.
func (c *Core) holdOf(t *task, m *meter) PoolHold {
	for _, h := range c.holds[t.ref] {
		if h.meter == m {
			return h.PoolHold
		}
	}
	return m.presumedHold(t)
}

func (m *meter) presumedHold(t *task) PoolHold {
	if !m.live && m.expectsBack(t) {
		return PoolHold{Job: t.ref}
	}
	presumed := PoolHold{Job: t.ref, Amount: m.amountIn(&t.granted)}
	if m.learnt.Itemized {
		presumed.Seen = presumed.Amount
	}
	return presumed
}

// expectsBack reports whether the task is a victim that is to give the resource up.
func (m *meter) expectsBack(t *task) bool {
	return t.suspended == CausePreempted && m.resource.Preemptable
}

func (c *Core) setHold(t *task, m *meter, h PoolHold) {
	if h == c.holdOf(t, m) {
		return
	}
	c.detach(t)
	c.dropHold(t.ref, m)
	if h != m.presumedHold(t) {
		c.holds[t.ref] = append(c.holds[t.ref], hold{h, m})
		slices.SortFunc(c.holds[t.ref], func(a, b hold) int {
			return cmp.Or(cmp.Compare(a.meter.pool.name, b.meter.pool.name), a.meter.column-b.meter.column)
		})
	}
	c.attach(t)
}

func (c *Core) dropHold(ref JobRef, m *meter) {
	c.holds[ref] = slices.DeleteFunc(c.holds[ref], func(h hold) bool { return h.meter == m })
	if len(c.holds[ref]) == 0 {
		delete(c.holds, ref)
	}
}

// presumeCheckouts is for a detached task that resumes, and so may take again what it reserved.
func (c *Core) presumeCheckouts(t *task) {
	for i, h := range c.holds[t.ref] {
		c.holds[t.ref][i].Amount = max(h.Amount, h.meter.amountIn(&t.granted))
	}
}

// withHolds raises the charges in h to what the task is taken to hold.
func (c *Core) withHolds(t *task, h holding) holding {
	for i := range t.granted.charges {
		if m := t.granted.charges[i].meter(); m != nil {
			m.raise(&h, t, c.holdOf(t, m).Amount)
		}
	}
	for _, held := range c.holds[t.ref] {
		held.meter.raise(&h, t, held.Amount)
	}
	return h
}

// raise makes a holding of the task have at least so much. It leaves the slice that h had as it was.
func (m *meter) raise(h *holding, t *task, least resmgr.Amount) {
	missing := least - m.amountIn(h)
	if missing <= 0 {
		return
	}
	h.charges = slices.Clone(h.charges)
	i := slices.IndexFunc(h.charges, func(ch charge) bool { return ch.pool == m.pool && ch.column == m.column })
	if i < 0 {
		h.charges = append(h.charges, charge{host: t.granted.seats[0].host, pool: m.pool, column: m.column, amount: missing})
		return
	}
	h.charges[i].amount += missing
}

func (e PoolEstimate) applyTo(c *Core) {
	if m := c.meterFor(e.Pool, e.Resource, false); m != nil {
		e.Total, e.Outside, e.Unreserved = max(0, e.Total), max(0, e.Outside), max(0, e.Unreserved)
		m.estimate = e
		c.remeasure(m)
	}
}

func (s PoolState) applyTo(c *Core) {
	m := c.meterFor(s.Pool, s.Resource, true)
	if m == nil {
		return
	}
	m.learnt = s
	m.learnt.Holds = nil
	for _, h := range s.Holds {
		if t := c.taskOf(h.Job); t != nil {
			c.setHold(t, m, h)
		}
	}
	c.remeasure(m)
}

func (c *Core) taskOf(ref JobRef) *task {
	j, position, err := c.findLive(ref)
	if err != nil {
		return nil
	}
	return j.task(position)
}

// saveMeters returns the changes that rebuild the meters, once the jobs are in place.
func (c *Core) saveMeters() (changes []Change) {
	holds := map[*meter][]PoolHold{}
	for _, ref := range slices.SortedFunc(maps.Keys(c.holds), JobRef.Compare) {
		for _, h := range c.holds[ref] {
			holds[h.meter] = append(holds[h.meter], h.PoolHold)
		}
	}
	for m := range c.allMeters {
		changes = append(changes, m.estimate)
		if m.live {
			state := m.learnt
			state.Holds = holds[m]
			changes = append(changes, state)
		}
	}
	return changes
}

func (c *Core) allMeters(yield func(*meter) bool) {
	if c.meters == 0 {
		return
	}
	for _, p := range c.pools {
		for _, m := range p.meters {
			if !yield(m) {
				return
			}
		}
	}
}

func (c *Core) estimates() (all []PoolEstimate) {
	for m := range c.allMeters {
		all = append(all, m.estimate)
	}
	return all
}

// estimatesSince returns those that differ from an earlier result of estimates.
func (c *Core) estimatesSince(before []PoolEstimate) (changed []PoolEstimate) {
	i := 0
	for m := range c.allMeters {
		if i >= len(before) || before[i] != m.estimate {
			changed = append(changed, m.estimate)
		}
		i++
	}
	return changed
}
