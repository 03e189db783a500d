package resreq

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// The grammar of braces. Sections may stand before and after them.
//
//	braces      = alternative { "||" alternative }
//	alternative = ( sum | "{" sum "}" ) [ "@" minutes ]
//	sum         = term { "+" term }
//	term        = [ count "*" ] "{" sections "}"

const maxDelayMinutes = 1_000_000

// atBraces reports whether a term comes next.
func (s *scanner) atBraces() bool {
	ahead := *s
	if count := ahead.peekWord(); count != "" && (!ahead.accept(count) || !ahead.accept("*")) {
		return false
	}
	return ahead.at("{")
}

func (p *parser) braces() {
	if p.result.Alternatives != nil {
		p.failAt(p.start(), "a job can have only one requirement in braces: join them with + or ||")
	}
	for more := true; more; more = p.accept("||") {
		if len(p.result.Alternatives) == MaxAlternatives {
			p.failAt(p.start(), "too many alternatives: the limit is %d", MaxAlternatives)
		}
		p.result.Alternatives = append(p.result.Alternatives, Alternative{Terms: p.enclosedSum(), Delay: p.delay()})
	}
	if p.rest() != "" && !p.atSection() {
		p.expected(`"+", "||" or a section`)
	}
}

func (p *parser) enclosedSum() []Term {
	ahead := p.scanner
	if !ahead.accept("{") || !ahead.atBraces() {
		return p.sum()
	}
	p.expect("{")
	terms := p.sum()
	p.expect("}")
	return terms
}

func (p *parser) sum() (terms []Term) {
	for more := true; more; {
		start := p.start()
		t := Term{Slots: p.count(), Requirement: p.enclosedSections()}
		more = p.accept("+")
		switch {
		case len(terms) == MaxTerms:
			p.failAt(start, "too many terms: the limit is %d", MaxTerms)
		case more && t.Slots == 0:
			p.failAt(start, "only the last term may go without a number of slots, as in 2*{...} + {...}")
		case len(t.Requirement.Usage) > 1 && (more || len(terms) > 0):
			p.failAt(start, "a term of a compound requirement cannot have || in rusage[]: write {...} || {...}")
		}
		terms = append(terms, t)
	}
	return terms
}

func (p *parser) count() int {
	if p.peekWord() == "" {
		return 0
	}
	slots := p.spanSize()
	p.expect("*")
	return slots
}

// enclosedSections reads a simple requirement in braces, with a parser for which the text ends where they close.
func (p *parser) enclosedSections() *Requirement {
	open := p.start()
	p.expect("{")
	inner := parser{scanner: scanner{text: p.text[:p.closingBrace(open)], inBraces: true}, unit: p.unit, result: &Requirement{}}
	if p.err != nil {
		return inner.result
	}
	inner.pos = open + 1
	inner.sections()
	p.pos = len(inner.text) + 1
	if fault, failed := errors.AsType[*SyntaxError](inner.err); failed {
		fault.Text = p.text
		p.pos, p.err = len(p.text), fault
	}
	return inner.result
}

// closingBrace returns the position of the brace that closes a term.
func (p *parser) closingBrace(open int) int {
	for {
		next := strings.IndexAny(p.rest(), `{}'"`)
		if next < 0 {
			p.failAt(open, "this brace is never closed")
			return open
		}
		p.pos += next
		switch {
		case p.atQuote():
			p.quoted()
		case p.at("{"):
			p.failAt(p.pos, "a term cannot have braces inside it: is a } missing?")
		default:
			return p.pos
		}
	}
}

func (p *parser) delay() time.Duration {
	start := p.start()
	if !p.accept("@") {
		return 0
	}
	minutes, err := strconv.Atoi(p.word("a number of minutes"))
	switch {
	case err != nil || minutes > maxDelayMinutes:
		p.failAt(start, "expected a delay from 0 to %d minutes", maxDelayMinutes)
	case minutes > 0 && len(p.result.Alternatives) == 0:
		p.failAt(start, "the first alternative cannot be delayed")
	}
	return time.Duration(minutes) * time.Minute
}
