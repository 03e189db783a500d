package sched

import (
	"slices"
)

// everyPosition stands for a change that may concern any element.
const everyPosition = -1

// dependency is a job's condition, bound to the records of the jobs that it names.
type dependency struct {
	text string
	root *clause
	// fault means that the text does not parse, so the job waits until it is modified.
	fault   error
	targets []*job
	// met is the verdict for the whole job. If paired, it is true, and each element has a verdict of its own.
	met, paired bool
	// onlyPaired means that an element's verdict rests on its counterparts alone.
	onlyPaired bool
}

// watchers are the jobs that depend on one job, and its elements that have changed since they last looked.
type watchers struct {
	jobs    map[*job]struct{}
	changed []int
}

func (c *Core) depend(j *job, text string) {
	if text != "" {
		d := &dependency{text: text, onlyPaired: true}
		j.dependency = d
		d.root, d.fault = parseDependency(text, maxResolvedDependency)
		if d.fault == nil {
			d.root.eachTerm(func(t *term) { c.watch(j, t) })
		}
	}
	c.rejudge(j, everyPosition)
}

func (c *Core) watch(j *job, t *term) {
	d := j.dependency
	t.target = c.jobRecord(t.id)
	if t.target.watchers == nil {
		t.target.watchers = &watchers{jobs: map[*job]struct{}{}}
	}
	t.target.watchers.jobs[j] = struct{}{}
	d.targets = append(d.targets, t.target)
	d.paired = d.paired || t.paired && j.array != nil
	d.onlyPaired = d.onlyPaired && t.paired
}

func (c *Core) undepend(j *job) {
	if j.dependency == nil {
		return
	}
	for _, target := range j.dependency.targets {
		if target.watchers == nil {
			continue
		}
		delete(target.watchers.jobs, j)
		if len(target.watchers.jobs) == 0 {
			target.watchers, c.forgettable = nil, append(c.forgettable, target)
		}
	}
	j.dependency = nil
}

func (c *Core) notifyWatchers(j *job, position int) {
	if w := j.watchers; w != nil {
		if len(w.changed) == 0 {
			c.awaited = append(c.awaited, j)
		}
		w.changed = append(w.changed, position)
	}
}

// settleDependencies judges anew each job that depends on one that has changed. The order cannot matter,
// because no verdict changes what a term sees.
func (c *Core) settleDependencies() {
	for _, target := range c.awaited {
		w := target.watchers
		if w == nil {
			continue
		}
		for j := range w.jobs {
			if j.dependency.onlyPaired && j.pairsWith(target) && !slices.Contains(w.changed, everyPosition) {
				for _, position := range w.changed {
					c.rejudge(j, position)
				}
			} else {
				c.rejudge(j, everyPosition)
			}
			c.refresh(j)
		}
		w.changed = nil
	}
	c.awaited = emptied(c.awaited)
}

func (j *job) pairsWith(target *job) bool {
	return j.array != nil && target.array != nil && j.size() == target.size()
}

func (c *Core) rejudge(j *job, position int) {
	d := j.dependency
	if d != nil {
		d.met = d.fault == nil && (d.paired || d.root.judge(j, 0).met)
	}
	if (d == nil || !d.paired) && j.count(deferred) == 0 {
		return
	}
	from, to := position, position+1
	if position == everyPosition {
		from, to = 0, j.size()
	}
	for position := from; position < to; position++ {
		if state := j.state(position); state != waiting && state != deferred {
			continue
		}
		if c.defers(j, position) {
			j.putState(position, deferred)
		} else {
			j.putState(position, waiting)
		}
	}
}

// allows reports whether an element is clear of the terms that pair it with another array's.
func (d *dependency) allows(j *job, position int) bool {
	return d == nil || !d.paired || d.root.judge(j, position).met
}

// verdict says whether a condition holds, and whether that is final unless a job is requeued.
type verdict struct{ met, final bool }

func (cl *clause) judge(j *job, position int) verdict {
	switch cl.op {
	case opTerm:
		return cl.term.judge(j, position)
	case opNot:
		v := cl.operands[0].judge(j, position)
		return verdict{!v.met, v.final}
	}
	decisive := cl.op == opOr
	result := verdict{met: !decisive, final: true}
	for _, operand := range cl.operands {
		v := operand.judge(j, position)
		if v.met == decisive && v.final {
			return v
		}
		if v.met == decisive {
			result.met = decisive
		}
		result.final = result.final && v.final
	}
	return result
}

func (t *term) judge(j *job, position int) verdict {
	target := t.target
	switch {
	case t.test.counts != nil:
		return t.judgeCount()
	case t.paired && j.pairsWith(target):
		return t.judgeElement(position)
	case t.index > 0 || target.array == nil:
		if position, ok := target.position(t.index); ok {
			return t.judgeElement(position)
		}
		return verdict{final: target.class != nil}
	}
	passing := 0
	for _, state := range t.test.states {
		passing += target.count(state)
	}
	// An array passes when each of its elements does.
	if t.compare == "" || passing < target.size() {
		failedForGood := target.endedCount() > 0 && slices.ContainsFunc([]elementState{done, exited}, func(s elementState) bool {
			return target.count(s) > 0 && !slices.Contains(t.test.states, s)
		})
		return verdict{passing == target.size(), passing == target.size() || failedForGood}
	}
	for position := range target.size() {
		if v := t.judgeElement(position); !v.met {
			return v
		}
	}
	return verdict{true, true}
}

func (t *term) judgeElement(position int) verdict {
	state := t.target.state(position)
	met := slices.Contains(t.test.states, state) && (t.compare == "" || t.compares(t.target.code(position)))
	return verdict{met, met || state.ended()}
}

func (t *term) judgeCount() verdict {
	n := 0
	for _, state := range t.test.counts {
		n += t.target.count(state)
	}
	met := n == t.target.size()
	if t.compare != "*" {
		met = t.compares(n)
	}
	return verdict{met, t.target.endedCount() == t.target.size()}
}

func (t *term) compares(n int) bool {
	switch t.compare {
	case "<":
		return n < t.number
	case "<=":
		return n <= t.number
	case ">":
		return n > t.number
	case ">=":
		return n >= t.number
	case "!=":
		return n != t.number
	}
	return n == t.number
}
