package resreq

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/myxce/xce/resmgr"
)

// Host gives a Condition the values of one host, by the indices of the catalogue that it was bound to.
type Host interface {
	Value(resmgr.Index) resmgr.Value
}

// Condition is one term of select[], bound to a catalogue by [Requirement.Bind]. Goroutines may share it.
type Condition struct {
	source *expr
	root   *node
	reads  []resmgr.Index
}

// Holds reports whether h meets the condition. It does not allocate.
func (c Condition) Holds(h Host) bool { return c.root.holds(h) }

// Reads lists the resources that the condition depends on, in order of first use. Do not alter it.
func (c Condition) Reads() []resmgr.Index { return c.reads }

// String returns the canonical text of the condition.
func (c Condition) String() string { return c.source.String() }

const (
	// noValue stands for an absent number, and spreads through arithmetic.
	noValue resmgr.Amount = math.MinInt64
	// maxResult leaves room to add two results.
	maxResult = math.MaxInt64 / 2
)

// node is a bound expr. A comparison whose kind is KindString compares the resource at index with text.
type node struct {
	op          operator
	kind        resmgr.Kind
	index       resmgr.Index
	amount      resmgr.Amount
	text        string
	left, right *node
}

func (n *node) holds(h Host) bool {
	result := n.eval(h)
	return result != 0 && result != noValue
}

func (n *node) eval(h Host) resmgr.Amount {
	switch n.op {
	case opNumber, opMemory:
		return n.amount
	case opName:
		if v := h.Value(n.index); v.IsSet() || n.kind == resmgr.KindBool {
			return v.Amount
		}
		return noValue
	case opDefined:
		v := h.Value(n.index)
		return truth(v.IsSet() && v != resmgr.Bool(false))
	case opNot:
		return truth(!n.left.holds(h))
	case opAnd:
		return truth(n.left.holds(h) && n.right.holds(h))
	case opOr:
		return truth(n.left.holds(h) || n.right.holds(h))
	case opNegate:
		return opSubtract.apply(0, n.left.eval(h))
	}
	if n.kind == resmgr.KindString {
		return truth(n.op.holds(cmp.Compare(h.Value(n.index).Text, n.text)))
	}
	return n.op.apply(n.left.eval(h), n.right.eval(h))
}

func (op operator) apply(a, b resmgr.Amount) resmgr.Amount {
	if magnitude(a) > maxResult || magnitude(b) > maxResult {
		return noValue
	}
	switch op {
	case opAdd:
		return a + b
	case opSubtract:
		return a - b
	case opMultiply:
		return scale(a, b, resmgr.One)
	case opDivide:
		return scale(a, resmgr.One, b)
	}
	return truth(op.holds(cmp.Compare(a, b)))
}

// holds reports whether the comparison op accepts operands that are ordered as order says.
func (op operator) holds(order int) bool {
	switch op {
	case opLess:
		return order < 0
	case opLessOrEqual:
		return order <= 0
	case opGreater:
		return order > 0
	case opGreaterOrEqual:
		return order >= 0
	case opNotEqual:
		return order != 0
	}
	return order == 0
}

// scale returns a*by/over, rounded toward zero.
func scale(a, by, over resmgr.Amount) resmgr.Amount {
	high, low := bits.Mul64(magnitude(a), magnitude(by))
	if high >= magnitude(over) {
		return noValue
	}
	size, _ := bits.Div64(high, low, magnitude(over))
	switch {
	case size > maxResult:
		return noValue
	case a^by^over < 0:
		return -resmgr.Amount(size)
	}
	return resmgr.Amount(size)
}

func magnitude(a resmgr.Amount) uint64 {
	if a < 0 {
		return -uint64(a)
	}
	return uint64(a)
}

func truth(b bool) resmgr.Amount { return resmgr.Bool(b).Amount }
