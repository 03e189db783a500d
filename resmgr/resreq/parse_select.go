package resreq

import "github.com/myxce/xce/resmgr"

// selection reads the body of select[]. Colons or commas join the items of LSF's old form.
func (p *parser) selection() {
	start := p.start()
	items := []*expr{p.binary(1)}
	for p.acceptSeparator() && !p.atSection() {
		items = append(items, p.binary(1))
	}
	if p.err != nil {
		return
	}
	for _, item := range items {
		settleOldForm(item, len(items) > 1)
		settleAssignments(item)
		if _, err := settleUnits(item, p.unit); err != nil {
			p.failAt(start, "%v", err)
		}
		for _, term := range item.appendTerms(nil) {
			if term.op == opNegate && term.left.op == opName {
				term.op = opNot
			}
			p.result.terms = append(p.result.terms, term)
		}
	}
}

// settleOldForm reads name=number as "at least this good". On its own, that holds only for
// a load index, which is never exactly equal to anything.
func settleOldForm(e *expr, inList bool) {
	if e.op != opAssign || e.left.op != opName || e.right.op != opNumber && e.right.op != opMemory {
		return
	}
	switch d := e.left.builtin(); {
	case d.Increasing:
		e.op = opLessOrEqual
	case d.Dynamic || inList:
		e.op = opGreaterOrEqual
	}
}

func settleAssignments(e *expr) {
	if e == nil {
		return
	}
	if e.op == opAssign {
		e.op = opEqual
	}
	settleAssignments(e.left)
	settleAssignments(e.right)
}

// binary reads operands joined by operators of at least the given precedence.
func (p *parser) binary(precedence int) *expr {
	left := p.unary()
	for {
		op, found := p.peekOperator()
		if !found || op.precedence() < precedence {
			return left
		}
		p.accept(binaryOperators[op].symbol)
		left = &expr{op: op, left: left, right: p.rightOperand(left, op)}
	}
}

func (p *parser) peekOperator() (operator, bool) {
	for op := opMultiply; op <= opOr; op++ {
		if p.at(binaryOperators[op].symbol) {
			return op, true
		}
	}
	return 0, false
}

func (p *parser) rightOperand(left *expr, op operator) *expr {
	kind := left.builtin().Kind
	if op.compares() && kind == resmgr.KindString {
		return p.stringOperand()
	}
	// A word such as 2650v4 is neither a name nor a number, but a site's own resource may equal it.
	if word := p.peekWord(); op.precedence() == opEqual.precedence() && kind == 0 && word != "" && !isName(word) {
		if _, _, err := parseQuantity(word); err != nil {
			return p.stringOperand()
		}
	}
	return p.binary(op.precedence() + 1)
}

func (p *parser) stringOperand() *expr {
	if p.atQuote() {
		return &expr{op: opString, text: p.quoted()}
	}
	word := p.peekWhile(func(r rune) bool { return r == '-' || isWordRune(r) })
	if word == "" {
		p.expected("a string")
	}
	p.pos += len(word)
	return &expr{op: opString, text: word}
}

func (p *parser) unary() *expr {
	switch {
	case p.accept("!"):
		return &expr{op: opNot, left: p.unary()}
	case p.accept("-"):
		return &expr{op: opNegate, left: p.unary()}
	case p.accept("("):
		inner := p.binary(1)
		p.expect(")")
		return inner
	case p.atQuote():
		return &expr{op: opString, text: p.quoted()}
	case startsWithDigit(p.peekWord()):
		return p.number()
	case p.peekWord() == "" || p.atSection():
		p.expected("a resource or a value")
	}
	name := p.name()
	if name != "defined" || !p.accept("(") {
		return &expr{op: opName, text: name}
	}
	defined := &expr{op: opDefined, text: p.name()}
	p.expect(")")
	return defined
}

func (p *parser) number() *expr {
	start := p.start()
	text := p.word("a number")
	amount, hasUnit, err := parseQuantity(text)
	if err != nil {
		p.failAt(start, "%v", err)
	}
	if hasUnit {
		return &expr{op: opMemory, text: text, amount: amount}
	}
	return &expr{op: opNumber, text: text, amount: amount}
}
