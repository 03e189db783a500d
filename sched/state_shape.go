package sched

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/resreq"
)

// shape is what a job asks of hosts and pools, whoever submits it and however long it runs.
type shape struct {
	minSlots, maxSlots int
	exclusive          bool
	queue              *queue
	span               resreq.Span
	domain             *domain
	ranking            *ranking
	// conditions are the terms of select[] that charges or load can change. The domain has the rest.
	conditions []condition
	// readsPools means that a condition does, so a host's verdict can change without a touch.
	readsPools bool
	same       []resmgr.Index
	options    []*option
	// braces is nil for a simple requirement.
	braces *braces
	// While it has listedClasses, it is in the core's waitingShapes at waitingAt.
	listedClasses, waitingAt int
	victims                  victimMemo

	key         shapeKey
	requirement *resreq.Requirement
	// fault is why the shape cannot be scheduled under this configuration.
	fault error
}

type shapeKey struct {
	queue, requirement string
	application        string
	hosts, avoid       string
	minSlots, maxSlots int
	exclusive          bool
	minLevel           int
	// filtered spells out the rest of the request if a strategy's Filter may read it, which gives each class a shape.
	// It also names the elastic pools that the user may not use.
	filtered string
}

type condition struct {
	resreq.Condition
	// readsLoad means that it reads something other than amounts that jobs hold.
	readsLoad bool
	// readsHeld means that it reads such an amount.
	readsHeld bool
}

// option is one alternative of rusage[].
type option struct {
	shape                *shape
	hostNeeds, poolNeeds []need
	// grouped means that the hosts of one job must agree, on same[] or on their pools.
	grouped bool
	// compound is nil unless the option has several terms.
	compound *compound
	// takesDevices means that a need is for GPUs, or that cpus is set.
	takesDevices bool
	cpus         *cpuNeed
	scan         scan
	// These cache canFit.
	fitsIdle, fitsEver datedAnswer
}

type need struct {
	*consumable
	column int
	amount resmgr.Amount
	scope  resreq.Scope
	lapse  time.Duration
	decay  bool
	pools  []*pool
	// floor is what a host must have spare: the amount, unless it can be shared.
	floor resmgr.Amount
	gpus  *gpuNeed
}

func (c *Core) shapeOf(spec *Job) *shape {
	key := shapeKey{
		queue: spec.Queue, requirement: spec.Requirement, hosts: joinWords(spec.Hosts), avoid: joinWords(spec.AvoidHosts),
		minSlots: max(spec.Slots, 1), maxSlots: max(spec.Slots, spec.MaxSlots, 1), exclusive: spec.Exclusive,
		minLevel: spec.MinLevel, application: spec.Application,
	}
	if key.queue == "" {
		key.queue = c.defaultQueue().Name
	}
	if c.strategy.Filter != nil {
		key.filtered = fmt.Sprintf("%q %q %d %d %q", spec.User, spec.Project, max(spec.RunLimit, 0), spec.Priority, restOfRequest(spec))
	}
	if len(c.elasticPools) > 0 {
		key.filtered += joinWords(c.poolsBarredTo(spec.User))
	}
	s := c.shapes[key]
	if s == nil {
		s = &shape{key: key, minSlots: key.minSlots, maxSlots: key.maxSlots, exclusive: key.exclusive, queue: c.queueNamed(key.queue)}
		s.fault = c.bindShape(s, spec)
		c.shapes[key] = s
	}
	return s
}

func (c *Core) bindShape(s *shape, spec *Job) error {
	if s.queue.missing {
		return fmt.Errorf("%w %q", errNoQueue, s.queue.Name)
	}
	if s.maxSlots > maxJobSlots {
		return fmt.Errorf("%d slots is above the limit of %d for one job", s.maxSlots, maxJobSlots)
	}
	own, err := resreq.Parse(spec.Requirement)
	if err != nil {
		return err
	}
	app, err := c.applicationNamed(spec.Application)
	if err != nil {
		return err
	}
	s.requirement = resreq.Merge(s.queue.requirement, app.over(own.WithGPUNames(c.catalog)))
	if s.requirement.Alternatives != nil {
		return c.bindBraces(s, spec)
	}
	return c.bindSections(s, spec)
}

// bindSections binds a shape to its requirement, which has no braces.
func (c *Core) bindSections(s *shape, spec *Job) error {
	terms, err := s.requirement.Bind(c.catalog)
	if err != nil {
		return err
	}
	if s.domain, err = c.domainOf(s, spec, c.sortConditions(s, terms)); err != nil {
		return err
	}
	s.ranking = c.rankingOf(s)
	s.span, s.same = s.requirement.Span, c.indicesOf(s.requirement.Same)
	for _, usage := range s.requirement.Usage {
		s.options = append(s.options, c.bindOption(s, usage))
	}
	if len(s.options) == 0 {
		s.options = []*option{c.bindOption(s, nil)}
	}
	return nil
}

func (c *Core) indicesOf(names []string) (indices []resmgr.Index) {
	for _, name := range names {
		i, _ := c.catalog.Lookup(name)
		indices = append(indices, i)
	}
	return indices
}

// sortConditions gives the shape the terms that can change from round to round, and returns the others.
func (c *Core) sortConditions(s *shape, terms []resreq.Condition) (static []resreq.Condition) {
	for _, term := range terms {
		changes, readsLoad, readsHeld := false, false, false
		for _, i := range term.Reads() {
			d := &c.definitions[i]
			changes = changes || d.Dynamic || d.Consumable || d.Shared || i == c.slotsIndex
			readsLoad = readsLoad || d.Dynamic && !d.Consumable
			readsHeld = readsHeld || d.Consumable || i == c.slotsIndex
			s.readsPools = s.readsPools || d.Shared
		}
		if changes {
			s.conditions = append(s.conditions, condition{term, readsLoad, readsHeld})
		} else {
			static = append(static, term)
		}
	}
	return static
}

func (c *Core) bindOption(s *shape, usage []resreq.Usage) *option {
	o := &option{shape: s, grouped: len(s.same) > 0}
	for _, u := range usage {
		if u.Amount <= 0 {
			continue
		}
		column := c.columnOf(u.Resource)
		n := need{consumable: &c.consumables[column], column: column, amount: u.Amount, floor: u.Amount, scope: u.Scope}
		if u.Duration > 0 {
			n.lapse, n.decay = max(u.Duration.Round(time.Second), time.Second), u.Decay
		}
		if n.scope == resreq.ScopeDefault {
			n.scope = c.defaultScope(n.Shared)
		}
		if n.Shared {
			n.pools = c.poolsOf(n.index)
			o.poolNeeds, o.grouped = append(o.poolNeeds, n), o.grouped || len(n.pools) > 1
		} else {
			o.hostNeeds = append(o.hostNeeds, n)
		}
	}
	byName := func(a, b need) int { return cmp.Compare(a.Name, b.Name) }
	slices.SortFunc(o.hostNeeds, byName)
	slices.SortFunc(o.poolNeeds, byName)
	c.bindDevices(o, s.requirement)
	return o
}

func (c *Core) defaultScope(shared bool) resreq.Scope {
	switch {
	case c.config.ReservePerSlot:
		return resreq.ScopeTask
	case shared:
		return resreq.ScopeJob
	}
	return resreq.ScopeHost
}

// total is the need's amount for a job of so many slots on so many hosts.
func (n *need) total(slots, hosts int) resmgr.Amount {
	times := 1
	switch n.scope {
	case resreq.ScopeTask:
		times = slots
	case resreq.ScopeHost:
		times = hosts
	}
	if times > 1 && n.amount > math.MaxInt64/2/resmgr.Amount(times) {
		return math.MaxInt64 / 2
	}
	return n.amount * resmgr.Amount(times)
}

func (o *option) needOf(column int) *need {
	if o.compound != nil {
		return o.compound.needOf(column)
	}
	for _, needs := range [][]need{o.hostNeeds, o.poolNeeds} {
		for i := range needs {
			if needs[i].column == column {
				return &needs[i]
			}
		}
	}
	return nil
}

// least is the smallest amount of a limit's column that a job of so many slots takes.
func (o *option) least(column, slots int) resmgr.Amount {
	switch column {
	case slotsColumn:
		return resmgr.Amount(slots) * resmgr.One
	case jobsColumn:
		return resmgr.One
	}
	if o.compound != nil {
		return o.compound.least(column, slots)
	}
	if n := o.needOf(column); n != nil {
		return n.total(slots, o.shape.demand(slots).fewestHosts())
	}
	return 0
}

func (o *option) growsWithSlots(column int) bool {
	if column < 0 {
		return column == slotsColumn
	}
	n := o.needOf(column)
	return n != nil && n.scope == resreq.ScopeTask
}

// groupOf is equal for hosts that one job may share.
func (o *option) groupOf(h *host) (key uint64) {
	for _, i := range o.shape.same {
		v := h.configured.Get(i)
		key = mix(mix(key, hashText(v.Text)+uint64(v.Kind)), uint64(v.Amount))
	}
	for i := range o.poolNeeds {
		if p := h.pools[o.poolNeeds[i].index]; p != nil {
			key = mix(key, p.key)
		}
	}
	return key
}
