package resreq

import "github.com/myxce/xce/resmgr"

// The values of type and model that have a meaning of their own.
const (
	anyValue   = "any"
	localValue = "local"
)

type operator uint8

const (
	opName   operator = iota // a resource, or a bare string
	opNumber                 // a number with no unit
	opMemory                 // a number with a unit
	opString
	opDefined
	opNot
	opNegate
	opMultiply
	opDivide
	opAdd
	opSubtract
	opLessOrEqual
	opLess
	opGreaterOrEqual
	opGreater
	opEqual
	opNotEqual
	opAssign // a lone =, which the parser settles to another comparison
	opAnd
	opOr
)

const operandPrecedence = 7

// binaryOperators has C's precedence. A symbol comes before any other that is its prefix.
var binaryOperators = [...]struct {
	symbol     string
	precedence int
}{
	opMultiply: {"*", 6}, opDivide: {"/", 6},
	opAdd: {"+", 5}, opSubtract: {"-", 5},
	opLessOrEqual: {"<=", 4}, opLess: {"<", 4}, opGreaterOrEqual: {">=", 4}, opGreater: {">", 4},
	opEqual: {"==", 3}, opNotEqual: {"!=", 3}, opAssign: {"=", 3},
	opAnd: {"&&", 2},
	opOr:  {"||", 1},
}

func (op operator) precedence() int {
	if op < opMultiply {
		return operandPrecedence
	}
	return binaryOperators[op].precedence
}

func (op operator) compares() bool { return opLessOrEqual <= op && op <= opAssign }

// expr is a node of a select expression. A unary operator has only left.
type expr struct {
	op          operator
	left, right *expr
	// text is a name, a string, or a number as written: it may turn out to be compared with a string.
	text   string
	amount resmgr.Amount
}

// builtin returns the built-in resource that e names, or the zero Definition.
func (e *expr) builtin() resmgr.Definition {
	if e.op != opName {
		return resmgr.Definition{}
	}
	d, _ := resmgr.Builtin(e.text)
	return d
}

func (e *expr) isLiteral() bool { return e.op <= opString }

func (e *expr) appendTerms(terms []*expr) []*expr {
	if e.op == opAnd {
		return e.right.appendTerms(e.left.appendTerms(terms))
	}
	return append(terms, e)
}

func (e *expr) withLocal(local map[string]string) *expr {
	if e == nil || e.left == nil {
		return e
	}
	settled := *e
	if value, ok := local[e.left.builtin().Name]; ok && e.op.compares() && e.right.text == localValue {
		settled.right = &expr{op: opString, text: value}
	} else {
		settled.left, settled.right = e.left.withLocal(local), e.right.withLocal(local)
	}
	return &settled
}
