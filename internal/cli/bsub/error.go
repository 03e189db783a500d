package bsub

import (
	"fmt"
	"strconv"

	"github.com/myxce/xce/internal/textui"
)

// Error is a fault in an option, with its place.
type Error struct {
	Place
	Err error
}

// Place is a line of a script or of a pack, or a variable. The zero Place is the command line.
type Place struct {
	File     string
	Line     int
	Variable string
	inPack   bool
}

// prefix starts a message about the place.
func (p Place) prefix() string {
	if p.Variable != "" {
		return "$" + p.Variable + ": "
	}
	if p.Line == 0 {
		return ""
	}
	return p.File + ", line " + strconv.Itoa(p.Line) + ": "
}

func (e *Error) Error() string { return e.prefix() + e.Err.Error() }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

func (p Place) errorf(format string, args ...any) error {
	return &Error{Place: p, Err: fmt.Errorf(format, args...)}
}

// quote shows a user's word in a message, at a length that can be read.
func quote(word string) string { return strconv.Quote(textui.Truncate(word, 80)) }
