package sched

import (
	"time"

	"github.com/myxce/xce/resmgr"
)

// Strategy steers the built-in pass: which job goes next, and to which hosts. Limits, fair share, preemption,
// reservations and the budget go on working under it. Each function may be nil, and the zero Strategy is none.
//
// The functions must be pure: they read only their arguments, alter none but the Memory, and keep none. All that a
// strategy learns is then in the core's checkpoint, its recordings verify, and one Strategy may serve many cores at
// once. Floating point differs between processors, so keep to integers.
//
// A request is a Job with only the fields that jobs of one class share: User, Queue, Project, Slots, MaxSlots,
// Requirement, Application, Hosts, AvoidHosts, RunLimit, Exclusive, Priority, First, Affiliation, MinLevel,
// Reservation and Interactive.
type Strategy struct {
	// Name goes into checkpoints and recordings. Change it when the functions change. If it is empty, "unnamed" is.
	Name string

	// Rank orders the jobs that compete to start or for a reservation, lowest first. Queue priority, fair share,
	// Job.Priority and Job.Rank count before it, and Job.ID after. Jobs with equal requests stay in their order,
	// so only the first of them is ranked. It is asked afresh in each round, but time alone brings no round.
	Rank func(View, Job) int64
	// RankBackfill takes the place of Rank among jobs that fit now, on hosts or pools that a reservation claims.
	// Only the policies Easy and Adaptive make reservations.
	RankBackfill func(View, Job) int64

	// Filter reports whether a request may use a host at all. If not, its jobs are not placed there, reserve
	// nothing there and preempt nobody for it. The answer is kept until the Host changes.
	Filter func(request Job, host Host) bool
	// Score orders the hosts that have room for a request, highest first. Preferences in the job's or queue's
	// list of hosts count before it, and order[] after. It is asked of each such host at each placement.
	Score func(view View, request Job, host HostView) int64

	// Ended hears of each job or array element that a Finish takes off its hosts.
	Ended func(*Memory, Ending)
	// Explain returns a line for the Explanation of a waiting job, or "".
	Explain func(View, Job) string
}

// WithStrategy gives the core a strategy. Restore gives it the checkpoint's Memory, if the names agree.
func WithStrategy(s Strategy) Option {
	if s.Name == "" && (s.ranks() || s.Filter != nil || s.Score != nil || s.Ended != nil || s.Explain != nil) {
		s.Name = "unnamed"
	}
	return func(c *Core) { c.strategy, c.offered.own = s, s }
}

// WithAdaptive gives the core the strategy of package adaptive, to use while its Policy is Adaptive and it has none
// from WithStrategy. A change to another policy empties the Memory. Packages controller and simdriver do this for you.
func WithAdaptive(s Strategy) Option { return func(c *Core) { c.offered.adaptive = s } }

type offeredStrategies struct{ own, adaptive Strategy }

// chooseStrategy follows a new configuration.
func (c *Core) chooseStrategy() {
	chosen := c.offered.own
	switch {
	case c.config.Policy != Adaptive:
	case chosen.Name != "":
		c.warn("policy adaptive works as easy, since strategy %q takes its place", chosen.Name)
	case c.offered.adaptive.Name == "":
		c.warn("policy adaptive works as easy, since the core was made without WithAdaptive")
	default:
		chosen = c.offered.adaptive
	}
	if chosen.Name != c.strategy.Name {
		c.strategy, c.memory = chosen, Memory{}
	}
}

// Strategy returns the name of the strategy that the core has from WithStrategy, or "".
func (c *Core) Strategy() string { return c.offered.own.Name }

func (s *Strategy) ranks() bool { return s.Rank != nil || s.RankBackfill != nil }

// View is what a Strategy may read of the core. It is valid only during the call.
type View struct{ core *Core }

// Now returns the time of the round, in Unix nanoseconds.
func (v View) Now() int64 { return v.core.now }

// FreeSlots returns the slots that no job holds on the hosts that take jobs, after those that the round has given out
// so far. A job that needs more cannot start now.
func (v View) FreeSlots() int { return v.core.freeSlots }

// Recall returns what the strategy's Memory has under a key, or nil. Do not alter the result.
func (v View) Recall(key string) []int64 { return v.core.memory.values(key) }

// HostView is a host as it stands, with the jobs that the round has placed so far. It is valid only during the call.
type HostView struct {
	core *Core
	host *host
}

// Name returns the host's name.
func (v HostView) Name() string { return v.host.name }

// Slots returns the most slots that jobs may hold on the host.
func (v HostView) Slots() int { return v.host.slots }

// FreeSlots returns the slots that no job holds.
func (v HostView) FreeSlots() int { return v.host.free }

// Value returns a resource as order[] sees it, which for a consumable one is the amount available.
// It is not set if the host lacks the resource.
func (v HostView) Value(resource string) resmgr.Value {
	i, known := v.core.catalog.Lookup(resource)
	if !known {
		return resmgr.Value{}
	}
	return v.core.valuesOf(v.host, &v.host.trial, present).Value(i)
}

// Ending is how a job or array element that had started came to its end.
type Ending struct {
	// Job describes the job, or the whole array.
	Job    Job
	Finish Finish
	// Started and Ended are in Unix nanoseconds. Ran is the time between them, less the time spent suspended.
	Started, Ended int64
	Ran            time.Duration
	Allocation     Allocation
}

// tellStrategy must come before the task, if there is one, is released.
func (c *Core) tellStrategy(t *task, f Finish) {
	if t == nil || c.strategy.Ended == nil {
		return
	}
	f.Job = t.ref
	c.strategy.Ended(&c.memory, Ending{
		Job: t.job.spec(), Finish: f, Started: t.started, Ended: c.now, Ran: t.ranUntil(c.now), Allocation: t.allocation,
	})
}

// strategyNote returns the strategy's line about a waiting job, or "".
func (c *Core) strategyNote(j *job) string {
	if c.strategy.Explain == nil {
		return ""
	}
	text := c.strategy.Explain(View{c}, j.spec())
	if text == "" {
		return ""
	}
	return "Strategy " + c.strategy.Name + ": " + text
}
