package sched

import (
	"cmp"
	"errors"
	"slices"
)

// elementState is the state of a plain job or of one element of an array.
type elementState uint8

const (
	// unknown is a job that others depend on and that the core has not been told of.
	unknown elementState = iota
	waiting
	// deferred waits for something of its own: its counterpart in another array, or the end of a back-off.
	deferred
	held
	running
	done
	exited
	stateCount
)

func (s elementState) waits() bool { return s == waiting || s == deferred || s == held }
func (s elementState) ended() bool { return s == done || s == exited }

// gate is what keeps a job out of its class's line.
type gate uint8

const (
	gateOpen gate = iota
	gateHeld
	gateBeginTime
	gateDependency
	gateThrottle
	gateCount
)

var gateCauses = [gateCount]Cause{"", CauseHeld, CauseBeginTime, CauseDependency, CauseThrottle}

// job is the record of a plain job or a whole array. Its elements have positions from 0.
// One that has ended has no class, and stays only while others depend on it.
type job struct {
	id, rank         int64
	submitted, begin int64
	name             string
	class            *class

	array      *array
	dependency *dependency
	watchers   *watchers

	// These serve a plain job.
	plainTask  *task
	exitCode   int32
	plainState elementState

	// These are Job.Derived, laid out so that the record stays within 128 bytes.
	defaults      defaults
	askedMaxSlots int

	// counted is what refresh last added to the counts of the class and the core.
	counted waitCounts
	// picked counts the elements that the pass under way has started.
	picked int32
}

// defaults says what a job has only because its user named none.
type defaults struct{ queue, runLimit, application bool }

func (d defaults) derived(askedMaxSlots int) Derived {
	return Derived{Queue: d.queue, RunLimit: d.runLimit, Application: d.application, MaxSlots: askedMaxSlots}
}

type waitCounts struct {
	waiting, deferred, held int32
	gate                    gate
}

func (w waitCounts) inLine() bool { return w.gate == gateOpen && w.waiting > 0 }

func (w waitCounts) isDependent() bool {
	return w.deferred > 0 || w.gate == gateDependency && w.waiting > 0
}

type array struct {
	ranges    []Range
	indices   []int
	states    []elementState
	counts    [stateCount]int
	tasks     map[int]*task
	exitCodes map[int]int32
	throttle  int
	// lowestWaiting is at or below the position of the first waiting element.
	lowestWaiting int
	// picked marks the elements that the pass under way has started, and nextPick is where it looks for more.
	picked   map[int]bool
	nextPick int
}

func newArray(indices []int, state elementState) *array {
	a := &array{
		indices: indices, states: slices.Repeat([]elementState{state}, len(indices)),
		tasks: map[int]*task{}, exitCodes: map[int]int32{}, picked: map[int]bool{},
	}
	a.counts[state] = len(indices)
	return a
}

func beginsBefore(a, b *job) bool {
	return cmp.Or(cmp.Compare(a.begin, b.begin), cmp.Compare(a.id, b.id)) < 0
}

func (j *job) size() int {
	if j.array == nil {
		return 1
	}
	return len(j.array.indices)
}

func (j *job) ref(position int) JobRef {
	if j.array == nil {
		return JobRef{ID: j.id}
	}
	return JobRef{ID: j.id, Index: j.array.indices[position]}
}

func (j *job) position(index int) (int, bool) {
	if j.array == nil {
		return 0, index == 0
	}
	return slices.BinarySearch(j.array.indices, index)
}

func (j *job) state(position int) elementState {
	if j.array == nil {
		return j.plainState
	}
	return j.array.states[position]
}

func (j *job) count(s elementState) int {
	if j.array != nil {
		return j.array.counts[s]
	}
	if j.plainState == s {
		return 1
	}
	return 0
}

func (j *job) endedCount() int { return j.count(done) + j.count(exited) }

func (j *job) task(position int) *task {
	if j.array == nil {
		return j.plainTask
	}
	return j.array.tasks[position]
}

func (j *job) setTask(position int, t *task) {
	switch {
	case j.array == nil:
		j.plainTask = t
	case t == nil:
		delete(j.array.tasks, position)
	default:
		j.array.tasks[position] = t
	}
}

// tasks yields the job's tasks in no order.
func (j *job) tasks(yield func(*task) bool) {
	if j.array == nil {
		if j.plainTask != nil {
			yield(j.plainTask)
		}
		return
	}
	for _, t := range j.array.tasks {
		if !yield(t) {
			return
		}
	}
}

func (j *job) code(position int) int {
	if j.array == nil {
		return int(j.exitCode)
	}
	return int(j.array.exitCodes[position])
}

func (j *job) setCode(position, code int) {
	switch {
	case j.array == nil:
		j.exitCode = int32(code)
	case code == 0:
		delete(j.array.exitCodes, position)
	default:
		j.array.exitCodes[position] = int32(code)
	}
}

func (j *job) putState(position int, s elementState) {
	a := j.array
	if a == nil {
		j.plainState = s
		return
	}
	a.counts[a.states[position]]--
	a.counts[s]++
	a.states[position] = s
	if s == waiting {
		a.lowestWaiting = min(a.lowestWaiting, position)
	}
	for a.lowestWaiting < len(a.states) && a.counts[waiting] > 0 && a.states[a.lowestWaiting] != waiting {
		a.lowestWaiting++
	}
}

// setState moves an element to a state. Call refresh when all of the job's elements have moved.
func (c *Core) setState(j *job, position int, s elementState) {
	if s == waiting && c.defers(j, position) {
		s = deferred
	}
	if len(c.backoffs) > 0 && !s.waits() {
		c.dropBackoff(j.ref(position))
	}
	j.putState(position, s)
	c.notifyWatchers(j, position)
}

func (c *Core) defers(j *job, position int) bool {
	return !j.dependency.allows(position) || c.backsOff(j, position)
}

// gateOf says what keeps the job's waiting elements back, were it to have started more of them.
func (c *Core) gateOf(j *job, started int) gate {
	switch {
	case j.begin > c.now:
		return gateBeginTime
	case j.dependency != nil && !j.dependency.met:
		return gateDependency
	case j.array != nil && j.array.throttle > 0 && j.count(running)+started >= j.array.throttle:
		return gateThrottle
	}
	return gateOpen
}

// refresh puts a job in or out of its class's line, and retires it once all of it has ended.
func (c *Core) refresh(j *job) {
	if j.class == nil {
		return
	}
	c.recountWaiting(j, waitCounts{
		waiting: int32(j.count(waiting)), deferred: int32(j.count(deferred)), held: int32(j.count(held)),
		gate: c.gateOf(j, 0),
	})
	if j.endedCount() == j.size() {
		c.retire(j)
		c.forgettable = append(c.forgettable, j)
	}
}

func (c *Core) recountWaiting(j *job, now waitCounts) {
	was, cl := j.counted, j.class
	j.counted = now
	c.gated[was.gate] -= int(was.waiting)
	c.gated[now.gate] += int(now.waiting)
	c.gated[gateDependency] += int(now.deferred - was.deferred)
	c.gated[gateHeld] += int(now.held - was.held)
	more, q := int(now.waiting+now.deferred+now.held-was.waiting-was.deferred-was.held), cl.shape.queue
	q.pending, q.pendingSlots = q.pending+more, q.pendingSlots+more*cl.shape.minSlots
	cl.gated[was.gate] -= int(was.waiting)
	cl.gated[now.gate] += int(now.waiting)
	cl.gated[gateHeld] += int(now.held - was.held)
	if now.isDependent() {
		c.dependents[j] = struct{}{}
	} else if was.isDependent() {
		delete(c.dependents, j)
	}
	switch {
	case now.inLine() && !was.inLine():
		c.joinLine(j)
		c.changed = true
	case was.inLine() && !now.inLine():
		c.leaveLine(j)
	}
}

// describe gives a job without a class all that a Modify may change.
func (c *Core) describe(j *job, spec *Job) {
	j.name, j.begin, j.rank = spec.Name, spec.Begin, spec.Rank
	j.defaults, j.askedMaxSlots = defaults{spec.Derived.Queue, spec.Derived.RunLimit, spec.Derived.Application}, spec.Derived.MaxSlots
	c.classify(j, spec)
	if j.array != nil {
		j.array.throttle = spec.Throttle
	}
	if j.begin > c.now {
		c.begins.Set(j)
	}
	c.depend(j, spec.Dependency)
}

// retire undoes describe.
func (c *Core) retire(j *job) {
	c.recountWaiting(j, waitCounts{})
	if j.begin > c.now {
		c.begins.Delete(j)
	}
	c.undepend(j)
	c.unclassify(j)
}

func (c *Core) forgetEndedJobs() {
	for _, j := range c.forgettable {
		if j.class == nil && j.watchers == nil && c.jobs.get(j.id) == j {
			c.jobs.remove(j)
		}
	}
	c.forgettable = emptied(c.forgettable)
}

func (c *Core) jobRecord(id int64) *job {
	j := c.jobs.get(id)
	if j == nil {
		j = &job{id: id}
		c.jobs.add(j)
	}
	return j
}

var errNoJob = errors.New("no such job, or it has ended")

func (c *Core) findLive(ref JobRef) (*job, int, error) {
	if j := c.jobs.get(ref.ID); j != nil && j.class != nil {
		if position, ok := j.position(ref.Index); ok {
			return j, position, nil
		}
	}
	return nil, 0, errNoJob
}

// spec is the inverse of submission, for a job that has a class.
func (j *job) spec() Job {
	spec := j.class.template
	spec.ID, spec.Name, spec.Submitted, spec.Begin, spec.Rank = j.id, j.name, j.submitted, j.begin, j.rank
	spec.Derived = j.defaults.derived(j.askedMaxSlots)
	if j.dependency != nil {
		spec.Dependency = j.dependency.text
	}
	if j.array != nil {
		spec.Array, spec.Throttle = j.array.ranges, j.array.throttle
	}
	return spec
}
