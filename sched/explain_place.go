package sched

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// maxPlaceSteps bounds the turns that Core.Place goes through.
const maxPlaceSteps = 50_000

// Place is where a job stands in the order in which the scheduler tries the waiting jobs. Those ahead may ask for
// other hosts, or be at a limit, so it may well start before some of them.
type Place struct {
	// Ahead counts the jobs and array elements that come first. If AtLeast is set, the count was given up there.
	Ahead   int
	AtLeast bool
	// Users are the owners of most of those, most first.
	Users []UserAhead
	// Holders are the job's own in its tree of fair share, from the top. Their Pending is left 0.
	Holders []ShareHolder
}

// UserAhead is a user whose jobs come before another job.
type UserAhead struct {
	User string
	Jobs int
	// First is the first of them.
	First JobRef
}

// Place returns a job's place in line, or nil if it is in none: it has started, something other than its turn
// keeps it, it is for an advance reservation, or the core has a Picker.
// Index 0 of an array means the first element that waits. Fair share is
// followed as if each job ahead started now. It takes time in proportion to those, unlike Explain.
func (c *Core) Place(ref JobRef) *Place {
	j, position, ok := c.findForInspection(ref)
	if !ok || c.picker != nil || j.state(position) != waiting || !j.counted.inLine() || !j.class.listed || !j.class.shape.queue.dispatches() {
		return nil
	}
	if j.class.booking != nil {
		return nil
	}
	w := lineWalk{pass: c.openPass(), target: j, taken: map[*job]int{}, users: map[string]*UserAhead{}}
	for before := range position {
		if j.state(before) == waiting {
			w.ownAhead++
		}
	}
	w.run()
	place := &Place{Ahead: w.ahead, AtLeast: !w.arrived}
	for _, user := range w.users {
		place.Users = append(place.Users, *user)
	}
	slices.SortFunc(place.Users, func(a, b UserAhead) int { return cmp.Or(cmp.Compare(b.Jobs, a.Jobs), cmp.Compare(a.User, b.User)) })
	place.Users = place.Users[:min(len(place.Users), maxHolders)]
	for h := j.class.lane.holder; h.parent != nil; h = h.parent {
		place.Holders = slices.Insert(place.Holders, 0, c.describeHolder(h, 0))
	}
	return place
}

// lineWalk goes through the waiting jobs in the order of a pass in which all of them start.
type lineWalk struct {
	pass   *Pass
	target *job
	// ownAhead counts the elements of the target's array that come before the one in question.
	ownAhead int

	// taken counts the elements of each array that the walk has passed.
	taken        map[*job]int
	users        map[string]*UserAhead
	ahead, steps int
	arrived      bool
}

func (w *lineWalk) run() {
	p := w.pass
	p.rank = p.core.strategy.Rank
	for _, t := range p.core.tiers {
		if w.goesOn() {
			p.lineUp(t, p.rankClasses)
			t.inTurn(w.step)
		}
	}
}

func (w *lineWalk) goesOn() bool { return !w.arrived && w.steps < maxPlaceSteps }

// step passes the class's next job, or under fair share one element of it.
func (w *lineWalk) step(cl *class) bool {
	w.steps++
	if cl.booking != nil {
		return w.goesOn()
	}
	j := cl.line[cl.next]
	left := w.elementsAhead(j) - w.taken[j]
	passed := left
	if cl.lane.holder.parent != nil {
		passed = min(left, 1)
	}
	w.count(j, passed)
	cl.lane.holder.charge(passed * cl.shape.minSlots)
	switch {
	case j == w.target && left == 0:
		w.arrived = true
	case j == w.target || passed < left:
		w.taken[j] += passed
	default:
		cl.next++
	}
	if cl.next < len(cl.line) {
		w.pass.enqueue(cl)
	}
	return w.goesOn()
}

func (w *lineWalk) elementsAhead(j *job) int {
	switch {
	case j == w.target:
		return w.ownAhead
	case j.array != nil && j.array.throttle > 0:
		return min(j.count(waiting), j.array.throttle-j.count(running))
	}
	return j.count(waiting)
}

func (w *lineWalk) count(j *job, elements int) {
	if elements == 0 {
		return
	}
	name := j.class.template.User
	if w.users[name] == nil {
		w.users[name] = &UserAhead{User: name, First: j.ref(j.nextUnpicked())}
	}
	w.users[name].Jobs += elements
	w.ahead += elements
}

// lines returns the place for a person.
func (p *Place) lines() (lines []string) {
	switch {
	case p.AtLeast:
		lines = append(lines, fmt.Sprintf("Place in line: beyond %d. Among the jobs ahead:", p.Ahead))
	case p.Ahead == 0:
		lines = append(lines, "Place in line: 1, with no job ahead.")
	default:
		lines = append(lines, fmt.Sprintf("Place in line: %d, with %s ahead:", p.Ahead+1, counted(p.Ahead, "job")))
	}
	others := p.Ahead
	for _, user := range p.Users {
		lines = append(lines, fmt.Sprintf("  %s of %s, first %s", counted(user.Jobs, "job"), cmp.Or(user.User, "no user"), user.First))
		others -= user.Jobs
	}
	if others > 0 {
		lines = append(lines, "  and "+counted(others, "job")+" of other users")
	}
	for _, h := range p.Holders {
		lines = append(lines, fmt.Sprintf("Fair share of %s: priority %.3f, from %s, %s held, %.2f CPU hours and %.2f run hours.",
			strings.Join(h.Path, "/"), h.Priority, counted(h.Shares, "share"), counted(h.Slots, "slot"), h.CPUTime.Hours(), h.RunTime.Hours()))
	}
	return lines
}
