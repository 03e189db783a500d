package sched

import (
	"cmp"
	"maps"
	"slices"
)

// Restore builds a core from a checkpoint, without deciding anything. It is how a restart, a new leader and a
// replay all begin. The warnings describe changes that were skipped.
func Restore(cp Checkpoint, opts ...Option) (core *Core, warnings []string) {
	c := New(opts...)
	c.advance(cp.Now, cp.Zone)
	if cp.Changes != nil {
		for change := range cp.Changes {
			c.apply(change)
		}
	}
	c.settle()
	// These jobs and load reports have had their round.
	c.fresh, c.reporting, c.changed = nil, nil, false
	warnings, c.warnings = c.warnings, nil
	return c, warnings
}

// Checkpoint returns the core's state as changes. They are a copy: any goroutine may range over them, at any
// later time and more than once.
func (c *Core) Checkpoint() Checkpoint {
	s := c.snapshot()
	if c.strategy.Name != "" {
		s.cluster = append(s.cluster, c.StrategyState())
	}
	return Checkpoint{Now: c.now, Zone: c.zone, Digest: c.digest, Changes: func(yield func(Change) bool) {
		if yield(s.config) {
			s.contents(yield)
		}
	}}
}

// snapshot is quick to take. Spelling the jobs out is left to whoever reads it.
type snapshot struct {
	config  Config
	cluster []Change
	jobs    []savedJob
	// afterJobs holds the changes that refer to them.
	afterJobs []Change
}

type savedJob struct {
	id, submitted, rank int64
	name                string
	*savedRequest
}

// savedRequest is shared by the jobs that simply wait alike, of which there may be a million.
type savedRequest struct {
	// template is nil for a job that has ended.
	template *Job
	begin    int64
	held     bool
	defaults defaults
	more     *savedDetails
}

// savedDetails is what a plain job that simply waits does not have.
type savedDetails struct {
	dependency    string
	array         []Range
	throttle      int
	askedMaxSlots int
	elements      []Change
}

func (c *Core) snapshot() *snapshot {
	s := &snapshot{config: c.Config(), jobs: make([]savedJob, 0, c.jobs.count), afterJobs: append(c.saveMeters(), c.saveBackoffs()...)}
	for _, name := range slices.Sorted(maps.Keys(c.queueStates)) {
		s.cluster = append(s.cluster, c.queueStates[name])
	}
	addLoad := func(l Load, host, pool string) {
		l.Host, l.Pool = host, pool
		if len(l.Values)+len(l.Measured) > 0 {
			s.cluster = append(s.cluster, l)
		}
	}
	for _, p := range c.pools {
		addLoad(c.loadOf(&p.supply), "", p.name)
	}
	for _, h := range c.knownHosts() {
		s.cluster = append(s.cluster, c.describeHost(h))
		addLoad(c.loadOf(&h.supply), h.name, "")
	}
	for _, key := range slices.SortedFunc(maps.Keys(c.usage), func(a, b usageKey) int {
		return cmp.Or(cmp.Compare(a.queue, b.queue), cmp.Compare(a.user, b.user), cmp.Compare(a.group, b.group))
	}) {
		s.cluster = append(s.cluster, *c.usage[key])
	}
	s.cluster = append(s.cluster, c.saveGroupLimits()...)
	s.cluster = append(s.cluster, c.saveBookings()...)
	s.cluster = append(s.cluster, c.saveElastic()...)
	s.cluster = append(s.cluster, c.saveJobSets()...)
	if c.sweep != (Sweep{}) {
		s.cluster = append(s.cluster, c.sweep)
	}
	c.saveJobs(s)
	return s
}

func (c *Core) saveJobs(s *snapshot) {
	shared, kept := map[savedRequest]*savedRequest{}, new(savedRequest)
	for j := range c.jobs.all {
		switch request := j.save(); {
		case request == *kept:
		case request.more != nil || request.begin != 0:
			kept = new(request)
		default:
			if shared[request] == nil {
				shared[request] = new(request)
			}
			kept = shared[request]
		}
		s.jobs = append(s.jobs, savedJob{id: j.id, submitted: j.submitted, rank: j.rank, name: j.name, savedRequest: kept})
	}
}

func (j *job) save() savedRequest {
	saved := savedRequest{begin: j.begin, defaults: j.defaults}
	if j.class != nil {
		saved.template, saved.held = &j.class.template, j.count(held) > j.count(waiting)+j.count(deferred)
		if j.array == nil && j.dependency == nil && j.askedMaxSlots == 0 && j.plainState.waits() {
			return saved
		}
	}
	saved.more = &savedDetails{elements: j.saveElements(saved.held), askedMaxSlots: j.askedMaxSlots}
	if j.class != nil {
		spec := j.spec()
		saved.more.dependency, saved.more.array, saved.more.throttle = spec.Dependency, spec.Array, spec.Throttle
	}
	return saved
}

// saveElements lists the changes that bring the elements of a job just submitted, held or not, to their states.
func (j *job) saveElements(submittedHeld bool) (changes []Change) {
	type end struct {
		state elementState
		code  int
	}
	var ends []end
	indices := map[end][]int{}
	for position := range j.size() {
		switch state, ref := j.state(position), j.ref(position); {
		case state == running:
			t := j.task(position)
			changes = append(changes, Running{
				Job: ref, Allocation: t.allocation, Started: t.started, Ran: t.ran, Since: t.since,
				Suspended: t.suspended, Stopped: t.stopped, Evicted: t.evicted, Terms: t.kept,
				Forced: t.forced, Unsuspendable: t.unsuspendable,
			})
		case state.waits() && (state == held) != submittedHeld:
			changes = append(changes, Hold{Job: ref, Release: submittedHeld})
		case state.ended():
			e := end{state, j.code(position)}
			if indices[e] == nil {
				ends = append(ends, e)
			}
			indices[e] = append(indices[e], ref.Index)
		}
	}
	for _, e := range ends {
		change := Ended{ID: j.id, Done: e.state == done, ExitCode: e.code}
		if j.array != nil {
			change.Indices = RangesOf(indices[e])
		}
		changes = append(changes, change)
	}
	return changes
}

// contents yields all but the configuration.
func (s *snapshot) contents(yield func(Change) bool) {
	yieldAll := func(changes []Change) bool {
		return !slices.ContainsFunc(changes, func(change Change) bool { return !yield(change) })
	}
	if !yieldAll(s.cluster) {
		return
	}
	for i := range s.jobs {
		saved := &s.jobs[i]
		if saved.template != nil && !yield(saved.spec()) || saved.more != nil && !yieldAll(saved.more.elements) {
			return
		}
	}
	yieldAll(s.afterJobs)
}

func (saved *savedJob) spec() Job {
	spec := *saved.template
	spec.ID, spec.Name, spec.Submitted, spec.Begin = saved.id, saved.name, saved.submitted, saved.begin
	spec.Rank, spec.Held = saved.rank, saved.held
	spec.Derived = saved.defaults.derived(0)
	if more := saved.more; more != nil {
		spec.Dependency, spec.Array, spec.Throttle = more.dependency, more.array, more.throttle
		spec.Derived.MaxSlots = more.askedMaxSlots
	}
	return spec
}

// Standing returns, in order of job, the decisions that led to the present state: a DISPATCH for each job that
// holds an allocation, then a PREEMPT or SUSPEND if it is stopped by one, and a PEND for each that waits.
func (c *Core) Standing() (decisions []Decision) {
	for _, j := range c.jobsByID() {
		for _, t := range slices.SortedFunc(j.tasks, func(a, b *task) int { return a.ref.Compare(b.ref) }) {
			decisions = append(decisions, Decision{Kind: Dispatch, Job: t.ref, Allocation: t.allocation})
			switch t.suspended {
			case "", CauseHeld:
			case CausePreempted:
				decisions = append(decisions, Decision{Kind: Preempt, Job: t.ref, Requeue: t.evicted})
			default:
				decisions = append(decisions, Decision{Kind: Suspend, Job: t.ref, Reason: Reason{Cause: t.suspended}})
			}
		}
		if d, waits := c.emptyPass().pendOf(j); waits {
			decisions = append(decisions, d)
		}
	}
	return decisions
}

func compareJobs(a, b *job) int { return cmp.Compare(a.id, b.id) }

// jobsByID returns the jobs that have not wholly ended.
func (c *Core) jobsByID() []*job {
	jobs := slices.Collect(c.jobs.all)
	return slices.DeleteFunc(jobs, func(j *job) bool { return j.class == nil })
}
