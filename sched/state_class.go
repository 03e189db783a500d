package sched

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// class is the jobs that the scheduler cannot tell apart. If one cannot start, none behind it can.
type class struct {
	shape    *shape
	runLimit time.Duration
	// priority is the one that counts in its turn.
	priority int
	// holder is the leaf of fair share that its jobs count toward, which is its lane's unless they are First.
	holder *holder
	lane   *lane
	// listed means that the class is in its lane, at the place first.
	listed, moved bool
	first         turn
	// line holds the jobs that could start, in order.
	line []*job

	limitSet
	// quota is nil if the set is empty.
	quota *quota
	// booking is set if its jobs are members of one.
	booking *booking
	// booked caches bookedViewOf, as of a time.
	booked   *bookedView
	bookedAt int64

	// These belong to the pass under way: the place in line of the next job, and its turn.
	next     int
	nextTurn turn
	examined uint64

	template Job
	jobCount int
	// gated counts the waiting and held elements by their gate. Those of the jobs in line are at gateOpen.
	gated [gateCount]int
	usage *Usage

	verdict      Reason
	summary      string
	verdictEpoch uint64
}

// turn is a job's place within its queue.
type turn struct {
	priority int
	rank     int64
	// strategyRank is set only during a pass.
	strategyRank int64
	id           int64
}

func (a turn) compare(b turn) int {
	switch {
	case a.priority != b.priority:
		return cmp.Compare(b.priority, a.priority)
	case a.rank != b.rank:
		return cmp.Compare(a.rank, b.rank)
	case a.strategyRank != b.strategyRank:
		return cmp.Compare(a.strategyRank, b.strategyRank)
	}
	return cmp.Compare(a.id, b.id)
}

func (cl *class) turnOf(j *job) turn {
	return turn{priority: cl.priority, rank: j.rank, id: j.id}
}

//nolint:unused // heap calls it through its type parameter
func (cl *class) before(other *class) bool { return cl.nextTurn.compare(other.nextTurn) < 0 }

type classKey struct {
	shape         *shape
	user, project string
	runLimit      time.Duration
	priority      int
	// rest spells out what few jobs have.
	rest string
}

// classTable stores each distinct request, and each part of one, once.
type classTable struct {
	classes  map[classKey]*class
	shapes   map[shapeKey]*shape
	domains  map[string]*domain
	rankings map[string]*ranking
	quotaTable
	// scans has those of the sieves that are not bare.
	scans map[sieveKey]*scan
	moved []*class
	// waitingShapes are those of the listed classes, in no order.
	waitingShapes []*shape
	// classesInUse is the count after idle classes were last dropped.
	classesInUse int
	// epoch counts rounds, to date what inspection caches.
	epoch uint64
}

func newClassTable() classTable {
	return classTable{
		classes: map[classKey]*class{}, shapes: map[shapeKey]*shape{},
		domains: map[string]*domain{}, rankings: map[string]*ranking{}, scans: map[sieveKey]*scan{}, epoch: 1,
	}
}

func joinWords(words []string) string { return strings.Join(words, "\x00") }

// classOf returns the class of a job that has waited out any delay of its alternatives.
func (c *Core) classOf(spec *Job) *class {
	return c.classIn(c.shapeOf(spec).after(afterAnyDelay), spec)
}

func (c *Core) classIn(s *shape, spec *Job) *class {
	key := classKey{s, spec.User, spec.Project, max(spec.RunLimit, 0), spec.Priority, restOfRequest(spec)}
	if cl := c.classes[key]; cl != nil {
		return cl
	}
	cl := &class{shape: s, runLimit: key.runLimit, priority: c.priorityOf(spec), template: s.request(spec)}
	cl.holder = c.holderOf(s.queue, spec.User, c.preferredGroup(spec))
	if spec.First {
		cl.lane = s.queue.laneOf(s.queue.plainRoot)
	} else {
		cl.lane = s.queue.laneOf(cl.holder)
	}
	c.bindLimits(cl)
	c.bindBooking(cl)
	c.classes[key] = cl
	return cl
}

func restOfRequest(spec *Job) string {
	a := spec.affiliation()
	if !spec.First && a == (Affiliation{}) && spec.Reservation == "" && !spec.Interactive {
		return ""
	}
	return strconv.FormatBool(spec.First) + strconv.FormatBool(spec.Interactive) + strconv.Quote(spec.Reservation) +
		strconv.Itoa(len(a.JobGroup)) + " " + a.JobGroup + a.UserGroup
}

func (c *Core) priorityOf(spec *Job) int {
	switch most := c.config.MaxPriority; {
	case spec.First:
		return math.MaxInt
	case most == 0:
		return spec.Priority
	case spec.Priority == 0:
		return most / 2
	default:
		return min(spec.Priority, most)
	}
}

// preferredGroup returns the user group that a job names, if there is such a group.
func (c *Core) preferredGroup(spec *Job) string {
	if name := spec.affiliation().UserGroup; c.userGroups.has(name) {
		return name
	}
	return ""
}

// request returns what a job of the shape shares with all of its class.
func (s *shape) request(spec *Job) Job {
	request := Job{
		User: spec.User, Queue: s.queue.Name, Project: spec.Project, Slots: s.minSlots,
		Requirement: spec.Requirement, Application: spec.Application, Hosts: spec.Hosts, AvoidHosts: spec.AvoidHosts,
		RunLimit: max(spec.RunLimit, 0), Exclusive: spec.Exclusive, Priority: spec.Priority, MinLevel: spec.MinLevel,
		First: spec.First, Reservation: spec.Reservation, Interactive: spec.Interactive,
	}
	if spec.affiliation() != (Affiliation{}) {
		request.Affiliation = spec.Affiliation
	}
	if s.maxSlots > s.minSlots {
		request.MaxSlots = s.maxSlots
	}
	return request
}

// dropIdleClasses keeps the tables in proportion to the jobs, at a cost that the new classes have paid for.
func (c *Core) dropIdleClasses() {
	const spare = 8192
	if len(c.classes) < 2*c.classesInUse+spare {
		return
	}
	maps.DeleteFunc(c.classes, func(_ classKey, cl *class) bool { return cl.jobCount == 0 })
	c.classesInUse = len(c.classes)
	c.shapes, c.domains, c.rankings = map[shapeKey]*shape{}, map[string]*domain{}, map[string]*ranking{}
	for _, cl := range c.classes {
		s := cl.shape
		c.shapes[s.key] = s.atFirst()
		if s.fault == nil {
			c.domains[s.domain.key], c.rankings[s.ranking.key] = s.domain, s.ranking
		}
	}
	clear(c.scans)
	c.dropIdleCounters()
	c.dropIdleQuotas()
	c.dropIdleMembers()
}

func (cl *class) placeInLine(j *job) int {
	turn := cl.turnOf(j)
	if n := len(cl.line); n == 0 || cl.turnOf(cl.line[n-1]).compare(turn) < 0 {
		return n
	}
	if cl.line[0] == j {
		return 0
	}
	i, _ := slices.BinarySearchFunc(cl.line, j, func(other, _ *job) int { return cl.turnOf(other).compare(turn) })
	return i
}

func (c *Core) joinLine(j *job) {
	i := j.class.placeInLine(j)
	j.class.line = slices.Insert(j.class.line, i, j)
	c.noteMove(j.class, i)
}

func (c *Core) leaveLine(j *job) {
	i := j.class.placeInLine(j)
	j.class.line = removeAt(j.class.line, i)
	c.noteMove(j.class, i)
}

func (c *Core) noteMove(cl *class, placeInLine int) {
	if placeInLine == 0 && !cl.moved {
		cl.moved, c.moved = true, append(c.moved, cl)
	}
}

// settleLanes moves each class whose first job has changed to its new place in its lane.
func (c *Core) settleLanes() {
	byTurn := func(cl *class, t turn) int { return cl.first.compare(t) }
	for _, cl := range c.moved {
		if l := cl.lane; cl.listed {
			i, _ := slices.BinarySearchFunc(l.classes, cl.first, byTurn)
			l.classes = removeAt(l.classes, i)
			c.countListed(cl, -1)
		}
	}
	// All leave before any returns, for a modified job takes its turn from one class to another.
	for _, cl := range c.moved {
		cl.moved, cl.listed = false, len(cl.line) > 0 && cl.shape.fault == nil
		if l := cl.lane; cl.listed {
			cl.first = cl.turnOf(cl.line[0])
			i, _ := slices.BinarySearchFunc(l.classes, cl.first, byTurn)
			l.classes = slices.Insert(l.classes, i, cl)
			c.countListed(cl, +1)
		}
	}
	c.moved = emptied(c.moved)
}
