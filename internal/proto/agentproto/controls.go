package agentproto

import "time"

// Controls replaces the signals that suspend, resume and end an attempt. It needs version.Second, can be repeated, and
// applies to the orders that follow it. An attempt is resumed by the Controls that suspended it.
type Controls struct {
	Attempt                    Attempt
	Suspend, Resume, Terminate Control
	// Timeout is how long each command may take.
	Timeout time.Duration
	// Reasons is why the attempt is suspended, in the bits of LSB_SUSP_REASONS.
	Reasons int
}

// Control is a signal, by Linux's number, or else a line for sh. The zero value is the usual signal.
type Control struct {
	Signal  int
	Command string
}
