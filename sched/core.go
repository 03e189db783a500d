package sched

import (
	"fmt"
	"math"
	"slices"

	"github.com/tidwall/btree"
)

// never is the time of an end that cannot be estimated.
const never = math.MaxInt64

const maxWarnings = 100

// Core is the scheduler's state. It is not safe for concurrent use, inspection included.
type Core struct {
	picker Picker
	// strategy is the one in use: that of WithStrategy, or else that of the policy.
	strategy Strategy
	offered  offeredStrategies
	memory   Memory
	now      int64
	zone     int
	sweep    Sweep
	warnings []string
	// plain turns the shortcuts off, for tests to compare.
	plain bool
	state
}

// state is all that a new configuration rebuilds.
type state struct {
	*settings
	hostTable
	classTable
	meterTable
	jobGroupTable
	bookingTable
	backoffTable
	elasticTable

	jobs jobTable
	// fresh holds the jobs that no round has seen.
	fresh []*job
	// awaited holds the jobs that others depend on and that have changed; forgettable, those that have ended.
	awaited, forgettable []*job
	begins               *btree.BTreeG[*job]
	gated                [gateCount]int
	// delayed holds the jobs with an alternative that is yet to be tried. It is nil until the first.
	delayed *btree.BTreeG[*job]
	// turned is scratch space for settleDependencies. jobSets is nil until the first.
	turned  []turned
	jobSets map[int64]*jobSet
	// dependents holds the jobs of which some element waits for a dependency.
	dependents map[*job]struct{}

	// tasks holds every job that has an allocation, in order of estimated end.
	tasks     *btree.BTreeG[outline]
	suspended *btree.BTreeG[*task]
	decaying  *btree.BTreeG[*task]
	// inPlace has those of suspended that a round may resume, and that are in no tier's resumeLine.
	inPlace *btree.BTreeG[*task]
	// byStart has the same as tasks. It is nil until a reservation or a preemption needs it.
	byStart *btree.BTreeG[outline]
	// victimSets has those that preemption has needed so far.
	victimSets []*victimSet
	digest     uint64

	queueStates map[string]QueueState
	usage       map[usageKey]*Usage

	// changed says that this round differs from the last, and review that a running job may have to stop.
	changed, review bool
	pass            Pass
}

// Option alters a new Core.
type Option func(*Core)

// WithPicker replaces the built-in pass. See Picker for what that turns off.
func WithPicker(picker Picker) Option { return func(c *Core) { c.picker = picker } }

// New returns a core with no hosts and one queue, "normal".
func New(opts ...Option) *Core {
	c := &Core{}
	for _, opt := range opts {
		opt(c)
	}
	initial, _ := compile(Config{})
	c.reset(initial)
	return c
}

func (c *Core) reset(s *settings) {
	c.state = state{
		settings:      s,
		hostTable:     newHostTable(),
		classTable:    newClassTable(),
		meterTable:    meterTable{holds: map[JobRef][]hold{}},
		jobGroupTable: newJobGroupTable(),
		jobs:          jobTable{pages: map[int64]*jobPage{}},
		dependents:    map[*job]struct{}{},
		begins:        newTree(beginsBefore),
		tasks:         newTree(endsBefore),
		suspended:     newTree(startedBefore),
		inPlace:       newTree(startedBefore),
		decaying:      newTree(decaysBefore),
		queueStates:   map[string]QueueState{},
		usage:         map[usageKey]*Usage{},
		review:        true,
		pass:          Pass{core: c},
	}
	for _, q := range s.queues {
		q.dispatchWindow, q.runWindow = c.watchWindow(q.DispatchWindow), c.watchWindow(q.RunWindow)
	}
}

// Now returns the time of the latest round or checkpoint.
func (c *Core) Now() int64 { return c.now }

// Round applies in, settles accounts, decides and commits. Equal histories of inputs give equal outcomes.
// It fails, and changes nothing, only if in.Now is before the last round.
func (c *Core) Round(in Input) (Outcome, error) { return c.round(in, nil) }

// Follow is Round for a replay. It returns the decisions that the picker makes, but commits exactly those of
// recorded, and Digest is that of the result. After a recorded decision that cannot apply it returns an error,
// and the core is of no further use.
func (c *Core) Follow(in Input, recorded Outcome) (Outcome, error) { return c.round(in, &recorded) }

func (c *Core) round(in Input, recorded *Outcome) (Outcome, error) {
	if in.Now < c.now {
		return Outcome{}, fmt.Errorf("time went back from %d to %d", c.now, in.Now)
	}
	estimates, before := c.estimates(), c.now
	c.advance(in.Now, in.Zone)
	for _, change := range in.Changes {
		c.apply(change)
	}
	c.settle()

	picked, again := c.pick(in.Budget)
	committed := picked
	if recorded != nil {
		committed = recorded.Decisions
		if !slices.EqualFunc(picked, committed, Decision.Equal) {
			c.review = true
		}
	}
	for _, d := range committed {
		if err := c.commit(d); err != nil {
			return Outcome{}, fmt.Errorf("cannot commit %s: %w", d, err)
		}
		// A victim may free more than was needed, and a job that resumes may become one.
		again = again || d.Kind == Preempt || d.Kind == Resume && c.tiers[0].mayPreempt
		// One that stops or goes on has another end, and so another standing.
		again = again || len(c.bookings) > 0 && (d.Kind == Resume || d.Kind == Suspend)
	}
	c.changed = false
	c.settle()

	out := Outcome{Decisions: picked, Digest: c.digest, Wake: c.nextWake(), Warnings: c.warnings, Estimates: c.estimatesSince(estimates)}
	if again || c.changed {
		out.Wake = c.now
	}
	if len(c.elasticPools)+len(c.leased) > 0 {
		c.scale(before, &out, recorded)
	}
	c.warnings = nil
	c.epoch++
	return out, nil
}

func (c *Core) apply(change Change) {
	if change == nil {
		c.warn("skipped a nil change")
		return
	}
	change.applyTo(c)
	c.changed = true
}

// settle brings all that follows from the states of jobs up to date.
func (c *Core) settle() {
	if c.needsRebook {
		c.rebook()
	}
	c.settleDependencies()
	c.forgetEndedJobs()
	c.settleLanes()
	c.dropIdleClasses()
}

func (c *Core) warn(format string, args ...any) {
	switch {
	case len(c.warnings) < maxWarnings:
		c.warnings = append(c.warnings, fmt.Sprintf(format, args...))
	case len(c.warnings) == maxWarnings:
		c.warnings = append(c.warnings, "further warnings of this round are left out")
	}
}
