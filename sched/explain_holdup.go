package sched

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Holdup is all that keeps some jobs from running. A Reason names only the first obstacle, which may hide others.
type Holdup struct {
	// Hindrances would each keep the jobs waiting by itself. Slots come first, and the rest by name.
	Hindrances []Hindrance
	// Behind means that the jobs fit, and wait behind a job that has these Hindrances.
	Behind bool
	// Suspended means that the jobs have started.
	Suspended bool
	// Jobs counts jobs and array elements.
	Jobs int
}

// Hindrance is one thing that keeps a job from running.
type Hindrance struct {
	Reason Reason
	// For CauseResource, these say where the resource is: held by our jobs, used outside the scheduler, or not
	// known, because its report is stale.
	Held, Outside, Stale bool
}

// String is, for example, "slots and resource(vcs)" or "suspended: load(r1m)".
func (h Holdup) String() string {
	names := make([]string, len(h.Hindrances))
	for i, hindrance := range h.Hindrances {
		names[i] = hindrance.Reason.String()
	}
	text := strings.Join(names, " and ")
	if h.Suspended && text != string(CausePreempted) {
		return "suspended: " + text
	}
	return text
}

func holdupFor(reason Reason) Holdup { return Holdup{Hindrances: []Hindrance{{Reason: reason}}} }

// Holdups groups all the jobs that wait or are suspended, most first. It may cost as much as a round.
func (c *Core) Holdups() (holdups []Holdup) {
	add := func(h Holdup, jobs int) {
		i := slices.IndexFunc(holdups, func(known Holdup) bool {
			return known.Behind == h.Behind && known.Suspended == h.Suspended && slices.Equal(known.Hindrances, h.Hindrances)
		})
		if i < 0 {
			i, holdups = len(holdups), append(holdups, h)
		}
		holdups[i].Jobs += jobs
	}
	finder := holdupFinder{core: c}
	c.eachWait(func(cl *class, reason Reason, jobs int) { add(finder.ofWaiting(cl, reason), jobs) })
	for t := range c.suspended.Scan {
		add(c.holdupOfSuspended(t), 1)
	}
	slices.SortFunc(holdups, func(a, b Holdup) int { return cmp.Or(cmp.Compare(b.Jobs, a.Jobs), cmp.Compare(a.String(), b.String())) })
	return holdups
}

// Holdup says all that keeps one job from running. It is zero for a job that runs, has ended or is not known.
// For index 0 of an array it speaks of the first element that waits.
func (c *Core) Holdup(ref JobRef) Holdup {
	j, position, ok := c.findForInspection(ref)
	if !ok || position < 0 {
		return Holdup{}
	}
	var h Holdup
	switch t := j.task(position); {
	case t != nil && t.suspended != "":
		h = c.holdupOfSuspended(t)
	case j.state(position) == waiting && j.counted.inLine():
		finder := holdupFinder{core: c}
		h = finder.ofWaiting(j.class, c.emptyPass().reason(j, position))
	case j.state(position).waits():
		h = holdupFor(c.emptyPass().reason(j, position))
	default:
		return Holdup{}
	}
	h.Jobs = 1
	return h
}

func (c *Core) holdupOfSuspended(t *task) Holdup {
	h := holdupFor(cmp.Or(c.keepsSuspended(t), Reason{Cause: t.suspended}))
	h.Suspended = true
	return h
}

// holdupFinder works out the holdups of waiting jobs between two rounds.
type holdupFinder struct {
	core *Core
	// blocked has the jobs that others may not delay, once searched is set.
	blocked  []blockedJob
	searched bool
}

type blockedJob struct {
	class      *class
	hindrances []Hindrance
}

// ofWaiting starts from the first obstacle. cl is nil for jobs that are in no line.
func (f *holdupFinder) ofWaiting(cl *class, first Reason) Holdup {
	if first.Cause == CauseReserved {
		return Holdup{Hindrances: f.ahead(cl), Behind: true}
	}
	h := Holdup{Hindrances: f.core.hindrances(cl, first)}
	if f.core.config.Policy == FCFS && (first.Cause == CauseSlots || first.Cause == CauseResource) {
		// With all that it lacks, it still could not pass the job at which the line stops.
		if blocked := f.blockedBefore(cl); blocked != nil {
			h.Hindrances = inOrder(append(h.Hindrances, blocked.hindrances...))
		}
	}
	return h
}

// ahead returns what is lacked by the job for which a class that fits is kept waiting.
func (f *holdupFinder) ahead(cl *class) []Hindrance {
	if blocked := f.blockedBefore(cl); blocked != nil {
		return blocked.hindrances
	}
	for t := range f.core.suspended.Scan {
		if lacks := f.core.lackedToResume(t); len(lacks) > 0 {
			return lacks
		}
	}
	return []Hindrance{{Reason: Reason{Cause: CauseReserved}}}
}

// blockedBefore returns the blocked job that the class contends with: for a pool, or else for hosts, or else the first.
func (f *holdupFinder) blockedBefore(cl *class) *blockedJob {
	c := f.core
	if !f.searched {
		f.searched = true
		for _, ref := range slices.SortedFunc(maps.Keys(c.reservedStarts()), JobRef.Compare) {
			other := c.jobs.get(ref.ID).class
			if first := c.emptyPass().classReason(other); first.Cause != CauseReserved {
				f.blocked = append(f.blocked, blockedJob{other, c.hindrances(other, first)})
			}
		}
	}
	if len(f.blocked) == 0 {
		return nil
	}
	isOwnPool := func(h Hindrance) bool {
		return c.isAboutPool(h.Reason) && c.likeliestOption(cl).needOf(c.columnOf(h.Reason.Subject)) != nil
	}
	for _, contends := range []func(blockedJob) bool{
		func(b blockedJob) bool { return slices.ContainsFunc(b.hindrances, isOwnPool) },
		func(b blockedJob) bool {
			lacksHosts := slices.ContainsFunc(b.hindrances, func(h Hindrance) bool { return !c.isAboutPool(h.Reason) })
			return lacksHosts && b.class.shape.domain.members.overlaps(cl.shape.domain.members)
		},
	} {
		if i := slices.IndexFunc(f.blocked, contends); i >= 0 {
			return &f.blocked[i]
		}
	}
	return &f.blocked[0]
}
