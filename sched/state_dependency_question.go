package sched

import "slices"

// A question is what a term asks of a job.
type question struct {
	test  *dependencyTest
	index int
	// compare is an operator on number, "*" for all elements, or empty.
	compare string
	number  int
	// width is the size of the array that asks, if it wants an answer for each of its elements.
	width int
}

// dependencyTest passes elements in one of states, or else compares the count of those in one of counts.
type dependencyTest struct {
	name           string
	states, counts []elementState
}

var dependencyTests = []dependencyTest{
	{name: "done", states: []elementState{done}},
	{name: "exit", states: []elementState{exited}},
	{name: "ended", states: []elementState{done, exited}},
	{name: "started", states: []elementState{running, done, exited}},
	// A job ends only after its post-exec command has.
	{name: "post_done", states: []elementState{done}},
	{name: "post_err", states: []elementState{exited}},
	{name: "numdone", counts: []elementState{done}},
	{name: "numexit", counts: []elementState{exited}},
	{name: "numended", counts: []elementState{done, exited}},
	{name: "numrun", counts: []elementState{running}},
	{name: "numstart", counts: []elementState{running}},
	{name: "numpend", counts: []elementState{waiting, deferred}},
	{name: "numhold", counts: []elementState{held}},
}

// judge answers for a whole job, or for the element that the question names.
func (q *question) judge(target *job) verdict {
	switch {
	case q.test.counts != nil:
		return q.judgeCount(target)
	case q.index > 0 || target.array == nil:
		if position, ok := target.position(q.index); ok {
			return q.judgeElement(target, position)
		}
		return verdict{final: target.class != nil}
	}
	passing := 0
	for _, state := range q.test.states {
		passing += target.count(state)
	}
	// An array passes when each of its elements does.
	if q.compare == "" || passing < target.size() {
		failedForGood := target.endedCount() > 0 && slices.ContainsFunc([]elementState{done, exited}, func(s elementState) bool {
			return target.count(s) > 0 && !slices.Contains(q.test.states, s)
		})
		return verdict{passing == target.size(), passing == target.size() || failedForGood}
	}
	for position := range target.size() {
		if v := q.judgeElement(target, position); !v.met {
			return v
		}
	}
	return verdict{true, true}
}

func (q *question) judgeElement(target *job, position int) verdict {
	state := target.state(position)
	met := slices.Contains(q.test.states, state) && (q.compare == "" || q.compares(target.code(position)))
	return verdict{met, met || state.ended()}
}

func (q *question) judgeCount(target *job) verdict {
	n := 0
	for _, state := range q.test.counts {
		n += target.count(state)
	}
	met := n == target.size()
	if q.compare != "*" {
		met = q.compares(n)
	}
	return verdict{met, target.endedCount() == target.size()}
}

func (q *question) compares(n int) bool {
	switch q.compare {
	case "<":
		return n < q.number
	case "<=":
		return n <= q.number
	case ">":
		return n > q.number
	case ">=":
		return n >= q.number
	case "!=":
		return n != q.number
	}
	return n == q.number
}
