package resreq

import (
	"strconv"
	"strings"

	"github.com/myxce/xce/resmgr"
)

// The limits of a requirement. Parse refuses text that passes one.
const (
	// MaxLength is the most bytes of text, both as written and in canonical form.
	MaxLength = 16 << 10
	// MaxDepth is the deepest nesting of parentheses.
	MaxDepth = 32
	// MaxAlternatives is the most alternatives, of one rusage[] or in braces.
	MaxAlternatives = 16
	// MaxTerms is the most terms of one compound requirement.
	MaxTerms = 16
	// MaxResources is the most resources in order[], same[] or one alternative of rusage[].
	MaxResources = 64
)

const maxSpanSize = 1_000_000

// Parse reads and joins texts, as given by repeated -R options. Bare memory numbers are MB.
// All selects and sames hold, and reservations add up; for order, span, and a resource that is
// reserved twice, the later section wins. Only one of the texts may have braces.
// A fault in the text is a *SyntaxError.
func Parse(texts ...string) (*Requirement, error) { return ParseUnit("", texts...) }

// ParseUnit is Parse with bare amounts of mem, swp, maxmem and maxswap in unit: KB, MB, GB or TB.
// As in LSF, bare amounts of tmp and maxtmp stay MB.
func ParseUnit(unit string, texts ...string) (*Requirement, error) {
	bare, err := parseMemoryUnit(unit)
	if err != nil {
		return nil, err
	}
	if err := checkSize(strings.Join(texts, "")); err != nil {
		return nil, err
	}
	r := &Requirement{}
	for _, text := range texts {
		p := parser{scanner: scanner{text: text}, unit: bare, result: r}
		if p.sections(); p.err != nil {
			return nil, p.err
		}
	}
	// What String returns must parse too, and it can be longer or deeper than what was written.
	if err := checkSize(r.String()); err != nil {
		return nil, err
	}
	return r, nil
}

func checkSize(text string) error {
	if len(text) <= MaxLength && strings.Count(text, "(") <= MaxDepth {
		return nil
	}
	s := scanner{text: text}
	if len(text) > MaxLength {
		s.text = text[:MaxLength+1]
		s.failAt(MaxLength, "the requirement is too long: the limit is %d bytes", MaxLength)
	}
	for depth := 0; s.rest() != ""; {
		switch {
		case s.atQuote():
			_, after, _ := strings.Cut(text[s.pos+1:], text[s.pos:s.pos+1])
			s.pos = len(text) - len(after)
		case s.accept("("):
			if depth++; depth > MaxDepth {
				s.failAt(s.pos-1, "parentheses nest too deeply: the limit is %d", MaxDepth)
			}
		case s.accept(")"):
			depth = max(depth-1, 0)
		default:
			s.pos++
		}
	}
	return s.err
}

type parser struct {
	scanner
	unit   memoryUnit
	result *Requirement
}

func (p *parser) sections() {
	for p.rest() != "" {
		if p.atSection() {
			p.section()
			p.accept(",")
			continue
		}
		if p.atBraces() && !p.inBraces {
			p.braces()
			continue
		}
		if p.selection(); p.rest() != "" && !p.atSection() {
			p.expected("an operator or a section")
		}
	}
}

func (p *parser) section() {
	start := p.start()
	name := strings.ToLower(p.word("a section"))
	p.expect("[")
	var body func()
	switch name {
	case "select":
		body = p.selection
	case "order":
		body = p.order
	case "rusage":
		body = p.rusage
	case "span":
		body = p.span
	case "same":
		body = p.same
	case "gpu":
		body = p.gpu
	case "affinity":
		body = func() { p.result.affinity = p.ignoredSection(name) }
	case "cu":
		body = func() { p.result.cu = p.ignoredSection(name) }
	default:
		p.failAt(start, "unknown section %q: the sections are select, order, rusage, span, same, gpu, affinity and cu", name)
		return
	}
	if !p.at("]") {
		body()
	}
	p.expect("]")
}

func (p *parser) ignoredSection(name string) string {
	body := p.peekWhile(func(r rune) bool { return r == '\t' || ' ' <= r && r <= '~' && !strings.ContainsRune(`[]'"`, r) })
	p.pos += len(body)
	return name + "[" + strings.Join(strings.Fields(body), " ") + "]"
}

// resource reads a resource's name and replaces an alias.
func (p *parser) resource() string {
	name := p.name()
	if d, ok := resmgr.Builtin(name); ok {
		return d.Name
	}
	return name
}

func (p *parser) limitResources(count int) {
	if count > MaxResources {
		p.failAt(p.pos, "too many resources in one section: the limit is %d", MaxResources)
	}
}

func (p *parser) acceptSeparator() bool { return p.accept(":") || p.accept(",") }

func (p *parser) order() {
	p.result.Order = nil
	p.accept("!") // asks LSF to sort afresh for each job, which always happens here
	for more := true; more; more = p.acceptSeparator() {
		reverse := p.accept("-")
		p.result.Order = append(p.result.Order, OrderKey{Resource: p.resource(), Reverse: reverse})
		p.limitResources(len(p.result.Order))
	}
}

func (p *parser) same() {
	for more := true; more; more = p.acceptSeparator() {
		p.result.Same = appendMissing(p.result.Same, p.resource())
		p.limitResources(len(p.result.Same))
	}
}

func (p *parser) span() {
	key := p.peekWord()
	if key != "hosts" && key != "ptile" && key != "block" {
		p.expected("hosts, ptile or block")
	}
	p.accept(key)
	p.expect("=")
	start := p.start()
	switch {
	case key == "hosts" && p.accept("-1"):
		p.result.Span = Span{Kind: SpanAny}
	case key == "hosts":
		if p.word("1 or -1") != "1" {
			p.failAt(start, "hosts must be 1 or -1: use ptile to spread a job over several hosts")
		}
		p.result.Span = Span{Kind: SpanOneHost}
	case key == "block":
		p.result.Span = Span{Kind: SpanBlock, Size: p.spanSize()}
	case p.accept("'!'") || p.accept(`"!"`) || p.accept("!"):
		p.result.Span = Span{Kind: SpanWholeHosts}
	default:
		p.result.Span = Span{Kind: SpanTile, Size: p.spanSize()}
	}
}

func (p *parser) spanSize() int {
	start := p.start()
	size, err := strconv.Atoi(p.word("a number of slots"))
	if err != nil || size < 1 || size > maxSpanSize {
		p.failAt(start, "expected a number of slots from 1 to %d", maxSpanSize)
	}
	return size
}
