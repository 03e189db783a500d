package sched

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Admit judges a job before it is submitted, and changes nothing. It returns the job with its queue, profile, slots and run
// limit filled in, or the cause for refusing it. A job that no host can ever run draws only a warning, for such
// a host may yet join. A job without Slots gets those that its requirement counts in braces, or else one.
func (c *Core) Admit(spec Job) (admitted Job, warnings []string, err error) {
	spec.Derived = Derived{Queue: spec.Queue == "", RunLimit: spec.RunLimit == 0}
	spec.Queue = cmp.Or(spec.Queue, c.defaultQueue().Name)
	q := c.queueByName[spec.Queue]
	if q == nil || q.missing {
		return Job{}, nil, fmt.Errorf("%w %q: the queues are %s", errNoQueue, spec.Queue, c.queueNames())
	}
	app, warnings, err := c.chooseApplication(&spec)
	if err != nil {
		return Job{}, nil, err
	}
	if spec.Slots == 0 && spec.MaxSlots == 0 {
		spec.Slots, spec.MaxSlots = countedSlots(&spec, q, app)
	}
	spec.Slots = cmp.Or(spec.Slots, 1)
	spec.RunLimit = cmp.Or(spec.RunLimit, app.DefaultRunLimit, tighter(cmp.Or(q.DefaultRunLimit, q.MaxRunLimit), app.MaxRunLimit))
	if widest := tighter(q.MaxJobSlots, app.MaxJobSlots); widest > 0 && spec.Slots <= widest && spec.MaxSlots > widest {
		spec.Derived.MaxSlots, spec.MaxSlots = spec.MaxSlots, widest
	}
	if err := cmp.Or(c.checkOpen(q, spec.ID), app.admits(&spec, q), q.admits(&spec), checkForm(&spec), c.checkPriority(spec.Priority), c.checkHosts(spec.Hosts)); err != nil {
		return Job{}, nil, err
	}
	ignored, err := c.admitToBooking(&spec)
	if err != nil {
		return Job{}, nil, err
	}
	cl := c.classOf(&spec)
	if err := cmp.Or(cl.shape.fault, c.checkUsage(cl.shape), c.checkSwitch(spec.ID, cl.shape)); err != nil {
		return Job{}, nil, err
	}
	return spec, slices.Concat(warnings, ignored, c.admissionWarnings(cl), c.bookingWarnings(cl)), nil
}

func (c *Core) queueNames() string {
	names := make([]string, len(c.queues))
	for i, q := range c.queues {
		names[i] = q.Name
	}
	return strings.Join(names, ", ")
}

// checkOpen lets a job that is in a closed queue already be modified there.
func (c *Core) checkOpen(q *queue, id int64) error {
	if j := c.jobs.get(id); !q.Closed || j != nil && j.class != nil && j.class.shape.queue == q {
		return nil
	}
	return fmt.Errorf("queue %s is closed", q.Name)
}

// checkSwitch refuses to move a job to a queue that excludes a host on which it runs, or all that it asks for.
func (c *Core) checkSwitch(id int64, to *shape) error {
	j, q := c.jobs.get(id), to.queue
	if j == nil || j.class == nil || j.class.shape.queue == q || to.fault != nil {
		return nil
	}
	var outside []string
	for t := range j.tasks {
		for _, s := range t.granted.seats {
			if !q.hosts.allowed.has(s.host.name) {
				outside = append(outside, s.host.name)
			}
		}
	}
	if len(outside) > 0 {
		return fmt.Errorf("the job runs on host %s, which queue %s does not use", slices.Min(outside), q.Name)
	}
	usable := func(h *host) bool {
		return (!h.removed || h.isProspect()) && q.hosts.allowed.has(h.name) && to.domain.asked.allowed.has(h.name)
	}
	if to.key.hosts != "" && j.count(running)+j.endedCount() < j.size() && !slices.ContainsFunc(c.hosts, usable) {
		return fmt.Errorf("queue %s uses none of the hosts that the job asks for", q.Name)
	}
	return nil
}

func (q *queue) admits(spec *Job) error {
	switch {
	case !q.users.has(spec.User):
		return fmt.Errorf("user %s may not use queue %s", spec.User, q.Name)
	case q.NoInteractive && spec.Interactive:
		return fmt.Errorf("queue %s does not accept interactive jobs", q.Name)
	case q.OnlyInteractive && !spec.Interactive:
		return fmt.Errorf("queue %s accepts only interactive jobs", q.Name)
	case q.MaxRunLimit > 0 && spec.RunLimit > q.MaxRunLimit:
		return fmt.Errorf("the run limit %s is above the %s that queue %s allows", spec.RunLimit, q.MaxRunLimit, q.Name)
	case q.MaxJobSlots > 0 && spec.Slots > q.MaxJobSlots:
		return fmt.Errorf("too many processors requested: %d, and queue %s allows %d", spec.Slots, q.Name, q.MaxJobSlots)
	}
	return nil
}

func checkForm(spec *Job) error {
	switch {
	case spec.Slots < 1 || spec.MaxSlots != 0 && spec.MaxSlots < spec.Slots:
		return fmt.Errorf("bad number of slots %d,%d: the least must be 1 or more, and not above the most", spec.Slots, spec.MaxSlots)
	case spec.RunLimit < 0:
		return errors.New("the run limit is negative")
	case spec.Throttle < 0:
		return errors.New("the array's throttle is negative")
	}
	if spec.Dependency != "" {
		if _, err := parseDependency(spec.Dependency, maxResolvedDependency); err != nil {
			return err
		}
	}
	_, err := ExpandRanges(spec.Array)
	return err
}

func (c *Core) checkPriority(priority int) error {
	if most := c.config.MaxPriority; most > 0 && priority > most {
		return fmt.Errorf("bad user priority: %d is above the %d that this cluster allows", priority, most)
	}
	return nil
}

func (c *Core) checkHosts(list []string) error {
	for _, word := range list {
		name, _, err := splitPreference(word)
		if err != nil {
			return err
		}
		name = strings.TrimLeft(name, "~")
		if name != "all" && name != "others" && !isGlob(name) && !c.hostGroups.has(name) && c.knownHost(name) == nil && !c.isElasticName(name) {
			return fmt.Errorf("no such host or host group %q", name)
		}
	}
	return nil
}

func (c *Core) admissionWarnings(cl *class) (warnings []string) {
	s := cl.shape
	warnings = append(s.requirement.Warnings(), c.deviceWarnings(s)...)
	if a := cl.template.Affiliation; a != nil && s.queue.hasFairShare() && !c.userGroups.compiled[a.UserGroup].has(cl.template.User) {
		warnings = append(warnings, fmt.Sprintf("user %s is not in group %s, so fair share ignores it", cl.template.User, a.UserGroup))
	}
	if len(c.hosts) > 0 && !slices.ContainsFunc(s.options, func(o *option) bool { return c.canFit(o, atBest) || c.canFit(o, future) }) {
		warnings = append(warnings, "the job will wait for ever: "+c.summarizeNever(s.options[0]))
	}
	for _, n := range cl.counters {
		if n.limit.ofJobGroup {
			continue // a limit of 0 is how a group is paused
		}
		for i, most := range n.limit.Caps {
			if !slices.ContainsFunc(s.options, func(o *option) bool { return o.least(n.limit.columns[i], o.shape.minSlots) <= most.Value.Amount }) {
				warnings = append(warnings, fmt.Sprintf("the job will wait for ever: limit %s allows only %s=%s",
					n.limit.Name, most.Name, c.amount(most.Name, most.Value.Amount)))
			}
		}
	}
	return warnings
}
