package resreq

import (
	"cmp"
	"slices"
	"time"

	"github.com/myxce/xce/resmgr"
)

// Requirement is a parsed requirement. The zero Requirement asks for nothing.
// Requirements share memory, so treat one as read-only.
type Requirement struct {
	// Order ranks hosts, most important key first.
	Order []OrderKey
	// Usage lists alternatives, to be tried in order.
	Usage [][]Usage
	Span  Span
	// Same names the resources on which all of a job's hosts must agree.
	Same []string
	// Alternatives is what stands in braces, or nil. The other sections then apply to each of its terms.
	Alternatives []Alternative
	GPU          GPUSettings

	// terms are the operands of select's top-level &&.
	terms []*expr
	// affinity and cu hold the whole text of those sections.
	affinity, cu string
}

// OrderKey is one key of order[]. The best host comes first, or with Reverse the worst.
type OrderKey struct {
	Resource string
	Reverse  bool
}

// Usage is one reservation of rusage[].
type Usage struct {
	Resource string
	// Amount is in MB for memory.
	Amount resmgr.Amount
	Scope  Scope
	// Duration is a whole number of seconds, or 0 for the life of the job.
	Duration time.Duration
	// Decay shrinks the amount to nothing over Duration.
	Decay bool
}

// Scope says how often a job is charged a Usage.
type Scope uint8

// The scopes.
const (
	ScopeDefault Scope = iota // as the cluster is configured
	ScopeTask                 // /task: once for each slot
	ScopeHost                 // /host: once for each host
	ScopeJob                  // /job: once
)

// Span says how a job's slots spread over hosts.
type Span struct {
	Kind SpanKind
	// Size is the N of ptile=N and block=N.
	Size int
}

// SpanKind is a form of span[].
type SpanKind uint8

// The forms of span[].
const (
	SpanUnset      SpanKind = iota
	SpanAny                 // hosts=-1: any spread, whatever the queue asks for
	SpanOneHost             // hosts=1
	SpanTile                // ptile=N: N slots on each host
	SpanWholeHosts          // ptile='!': all the slots of each host
	SpanBlock               // block=N: a multiple of N slots on each host
)

// Ignored names the sections that were accepted but have no effect: "cu", and an "affinity" that binds nothing.
func (r *Requirement) Ignored() []string {
	var names []string
	for _, part := range r.Parts() {
		if part.affinity != "" && part.Affinity().Count == 0 {
			names = appendMissing(names, "affinity")
		}
		if part.cu != "" {
			names = appendMissing(names, "cu")
		}
	}
	return names
}

// WithLocal returns r with type==local and model==local settled to the submission host's type and model.
// An empty argument means any.
func (r *Requirement) WithLocal(hostType, model string) *Requirement {
	local := map[string]string{"type": cmp.Or(hostType, anyValue), "model": cmp.Or(model, anyValue)}
	settled := *r
	settled.terms = nil
	for _, term := range r.terms {
		settled.terms = append(settled.terms, term.withLocal(local))
	}
	settled.Alternatives = r.mapTerms(func(own *Requirement) *Requirement { return own.WithLocal(hostType, model) })
	return &settled
}

// Merge joins a queue's requirement with a job's; either may be nil. Both selects and both sames hold.
// The job's order and span win. Reservations merge by resource: the job's amount wins, and inherits
// the queue's scope, duration and decay unless it has its own. As in LSF, what the queue has in braces holds only
// for a job that requires nothing.
func Merge(queue, job *Requirement) *Requirement {
	queue, job = cmp.Or(queue, &Requirement{}), cmp.Or(job, &Requirement{})
	merged := &Requirement{
		Order:    job.Order,
		Usage:    mergeAlternatives(queue.Usage, job.Usage),
		Span:     cmp.Or(job.Span, queue.Span),
		Same:     appendMissing(slices.Clone(queue.Same), job.Same...),
		GPU:      job.GPU.over(queue.GPU),
		terms:    slices.Concat(queue.terms, job.terms),
		affinity: cmp.Or(job.affinity, queue.affinity),
		cu:       cmp.Or(job.cu, queue.cu),
	}
	if len(job.Order) == 0 {
		merged.Order = queue.Order
	}
	merged.Alternatives = job.Alternatives
	if queue.Alternatives != nil && job.String() == "" {
		merged.Alternatives = queue.Alternatives
	}
	return merged
}

func mergeAlternatives(base, over [][]Usage) [][]Usage {
	if len(base) == 0 {
		return over
	}
	if len(over) == 0 {
		return base
	}
	var merged [][]Usage
	for _, o := range over {
		for _, b := range base {
			merged = append(merged, mergeUsage(b, o))
		}
	}
	return merged
}

func mergeUsage(base, over []Usage) []Usage {
	merged := slices.Clone(base)
	for _, u := range over {
		i := indexOfUsage(merged, u.Resource)
		if i < 0 {
			merged = append(merged, u)
			continue
		}
		if u.Duration == 0 {
			u.Duration, u.Decay = merged[i].Duration, merged[i].Decay
		}
		u.Scope = cmp.Or(u.Scope, merged[i].Scope)
		merged[i] = u
	}
	return merged
}

func indexOfUsage(list []Usage, resource string) int {
	return slices.IndexFunc(list, func(u Usage) bool { return u.Resource == resource })
}

func appendMissing[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
