package sched

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Equal reports whether two decisions are the same in every field.
func (d Decision) Equal(other Decision) bool {
	return d.Kind == other.Kind && d.Job == other.Job && d.Reason == other.Reason &&
		d.By == other.By && d.Requeue == other.Requeue && slices.Equal(d.Indices, other.Indices) &&
		slices.Equal(d.Allocation.Hosts, other.Allocation.Hosts) && slices.Equal(d.Allocation.Charges, other.Allocation.Charges)
}

// String returns one line, such as "DISPATCH 12 h1*4 vcs=1" or "PEND 13[1-9] slots".
func (d Decision) String() string {
	words := []string{string(d.Kind), d.Job.String()}
	if len(d.Indices) > 0 {
		words[1] = fmt.Sprintf("%d[%s]", d.Job.ID, formatRanges(d.Indices))
	}
	words = append(words, d.Allocation.String(), d.Reason.String())
	if d.By != (JobRef{}) {
		words = append(words, "for "+d.By.String())
	}
	if d.Requeue {
		words = append(words, "by requeue")
	}
	return strings.Join(slices.DeleteFunc(words, func(w string) bool { return w == "" }), " ")
}

// String lists slots by host and then charges, such as "h1*4 h2*2 mem=512@h1 vcs=1".
// A pool is named unless it has its resource's name, and devices follow their host: "gpu=2@h1:0,3".
func (a Allocation) String() string {
	var words []string
	for _, p := range a.Hosts {
		words = append(words, fmt.Sprintf("%s*%d", p.Host, p.Slots))
	}
	for _, ch := range a.Charges {
		word := ch.Resource + "=" + ch.Amount.String()
		if place := ch.Host + ch.Pool; ch.Pool != ch.Resource {
			word += "@" + place
		}
		if ch.Devices != "" {
			word += ":" + ch.Devices
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// String returns the cause, and the subject in parentheses if there is one.
func (r Reason) String() string {
	if r.Subject == "" {
		return string(r.Cause)
	}
	return string(r.Cause) + "(" + r.Subject + ")"
}

// String returns the explanation as lines for a person, with times in time.Local.
func (e Explanation) String() string {
	if e.Reason.Cause == "" {
		return "It is not waiting."
	}
	clock := func(t int64) string { return time.Unix(0, t).Format(time.DateTime) }
	lines := []string{"Reason: " + e.Summary + "."}
	for _, count := range e.Hosts {
		examples := strings.Join(count.Examples, ", ")
		if count.Count > len(count.Examples) {
			examples += ", ..."
		}
		lines = append(lines, fmt.Sprintf("  %s %s (%s)", counted(count.Count, "host"), count.Cause, examples))
	}
	if len(e.Holders) > 0 {
		lines = append(lines, "Held by:")
	}
	for _, h := range e.Holders {
		line := "  job " + h.Job.String()
		if h.User != "" {
			line += " of " + h.User
		}
		line += ": " + h.Holds
		if h.EstimatedEnd != 0 {
			line += ", until " + clock(h.EstimatedEnd) + " at the latest"
		}
		lines = append(lines, line)
	}
	if e.MoreHolders > 0 {
		lines = append(lines, "  and "+counted(e.MoreHolders, "more job"))
	}
	if e.Reserved && e.ReservedStart != 0 {
		lines = append(lines, "Reserved start: "+clock(e.ReservedStart)+" at the latest, unless more urgent work comes.")
	} else if e.Reserved {
		lines = append(lines, "Reserved start: it is next in line, at a time unknown because running jobs have no run limit.")
	}
	if e.Place != nil {
		lines = append(lines, e.Place.lines()...)
	}
	if e.Note != "" {
		lines = append(lines, e.Note)
	}
	return strings.Join(lines, "\n")
}
