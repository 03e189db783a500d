package resreq

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/resmgr"
)

var scopeSuffixes = [...]string{ScopeTask: "/task", ScopeHost: "/host", ScopeJob: "/job"}

// String returns the canonical text. Amounts of memory carry a suffix, so it parses to the same
// requirement whatever the unit.
func (r *Requirement) String() string {
	var sections []string
	add := func(name, body string) {
		if body != "" {
			sections = append(sections, name+"["+body+"]")
		}
	}
	add("select", r.selectText())
	add("order", join(r.Order, ":", OrderKey.text))
	add("rusage", join(r.Usage, " || ", alternativeText))
	add("span", r.Span.text())
	add("same", strings.Join(r.Same, ":"))
	add("gpu", r.GPU.String())
	for _, section := range []string{r.affinity, r.cu} {
		if section != "" {
			sections = append(sections, section)
		}
	}
	if r.Alternatives != nil {
		return bracesText(r.Alternatives, sections)
	}
	return strings.Join(sections, " ")
}

func join[T any](items []T, separator string, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, separator)
}

func (r *Requirement) selectText() string {
	if len(r.terms) == 1 {
		return r.terms[0].String()
	}
	return join(r.terms, " && ", func(term *expr) string {
		var b strings.Builder
		term.write(&b, opAnd.precedence())
		return b.String()
	})
}

func (k OrderKey) text() string {
	if k.Reverse {
		return "-" + k.Resource
	}
	return k.Resource
}

func (s Span) text() string {
	switch s.Kind {
	case SpanAny:
		return "hosts=-1"
	case SpanOneHost:
		return "hosts=1"
	case SpanTile:
		return "ptile=" + strconv.Itoa(s.Size)
	case SpanWholeHosts:
		return "ptile='!'"
	case SpanBlock:
		return "block=" + strconv.Itoa(s.Size)
	}
	return ""
}

func alternativeText(list []Usage) string {
	var b strings.Builder
	for i, u := range list {
		b.WriteString(u.Resource + "=" + u.Amount.String())
		if d, _ := resmgr.Builtin(u.Resource); d.Memory {
			b.WriteString("MB")
		}
		b.WriteString(scopeSuffixes[u.Scope])
		switch {
		case i == len(list)-1:
			b.WriteString(u.timingText())
		case list[i+1].Duration == u.Duration && list[i+1].Decay == u.Decay:
			b.WriteString(":")
		default:
			b.WriteString(u.timingText() + ", ")
		}
	}
	return b.String()
}

func (u Usage) timingText() string {
	if u.Duration == 0 {
		return ""
	}
	text := fmt.Sprintf(":duration=%dm", u.Duration/time.Minute)
	if u.Duration%time.Minute != 0 {
		text = fmt.Sprintf(":duration=%ds", u.Duration/time.Second)
	}
	if u.Decay {
		text += ":decay=1"
	}
	return text
}

func (e *expr) String() string {
	var b strings.Builder
	e.write(&b, 0)
	return b.String()
}

// write prints e, in parentheses if it binds less tightly than precedence.
func (e *expr) write(b *strings.Builder, precedence int) {
	if e.op.precedence() < precedence {
		b.WriteByte('(')
		defer b.WriteByte(')')
	}
	switch e.op {
	case opName, opNumber, opMemory:
		b.WriteString(e.text)
	case opString:
		b.WriteString(quote(e.text))
	case opDefined:
		b.WriteString("defined(" + e.text + ")")
	case opNot:
		b.WriteByte('!')
		e.left.write(b, operandPrecedence)
	case opNegate:
		b.WriteByte('-')
		e.left.write(b, operandPrecedence)
	default:
		e.writeBinary(b)
	}
}

func (e *expr) writeBinary(b *strings.Builder) {
	e.left.write(b, e.op.precedence())
	if e.op == opAnd || e.op == opOr {
		b.WriteString(" " + binaryOperators[e.op].symbol + " ")
	} else {
		b.WriteString(binaryOperators[e.op].symbol)
	}
	if e.op.compares() && e.left.builtin().Kind == resmgr.KindString && isName(e.right.text) {
		b.WriteString(e.right.text)
		return
	}
	e.right.write(b, e.op.precedence()+1)
}

func quote(text string) string {
	if !strings.Contains(text, "'") {
		return "'" + text + "'"
	}
	// The language has no escapes. Only WithLocal can bring in both kinds of quote.
	return `"` + strings.ReplaceAll(text, `"`, "'") + `"`
}
