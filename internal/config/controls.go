package config

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/myxce/xce/internal/textui"
)

// ControlsEntry is the value of a queue's job_controls.
type ControlsEntry struct {
	Suspend   string   `yaml:"suspend,omitempty"`
	Resume    string   `yaml:"resume,omitempty"`
	Terminate string   `yaml:"terminate,omitempty"`
	Timeout   Duration `yaml:"timeout,omitempty"`
}

// Controls replace the signals that suspend, resume and end a queue's jobs.
type Controls struct {
	Suspend, Resume, Terminate Control
	// Timeout is how long each command may take.
	Timeout time.Duration
}

// IsSet reports whether there is any.
func (c Controls) IsSet() bool { return c != Controls{} }

// Control is a signal, by Linux's number, or else a line for sh. The zero value is the usual signal.
type Control struct {
	Signal  int
	Command string
}

func (b *builder) controls(p place, entry ControlsEntry) Controls {
	c := Controls{
		Suspend: b.control(p.key("suspend"), entry.Suspend), Resume: b.control(p.key("resume"), entry.Resume),
		Terminate: b.control(p.key("terminate"), entry.Terminate),
	}
	if c.IsSet() {
		c.Timeout = b.atLeast(p.key("timeout"), cmp.Or(entry.Timeout, Duration(30*time.Second)), 10*time.Millisecond)
	}
	return c
}

// signalForm matches a word that can only be meant as a signal.
var signalForm = regexp.MustCompile(`^(-?\d+|[A-Z][A-Z0-9+-]*|sig[a-z0-9]{2,4})$`)

func (b *builder) control(p place, text string) Control {
	text = strings.TrimSpace(text)
	if !signalForm.MatchString(text) {
		return Control{Command: text}
	}
	number := textui.SignalNumber(text)
	if number == 0 {
		b.errorf(p, "%.40q is not a signal: give one such as SIGTSTP, a number from 1 to 64, or a command", text)
	}
	return Control{Signal: number}
}
