package resreq

import (
	"strings"
	"time"

	"github.com/myxce/xce/resmgr"
)

const maxDuration = 10 * 365 * 24 * time.Hour

var (
	scopes        = map[string]Scope{"task": ScopeTask, "slot": ScopeTask, "host": ScopeHost, "job": ScopeJob}
	durationUnits = map[string]time.Duration{"": time.Minute, "s": time.Second, "m": time.Minute, "h": time.Hour}
)

func (p *parser) rusage() {
	start := p.start()
	var alternatives [][]Usage
	for more := true; more; more = p.accept("||") {
		alternatives = append(alternatives, p.alternative())
	}
	if len(alternatives)*max(len(p.result.Usage), 1) > MaxAlternatives {
		p.failAt(start, "too many alternatives: the limit is %d", MaxAlternatives)
		return
	}
	p.result.Usage = mergeAlternatives(p.result.Usage, alternatives)
	for _, alternative := range p.result.Usage {
		p.limitResources(len(alternative))
	}
}

// alternative reads groups of reservations. A group ends at a comma that another resource follows.
func (p *parser) alternative() []Usage {
	var list []Usage
	for more := true; more; more = p.accept(",") {
		list = p.group(list)
	}
	return list
}

func (p *parser) group(list []Usage) []Usage {
	start, first := p.start(), len(list)
	var duration time.Duration
	var decay bool
	for more := true; more; more = p.accept(":") || p.acceptCommaBeforeTiming() {
		switch {
		case p.acceptKey("duration"):
			duration = p.duration()
		case p.acceptKey("decay"):
			decay = p.number().amount == resmgr.One
		default:
			list = p.reservation(list)
		}
	}
	if len(list) == first {
		p.failAt(start, "duration and decay need a resource to apply to")
	}
	for i := first; i < len(list); i++ {
		list[i].Duration, list[i].Decay = duration, decay && duration > 0
	}
	return list
}

func (p *parser) acceptKey(key string) bool {
	if p.peekWord() != key {
		return false
	}
	p.accept(key)
	p.expect("=")
	return true
}

func (p *parser) acceptCommaBeforeTiming() bool {
	ahead := p.scanner
	if !ahead.accept(",") || ahead.peekWord() != "duration" && ahead.peekWord() != "decay" {
		return false
	}
	return p.accept(",")
}

func (p *parser) reservation(list []Usage) []Usage {
	start := p.start()
	u := Usage{Resource: p.resource()}
	if indexOfUsage(list, u.Resource) >= 0 {
		p.failAt(start, "%s is reserved twice", u.Resource)
	}
	p.expect("=")
	u.Amount = p.amountOf(u.Resource)
	if p.accept("/") {
		if u.Scope = scopes[p.peekWord()]; u.Scope == ScopeDefault {
			p.expected("task, host or job")
		}
		p.accept(p.peekWord())
	}
	p.limitResources(len(list) + 1)
	return append(list, u)
}

func (p *parser) amountOf(resource string) resmgr.Amount {
	start := p.start()
	if p.at("(") {
		p.failAt(start, "reservations in several phases are not supported")
	}
	number := p.number()
	unit, isMemory := unitOf(resource, p.unit)
	if !isMemory || number.op == opMemory {
		return number.amount
	}
	mb, err := unit.toMB(number.amount)
	if err != nil {
		p.failAt(start, "%v", err)
	}
	return mb
}

func (p *parser) duration() time.Duration {
	start := p.start()
	text := strings.ToLower(p.word("a duration"))
	number := strings.TrimRight(text, "smh")
	unit, known := durationUnits[text[len(number):]]
	count, err := resmgr.ParseAmount(number)
	if err != nil || !known || count/resmgr.One >= resmgr.Amount(maxDuration/unit) {
		p.failAt(start, "expected a duration under 10 years: minutes, or a number followed by s, m or h")
		return 0
	}
	exact := unit / time.Duration(resmgr.One) * time.Duration(count)
	return min((exact + time.Second - 1).Truncate(time.Second), maxDuration-time.Second)
}
