package bsub

import (
	"os"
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
		if text == "-Z" || text == "-Zs" {
			if len(words) < 2 || strings.TrimSpace(words[1].text) == "" {
				return change, nil, Place{}.errorf("%s needs a value: %[1]s COMMAND", text)
			}
			settings, changed = append(settings, setting{option: &newCommand, value: words[1].text}), append(changed, &newCommand)
			words = words[2:]
			continue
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
	err = r.settleChanges(change.Fields)
	change.To = r.Submission
	return change, r.Warnings, err
}

// newCommand is bmod's one option of its own.
var newCommand = Option{Name: "-Z", Value: "COMMAND", fields: []string{"Command", "Script"},
	apply: func(r *Request, v string) error { r.Command = v; return nil }}

// settleChanges is Inherit for the fields of a modification. An empty Dir stays so, and means the job's first.
func (r *Request) settleChanges(fields []string) error {
	if slices.Contains(fields, "Env") {
		r.Env = r.env.apply(os.Environ())
		r.keepCommands()
	}
	namesDir := r.Dir != ""
	if _, err := r.settleDir(); err != nil {
		return err
	}
	r.settleFiles()
	if !namesDir {
		r.Dir = ""
	}
	return nil
}
