package sched

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/resreq"
)

func (c *Core) summarize(j *job, position int) (Reason, string) {
	if t := j.task(position); t != nil {
		return c.summarizeSuspension(t)
	}
	if !j.state(position).waits() {
		return Reason{}, ""
	}
	reason := c.emptyPass().reason(j, position)
	switch reason.Cause {
	case CauseBackoff:
		until := later(c.backoffs[j.ref(position)].Until, time.Second-1)
		return reason, "it was requeued for its exit code, and may not start again before " + c.clockTime(until)
	case CauseHeld:
		if c.backoffs[j.ref(position)].Capped {
			return reason, "it has been requeued for its exit code as often as its queue allows, and is held until it is resumed"
		}
		return reason, "it is held until it is resumed"
	case CauseBeginTime:
		return reason, "it may not begin before " + c.clockTime(j.begin)
	case CauseThrottle:
		return reason, fmt.Sprintf("its array runs %d elements, and may run %d at once", j.count(running), j.array.throttle)
	case CauseDependency:
		return reason, summarizeDependency(j.dependency, reason)
	}
	if c.backsOff(j, position) {
		return reason, c.summarizeClass(j.class, reason, false)
	}
	if cl := j.class; cl.summary == "" {
		cl.summary = c.summarizeClass(cl, reason, len(c.hosts) <= maxSurveyedHosts)
	}
	return reason, j.class.summary + c.describeDelays(j)
}

func (c *Core) clockTime(t int64) string {
	return time.Unix(0, t).In(time.FixedZone("", c.zone)).Format(time.DateTime)
}

func summarizeDependency(d *dependency, reason Reason) string {
	const shown = 200
	text := ShowDependency(d.text)
	if len(text) > shown {
		text = text[:shown] + "..."
	}
	switch {
	case d.fault != nil:
		return d.fault.Error()
	case reason.Subject == subjectImpossible:
		return "its dependency " + text + " can never be met"
	}
	return "its dependency " + text + " is not met yet"
}

func (c *Core) summarizeSuspension(t *task) (Reason, string) {
	if t.suspended == "" {
		return Reason{}, ""
	}
	switch reason := c.keepsSuspended(t); {
	case reason.Cause == CauseHeld:
		return reason, "it is stopped until it is resumed"
	case reason.Cause == CauseWindow:
		return reason, fmt.Sprintf("the run window of queue %s (%s) is closed", reason.Subject, t.queue().RunWindow)
	case reason.Cause == CauseLocked:
		return reason, "host " + reason.Subject + " is locked" + quotedComment(c.hostByName[reason.Subject])
	case reason.Cause == CauseHosts:
		return reason, "host " + reason.Subject + " is unavailable"
	case reason.Cause == CauseAdvanceReservation:
		return reason, "it was preempted, and advance reservation " + reason.Subject + " has its slots"
	case reason.Cause == CauseLoad:
		return reason, reason.Subject + " is past its threshold on a host of the job"
	case t.evicted:
		return reason, "it was preempted, and is being requeued"
	case t.suspended == CausePreempted:
		return Reason{Cause: CausePreempted}, c.summarizeVictim(t)
	}
	if _, missing := c.retaken(t); len(missing.charges) > 0 {
		return Reason{Cause: t.suspended}, "it resumes once it gets back " + c.describeHolding(&missing)
	}
	return Reason{Cause: t.suspended}, "it is about to resume"
}

func (c *Core) summarizeClass(cl *class, reason Reason, surveyed bool) string {
	s := cl.shape
	switch reason.Cause {
	case CauseInvalid:
		return "the configuration no longer allows it: " + s.fault.Error()
	case CauseQueueInactive:
		return "queue " + s.queue.Name + " is inactive"
	case CauseWindow:
		if !s.queue.dispatchWindow.isOpen() {
			return fmt.Sprintf("the dispatch window of queue %s (%s) is closed", s.queue.Name, s.queue.DispatchWindow)
		}
		return fmt.Sprintf("the run window of queue %s (%s) is closed", s.queue.Name, s.queue.RunWindow)
	case CauseAdvanceReservation:
		return c.summarizeBooking(cl, c.bookingNamed(reason.Subject))
	case CauseElastic:
		return c.summarizeElastic(c.elasticPoolNamed(reason.Subject))
	case CauseUnexamined:
		return "it fits, and the scheduler has not come to it yet"
	case CauseReserved:
		return "it fits, but what it would take is kept for a job ahead of it"
	}
	if s.hasAlternatives() {
		return c.summarizeAlternatives(cl, surveyed)
	}
	o := c.likeliestOption(cl)
	switch reason.Cause {
	case CauseNever:
		return c.summarizeNever(o)
	case CauseLimit:
		return c.summarizeBreach(cl, c.emptyPass().limitInTheWay(cl, o))
	}
	part := c.emptyPass().culprit(o)
	return termPrefix(o, part) + c.summarizeShortage(cl, part, reason, surveyed)
}

// summarizeShortage is for an option that pools or hosts have too little for at present.
func (c *Core) summarizeShortage(cl *class, o *option, reason Reason, surveyed bool) string {
	if n := c.emptyPass().poolInTheWay(o); n != nil {
		return c.summarizePools(o, n)
	}
	summary := "no suitable host takes jobs now"
	switch reason.Cause {
	case CauseHosts:
		if reason.Subject == subjectUpgrade {
			summary = "the worker of a host that would suit it must be upgraded first"
		}
	case CauseSlots:
		summary = "it needs " + o.describeSlots() + ", and too few are free"
	case CauseResource:
		summary = "not enough " + reason.Subject + " is available"
		if n := o.needOf(c.columnOf(reason.Subject)); n != nil {
			summary += ": it needs " + c.describeNeed(o, n) + n.gpus.describe(c)
		} else if reason.Subject == cpuResource && o.cpus != nil {
			summary += ": it needs " + o.cpus.describe()
		}
	}
	if !surveyed {
		return summary
	}
	return summary + " (" + joinCounts(c.survey(cl, o, present)) + ")"
}

func (c *Core) summarizeBreach(cl *class, b breach) string {
	l := b.counter.limit
	most, whose := l.Caps[b.cap], ""
	if l.PerUser {
		whose = " for user " + cl.template.User
	}
	if l.PerHost {
		whose += " on each host"
	}
	return fmt.Sprintf("%s allows %s=%s%s: %s in use, and it needs %s", l, most.Name,
		c.amount(most.Name, most.Value.Amount), whose, c.amount(most.Name, b.counter.used[b.cap]), c.amount(most.Name, b.asked))
}

func (c *Core) summarizeNever(o *option) string {
	if o.compound != nil {
		return c.summarizeTermsNever(o)
	}
	s := o.shape
	for i := range o.poolNeeds {
		n, most := &o.poolNeeds[i], resmgr.Amount(0)
		for _, p := range n.pools {
			most = max(most, p.ceiling(n.consumable))
		}
		if most < o.least(n.column, s.minSlots) {
			return fmt.Sprintf("no pool can ever supply %s of %s: the largest has %s", c.describeNeed(o, n), n.Name, c.amount(n.Name, most))
		}
		if hostsAlone := (option{shape: s, hostNeeds: o.hostNeeds}); n.scope == resreq.ScopeHost && c.fitsEmpty(&hostsAlone, nil, 0, atBest) {
			return fmt.Sprintf("no pool can ever supply %s of %s for each host that its %s would take: the largest has %s",
				c.describeNeed(o, n), n.Name, s.describeSlots(), c.amount(n.Name, most))
		}
	}
	s.domain.update(c)
	counts := c.survey(nil, o, atBest)
	if len(counts) == 0 {
		return "the cluster has no hosts"
	}
	if names := c.avoidedHosts(s); len(names) > 0 {
		return summarizeExclusions(s, names)
	}
	for i := range o.hostNeeds {
		n, most, suitable := &o.hostNeeds[i], resmgr.Amount(0), false
		if summary := c.summarizeNoGPUs(o, n); summary != "" {
			return summary
		}
		for _, h := range c.hosts {
			if s.domain.members.has(h.id) || s.domain.outdated.has(h.id) {
				most, suitable = max(most, h.ceiling(n.consumable)), true
			}
		}
		if d := s.demand(s.minSlots); suitable && most < n.total(min(d.unit, s.minSlots), 1) {
			return fmt.Sprintf("no host can ever supply %s of %s: the largest has %s", c.describeNeed(o, n), n.Name, c.amount(n.Name, most))
		}
	}
	return fmt.Sprintf("no host can ever meet its request for %s (%s)", s.describeSlots(), joinCounts(counts))
}

func summarizeExclusions(s *shape, names []string) string {
	listed := strings.Join(names[:min(len(names), maxExamples)], ", ")
	if len(names) > maxExamples {
		listed += fmt.Sprintf(" and %d more", len(names)-maxExamples)
	}
	if s.minSlots > 1 && slices.ContainsFunc(s.domain.members, func(word uint64) bool { return word != 0 }) {
		return "its exit codes have excluded hosts (" + listed + "), and the others are too few for it"
	}
	return "its exit codes have excluded every host that could run it (" + listed + ")"
}

func (c *Core) amount(resource string, a resmgr.Amount) string {
	if i, ok := c.catalog.Lookup(resource); ok && c.definitions[i].Memory {
		return resreq.FormatMemory(a, c.config.MemoryUnit)
	}
	return a.String()
}

func (c *Core) describeNeed(o *option, n *need) string {
	if o.compound != nil {
		return c.amount(n.Name, o.least(n.column, o.shape.minSlots)) + " for its terms together"
	}
	slots := o.shape.minSlots
	if d := o.shape.demand(slots); !n.Shared && d.single {
		slots = min(slots, d.unit)
	}
	if n.scope == resreq.ScopeTask && slots > 1 {
		return fmt.Sprintf("%d slots x %s = %s", slots, c.amount(n.Name, n.amount), c.amount(n.Name, n.total(slots, 1)))
	}
	return c.amount(n.Name, n.amount)
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func (s *shape) describeSlots() string {
	text := counted(s.minSlots, "slot")
	switch {
	case s.exclusive || s.wantsWholeHosts():
		text += " on empty hosts"
	case s.minSlots == 1:
		return text
	case s.span.Kind == resreq.SpanOneHost:
		return text + " on one host"
	case s.span.Kind == resreq.SpanTile:
		text += fmt.Sprintf(", %d to a host", s.span.Size)
	case s.span.Kind == resreq.SpanBlock:
		text += fmt.Sprintf(" in blocks of %d", s.span.Size)
	}
	if len(s.same) > 0 {
		text += " with the same " + strings.Join(s.requirement.Same, " and ")
	}
	return text
}

func (c *Core) describeHolding(h *holding) string {
	const shown = 4
	var parts []string
	for _, s := range h.seats[:min(shown, len(h.seats))] {
		parts = append(parts, counted(s.slots, "slot")+" on "+s.host.name)
	}
	if len(h.seats) > shown {
		parts = append(parts, "slots on "+counted(len(h.seats)-shown, "more host"))
	}
	for column := range c.consumables {
		if sum := h.amountIn(column, anyHost); sum > 0 {
			name := c.consumables[column].Name
			parts = append(parts, name+"="+c.amount(name, sum))
		}
	}
	return strings.Join(append(parts, c.describeDevices(h, shown)...), ", ")
}
