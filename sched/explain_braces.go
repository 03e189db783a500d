package sched

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// culprit returns the term of a compound option that cannot be met even alone, if there is one, and else the option.
// It names one that never fits before one that waits for hosts, and that before one that waits for other jobs.
func (p *Pass) culprit(o *option) *option {
	k, c := o.compound, p.core
	if k == nil {
		return o
	}
	terms := k.terms
	if k.slotsOf(len(terms)-1, o.shape.minSlots) == 0 {
		terms = terms[:len(terms)-1]
	}
	for _, fits := range []func(*option) bool{
		func(part *option) bool { return c.canFit(part, future) || c.canFit(part, atBest) },
		func(part *option) bool { return c.canFit(part, future) },
		func(part *option) bool {
			_, ok := p.placeSlots(&class{shape: part.shape}, part, part.shape.minSlots, heedPools)
			return ok
		},
	} {
		if i := slices.IndexFunc(terms, func(term *option) bool { return !fits(term) }); i >= 0 {
			return terms[i]
		}
		if !fits(o) {
			break
		}
	}
	return o
}

// termPrefix begins a sentence about a part of an option, which may be the option itself.
func termPrefix(o, part *option) string {
	if part == o {
		return ""
	}
	return fmt.Sprintf("term %d: ", slices.Index(o.compound.terms, part)+1)
}

// termsInTheWay is hostsInTheWay for a compound option whose terms each fit alone.
func (c *Core) termsInTheWay(o *option) Reason {
	if !c.canFit(o, future) {
		if c.awaitsUpgrade(o) {
			return Reason{CauseHosts, subjectUpgrade}
		}
		return Reason{Cause: CauseHosts}
	}
	var names []string
	for _, term := range o.compound.terms {
		for _, n := range term.hostNeeds {
			names = append(names, n.Name)
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	for i, name := range names {
		if c.fitsWithout(o, names[:i+1]) {
			return Reason{CauseResource, name}
		}
	}
	return Reason{Cause: CauseSlots}
}

// fitsWithout reports whether a compound option would fit the hosts now if its terms did not reserve those resources.
func (c *Core) fitsWithout(o *option, resources []string) bool {
	k := *o.compound
	k.terms = nil
	for _, term := range o.compound.terms {
		needs := slices.DeleteFunc(slices.Clone(term.hostNeeds), func(n need) bool { return slices.Contains(resources, n.Name) })
		k.terms = append(k.terms, &option{shape: term.shape, hostNeeds: needs, poolNeeds: term.poolNeeds, grouped: term.grouped})
	}
	_, ok := c.pass.placeTerms(&class{shape: o.shape}, &option{shape: o.shape, compound: &k}, o.shape.minSlots, 0)
	return ok
}

// summarizeTermsNever is summarizeNever for a compound option.
func (c *Core) summarizeTermsNever(o *option) string {
	if term := c.emptyPass().culprit(o); term != o {
		return termPrefix(o, term) + c.summarizeNever(term)
	}
	for _, n := range o.poolNeeds {
		if least := o.least(n.column, o.shape.minSlots); len(n.pools) == 1 && n.pools[0].ceiling(n.consumable) < least {
			return fmt.Sprintf("no pool can ever supply the %s of %s that its terms need together: the largest has %s",
				c.amount(n.Name, least), n.Name, c.amount(n.Name, n.pools[0].ceiling(n.consumable)))
		}
	}
	return fmt.Sprintf("the hosts can meet each of its terms, but never all of them together (%s)", o.describeSlots())
}

// describeSlots gives those of each term, if the option is compound.
func (o *option) describeSlots() string {
	k := o.compound
	if k == nil {
		return o.shape.describeSlots()
	}
	var parts []string
	for i, term := range k.terms {
		if k.slotsOf(i, o.shape.minSlots) > 0 {
			parts = append(parts, term.shape.describeSlots())
		}
	}
	text := strings.Join(parts, " + ")
	if same := o.shape.requirement.Same; len(same) > 0 {
		text += ", all with the same " + strings.Join(same, " and ")
	}
	return text
}

func (s *shape) describeRange() string {
	if s.maxSlots == s.minSlots {
		return counted(s.minSlots, "slot")
	}
	return strconv.Itoa(s.minSlots) + " to " + counted(s.maxSlots, "slot")
}

func (s *shape) hasAlternatives() bool { return s.braces != nil && len(s.braces.alternatives) > 1 }

// summarizeAlternatives gives the reason of each alternative that is tried.
func (c *Core) summarizeAlternatives(cl *class, surveyed bool) string {
	var parts []string
	for number, a := range cl.shape.braces.open() {
		alone := *cl
		alone.shape = a.shape
		parts = append(parts, fmt.Sprintf("alternative %d: %s", number, c.summarizeClass(&alone, c.emptyPass().diagnose(&alone), surveyed)))
	}
	return strings.Join(parts, "; ")
}

// describeDelays says when the job's other alternatives will be tried, to follow a summary.
func (c *Core) describeDelays(j *job) (text string) {
	if s := j.class.shape; s.hasDelay() {
		for i, a := range s.braces.alternatives {
			if a.delay > s.braces.waited {
				text += fmt.Sprintf("; alternative %d is tried from %s", i+1, c.clockTime(later(j.waitsSince(), a.delay)))
			}
		}
	}
	return text
}

// neverOrDelayed is the reason of a shape none of whose options can ever fit.
func (c *Core) neverOrDelayed(s *shape) Reason {
	canEverFit := func(o *option) bool { return c.canFit(o, future) || c.canFit(o, atBest) }
	if s.hasDelay() && slices.ContainsFunc(s.after(afterAnyDelay).options, canEverFit) {
		return Reason{Cause: CauseDelay}
	}
	return Reason{Cause: CauseNever}
}
