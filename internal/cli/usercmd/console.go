package usercmd

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/myxce/xce/internal/textui"
)

// Console is a command's name and standard streams.
type Console struct {
	Name           string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// QuietStart and QuietEnd leave out the lines that tell of a job that is followed.
	QuietStart, QuietEnd bool
}

// Warn prints each warning on a line of stderr.
func (c Console) Warn(warnings ...string) {
	for _, w := range warnings {
		fmt.Fprintf(c.Stderr, "%s: warning: %s\n", c.Name, textui.SafeLines(w))
	}
}

// tell prints a line of progress on stderr, unless quiet.
func (c Console) tell(quiet bool, progress string) {
	if !quiet {
		fmt.Fprintf(c.Stderr, "<<%s>>\n", textui.Safe(progress))
	}
}

// Complain prints an error on stderr.
func (c Console) Complain(err error) {
	fmt.Fprintf(c.Stderr, "%s: %s\n", c.Name, textui.SafeLines(err.Error()))
}

// WriteJSON writes value as indented JSON.
func WriteJSON[T any](w io.Writer, value T) error {
	out := json.NewEncoder(w)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	return out.Encode(value)
}
