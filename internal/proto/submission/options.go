package submission

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/myxce/xce/resmgr/resreq"
	"github.com/myxce/xce/wire"
)

const optionPrefix = "Options."

// OptionFields has a row for each field of wire.Options. They are apart from Fields, as most jobs have none.
var OptionFields = sync.OnceValue(func() []Field {
	fields := []Field{
		{Name: "CoreLimit", Words: "core file limit", Modifiable: UntilStart, MaxSize: MaxText},
		{Name: "DataLimit", Words: "data limit", Modifiable: UntilStart, MaxSize: MaxText},
		{Name: "FileLimit", Words: "file size limit", Modifiable: UntilStart, MaxSize: MaxText},
		{Name: "StackLimit", Words: "stack limit", Modifiable: UntilStart, MaxSize: MaxText},
		{Name: "ShellLimits", Words: "shell limits", Modifiable: UntilStart},
		{Name: "SwapLimit", Words: "swap limit", Modifiable: UntilStart, MaxSize: MaxText},
		{Name: "ProcessLimit", Words: "process limit", Modifiable: UntilStart},
		{Name: "ThreadLimit", Words: "thread limit", Modifiable: UntilStart},
		{Name: "WarningSignal", Words: "warning signal", Modifiable: UntilStart},
		{Name: "WarningTime", Words: "warning time", Modifiable: UntilStart},
		{Name: "RunEstimate", Words: "estimated run time", Modifiable: UntilStart},
		{Name: "RequeueCodes", Words: "requeue exit codes", Modifiable: Always, MaxSize: MaxText},
		{Name: "OutputDir", Words: "output directory", Modifiable: UntilStart, OwnerOnly: true, MaxSize: MaxText},
		{Name: "MailTo", Words: "mail address", Modifiable: Always, OwnerOnly: true, MaxSize: MaxText},
		{Name: "MailAtStart", Words: "mail at the start", Modifiable: Always},
		{Name: "MailAtEnd", Words: "mail at the end", Modifiable: Always},
		{Name: "MailAtExit", Words: "mail after a failure", Modifiable: Always},
	}
	for i := range fields {
		field, _ := reflect.TypeFor[wire.Options]().FieldByName(fields[i].Name)
		fields[i].Name, fields[i].index, fields[i].isOption = optionPrefix+fields[i].Name, field.Index, true
	}
	return fields
})

// OwnOptions gives s a copy of its Options, which may be changed, and returns it. Jobs share theirs.
func OwnOptions(s *wire.Submission) *wire.Options {
	own := new(OptionsOf(s))
	own.ShellLimits = slices.Clone(own.ShellLimits)
	s.Options = own
	return own
}

// OptionsOf returns the Options of s, which may have none.
func OptionsOf(s *wire.Submission) wire.Options {
	if s.Options == nil {
		return wire.Options{}
	}
	return *s.Options
}

// DropEmptyOptions lets a job whose options have all been cleared be a plain one again.
func DropEmptyOptions(s *wire.Submission) {
	if s.Options != nil && reflect.ValueOf(s.Options).Elem().IsZero() {
		s.Options = nil
	}
}

// NoSizeLimit is the size that stands for none.
const NoSizeLimit = "unlimited"

// ParseSize reads a limit of wire.Options, and returns it in bytes, rounded to a KB, or -1 for none.
func ParseSize(text, unit string) (int64, error) {
	if strings.EqualFold(text, NoSizeLimit) {
		return -1, nil
	}
	mb, err := resreq.ParseMemory(text, unit)
	if err != nil || mb < 0 || mb.Float() >= math.MaxInt64>>21 {
		return 0, errors.New("expected a size such as 512, 512KB or 4GB, or unlimited")
	}
	return int64(math.Round(mb.Float()*1024)) << 10, nil
}

// ConcernsHost reports whether a job's host must know of its options.
func ConcernsHost(o *wire.Options) bool {
	return o != nil && (o.CoreLimit != "" || o.DataLimit != "" || o.FileLimit != "" || o.StackLimit != "" || len(o.ShellLimits) > 0 ||
		o.SwapLimit != "" || o.ProcessLimit > 0 || o.ThreadLimit > 0 || o.WarningSignal > 0 || o.OutputDir != "")
}

// dropOptions takes the options out of s, and returns the words for those that were set.
func dropOptions(s *wire.Submission) (words []string) {
	if s.Options == nil {
		return nil
	}
	for _, field := range OptionFields() {
		if !field.In(s).IsZero() {
			words = append(words, field.Words)
		}
	}
	s.Options = nil
	return words
}
