package sched

import "slices"

// subjectImpossible is the Subject of a dependency that can no longer be met.
const subjectImpossible = "impossible"

// subjectUpgrade is the Subject of CauseHosts if hosts would suit but for their Level.
const subjectUpgrade = "upgrade"

// emptyPass returns the pass between rounds, when its overlay is empty, for diagnosis.
func (c *Core) emptyPass() *Pass { return c.openPass() }

// reason says why a waiting element has not started, given the overlay.
func (p *Pass) reason(j *job, position int) Reason {
	gate := p.core.gateOf(j, int(j.picked))
	switch state := j.state(position); {
	case state == held:
		return Reason{Cause: CauseHeld}
	case p.core.backsOff(j, position) && j.class.hasExcludedAll(p.core):
		return Reason{Cause: CauseNever}
	case p.core.backsOff(j, position):
		return Reason{Cause: CauseBackoff}
	case gate == gateDependency || state == deferred && gate != gateBeginTime:
		if d := j.dependency; d.fault != nil || d.root.at(position).final {
			return Reason{CauseDependency, subjectImpossible}
		}
		return Reason{Cause: CauseDependency}
	case gate != gateOpen:
		return Reason{Cause: gateCauses[gate]}
	}
	return p.classReason(j.class)
}

func (p *Pass) classReason(cl *class) Reason {
	if cl.verdictEpoch != p.core.epoch {
		cl.verdict, cl.summary, cl.verdictEpoch = p.diagnose(cl), "", p.core.epoch
	}
	return cl.verdict
}

// diagnose puts the questions that placement puts, and leaves out one rule at a time to find the one that binds.
func (p *Pass) diagnose(cl *class) Reason {
	c, s := p.core, cl.shape
	p.awaitBeforeDiagnosis()
	switch {
	case s.fault != nil:
		return Reason{Cause: CauseInvalid}
	case s.queue.Inactive:
		return Reason{CauseQueueInactive, s.queue.Name}
	case !s.queue.dispatches():
		return Reason{CauseWindow, s.queue.Name}
	case cl.booking != nil && !cl.booking.active:
		return Reason{CauseAdvanceReservation, cl.booking.Name}
	case p.budget.cut && cl.examined != p.serial:
		return Reason{Cause: CauseUnexamined}
	case p.fits(cl, heedPools|heedLimits|heedBookings):
		if c.picker != nil || c.sweep.Skip > 0 || p.budget.cut {
			return Reason{Cause: CauseUnexamined}
		}
		return Reason{Cause: CauseReserved}
	}
	o := c.likeliestOption(cl)
	switch {
	case !c.canFit(o, future) && !c.canFit(o, atBest):
		return c.neverOrDelayed(s)
	case cl.isLimited():
		if b := p.limitInTheWay(cl, o); b.found() {
			return Reason{CauseLimit, b.counter.limit.Name}
		}
	}
	part := p.culprit(o)
	if n := p.poolInTheWay(part); n != nil {
		return Reason{CauseResource, n.Name}
	}
	if b := p.bookingInTheWay(cl, o); b != nil {
		return Reason{CauseAdvanceReservation, b.Name}
	}
	if pool := c.awaitedPool(part); pool != nil {
		return Reason{CauseElastic, pool.Name}
	}
	return c.hostsInTheWay(part)
}

// hasExcludedAll reports whether the hosts that the class avoids leave it too few.
func (cl *class) hasExcludedAll(c *Core) bool {
	s := cl.shape
	return s.fault == nil && c.avoidedHosts(s) != nil &&
		!slices.ContainsFunc(s.options, func(o *option) bool { return c.canFit(o, future) || c.canFit(o, atBest) })
}

// avoidedHosts returns the hosts that would suit the shape if it did not avoid them.
func (c *Core) avoidedHosts(s *shape) (names []string) {
	for _, name := range s.domain.avoid {
		if h := c.knownHost(name); h != nil && s.domain.exclusion(c, h).kind == avoided {
			names = append(names, name)
		}
	}
	return names
}

// likeliestOption returns the first alternative among those that are nearest to fitting.
func (c *Core) likeliestOption(cl *class) *option {
	options := cl.shape.options
	if len(options) == 1 {
		return options[0]
	}
	for _, test := range []func(*option) bool{
		func(o *option) bool { return c.canFit(o, future) && !cl.breachAnywhere(o, o.shape.minSlots).found() },
		func(o *option) bool { return c.canFit(o, future) },
		func(o *option) bool { return c.canFit(o, atBest) },
	} {
		if i := slices.IndexFunc(options, test); i >= 0 {
			return options[i]
		}
	}
	return options[0]
}

func (p *Pass) limitInTheWay(cl *class, o *option) breach {
	c := p.core
	if b := cl.breachAnywhere(o, o.shape.minSlots); b.found() {
		return b
	}
	if h, ok := p.place(cl, heedPools|heedBookings); ok {
		return cl.breachBy(&h)
	}
	if len(cl.hostLimits) == 0 || !c.canFit(o, future) || c.fitsEmpty(o, cl, heedLimits, future) {
		return breach{}
	}
	for _, h := range c.hostsAndProspects() {
		for _, part := range o.parts() {
			capacity, _ := c.capacity(part, h, c.emptyAccount(), future)
			if room, tightest := cl.roomUnderLimits(part, h, nil); room < capacity {
				return tightest
			}
		}
	}
	return breach{}
}

// poolInTheWay returns a shared resource for want of which the job cannot start.
func (p *Pass) poolInTheWay(o *option) *need {
	slots := o.shape.minSlots
	for i := range o.poolNeeds {
		if n := &o.poolNeeds[i]; o.isShortInEveryPool(n) {
			return n
		}
	}
	if len(o.poolNeeds) == 0 {
		return nil
	}
	o.shape.domain.update(p.core)
	h, ok := p.placeSlots(&class{shape: o.shape}, o, slots, 0)
	if !ok {
		return nil
	}
	if n := o.shortPool(h.seats[0].host, slots, trialAccount, present); n != nil && o.compound == nil {
		return n
	}
	if _, fits := p.placeSlots(&class{shape: o.shape}, o, slots, heedPools); fits {
		return nil
	}
	return &o.poolNeeds[0]
}

// hostsInTheWay blames slots only if they alone are too few.
func (c *Core) hostsInTheWay(o *option) Reason {
	if o.compound != nil {
		return c.termsInTheWay(o)
	}
	s := o.shape
	idle := c.canFit(o, future)
	if s.minSlots > c.freeSlots && idle {
		return Reason{Cause: CauseSlots}
	}
	s.domain.update(c)
	s.ranking.update(c)
	d, free, subject := s.demand(s.minSlots), tally{}, ""
	for _, id := range s.ranking.hosts {
		h := c.hosts[id]
		_, limit := c.capacity(o, h, &h.trial, present)
		name := c.resourceOf(o, limit)
		if limit.kind != fewSlots && name == "" {
			continue
		}
		if subject == "" {
			subject = name
		}
		free.add(d, h.free, +1)
		if subject != "" && free.meets(d) {
			return Reason{CauseResource, subject}
		}
	}
	if idle {
		return Reason{Cause: CauseSlots}
	}
	if c.awaitsUpgrade(o) {
		return Reason{CauseHosts, subjectUpgrade}
	}
	return Reason{Cause: CauseHosts}
}

// awaitsUpgrade reports whether the option could use a host whose Level is too low.
func (c *Core) awaitsUpgrade(o *option) bool {
	outdated := o.shape.domain.outdated
	return len(outdated) > 0 && slices.ContainsFunc(c.hosts, func(h *host) bool { return outdated.has(h.id) && c.suits(o, h, atBest) })
}

// resourceOf names the consumable resource that an obstacle is about, if it is about one.
func (c *Core) resourceOf(o *option, limit obstacle) string {
	switch limit.kind {
	case hostNeed:
		return o.hostNeeds[limit.item].Name
	case fewCPUs:
		return cpuResource
	case dynamicCondition:
		name := ""
		for _, i := range o.shape.conditions[limit.item].Reads() {
			if d := &c.definitions[i]; d.Consumable && (name == "" || d.Name < name) {
				name = d.Name
			}
		}
		return name
	}
	return ""
}
