package resmgr

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Amount is a fixed-point number, so that sums are equal on every processor. Memory is in MB.
type Amount int64

// One is the Amount that stands for 1.
const One Amount = 10_000

// maxWhole keeps sums over a whole cluster far from overflow.
const maxWhole = 1e12

// ParseAmount reads a decimal number of at most 1e12, rounded to four places.
func ParseAmount(text string) (Amount, error) {
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.ContainsAny(text, "xXnN_") {
		return 0, fmt.Errorf("%q is not a number", text)
	}
	if math.Abs(f) > maxWhole {
		return 0, fmt.Errorf("%s is too large: the limit is 1e12", text)
	}
	if whole, fraction, ok := strings.Cut(text, "."); ok && len(fraction) <= 4 {
		// A float64 has too few digits for the largest amounts.
		if exact, err := strconv.ParseInt(whole+(fraction + "0000")[:4], 10, 64); err == nil {
			return Amount(exact), nil
		}
	}
	return Amount(math.Round(f * float64(One))), nil
}

// Float returns a as a floating-point number, for display.
func (a Amount) Float() float64 { return float64(a) / float64(One) }

// String returns a in decimal, without trailing zeros.
func (a Amount) String() string {
	sign, size := "", uint64(a)
	if a < 0 {
		sign, size = "-", -size
	}
	whole := sign + strconv.FormatUint(size/uint64(One), 10)
	if size%uint64(One) == 0 {
		return whole
	}
	return whole + strings.TrimRight(fmt.Sprintf(".%04d", size%uint64(One)), "0")
}

// Kind is the type of a resource and of its values. The zero Kind is that of an absent value.
type Kind uint8

// The kinds of resource.
const (
	KindBool Kind = iota + 1
	KindNumber
	KindString
)

// String returns the kind as a configuration file spells it.
func (k Kind) String() string {
	switch k {
	case KindBool:
		return "bool"
	case KindNumber:
		return "number"
	case KindString:
		return "string"
	}
	return "none"
}

// Value is a boolean, a number or a string. The zero Value means that there is none.
type Value struct {
	Kind Kind
	// Amount holds a number, or One or 0 for a boolean.
	Amount Amount
	Text   string
}

// Bool returns b as a Value.
func Bool(b bool) Value {
	if b {
		return Value{Kind: KindBool, Amount: One}
	}
	return Value{Kind: KindBool}
}

// Number returns a as a Value.
func Number(a Amount) Value { return Value{Kind: KindNumber, Amount: a} }

// Int returns the whole number n as a Value.
func Int(n int64) Value { return Number(Amount(n) * One) }

// String returns s as a Value.
func String(s string) Value { return Value{Kind: KindString, Text: s} }

// IsSet reports whether v holds a value.
func (v Value) IsSet() bool { return v.Kind != 0 }

// String returns v for display; an absent value is "-".
func (v Value) String() string {
	switch v.Kind {
	case KindBool:
		return strconv.FormatBool(v.Amount != 0)
	case KindNumber:
		return v.Amount.String()
	case KindString:
		return v.Text
	}
	return "-"
}

// NameValue is the form in which a value leaves the owner of a catalogue.
type NameValue struct {
	Name  string
	Value Value
}
