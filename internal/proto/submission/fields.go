// Package submission holds what clients and controllers both know about a wire.Submission: the table of its fields,
// and what it is in the terms of an older feature level.
package submission

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/myxce/xce/wire"
)

// When says until when a field may be modified.
type When int

const (
	// Never is for what a job is, or for what another command changes.
	Never When = iota
	// UntilStart is for what a host is told once, as it starts an attempt.
	UntilStart
	// Limit is UntilStart for the owner. An admin's change reaches the attempts that run.
	Limit
	// Always is for what only the controller heeds.
	Always
)

// The sizes of texts, in bytes.
const (
	// MaxText is for names, paths and comments.
	MaxText = 4 << 10
	// MaxCommand is what Linux takes as one argument or variable of a program.
	MaxCommand = 128<<10 - 1
	// maxDependency is for one whose names have become ids, as in a modified job. The scheduler takes less of a new one.
	maxDependency = 1 << 20
)

// Field is one row of the table.
type Field struct {
	// Name is as in wire.Modification.Fields, and Words is for messages.
	Name, Words string
	Modifiable  When
	// OwnerOnly marks a field that decides what is run, read or written with the owner's rights.
	OwnerOnly bool
	// MaxSize, if set, bounds a text, which then may hold no NUL either.
	MaxSize int

	index []int
	// isOption means that index is within wire.Options.
	isOption bool
}

// Fields has a row for each field of wire.Submission. Those of its Labels that can always be modified need none written.
var Fields = sync.OnceValue(func() []Field {
	fields := []Field{
		{Name: "Command", Words: "command", Modifiable: UntilStart, OwnerOnly: true, MaxSize: MaxCommand},
		{Name: "Script", Words: "script", Modifiable: UntilStart, OwnerOnly: true},
		{Name: "Env", Words: "environment", Modifiable: UntilStart, OwnerOnly: true},
		{Name: "Dir", Words: "working directory", Modifiable: UntilStart, OwnerOnly: true, MaxSize: MaxText},
		{Name: "SubmitDir", Words: "submission directory", MaxSize: MaxText},
		{Name: "Umask", Words: "umask"},
		{Name: "Stdin", Words: "input file's name", Modifiable: UntilStart, OwnerOnly: true, MaxSize: MaxText},
		{Name: "Stdout", Words: "output file's name", Modifiable: UntilStart, OwnerOnly: true, MaxSize: MaxText},
		{Name: "Stderr", Words: "error file's name", Modifiable: UntilStart, OwnerOnly: true, MaxSize: MaxText},
		{Name: "TruncateStdout", Words: "way of opening its output file", Modifiable: UntilStart},
		{Name: "TruncateStderr", Words: "way of opening its error file", Modifiable: UntilStart},
		{Name: "NoReport", Words: "job report", Modifiable: UntilStart},
		{Name: "LoginShell", Words: "login shell", Modifiable: UntilStart, OwnerOnly: true, MaxSize: MaxText},
		{Name: "PreExec", Words: "pre-exec command", Modifiable: UntilStart, OwnerOnly: true, MaxSize: MaxCommand},
		{Name: "PostExec", Words: "post-exec command", Modifiable: UntilStart, OwnerOnly: true, MaxSize: MaxCommand},
		{Name: "Interactive", Words: "interactive mode"},
		{Name: "Terminal", Words: "terminal"},

		{Name: "Name", Words: "name", Modifiable: Always, MaxSize: MaxText},
		{Name: "Description", Words: "description", Modifiable: Always, MaxSize: MaxText},
		{Name: "Queue", Words: "queue", Modifiable: Always, MaxSize: MaxText},
		{Name: "Project", Words: "project", Modifiable: Always, MaxSize: MaxText},
		{Name: "UserGroup", Words: "user group", Modifiable: Always, MaxSize: MaxText},
		{Name: "Priority", Words: "priority", Modifiable: Always},
		{Name: "Rerunnable", Words: "rerun setting", Modifiable: Always},
		{Name: "Throttle", Words: "throttle", Modifiable: Always},
		{Name: "Hooks", Words: "hooks", Modifiable: Always, MaxSize: MaxText},
		{Name: "Array", Words: "array indices"},
		{Name: "Held", Words: "hold"},
		{Name: "Options", Words: "options"}, // see OptionFields

		{Name: "Slots", Words: "slots", Modifiable: UntilStart},
		{Name: "MaxSlots", Words: "slots", Modifiable: UntilStart},
		{Name: "Nodes", Words: "number of hosts", Modifiable: UntilStart},
		{Name: "GPUs", Words: "GPUs", Modifiable: UntilStart},
		{Name: "Requirements", Words: "requirements", Modifiable: UntilStart},
		{Name: "Labels.Application", Words: "application profile", Modifiable: UntilStart, MaxSize: MaxText},
		{Name: "Hosts", Words: "hosts", Modifiable: UntilStart},
		{Name: "Exclusive", Words: "exclusive use of hosts", Modifiable: UntilStart},
		{Name: "Dependency", Words: "dependency", Modifiable: UntilStart, MaxSize: maxDependency},
		{Name: "Reservation", Words: "advance reservation", Modifiable: UntilStart, MaxSize: MaxText},
		{Name: "Begin", Words: "start time", Modifiable: UntilStart},

		{Name: "Deadline", Words: "deadline", Modifiable: Limit},
		{Name: "RunLimit", Words: "run limit", Modifiable: Limit},
		{Name: "CPULimit", Words: "CPU limit", Modifiable: Limit},
		{Name: "MemoryLimit", Words: "memory limit", Modifiable: Limit, MaxSize: MaxText},
	}
	for label := range reflect.TypeFor[wire.Labels]().Fields() {
		name := "Labels." + label.Name
		if !slices.ContainsFunc(fields, func(f Field) bool { return f.Name == name }) {
			fields = append(fields, Field{Name: name, Words: inWords(label.Name), Modifiable: Always, MaxSize: MaxText})
		}
	}
	for i := range fields {
		fields[i].index = indexOf(fields[i].Name)
	}
	return fields
})

func indexOf(path string) (index []int) {
	parent := reflect.TypeFor[wire.Submission]()
	for name := range strings.SplitSeq(path, ".") {
		field, _ := parent.FieldByName(name)
		index, parent = append(index, field.Index...), field.Type
	}
	return index
}

// inWords turns JobGroup into "job group".
func inWords(name string) string {
	var words []rune
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) {
			words = append(words, ' ')
		}
		words = append(words, unicode.ToLower(r))
	}
	return string(words)
}

// Lookup returns a Field that is Never modifiable for a name that the table lacks.
func Lookup(name string) Field {
	fields := Fields()
	if strings.HasPrefix(name, optionPrefix) {
		fields = OptionFields()
	}
	for _, field := range fields {
		if field.Name == name {
			return field
		}
	}
	return Field{Name: name}
}

// In returns the field of s, which can be set. For an option, s gets Options of its own.
func (f Field) In(s *wire.Submission) reflect.Value {
	if f.isOption {
		return reflect.ValueOf(OwnOptions(s)).Elem().FieldByIndex(f.index)
	}
	return reflect.ValueOf(s).Elem().FieldByIndex(f.index)
}
