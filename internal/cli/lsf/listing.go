package lsf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/textui"
)

// listing is all that a command can show of its rows. Its usual table, -o and -json are each a choice of its fields.
type listing[T any] struct {
	// noun is the key of the count in JSON, and variable stands in for -o.
	noun, variable string
	// usual is the format of a -json that comes without one.
	usual  string
	fields []field[T]
	// unkept are LSF's fields for which XCE has no value. Each is written as a field's names, with "/" between.
	unkept string
}

// field is one column of a listing.
type field[T any] struct {
	// names holds the heading, and then any aliases. Their case does not matter to -o.
	names []string
	// width is what a colon without a number asks for.
	width int
	// value is "" where a row has none. It is nil for an unkept field.
	value func(T) string
	// bytes is set for a size, which -o may ask for in a unit.
	bytes func(T) int64
	// hms is set for a length of time, which bjobs -hms asks for as hh:mm:ss.
	hms func(T) string
	// keepsEnd is set where a value that is too wide loses its start, and not its end.
	keepsEnd bool
	// formerKey is a second key in JSON, under which a release gave the value.
	formerKey string
}

func textField[T any](names string, width int, value func(T) string) field[T] {
	return field[T]{names: strings.Fields(names), width: width, value: value}
}

func countField[T any](names string, width int, count func(T) int) field[T] {
	return textField(names, width, func(row T) string { return fmt.Sprint(count(row)) })
}

func (f field[T]) keepingEnd() field[T] {
	f.keepsEnd = true
	return f
}

func (f field[T]) withHMS(hms func(T) string) field[T] {
	f.hms = hms
	return f
}

func (f field[T]) formerly(key string) field[T] {
	f.formerKey = key
	return f
}

func (f field[T]) heading() string { return f.names[0] }

func (f field[T]) isNamed(name string) bool {
	return slices.ContainsFunc(f.names, func(own string) bool { return strings.EqualFold(own, name) })
}

func (l listing[T]) allFields() []field[T] {
	fields := slices.Clip(l.fields)
	for entry := range strings.FieldsSeq(l.unkept) {
		names := strings.Split(strings.ToUpper(entry), "/")
		fields = append(fields, field[T]{names: names, width: max(len(names[0]), 10)})
	}
	return fields
}

func (l listing[T]) find(name string) (field[T], error) {
	var known []string
	for _, f := range l.allFields() {
		if f.isNamed(name) {
			return f, nil
		}
		if f.value != nil {
			known = append(known, strings.ToLower(f.heading()))
		}
	}
	name = strings.ToLower(name)
	hint := cmp.Or(textui.DidYouMean(name, known), "; the fields are "+strings.Join(known, " "))
	return field[T]{}, fmt.Errorf("<%s> is not a valid field name%s", name, hint)
}

// cells returns a function that gives a row's values under headings, each of which is the name of a field.
func (l listing[T]) cells(headings ...string) func(T) []string {
	var fields []field[T]
	for heading := range strings.FieldsSeq(strings.Join(headings, " ")) {
		f, err := l.find(heading)
		if err != nil {
			panic(err) // headings are constants, or else checked
		}
		fields = append(fields, f)
	}
	return func(row T) []string {
		cells := make([]string, len(fields))
		for i, f := range fields {
			if f.value != nil {
				cells[i] = f.value(row)
			}
		}
		return cells
	}
}

// table lays rows out under groups of headings, as newTable takes them.
func (l listing[T]) table(rows []T, groups ...string) *textui.Table {
	table, cells := newTable(groups...), l.cells(groups...)
	for _, row := range rows {
		table.Row(cells(row)...)
	}
	return table
}
