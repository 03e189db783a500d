package wire

import "fmt"

// Code is a kind of refusal. Test for one with errors.Is. Later releases may add more.
type Code string

// The codes.
const (
	// ErrInvalid means that the request is malformed or breaks a rule. Sending it again will not help.
	ErrInvalid Code = "invalid request"
	// ErrNotFound means that there is no such job, host or queue.
	ErrNotFound Code = "not found"
	// ErrDenied means that the caller may not do this.
	ErrDenied Code = "permission denied"
	// ErrEnded means that the job has already finished.
	ErrEnded Code = "job has already finished"
	// ErrState means that the job or host is in no state for this, as when a waiting job is signalled.
	ErrState Code = "wrong state"
	// ErrLimit means that a cap on size or number was reached.
	ErrLimit Code = "limit reached"
	// ErrStorage means that the controller could not write to its disk.
	ErrStorage Code = "storage failure"
	// ErrUnavailable means that no leading controller could be reached in time.
	// A change that fails this way may still have been made.
	ErrUnavailable Code = "controller unavailable"
	// ErrNoCluster means that no controller has run in the directory, or that it was shut down.
	ErrNoCluster Code = "no controller is running"
	// ErrVersion means that the two ends share no protocol version.
	ErrVersion Code = "protocol version mismatch"
	// ErrTooSlow means that a watcher fell too far behind and was dropped.
	ErrTooSlow Code = "watcher too slow"
	// ErrInternal is any other failure.
	ErrInternal Code = "internal error"
)

func (c Code) Error() string { return string(c) }

// Errorf returns an Error with this code.
func (c Code) Errorf(format string, args ...any) *Error {
	return &Error{Code: c, Message: fmt.Sprintf(format, args...)}
}

// Error is a refusal, with a message for the user.
type Error struct {
	Code    Code
	Message string
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the Code. A nil *Error, as in a Result, has none.
func (e *Error) Unwrap() error {
	if e == nil {
		return nil
	}
	return e.Code
}
