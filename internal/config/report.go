package config

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/internal/textui"
)

const maxErrors = 200

// Error is one fault in a file.
type Error struct {
	File string
	// Line is 0 for a fault of the whole file.
	Line int
	// Path leads to the value at fault: keys, and positions in lists counted from 0.
	Path    []string
	Message string
	// Undeclared is set if the fault is a name that looks like a misspelt group.
	Undeclared string
}

func (e Error) Error() string {
	where := e.File
	if e.Line > 0 {
		where += ":" + strconv.Itoa(e.Line)
	}
	return textui.Safe(where + ": " + e.Message)
}

// Errors lists the faults of a file in order of line.
type Errors []Error

// Error returns one line for each fault.
func (list Errors) Error() string {
	lines := make([]string, len(list))
	for i, e := range list {
		lines[i] = e.Error()
	}
	return strings.Join(lines, "\n")
}

// place is the path to a value, with a NUL before each step.
type place string

const top place = ""

func (p place) key(name string) place {
	return p + "\x00" + place(strings.ReplaceAll(name, "\x00", ""))
}
func (p place) item(i int) place { return p.key(strconv.Itoa(i)) }
func (p place) parent() place    { return p[:max(strings.LastIndexByte(string(p), 0), 0)] }
func (p place) steps() []string  { return strings.Split(string(p), "\x00")[1:] }

// label names the innermost key.
func (p place) label() string {
	for _, step := range slices.Backward(p.steps()) {
		if _, err := strconv.Atoi(step); err != nil {
			return textui.Truncate(step, 60)
		}
	}
	return ""
}

// report gathers the faults of one file.
type report struct {
	file     string
	lines    map[place]int
	errors   Errors
	warnings []string
	// unread holds the places that could not be decoded, whose further faults would only confuse.
	unread []place
	// fatal means that checking cannot go on.
	fatal bool
}

func (r *report) line(p place) int {
	for p != top && r.lines[p] == 0 {
		p = p.parent()
	}
	return r.lines[p]
}

func (r *report) add(line int, p place, message string) {
	switch {
	case len(r.errors) < maxErrors:
		r.errors = append(r.errors, Error{File: r.file, Line: line, Path: p.steps(), Message: message})
	case !r.fatal:
		r.fatal = true
		r.errors = append(r.errors, Error{File: r.file, Message: fmt.Sprintf("stopped after %d errors", maxErrors)})
	}
}

func (r *report) fatalf(line int, format string, args ...any) {
	if !r.fatal {
		r.add(line, top, fmt.Sprintf(format, args...))
	}
	r.fatal = true
}

func (r *report) errorf(p place, format string, args ...any) {
	if slices.Contains(r.unread, p) || slices.Contains(r.unread, p.parent()) {
		return
	}
	message := fmt.Sprintf(format, args...)
	if label := p.label(); label != "" && !strings.HasPrefix(message, label+" ") && !strings.Contains(message, strconv.Quote(label)) {
		message = label + ": " + message
	}
	r.add(r.line(p), p, message)
}

// reject reports a value that cannot be used, and silences what follows from its absence.
func (r *report) reject(p place, format string, args ...any) {
	if r.errorf(p, format, args...); !r.fatal {
		r.unread = append(r.unread, p)
	}
}

func (r *report) warnf(p place, format string, args ...any) {
	if len(r.warnings) < maxErrors {
		r.warnings = append(r.warnings, Error{File: r.file, Line: r.line(p), Message: fmt.Sprintf(format, args...)}.Error())
	}
}

func (r *report) sorted() Errors {
	slices.SortStableFunc(r.errors, func(a, b Error) int { return cmp.Compare(a.Line, b.Line) })
	return r.errors
}

func (r *report) topKeys() []string {
	var keys []string
	for p := range r.lines {
		if p != top && p.parent() == top {
			keys = append(keys, p.steps()[0])
		}
	}
	slices.Sort(keys)
	return keys
}
