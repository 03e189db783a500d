package bsub

import (
	"slices"
	"strings"
	"time"

	"github.com/myxce/xce/internal/proto/submission"
	"github.com/myxce/xce/wire"
)

// ParseModification reads bmod's options. They are bsub's, and an option with an n after it, such as -Wn, clears it.
func ParseModification(args []string) (change wire.Modification, warnings []string, err error) {
	var settings []setting
	var changed []*Option
	for words := commandWords(args); len(words) > 0; {
		text, isOption := optionText(words[0].text)
		if !isOption {
			return change, nil, Place{}.errorf("%s belongs to no option; the job's id comes last", quote(text))
		}
		if cleared := lookup(strings.TrimSuffix(text, "n")); cleared != nil && lookup(text) == nil {
			changed, words = append(changed, cleared), words[1:]
			continue
		}
		var found []setting
		if found, words, err = takeOption(words); err != nil {
			return change, nil, err
		}
		for _, s := range found {
			settings, changed = append(settings, s), append(changed, s.option)
		}
	}
	for _, o := range changed {
		if !o.Ignored && (len(o.fields) == 0 || submission.Lookup(o.fields[0]).Modifiable == submission.Never) {
			return change, nil, Place{}.errorf("%s cannot be changed once a job is submitted", o.Name)
		}
		change.Fields = append(change.Fields, o.fields...)
	}
	r, err := newRequest(settings, time.Now())
	if err != nil {
		return change, nil, err
	}
	if len(r.Array) > 0 {
		return change, nil, Place{}.errorf(`-J cannot change an array's indices; -J "%%N" changes how many run at once`)
	}
	if limit, ok := strings.CutPrefix(r.Name, "%"); ok {
		if r.Throttle, err = parseCount(limit); err != nil {
			return change, nil, Place{}.errorf("-J %s: %w", quote(r.Name), err)
		}
		change.Fields[slices.Index(change.Fields, "Name")] = "Throttle"
	}
	if r.Dir != "" {
		if _, err := r.settleDir(); err != nil {
			return change, nil, err
		}
	}
	change.To = r.Submission
	return change, r.Warnings, nil
}
