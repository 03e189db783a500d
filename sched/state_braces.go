package sched

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/resreq"
)

// A requirement in braces has a shape for each alternative and each term. The job's own shape gathers the options
// of its alternatives, and its domain is the union of theirs. So code that has an option reads option.shape.

// braces is what the shape of such a job has beside that.
type braces struct {
	// alternatives has them all, delayed or not, as written.
	alternatives []alternative
	// waited is the longest delay that the shape's jobs have waited out.
	waited time.Duration
	// first is the shape of a job that has just come, and next, if any, the one that follows this.
	first, next *shape
}

type alternative struct {
	*shape
	delay time.Duration
}

// compound is what an option with several terms has. Of needs, the option itself lists only the terms' on pools.
type compound struct {
	terms []*option
	// counted is the sum of the terms' counts. If open is set, the last term has none and takes the rest.
	counted int
	open    bool
	// slotsOnly asks for nothing but slots, on any term's hosts.
	slotsOnly *option
	// plain means that which hosts a term takes bears on no other host, and on no pool.
	plain bool
}

// slotsOf returns what a term has of a job's slots.
func (k *compound) slotsOf(term, slots int) int {
	if k.open && term == len(k.terms)-1 {
		return max(0, slots-k.counted)
	}
	return k.terms[term].shape.minSlots
}

func (k *compound) least(column, slots int) (sum resmgr.Amount) {
	for i, term := range k.terms {
		if own := k.slotsOf(i, slots); own > 0 {
			sum = addAmounts(sum, term.least(column, own))
		}
	}
	return sum
}

// addAmounts stops where need.total does.
func addAmounts(a, b resmgr.Amount) resmgr.Amount { return min(a+b, math.MaxInt64/2) }

func (k *compound) needOf(column int) *need {
	for _, term := range k.terms {
		if n := term.needOf(column); n != nil {
			return n
		}
	}
	return nil
}

// countedSlots returns the least and most slots that the counts in a job's braces add up to, or 0 for no counts.
func countedSlots(spec *Job, q *queue, app *application) (least, most int) {
	if !strings.Contains(spec.Requirement, "{") && !strings.Contains(q.Requirement, "{") && !strings.Contains(app.Requirement, "{") {
		return 0, 0
	}
	own, err := resreq.Parse(spec.Requirement)
	if err != nil {
		return 0, 0 // its shape will have the fault
	}
	for _, a := range resreq.Merge(q.requirement, app.over(own)).Alternatives {
		counted, _ := a.Slots()
		least, most = tighter(least, counted), max(most, counted)
	}
	if most == least {
		return least, 0
	}
	return least, most
}

// bindBraces makes s the first of a chain of shapes, with one more for each delay.
func (c *Core) bindBraces(s *shape, spec *Job) error {
	if _, err := s.requirement.Bind(c.catalog); err != nil {
		return err
	}
	var alternatives []alternative
	var delays []time.Duration
	for i, a := range s.requirement.Alternatives {
		bound, err := c.bindAlternative(s, spec, a)
		if err != nil && len(s.requirement.Alternatives) > 1 {
			err = fmt.Errorf("alternative %d: %w", i+1, err)
		}
		if err != nil {
			return err
		}
		alternatives, delays = append(alternatives, alternative{bound, a.Delay}), append(delays, a.Delay)
	}
	slices.Sort(delays)
	var next *shape
	for _, waited := range slices.Backward(slices.Compact(delays)) {
		stage := s
		if waited > 0 {
			stage = s.part(s.requirement)
		}
		stage.braces = &braces{alternatives: alternatives, waited: waited, first: s, next: next}
		var open []*shape
		for _, a := range stage.braces.open() {
			open, stage.options = append(open, a.shape), append(stage.options, a.options...)
		}
		c.unite(stage, open)
		if slices.ContainsFunc(stage.options, (*option).wantsWholeHosts) {
			stage.span.Kind = resreq.SpanWholeHosts // Bookings ask the job's shape.
		}
		next = stage
	}
	return nil
}

// open yields the alternatives that are tried, with their numbers from 1.
func (b *braces) open() iter.Seq2[int, alternative] {
	return func(yield func(int, alternative) bool) {
		for i, a := range b.alternatives {
			if a.delay <= b.waited && !yield(i+1, a) {
				return
			}
		}
	}
}

// part returns an unbound shape for the same job as s.
func (s *shape) part(requirement *resreq.Requirement) *shape {
	return &shape{key: s.key, minSlots: s.minSlots, maxSlots: s.maxSlots, exclusive: s.exclusive, queue: s.queue, requirement: requirement}
}

func (c *Core) bindAlternative(job *shape, spec *Job, a resreq.Alternative) (*shape, error) {
	counted, open := a.Slots()
	if counted > job.maxSlots || counted < job.minSlots && !open {
		return nil, fmt.Errorf("the counts in braces add up to %d, but the job asks for %s", counted, job.describeRange())
	}
	least, most := counted, counted
	if open {
		least, most = max(counted, job.minSlots), job.maxSlots
	}
	var terms []*shape
	for _, t := range a.Terms {
		term := job.part(job.requirement.Part(t))
		if err := c.bindSections(term, spec); err != nil {
			return nil, err
		}
		// The counts come last, as a strategy's Filter must see the whole job.
		term.minSlots, term.maxSlots = cmp.Or(t.Slots, max(least-counted, 1)), cmp.Or(t.Slots, max(most-counted, 1))
		terms = append(terms, term)
	}
	if len(terms) == 1 {
		return terms[0], nil
	}
	whole := job.part(job.requirement)
	whole.minSlots, whole.maxSlots, whole.same = least, most, c.indicesOf(job.requirement.Same)
	c.unite(whole, terms)
	// Only a rusage[] outside the braces can have alternatives, so each term has as many options.
	for i := range terms[0].options {
		whole.options = append(whole.options, joinTerms(whole, a, terms, i))
	}
	return whole, nil
}

// joinTerms makes one option of an option of each term.
func joinTerms(whole *shape, a resreq.Alternative, terms []*shape, choice int) *option {
	k := &compound{slotsOnly: &option{shape: whole}, plain: true}
	k.counted, k.open = a.Slots()
	o := &option{shape: whole, compound: k}
	for i, s := range terms {
		term := s.options[choice]
		if i > 0 {
			term.dropInheritedJobNeeds(a.Terms[i].Requirement)
		}
		k.terms, o.poolNeeds = append(k.terms, term), append(o.poolNeeds, term.poolNeeds...)
		o.takesDevices = o.takesDevices || term.takesDevices
		k.plain = k.plain && !term.grouped && !slices.ContainsFunc(term.poolNeeds, func(n need) bool { return n.scope == resreq.ScopeHost })
	}
	return o
}

// dropInheritedJobNeeds leaves to the first term what is reserved once for the job, unless this term names it too.
func (o *option) dropInheritedJobNeeds(own *resreq.Requirement) {
	named := slices.Concat(own.Usage...)
	inherited := func(n need) bool {
		return n.scope == resreq.ScopeJob && !slices.ContainsFunc(named, func(u resreq.Usage) bool { return u.Resource == n.Name })
	}
	o.hostNeeds, o.poolNeeds = slices.DeleteFunc(o.hostNeeds, inherited), slices.DeleteFunc(o.poolNeeds, inherited)
	o.grouped = len(o.shape.same) > 0 || slices.ContainsFunc(o.poolNeeds, func(n need) bool { return len(n.pools) > 1 })
}

// unite lets s have the hosts of any of its parts. Any ranking lists the hosts with a free slot.
func (c *Core) unite(s *shape, parts []*shape) {
	var domains []*domain
	var keys []string
	for _, part := range parts {
		if !slices.Contains(domains, part.domain) {
			domains, keys = append(domains, part.domain), append(keys, strconv.Quote(part.domain.key))
		}
	}
	s.domain, s.ranking = domains[0], parts[0].ranking
	if len(domains) == 1 {
		return
	}
	key := "\x02" + strings.Join(keys, "")
	if c.domains[key] == nil {
		first := domains[0]
		c.domains[key] = &domain{key: key, queue: first.queue, asked: first.asked, avoid: first.avoid, minLevel: first.minLevel, barred: first.barred, parts: domains}
	}
	s.domain = c.domains[key]
}

// exclusionFromParts is exclusion for a union.
func (d *domain) exclusionFromParts(c *Core, h *host) obstacle {
	for _, part := range d.parts {
		if found := part.exclusion(c, h); found.kind != staticCondition && found.kind != outsideParts {
			return found // The parts differ only in their conditions.
		}
	}
	return obstacle{kind: outsideParts}
}

// parts returns the terms of a compound option, and else the option.
func (o *option) parts() []*option {
	if o.compound == nil {
		return []*option{o}
	}
	return o.compound.terms
}

func (o *option) wantsWholeHosts() bool {
	return slices.ContainsFunc(o.parts(), func(part *option) bool { return part.shape.wantsWholeHosts() })
}
