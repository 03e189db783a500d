package sched

import (
	"fmt"
	"slices"
)

// everyPosition stands for a change that may concern any element.
const everyPosition = -1

// dependency is a job's condition, bound to the records of the jobs that it names.
type dependency struct {
	text string
	root *predicate
	// fault means that the text does not parse, or names a set that the core lacks. The job waits until it is modified.
	fault error
	// met is the verdict for the whole job. If paired, it is true, and each element has a verdict of its own.
	met, paired bool
}

// watchers are what keeps one job's record, and its elements that have changed since their verdicts were given.
type watchers struct {
	// byIndex holds the terms on single elements, and terms the rest.
	terms   []*predicate
	byIndex map[int][]*predicate
	// sets counts the job sets that list it.
	sets    int
	changed []int
}

// turned is an element, or each of a job's, whose dependency has come to hold or has ceased to.
type turned struct {
	job      *job
	position int
}

func (c *Core) depend(j *job, text string) {
	if text != "" {
		j.dependency = c.bindDependency(j, text)
	}
	c.rejudge(j, everyPosition)
}

func (c *Core) bindDependency(j *job, text string) *dependency {
	d := &dependency{text: text}
	parsed, err := parseDependency(text, maxResolvedDependency)
	if err != nil {
		d.fault = err
		return d
	}
	parsed.eachTerm(func(t *term) {
		d.paired = d.paired || t.paired && j.array != nil
		if t.set != 0 && c.jobSets[t.set] == nil {
			d.fault = fmt.Errorf("its dependency names job set %d, which is unknown", t.set)
		}
	})
	if d.fault != nil {
		d.paired = false
		return d
	}
	d.root = combine(opAnd, c.bindClause(j, parsed))
	d.root.waiter = j
	return d
}

// bindClause returns the predicate that a clause of j's dependency stands for.
func (c *Core) bindClause(j *job, cl *clause) *predicate {
	if cl.op != opTerm {
		operands := make([]*predicate, len(cl.operands))
		for i, operand := range cl.operands {
			operands[i] = c.bindClause(j, operand)
		}
		return combine(cl.op, operands...)
	}
	t, q := cl.term, cl.term.question
	switch {
	case q.test.counts != nil:
		q.index = 0 // a count is of the whole array
	case t.paired && j.array != nil:
		q.width = j.size()
	}
	if t.set != 0 {
		return c.askOfSet(c.jobSets[t.set], q)
	}
	return c.askOfJob(t.id, q)
}

// askOfJob returns the one predicate that puts q to a job.
func (c *Core) askOfJob(id int64, q question) *predicate {
	target := c.watched(id)
	w := target.watchers
	if n := findPredicate(w.termsAt(q.index), q); n != nil {
		return n
	}
	n := &predicate{question: q, target: target}
	if q.width > 0 {
		// A job of another size is judged as a whole.
		whole := q
		whole.width = 0
		n.use([]*predicate{c.askOfJob(id, whole)})
	}
	n.judgeFirst()
	w.setTermsAt(q.index, append(w.termsAt(q.index), n))
	return n
}

func findPredicate(predicates []*predicate, q question) *predicate {
	for _, n := range predicates {
		if n.question == q {
			return n
		}
	}
	return nil
}

func (w *watchers) termsAt(index int) []*predicate {
	if index == 0 {
		return w.terms
	}
	return w.byIndex[index]
}

func (w *watchers) setTermsAt(index int, terms []*predicate) {
	switch {
	case index == 0:
		w.terms = terms
	case len(terms) == 0:
		delete(w.byIndex, index)
	case w.byIndex == nil:
		w.byIndex = map[int][]*predicate{index: terms}
	default:
		w.byIndex[index] = terms
	}
}

func (c *Core) watched(id int64) *job {
	j := c.jobRecord(id)
	if j.watchers == nil {
		j.watchers = &watchers{}
	}
	return j
}

func (c *Core) forgetIfUnwatched(j *job) {
	if w := j.watchers; len(w.terms)+len(w.byIndex)+w.sets == 0 {
		j.watchers, c.forgettable = nil, append(c.forgettable, j)
	}
}

func (c *Core) undepend(j *job) {
	if d := j.dependency; d != nil && d.root != nil {
		c.discard(d.root)
	}
	j.dependency = nil
}

// discard takes apart a predicate that has no users, and those below it that then have none. A set keeps its own.
func (c *Core) discard(n *predicate) {
	for i := range n.operands {
		operand := n.operands[i].cut()
		if len(operand.users) == 0 && !operand.ofSet {
			c.discard(operand)
		}
	}
	if n.target != nil {
		w, index := n.target.watchers, n.question.index
		w.setTermsAt(index, slices.DeleteFunc(w.termsAt(index), func(other *predicate) bool { return other == n }))
		c.forgetIfUnwatched(n.target)
	}
}

func (c *Core) notifyWatchers(j *job, position int) {
	if w := j.watchers; w != nil {
		if len(w.changed) == 0 {
			c.awaited = append(c.awaited, j)
		}
		w.changed = append(w.changed, position)
	}
}

// settleDependencies brings the verdicts up to date, and then the jobs whose own has turned. The order cannot
// matter, because no verdict changes what a term sees.
func (c *Core) settleDependencies() {
	for _, target := range c.awaited {
		if w := target.watchers; w != nil && len(w.changed) > 0 {
			c.updateTerms(target)
			w.changed = nil
		}
	}
	for _, t := range c.turned {
		c.rejudge(t.job, t.position)
	}
	for _, t := range c.turned {
		c.refresh(t.job)
	}
	c.awaited, c.turned = emptied(c.awaited), emptied(c.turned)
}

// updateTerms judges anew the terms on a job that its changed elements may bear on.
func (c *Core) updateTerms(target *job) {
	w := target.watchers
	// The end of a job bears even on a term that names an element which it lacks.
	anyElement := target.class == nil || slices.Contains(w.changed, everyPosition)
	for _, n := range w.terms {
		if n.pairs() {
			n.spread(n.question.width)
		}
		switch {
		case anyElement || n.each == nil:
			c.update(n)
		case n.pairs():
			for _, position := range w.changed {
				c.updateAt(n, position)
			}
		}
	}
	if anyElement {
		for _, terms := range w.byIndex {
			c.update(terms...)
		}
		return
	}
	for _, position := range w.changed {
		c.update(w.byIndex[target.ref(position).Index]...)
	}
}

// rejudge opens or shuts a job's gate, and defers or releases its elements, by the verdicts that stand.
func (c *Core) rejudge(j *job, position int) {
	d := j.dependency
	if d != nil {
		d.met = d.fault == nil && (d.paired || d.root.whole.met)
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
func (d *dependency) allows(position int) bool {
	return d == nil || !d.paired || d.root.at(position).met
}
