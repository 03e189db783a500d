package sched

import (
	"slices"

	"github.com/myxce/xce/resmgr"
)

// Pass is one round's view of the core. What it starts goes to an overlay, and becomes state only when the
// round's decisions are committed. It is valid only during the call of a Picker.
type Pass struct {
	core      *Core
	serial    uint64
	decisions []Decision

	// undo lists the overlay's changes of accounts, and pickedJobs the jobs that it has started part of.
	undo       []overlayEntry
	pickedJobs []*job
	// pickedFirst means that one of them is First.
	pickedFirst bool
	// tenures are those that the overlay has begun, in place of the tasks in altered where there was one.
	tenures []outline
	altered map[*task]bool
	// owed is what the overlay's victims have yet to hand back, and claims has the jobs that wait for such licences.
	owed   []charge
	claims map[JobRef]bool
	// debts is nil, or sums by meter what the victims of earlier rounds and of this one owe.
	debts  map[*meter]resmgr.Amount
	putOff []putOff

	reservations []*reservation
	claimedHosts bitset
	claimedPools []poolColumn
	// awaitedHosts are those of the jobs that have a reservation beyond a weekly booking.
	awaitedHosts bitset
	// stopped is the class at which fcfs stopped.
	stopped *class
	// thorough makes the pass go on when no slot is free, so as to make every reservation.
	thorough bool
	// planning means that the pass only finds out which elastic hosts are needed.
	planning bool
	// overtaken means that a job has started ahead of one that could not.
	overtaken bool
	budget    budget
	deadEnd   deadEnd
	// rank is the strategy's order for the classes that the pass is now going through, if it has one.
	rank func(View, Job) int64
	// putsOffBackfill makes a job that would backfill wait until all of its tier have had their turn.
	putsOffBackfill bool

	// The rest is scratch space, and what inspection caches.
	tenureStore         []tenure
	seats               []seat
	charges             []charge
	bindings            []*reservation
	scored              []scoredHost
	ordered             []hostID
	spareProjections    []*projection
	values              hostValues
	empty, yielding     account
	reservedStarts      map[JobRef]int64
	reservedStartsEpoch uint64
}

type overlayEntry struct {
	holding holding
	sign    int
	// limited is the class whose limits were charged too, if any.
	limited *class
}

// pick decides a round on the overlay, and leaves the state as it found it.
// again says that another round may decide more, though nothing changes.
func (c *Core) pick(steps int) (decisions []Decision, again bool) {
	p := c.openPass()
	p.budget = budget{steps: steps, skip: c.sweep.Skip}
	p.suspend()
	p.resumeInPlace()
	if c.picker != nil {
		for _, t := range c.tiers {
			p.resumeVictims(t)
		}
		c.picker(p)
	} else {
		p.schedule()
	}
	c.sweep, again = p.budget.next(c.sweep, c.changed || len(p.decisions) > 0)
	again = again || p.budget.failures > 0 && p.mayHaveReordered()
	p.pendFreshJobs()
	c.fresh, c.reporting, c.review = emptied(c.fresh), emptied(c.reporting), false
	// A job that was overtaken may now find victims, or take a reservation from another.
	again = again || p.overtaken && (c.tiers[0].mayPreempt || len(c.bookings) > 0 || len(p.reservations) > 0 && c.canShiftReservations())
	return p.close(), again
}

// mayHaveReordered reports whether the pass's decisions can change the order of the jobs that failed in it. A strategy
// may rank by anything, and the start of a job that is First counts toward fair share only from the next pass on.
func (p *Pass) mayHaveReordered() bool {
	if p.core.strategy.ranks() {
		return len(p.decisions) > 0
	}
	return p.pickedFirst
}

func (c *Core) openPass() *Pass {
	p := &c.pass
	p.serial++
	p.stopped, p.thorough, p.overtaken, p.budget, p.rank = nil, false, false, budget{}, nil
	p.deadEnd, p.pickedFirst = deadEnd{}, false
	return p
}

// close drops the overlay.
func (p *Pass) close() []Decision {
	p.rollBack(0)
	for _, j := range p.pickedJobs {
		j.picked = 0
		if j.array != nil {
			clear(j.array.picked)
			j.array.nextPick = 0
		}
	}
	p.dropReservations()
	if len(p.altered) > 0 {
		for t := range p.altered {
			p.core.trackVictims(t, +1)
		}
		p.altered = nil
	}
	p.core.dropIdleIndexes()
	p.debts, p.putOff = nil, nil
	p.owed, p.claims, p.tenureStore = nil, nil, emptied(p.tenureStore)
	decisions := p.decisions
	p.decisions, p.undo, p.pickedJobs, p.tenures = nil, emptied(p.undo), emptied(p.pickedJobs), emptied(p.tenures)
	return decisions
}

func (p *Pass) overlay(o overlayEntry) {
	p.undo = append(p.undo, o)
	p.applyEntry(&p.undo[len(p.undo)-1], +1)
}

func (p *Pass) applyEntry(o *overlayEntry, sign int) {
	p.core.overlay(&o.holding, sign*o.sign)
	if o.limited != nil && o.limited.isLimited() {
		p.core.countAgainstLimits(o.limited, &o.holding, sign*o.sign)
	}
}

func (p *Pass) rollBack(length int) {
	for i := len(p.undo) - 1; i >= length; i-- {
		p.applyEntry(&p.undo[i], -1)
	}
	clear(p.undo[length:])
	p.undo = p.undo[:length]
}

// alter replaces a task's tenure for the rest of the pass.
func (p *Pass) alter(t *task, end int64, h holding) {
	if p.altered == nil {
		p.altered = map[*task]bool{}
	}
	p.altered[t] = true
	p.core.trackVictims(t, -1)
	if t.suspended == CausePreempted {
		p.debts = nil
	}
	p.beginTenure(tenure{end: end, started: t.started, ref: t.ref, holding: h})
}

func (p *Pass) beginTenure(t tenure) {
	p.tenureStore = append(p.tenureStore, t)
	p.tenures = append(p.tenures, outlineOf(&p.tenureStore[len(p.tenureStore)-1], nil))
}

// schedule is the built-in picker.
func (p *Pass) schedule() {
	c := p.core
	if c.membersMayStart {
		p.scheduleMembers()
	}
	for _, t := range c.tiers {
		p.resumeVictims(t)
		switch {
		case !p.goesOn(t):
		case c.strategy.ranks():
			p.scheduleRanked(t)
		default:
			p.lineUp(t, nil)
			p.visitInTurn(t)
		}
	}
}

func (p *Pass) goesOn(t *tier) bool { return p.stopped == nil && !p.budget.cut && p.hasUseFor(t) }

// hasUseFor reports whether a visit to a class of the tier could lead to anything.
func (p *Pass) hasUseFor(t *tier) bool {
	return p.thorough || (t.mayPreempt || p.core.freeSlots > 0) && !p.isAtDeadEnd() && !p.isHeldByLimits()
}

func (p *Pass) visitInTurn(t *tier) {
	t.inTurn(func(cl *class) bool {
		if !p.budget.visits() {
			return !p.budget.cut
		}
		p.budget.spend(p.visit(cl))
		return p.goesOn(t)
	})
}

// visit gives a class its turn, and another if a job of it has been placed.
func (p *Pass) visit(cl *class) (started bool) {
	if cl.booking != nil {
		return false // scheduleMembers has done that, if it was time
	}
	placed, started := p.try(cl)
	if placed && cl.next < len(cl.line) {
		p.enqueue(cl)
	}
	return started
}

// try tries to start the class's next job. One that is placed and has not started has a claim.
func (p *Pass) try(cl *class) (placed, started bool) {
	cl.examined = p.serial
	if cl.isLimited() && !p.core.plain && p.isSpent(cl.quota) {
		return false, false
	}
	j := cl.line[cl.next]
	h, ok := p.place(cl, heedAll)
	if ok && p.putsOffBackfill && p.contends(cl.shape) {
		cl.lane.backfill = append(cl.lane.backfill, cl)
		return false, false
	}
	ready := true
	if !ok && (len(cl.shape.queue.victims) > 0 || p.core.isOverrun(cl.booking)) {
		h, ok, ready = p.makeRoom(cl, j.ref(j.nextUnpicked()))
	}
	if !ok {
		p.wait(cl, j)
		return false, false
	}
	if ready {
		p.dispatch(j, j.nextUnpicked(), h)
	} else {
		p.claim(j, j.nextUnpicked(), h)
	}
	cl.lane.holder.charge(h.slots())
	if !p.canStartMore(j) {
		cl.next++
	}
	return true, ready
}

func (p *Pass) canStartMore(j *job) bool {
	return int(j.picked) < j.count(waiting) && p.core.gateOf(j, int(j.picked)) == gateOpen
}

func (j *job) isPicked(position int) bool {
	return j.picked > 0 && (j.array == nil || j.array.picked[position])
}

// nextUnpicked returns the first waiting element that the pass has not started. There must be one.
func (j *job) nextUnpicked() int {
	a := j.array
	if a == nil {
		return 0
	}
	position := max(a.nextPick, a.lowestWaiting)
	for a.states[position] != waiting || a.picked[position] {
		position++
	}
	if j.picked > 0 {
		a.nextPick = position
	}
	return position
}

func (p *Pass) dispatch(j *job, position int, h holding) {
	p.overtaken = p.overtaken || p.budget.failures > 0
	p.occupy(j, position, h)
	if !p.planning {
		p.decisions = append(p.decisions, Decision{Kind: Dispatch, Job: j.ref(position), Allocation: p.core.allocationOf(&h)})
	}
}

// claim keeps a place for a job for the rest of the pass, and does not start it.
func (p *Pass) claim(j *job, position int, h holding) {
	if p.claims == nil {
		p.claims = map[JobRef]bool{}
	}
	p.claims[j.ref(position)] = true
	p.occupy(j, position, h)
}

// occupy puts a waiting element on the overlay.
func (p *Pass) occupy(j *job, position int, h holding) {
	c := p.core
	j.picked++
	if j.picked == 1 {
		p.pickedJobs = append(p.pickedJobs, j)
		p.pickedFirst = p.pickedFirst || j.class.template.First
	}
	if j.array != nil {
		j.array.picked[position] = true
	}
	t := tenure{end: c.estimatedEnd(j.class.runLimit, c.now, 0), started: c.now, ref: j.ref(position), holding: h}
	p.tellReservations(&h, t.end)
	p.overlay(overlayEntry{h, +1, j.class})
	p.beginTenure(t)
}

// pendFreshJobs gives a PEND to whatever the round sees for the first time and has not started.
func (p *Pass) pendFreshJobs() {
	c := p.core
	c.epoch++
	if len(c.fresh) > 1 {
		slices.SortFunc(c.fresh, compareJobs)
	}
	p.decisions = slices.Grow(p.decisions, max(0, len(c.fresh)-len(p.pickedJobs)))
	for _, j := range slices.Compact(c.fresh) {
		if d, waits := p.pendOf(j); waits {
			p.decisions = append(p.decisions, d)
		}
	}
}

func (p *Pass) pendOf(j *job) (d Decision, waits bool) {
	var indices []int
	for position := range j.size() {
		if !j.state(position).waits() || j.isPicked(position) && !p.claims[j.ref(position)] {
			continue
		}
		if !waits {
			d, waits = Decision{Kind: Pend, Job: j.ref(position), Reason: p.reason(j, position)}, true
		}
		if j.array != nil {
			indices = append(indices, j.array.indices[position])
		}
	}
	d.Indices = RangesOf(indices)
	return d, waits
}
