package bsub

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/myxce/xce/resmgr/resreq"
	"github.com/myxce/xce/wire"
)

// Request is a submission, and what the submitting command is to do around it.
type Request struct {
	wire.Submission
	// OtherQueues are to be tried in turn if Queue refuses the job.
	OtherQueues []string
	// Wait asks the command to wait for the job.
	Wait bool
	// Ignored names the options that were given and are not acted on. Warnings covers them too.
	Ignored  []string
	Warnings []string

	now      time.Time
	settings []setting // those that count
	env      envRule
}

func newRequest(settings []setting, now time.Time) (Request, error) {
	r := Request{now: now}
	for i, wins := range winners(settings) {
		target := &r
		if wins {
			r.settings = append(r.settings, settings[i])
		} else {
			target = &Request{now: now} // an overridden value is still checked
		}
		if err := target.apply(settings[i]); err != nil {
			return r, err
		}
	}
	r.warnOfIgnored(settings)
	return r, r.checkCombination()
}

func (r *Request) apply(s setting) error {
	if s.option.apply == nil {
		return nil
	}
	if strings.ContainsRune(s.value, 0) {
		return s.place.errorf("%s: the value holds a NUL byte", s.option.Name)
	}
	err := s.option.apply(r, s.value)
	if err == nil {
		if s.holdsVariable() {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s%s %s is taken as it is written%s", s.place.prefix(), s.option.Name, quote(s.value), s.hint()))
		}
		return nil
	}
	if _, showsValue := errors.AsType[*resreq.SyntaxError](err); showsValue {
		return s.place.errorf("%s%s: %w", s.option.Name, s.hint(), err)
	}
	return s.place.errorf("%s %s: %w%s", s.option.Name, quote(s.value), err, s.hint())
}

// warnOfIgnored gives one warning for all ignored options: "ignoring -ar, -rnc (resizing); -freq (CPU frequency)".
func (r *Request) warnOfIgnored(settings []setting) {
	var features []string
	names := map[string][]string{}
	for _, s := range settings {
		if o := s.option; o.Ignored && !slices.Contains(r.Ignored, o.Name) {
			r.Ignored = append(r.Ignored, o.Name)
			if names[o.Help] = append(names[o.Help], o.Name); len(names[o.Help]) == 1 {
				features = append(features, o.Help)
			}
		}
	}
	for i, feature := range features {
		features[i] = fmt.Sprintf("%s (%s)", strings.Join(names[feature], ", "), feature)
	}
	if len(features) > 0 {
		r.Warnings = append(r.Warnings, "ignoring "+strings.Join(features, "; "))
	}
}

// warnOfLostArray speaks up if a later -J has left one job where an earlier asked for an array.
func (r *Request) warnOfLostArray(settings []setting) {
	i := slices.IndexFunc(settings, func(s setting) bool { return s.option.Name == "-J" && strings.Contains(s.value, "[") })
	if i >= 0 && len(r.Array) == 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%s-J %s is replaced by -J %s, so this is one job and not an array",
			settings[i].place.prefix(), quote(settings[i].value), quote(r.Name)))
	}
}

func (r *Request) checkCombination() error {
	var commandLine Place
	switch {
	case r.Interactive && r.Wait:
		return commandLine.errorf("-K cannot go with -I, which already waits")
	case r.Interactive && len(r.Array) > 0:
		return commandLine.errorf("-I cannot go with an array in -J")
	case !r.Deadline.IsZero() && !r.Deadline.After(r.Begin):
		return commandLine.errorf("the deadline of -t is not after the start of -b")
	}
	return nil
}

// Requirement returns all the job's requirements as one, in the user's own spelling if that reads the same.
func (r *Request) Requirement() string {
	joined := strings.Join(r.Requirements, " ")
	merged, err := resreq.Parse(r.Requirements...)
	if err != nil {
		return joined
	}
	if whole, err := resreq.Parse(joined); err == nil && whole.String() == merged.String() {
		return joined
	}
	return merged.String()
}
