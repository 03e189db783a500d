// Package waiting adds up the time that jobs wait or are suspended, by all that keeps them from running.
package waiting

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
)

// WholeShare counts as all: the jobs of a recording always wait a moment for their first round.
const WholeShare = 0.999

// Cause is one set of hindrances, and the time that jobs lost to it.
type Cause struct {
	// Name is, for example, "slots and resource(vcs)".
	Name string
	// Seconds is summed over the jobs. Behind is the part in which they fitted, and a job ahead had the hindrances.
	Seconds, Behind float64

	// hindrances have each place where a resource was at any time.
	hindrances []sched.Hindrance
	suspended  bool
}

// sums holds causes by name.
type sums map[string]*Cause

// entry returns the cause that a holdup counts toward.
func (s sums) entry(h sched.Holdup) *Cause {
	name := h.String()
	if s[name] == nil {
		s[name] = &Cause{Name: name, hindrances: slices.Clone(h.Hindrances), suspended: h.Suspended}
	}
	return s[name]
}

func (c *Cause) add(h sched.Holdup, seconds float64) {
	if seconds <= 0 {
		return
	}
	c.Seconds += seconds
	if h.Behind {
		c.Behind += seconds
	}
	for i, now := range h.Hindrances {
		ever := &c.hindrances[i]
		ever.Held, ever.Outside, ever.Stale = ever.Held || now.Held, ever.Outside || now.Outside, ever.Stale || now.Stale
	}
}

func (s sums) split() (split Split) {
	for _, cause := range s {
		if cause.Seconds > 0 {
			split = append(split, *cause)
		}
	}
	slices.SortFunc(split, func(a, b Cause) int { return cmp.Or(cmp.Compare(b.Seconds, a.Seconds), cmp.Compare(a.Name, b.Name)) })
	return split
}

// glosses explains the causes whose names do not speak for themselves.
var glosses = map[sched.Cause]string{
	sched.CauseSlots:          "held by other jobs",
	sched.CauseReserved:       "kept for a job ahead",
	sched.CauseHosts:          "down, closed, loaded or outdated",
	sched.CauseElastic:        "hosts yet to start",
	sched.CauseNever:          "fits no hosts",
	sched.CauseThrottle:       "its array's cap",
	sched.CauseHeld:           "by its owner or an admin",
	sched.CausePreempted:      "started, and then yielded to another job",
	sched.CauseUnexamined:     "the scheduler had not come to it",
	simdriver.CauseUnrecorded: "the scheduler was down, or the recording has a gap",
}

// Gloss explains the cause, or is empty if its name is enough.
func (c Cause) Gloss() string {
	switch len(c.hindrances) {
	case 0:
		return ""
	case 1:
		return cmp.Or(whereabouts(c.hindrances[0]), glosses[c.hindrances[0].Reason.Cause])
	}
	phrases := []string{"short together, so more of only one would not have helped at the time"}
	for _, h := range c.hindrances {
		if where := whereabouts(h); where != "" {
			phrases = append(phrases, h.Reason.Subject+" "+where)
		}
	}
	return strings.Join(phrases, "; ")
}

func whereabouts(h sched.Hindrance) string {
	var places []string
	if h.Held {
		places = append(places, "held by other jobs")
	}
	if h.Outside {
		places = append(places, "in use outside the cluster")
	}
	if h.Stale {
		places = append(places, "without a fresh report")
	}
	return strings.Join(places, ", or ")
}

// Split is all the waiting of some jobs, the weightiest cause first. No time counts twice.
type Split []Cause

// Seconds is the sum over all causes.
func (s Split) Seconds() (sum float64) {
	for _, cause := range s {
		sum += cause.Seconds
	}
	return sum
}

// Describe lists the first causes with their shares: "slots and resource(vcs) together 79%, slots 21%".
func (s Split) Describe(most int) string {
	var phrases []string
	for _, cause := range s[:min(len(s), most)] {
		name := cause.Name
		if len(cause.hindrances) > 1 {
			name += " together"
		}
		phrases = append(phrases, name+" "+Percent(cause.Seconds/s.Seconds()))
	}
	return cmp.Or(strings.Join(phrases, ", "), "nothing")
}

// DescribeOverlaps gives the first of the hindrances that came with others: "resource(vcs) 79%, but alone 0%".
// It is empty if little waiting had more than one.
func (s Split) DescribeOverlaps(most int) string {
	const negligible = 0.05
	ever, alone, all := map[string]float64{}, map[string]float64{}, s.Seconds()
	for _, cause := range s {
		alone[cause.Name] = cause.Seconds / all
		for _, h := range cause.hindrances {
			if !cause.suspended {
				ever[h.Reason.String()] += cause.Seconds / all
			}
		}
	}
	maps.DeleteFunc(ever, func(name string, share float64) bool { return share-alone[name] < negligible })
	names := slices.SortedFunc(maps.Keys(ever), func(a, b string) int { return cmp.Or(cmp.Compare(ever[b], ever[a]), cmp.Compare(a, b)) })
	var phrases []string
	for _, name := range names[:min(len(names), most)] {
		phrases = append(phrases, name+" "+Percent(ever[name])+", but alone "+Percent(alone[name]))
	}
	return strings.Join(phrases, "; ")
}

// Percent rounds nothing less than WholeShare to all, and nothing at all to none.
func Percent(share float64) string {
	rounded := math.Round(100 * share)
	switch {
	case rounded == 0 && share > 0:
		return "<1%"
	case rounded == 100 && share < WholeShare:
		return ">99%"
	}
	return strconv.Itoa(int(rounded)) + "%"
}
