package resreq

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/myxce/xce/resmgr"
)

// memoryUnit is a unit's size in MB, as a power of two.
type memoryUnit int

const (
	megabytes memoryUnit = 0
	maxMemory            = 1e12 * resmgr.One
)

func parseMemoryUnit(name string) (memoryUnit, error) {
	upper := strings.ToUpper(cmp.Or(name, "MB"))
	step := strings.IndexByte("KMGTP", upper[0])
	if rest := upper[1:]; step < 0 || rest != "" && rest != "B" && rest != "IB" {
		return 0, fmt.Errorf("unknown unit %q: use KB, MB, GB or TB", name)
	}
	return memoryUnit(10 * (step - 1)), nil
}

func (u memoryUnit) toMB(a resmgr.Amount) (resmgr.Amount, error) {
	switch {
	case u < 0:
		return (a + 1<<(-u-1)) >> -u, nil
	case a > maxMemory>>u:
		return 0, errors.New("the amount is too large: the limit is 1e12 MB")
	}
	return a << u, nil
}

// parseQuantity reads a number that is not negative, and converts it to MB if it has a suffix.
func parseQuantity(text string) (a resmgr.Amount, hasUnit bool, err error) {
	number := strings.TrimRightFunc(text, unicode.IsLetter)
	suffix := text[len(number):]
	if !startsWithDigit(number) {
		return 0, false, fmt.Errorf("expected a number such as 512 or 4GB, not %q", text)
	}
	if a, err = resmgr.ParseAmount(strings.TrimSpace(number)); err != nil || suffix == "" {
		return a, false, err
	}
	unit, err := parseMemoryUnit(suffix)
	if err != nil {
		return 0, false, err
	}
	a, err = unit.toMB(a)
	return a, true, err
}

// ParseMemory reads an amount such as "4GB", "1.5g" or "512", and returns it in MB.
// A bare number is in unit: KB, MB, GB or TB, in steps of 1024. An empty unit is MB.
func ParseMemory(text, unit string) (resmgr.Amount, error) {
	bare, err := parseMemoryUnit(unit)
	if err != nil {
		return 0, err
	}
	a, hasUnit, err := parseQuantity(strings.TrimSpace(text))
	if err != nil || hasUnit {
		return a, err
	}
	return bare.toMB(a)
}

// FormatMemory returns mb for display in unit, as in "2148 GB". An empty or unknown unit is MB.
func FormatMemory(mb resmgr.Amount, unit string) string {
	size, err := parseMemoryUnit(unit)
	if err != nil {
		size = megabytes
	}
	value := math.Ldexp(mb.Float(), -int(size))
	places := 100.0
	if math.Abs(value) < 1 {
		places = 10_000
	}
	return fmt.Sprintf("%s %cB", strconv.FormatFloat(math.Round(value*places)/places, 'f', -1, 64), "KMGTP"[size/10+1])
}

// unitOf returns the unit of bare numbers that stand for amounts of a resource, if it is memory.
// As in LSF, temporary space is in MB whatever the cluster's unit.
func unitOf(resource string, cluster memoryUnit) (memoryUnit, bool) {
	d, _ := resmgr.Builtin(resource)
	if d.Name == "tmp" || d.Name == "maxtmp" {
		return megabytes, true
	}
	return cluster, d.Memory
}

// dimension is what an expression measures: mem has power 1, and mem/maxmem and 7 have power 0.
type dimension struct {
	power int
	// memory is whether any part of the expression is memory, and unit is then that of bare numbers beside it.
	memory bool
	unit   memoryUnit
}

// settleUnits rewrites in MB each bare number that is added to or compared with memory.
func settleUnits(e *expr, cluster memoryUnit) (dimension, error) {
	switch e.op {
	case opName:
		if unit, ok := unitOf(e.text, cluster); ok {
			return dimension{1, true, unit}, nil
		}
	case opMemory:
		e.text = formatMB(e.amount)
		return dimension{1, true, cluster}, nil
	}
	if e.left == nil || e.mayCompareStrings() {
		return dimension{}, nil
	}
	left, err := settleUnits(e.left, cluster)
	if err != nil || e.op == opNegate {
		return left, err
	}
	if e.op == opNot {
		return dimension{memory: left.memory}, nil
	}
	right, err := settleUnits(e.right, cluster)
	if err != nil {
		return right, err
	}
	whole := right
	if left.memory {
		whole = left
	}
	switch e.op {
	case opMultiply:
		whole.power = left.power + right.power
	case opDivide:
		whole.power = left.power - right.power
	case opAnd, opOr:
		whole.power = 0
	default:
		err = cmp.Or(matchUnit(e.left, left, right), matchUnit(e.right, right, left))
		if e.op.compares() {
			whole.power = 0
		}
	}
	return whole, err
}

// mayCompareStrings reports whether e is like card==32G, where only a catalogue can tell what 32G is.
func (e *expr) mayCompareStrings() bool {
	siteResource := func(e *expr) bool { return e.op == opName && e.builtin().Kind == 0 }
	return e.op.compares() && e.left.isLiteral() && e.right.isLiteral() && (siteResource(e.left) || siteResource(e.right))
}

func matchUnit(e *expr, own, other dimension) error {
	if other.power != 1 || own.memory {
		return nil
	}
	for _, number := range e.scaleFactors() {
		mb, err := other.unit.toMB(number.amount)
		if err != nil {
			return err
		}
		*number = expr{op: opMemory, text: formatMB(mb), amount: mb}
	}
	return nil
}

// scaleFactors returns the numbers that scale all of e when each is scaled.
func (e *expr) scaleFactors() []*expr {
	switch e.op {
	case opNumber:
		return []*expr{e}
	case opNegate, opDivide:
		return e.left.scaleFactors()
	case opAdd, opSubtract:
		return append(e.left.scaleFactors(), e.right.scaleFactors()...)
	case opMultiply:
		if factors := e.right.scaleFactors(); len(factors) > 0 {
			return factors
		}
		return e.left.scaleFactors()
	}
	return nil
}

func formatMB(a resmgr.Amount) string { return a.String() + "MB" }
