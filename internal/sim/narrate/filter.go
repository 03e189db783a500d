package narrate

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/sched"
)

// Filter selects decisions. A decision must match one value of each list that is not empty.
type Filter struct {
	// Jobs with index 0 stand for whole arrays.
	Jobs  []sched.JobRef
	Kinds []sched.DecisionKind
	// These three hold names or globs.
	Users, Queues, Hosts []string
}

// Matches reports whether the filter selects a decision. A PREEMPT is about both of its jobs.
func (f Filter) Matches(l Line) bool {
	return (len(f.Jobs) == 0 || slices.ContainsFunc(f.Jobs, l.concerns)) &&
		(len(f.Kinds) == 0 || slices.Contains(f.Kinds, l.Kind)) &&
		matchesAny(f.Users, l.Status.Job.User) &&
		matchesAny(f.Queues, l.Status.Job.Queue) &&
		(len(f.Hosts) == 0 || slices.ContainsFunc(l.Hosts(), func(host string) bool { return matchesAny(f.Hosts, host) }))
}

func matchesAny(patterns []string, name string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // a malformed glob is just a name
		return matched || pattern == name
	})
}

func (l Line) concerns(job sched.JobRef) bool {
	if job.Index == 0 {
		return l.Job.ID == job.ID || l.By.ID == job.ID
	}
	return l.Job == job || l.By == job || l.Job.ID == job.ID && slices.ContainsFunc(l.Indices, func(r sched.Range) bool {
		return r.First <= job.Index && job.Index <= r.Last && (job.Index-r.First)%max(r.Step, 1) == 0
	})
}

var jobPattern = regexp.MustCompile(`^([1-9]\d{0,17})(?:\[([1-9]\d{0,8})\])?$`)

// ParseJob reads "12" or "12[3]".
func ParseJob(text string) (sched.JobRef, error) {
	match := jobPattern.FindStringSubmatch(text)
	if match == nil {
		return sched.JobRef{}, fmt.Errorf("%q is not a job id such as 12 or 12[3]", text)
	}
	id, _ := strconv.ParseInt(match[1], 10, 64)
	index, _ := strconv.Atoi(match[2])
	return sched.JobRef{ID: id, Index: index}, nil
}

// Kinds are the kinds of decision.
var Kinds = []string{string(sched.Dispatch), string(sched.Pend), string(sched.Preempt), string(sched.Suspend), string(sched.Resume)}

// ParseKind reads a kind of decision in either case.
func ParseKind(text string) (sched.DecisionKind, error) {
	kind := strings.ToUpper(text)
	if !slices.Contains(Kinds, kind) {
		return "", fmt.Errorf("%q is not a kind of decision: use one of %s", text, strings.Join(Kinds, ", "))
	}
	return sched.DecisionKind(kind), nil
}

// ParseTime reads a date and time; a time of day, which is the one in or nearest to the recording; an offset
// such as +90m from its start; or Unix seconds. The recording starts at start, whose zone applies, and ends at end.
func ParseTime(text string, start, end time.Time) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), start.Location()); err == nil {
			return t, nil
		}
	}
	for _, layout := range []string{time.TimeOnly, "15:04"} {
		if clock, err := time.Parse(layout, text); err == nil {
			return nearestDay(clock, start, end), nil
		}
	}
	if seconds, err := time.ParseDuration(text + "s"); err == nil && seconds > 1e8*time.Second && !strings.ContainsAny(text, "hm") {
		return time.Unix(0, 0).Add(seconds), nil
	}
	if offset, err := time.ParseDuration(text); err == nil && offset >= 0 {
		return start.Add(offset), nil
	}
	return time.Time{}, fmt.Errorf("%q is not a time such as 14:30, 2026-03-09 14:30:05 or +90m from the start", text)
}

// nearestDay puts a time of day on the recording's first day, or on the next if that is nearer to the recording.
func nearestDay(clock, start, end time.Time) time.Time {
	year, month, day := start.Date()
	t := time.Date(year, month, day, clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), start.Location())
	if next := t.AddDate(0, 0, 1); start.Sub(t) > max(next.Sub(end), time.Minute) {
		return next
	}
	return t
}

// EndOfMillisecond returns the last instant that Instant shows as it shows t, so that a time copied from
// the output includes its round.
func EndOfMillisecond(t time.Time) time.Time {
	return t.Truncate(time.Millisecond).Add(time.Millisecond - 1)
}
