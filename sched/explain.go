package sched

import "slices"

const (
	maxHolders = 10
	// maxSurveyedHosts is the largest cluster for which Reason counts hosts, as Explain always does.
	maxSurveyedHosts = 500
)

// Reason says in short why a job waits or is suspended. It is zero for any other job.
// For index 0 of an array it speaks of the first element that waits.
// The work is shared among jobs that ask for the same, so it suits long listings.
func (c *Core) Reason(ref JobRef) (reason Reason, summary string) {
	j, position, ok := c.findForInspection(ref)
	if !ok {
		return Reason{}, ""
	}
	return c.summarize(j, position)
}

func (c *Core) findForInspection(ref JobRef) (j *job, position int, ok bool) {
	j = c.jobs.get(ref.ID)
	if j == nil || j.class == nil {
		return nil, 0, false
	}
	if j.array == nil || ref.Index != 0 {
		position, ok = j.position(ref.Index)
		return j, position, ok
	}
	position = slices.IndexFunc(j.array.states, elementState.waits)
	if position < 0 {
		position = slices.Index(j.array.states, running)
	}
	return j, position, true
}

// Explain says in full why a job waits or is suspended, from the same tests that decide. It reports false if the
// core has no such job. For index 0 of an array it speaks of the first element that waits.
func (c *Core) Explain(ref JobRef) (Explanation, bool) {
	j, position, ok := c.findForInspection(ref)
	if !ok {
		return Explanation{}, false
	}
	var e Explanation
	e.Reason, e.Summary = c.summarize(j, position)
	cl := j.class
	if t := j.task(position); t != nil {
		if e.Reason.Cause == CausePreempted && !t.evicted {
			c.addHolders(&e, c.holdsWhatWasYielded(t))
		}
		return e, true
	}
	if e.Reason.Cause != "" {
		e.Note = c.strategyNote(j)
	}
	switch e.Reason.Cause {
	case CauseNever, CauseDelay:
		e.Hosts = c.survey(nil, c.emptyPass().culprit(c.likeliestOption(cl)), atBest)
	case CauseLimit:
		c.addHolders(&e, countsAgainst(c.emptyPass().limitInTheWay(cl, c.likeliestOption(cl)).counter))
	case CauseSlots, CauseResource, CauseHosts, CauseElastic:
		o := c.emptyPass().culprit(c.likeliestOption(cl))
		e.Summary = c.summarizeClass(cl, e.Reason, false) + c.describeDelays(j)
		if c.emptyPass().poolInTheWay(o) == nil {
			e.Hosts = c.survey(cl, o, present)
		}
		c.addHolders(&e, c.holdsWhatIsShort(o, e.Reason))
		e.ReservedStart, e.Reserved = c.reservedStarts()[j.ref(position)]
	case CauseAdvanceReservation:
		if cl.booking == nil || cl.booking.active {
			e.Hosts = c.survey(cl, c.likeliestOption(cl), present)
			e.ReservedStart, e.Reserved = c.reservedStarts()[j.ref(position)]
		}
	case CauseReserved:
		c.explainReserved(&e, j.ref(position))
	}
	return e, true
}

// reservedStarts returns the reserved start of each job that has one, or 0 if it is unknown, by going through a pass
// and dropping it. Under fcfs it has the job at which the pass stops.
func (c *Core) reservedStarts() map[JobRef]int64 {
	if c.pass.reservedStartsEpoch == c.epoch {
		return c.pass.reservedStarts
	}
	p := c.openPass()
	p.reservedStarts, p.reservedStartsEpoch, p.thorough = map[JobRef]int64{}, c.epoch, true
	if c.picker == nil {
		p.schedule()
	}
	p.noteReservedStarts()
	p.close()
	return p.reservedStarts
}

func (p *Pass) noteReservedStarts() {
	if cl := p.stopped; cl != nil {
		j := cl.line[cl.next]
		p.reservations = append(p.reservations, &reservation{class: cl, job: j.ref(j.nextUnpicked())})
	}
	for _, r := range p.reservations {
		p.computeReservation(r)
		if r.projection != nil {
			p.reservedStarts[r.job] = known(r.time)
		}
	}
}

// known turns never into 0, as callers see it.
func known(t int64) int64 {
	if t == never {
		return 0
	}
	return t
}
