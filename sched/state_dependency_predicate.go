package sched

import "slices"

// verdict says whether a condition holds, and whether that is final unless a job is requeued.
type verdict struct{ met, final bool }

// A predicate is a term or a clause with its standing verdict. All who put the same question to the same job or set
// share one, and a verdict that changes is passed up to the predicates that use it. So a job's end costs only as much
// as it changes.
type predicate struct {
	op       clauseOp
	operands []link
	users    []*link

	// question is put to target, or else, with ofSet, to each job of a set.
	question question
	target   *job
	ofSet    bool
	// waiter is the job whose whole dependency this is.
	waiter *job

	// The verdict is whole, unless the predicate pairs elements. Then each has one for each position.
	whole verdict
	each  []verdict
	// paired lists the operands that have a verdict for each position, and tally counts the verdicts of the others.
	paired []*predicate
	tally  verdictCounts
}

// A link joins a predicate to one of its operands. place is its index in the operand's users.
type link struct {
	user, operand *predicate
	place         int
}

func combine(op clauseOp, operands ...*predicate) *predicate {
	n := &predicate{op: op}
	n.use(operands)
	n.judgeFirst()
	return n
}

func (n *predicate) use(operands []*predicate) {
	n.operands = make([]link, len(operands))
	for i, operand := range operands {
		n.operands[i] = link{user: n, operand: operand, place: len(operand.users)}
		operand.users = append(operand.users, &n.operands[i])
		if operand.each == nil {
			n.tally.add(operand.whole, 1)
		} else {
			n.paired = append(n.paired, operand)
		}
	}
}

// cut undoes a link, and returns its operand.
func (l *link) cut() *predicate {
	users := l.operand.users
	last := len(users) - 1
	users[l.place], users[last].place = users[last], l.place
	users[last] = nil
	l.operand.users = users[:last]
	return l.operand
}

func (n *predicate) judgeFirst() {
	switch {
	case n.pairs():
		n.each = make([]verdict, n.question.width)
	case len(n.paired) > 0:
		n.each = make([]verdict, len(n.paired[0].each))
	default:
		n.whole = n.judge(0)
	}
	for position := range n.each {
		n.each[position] = n.judge(position)
	}
}

// spread gives a predicate, and those above it, its standing verdict for each position. A term needs that once its
// target proves to be an array of the right size.
func (n *predicate) spread(width int) {
	if n.each != nil {
		return
	}
	n.each = slices.Repeat([]verdict{n.whole}, width)
	for _, l := range n.users {
		l.user.tally.add(n.whole, -1)
		l.user.paired = append(l.user.paired, n)
		l.user.spread(width)
	}
}

// at returns the standing verdict for an element of a job that waits.
func (n *predicate) at(position int) verdict {
	if n.each == nil {
		return n.whole
	}
	return n.each[position]
}

// pairs reports whether the predicate is a term whose verdicts follow its target's elements one by one.
func (n *predicate) pairs() bool {
	return n.target != nil && n.target.array != nil && n.target.size() == n.question.width
}

// judge works out a verdict from the target's state, or from the standing verdicts of the operands.
func (n *predicate) judge(position int) verdict {
	switch {
	case n.pairs():
		return n.question.judgeElement(n.target, position)
	case len(n.operands) == 0:
		return n.question.judge(n.target)
	}
	all := n.tally
	for _, operand := range n.paired {
		all.add(operand.each[position], 1)
	}
	return all.verdict(n.op)
}

// update judges predicates anew, at every position, and passes on what has changed.
func (c *Core) update(predicates ...*predicate) {
	for _, n := range predicates {
		if n.each == nil {
			c.updateWhole(n)
		}
		for position := range n.each {
			c.updateAt(n, position)
		}
	}
}

func (c *Core) updateWhole(n *predicate) {
	was, now := n.whole, n.judge(0)
	if now == was {
		return
	}
	n.whole = now
	if n.waiter != nil && now.met != was.met {
		c.turned = append(c.turned, turned{n.waiter, everyPosition})
	}
	for _, l := range n.users {
		user := l.user
		before := user.tally.verdict(user.op)
		user.tally.add(was, -1)
		user.tally.add(now, 1)
		if user.tally.verdict(user.op) != before && !user.pairs() {
			c.update(user)
		}
	}
}

func (c *Core) updateAt(n *predicate, position int) {
	was, now := n.each[position], n.judge(position)
	if now == was {
		return
	}
	n.each[position] = now
	if n.waiter != nil && now.met != was.met {
		c.turned = append(c.turned, turned{n.waiter, position})
	}
	for _, l := range n.users {
		c.updateAt(l.user, position)
	}
}

// verdictCounts counts verdicts by kind.
type verdictCounts struct{ metForGood, metForNow, unmetForGood, unmetForNow int32 }

func (t *verdictCounts) add(v verdict, count int32) {
	switch {
	case v.met && v.final:
		t.metForGood += count
	case v.met:
		t.metForNow += count
	case v.final:
		t.unmetForGood += count
	default:
		t.unmetForNow += count
	}
}

// verdict is that of a clause whose operands have these verdicts.
func (t *verdictCounts) verdict(op clauseOp) verdict {
	allFinal := t.metForNow+t.unmetForNow == 0
	if op == opOr {
		return verdict{met: t.metForGood+t.metForNow > 0, final: allFinal || t.metForGood > 0}
	}
	allMet := t.unmetForGood+t.unmetForNow == 0
	return verdict{met: allMet != (op == opNot), final: allFinal || t.unmetForGood > 0}
}
