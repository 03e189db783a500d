package controller

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/proto/submission"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func describeAction(action wire.Action) wire.AuditEntry {
	var details []string
	add := func(is bool, detail string) {
		if is {
			details = append(details, detail)
		}
	}
	add(action.Verb == wire.Signal, fmt.Sprint("signal ", action.Signal))
	add(action.Force, "forced")
	add(action.AsDone, "as done")
	add(action.Hold, "and held")
	return wire.AuditEntry{Action: string(action.Verb), Detail: strings.Join(details, ", ")}
}

func describeJobGroupChange(c call) wire.AuditEntry {
	detail := fmt.Sprint("limit ", c.Limit)
	if c.Verb == submission.DeleteGroup {
		detail = ""
	} else if c.Limit == wire.NoLimit {
		detail = "no limit"
	}
	return did(c.Verb, "job_group", c.Name, detail)
}

// secretFields are those of a submission whose values the audit leaves out, as recordings do.
var secretFields = []string{"Command", "Script", "Env", "PreExec", "PostExec"}

// describeModification gives each field's new value, and the old one if the job has it.
func describeModification(change wire.Modification, old wire.Submission) wire.AuditEntry {
	var details []string
	for _, field := range change.Fields {
		if slices.Contains(secretFields, field) {
			details = append(details, field+" changed")
			continue
		}
		if from, to := fieldText(old, field), fieldText(change.To, field); from != to {
			details = append(details, fmt.Sprintf("%s: %s -> %s", field, from, to))
		}
	}
	action := "modify"
	if slices.Equal(change.Fields, []string{"Queue"}) {
		action = "switch"
	}
	return wire.AuditEntry{Action: action, Detail: strings.Join(details, "\n")}
}

// requestOf returns what a job asks for, or nothing if there is no such job.
func (t *term) requestOf(ref sched.JobRef) wire.Submission {
	job, err := t.store.View().Job(ref)
	if err != nil {
		return wire.Submission{}
	}
	spec := job.NextSpec()
	return spec.Request()
}

// fieldText shows a field by its name in wire.Modification. Admission refuses a name that is none.
func fieldText(sub wire.Submission, field string) string {
	v := reflect.ValueOf(sub)
	for name := range strings.SplitSeq(field, ".") {
		v = reflect.Indirect(v)
		if v.Kind() != reflect.Struct {
			return "(none)"
		}
		v = v.FieldByName(name)
	}
	if !v.IsValid() || v.IsZero() {
		return "(none)"
	}
	return fmt.Sprint(v)
}

// describeConfig lists the lines that only one of two configurations has, each with its number there.
func describeConfig(action string, old, next state.Config) wire.AuditEntry {
	lines := slices.Concat(linesOnlyIn(old.Text, next.Text, "-"), linesOnlyIn(next.Text, old.Text, "+"))
	detail := strings.Join(lines, "\n")
	if old.Text == next.Text {
		detail = "unchanged"
	} else if detail == "" {
		detail = "the same lines in another order"
	}
	return did(action, "config", next.File, detail)
}

func linesOnlyIn(text, other, sign string) (only []string) {
	lines, others := strings.Split(text, "\n"), strings.Split(other, "\n")
	// Setting the common start and end aside gives a repeated line its right number.
	first := 0
	for first < min(len(lines), len(others)) && lines[first] == others[first] {
		first++
	}
	for first < min(len(lines), len(others)) && lines[len(lines)-1] == others[len(others)-1] {
		lines, others = lines[:len(lines)-1], others[:len(others)-1]
	}
	spare := map[string]int{}
	for _, line := range others[first:] {
		spare[line]++
	}
	for i := first; i < len(lines); i++ {
		spare[lines[i]]--
		if spare[lines[i]] < 0 {
			only = append(only, fmt.Sprintf("%s%d: %s", sign, i+1, lines[i]))
		}
	}
	return only
}
