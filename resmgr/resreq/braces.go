package resreq

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/resmgr"
)

// Alternative is one way to meet a requirement in braces. With several terms it is a compound requirement.
type Alternative struct {
	Terms []Term
	// Delay is how long a job must have waited for it to be tried: whole minutes, and 0 in the first.
	Delay time.Duration
}

// Term is what some of a job's slots require.
type Term struct {
	// Slots is 0 in a last term that takes the rest of the job's.
	Slots int
	// Requirement is what stands in the term's own braces. Merge the whole requirement under it with [Requirement.Part].
	Requirement *Requirement
}

// Slots returns the sum of the terms' counts, and whether the last term takes more if the job has more.
func (a Alternative) Slots() (counted int, open bool) {
	for _, t := range a.Terms {
		counted += t.Slots
		open = t.Slots == 0
	}
	return counted, open
}

// Part returns all that holds for a term of r: its own sections, merged over those outside the braces.
func (r *Requirement) Part(t Term) *Requirement {
	outside := *r
	outside.Alternatives = nil
	return Merge(&outside, t.Requirement)
}

// Parts returns the Part of each term of each alternative. A requirement without braces is its own only part.
func (r *Requirement) Parts() []*Requirement {
	if r.Alternatives == nil {
		return []*Requirement{r}
	}
	var parts []*Requirement
	for _, a := range r.Alternatives {
		for _, t := range a.Terms {
			parts = append(parts, r.Part(t))
		}
	}
	return parts
}

// Reserved lists the reservations of every alternative of every part.
func (r *Requirement) Reserved() []Usage {
	var all []Usage
	for _, part := range r.Parts() {
		all = append(all, slices.Concat(part.Usage...)...)
	}
	return all
}

// mapTerms returns a copy of the alternatives, with each term's requirement replaced.
func (r *Requirement) mapTerms(replace func(*Requirement) *Requirement) []Alternative {
	alternatives := slices.Clone(r.Alternatives)
	for i := range alternatives {
		terms := slices.Clone(alternatives[i].Terms)
		for k := range terms {
			terms[k].Requirement = replace(terms[k].Requirement)
		}
		alternatives[i].Terms = terms
	}
	return alternatives
}

func (r *Requirement) checkBraces(c *resmgr.Catalog) error {
	for i, a := range r.Alternatives {
		for k, t := range a.Terms {
			_, err := t.Requirement.Bind(c)
			if err == nil {
				continue
			}
			if len(a.Terms) > 1 {
				err = fmt.Errorf("term %d: %w", k+1, err)
			}
			if len(r.Alternatives) > 1 {
				err = fmt.Errorf("alternative %d: %w", i+1, err)
			}
			return err
		}
	}
	return nil
}

// bracesText puts a sum in braces of its own, unless it stands alone.
func bracesText(alternatives []Alternative, sections []string) string {
	alone := len(alternatives) == 1 && len(sections) == 0
	text := join(alternatives, " || ", func(a Alternative) string {
		sum := join(a.Terms, " + ", Term.text)
		if !alone && a.Terms[0].Slots > 0 {
			sum = "{" + sum + "}"
		}
		if a.Delay > 0 {
			sum += fmt.Sprintf("@%d", a.Delay/time.Minute)
		}
		return sum
	})
	return strings.Join(slices.Insert(sections, 0, text), " ")
}

func (t Term) text() string {
	text := "{" + t.Requirement.String() + "}"
	if t.Slots == 0 {
		return text
	}
	return strconv.Itoa(t.Slots) + "*" + text
}
