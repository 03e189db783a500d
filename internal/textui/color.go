package textui

import (
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// Color is a terminal text style.
type Color string

// The styles.
const (
	Plain  Color = ""
	Bold   Color = "1"
	Dim    Color = "2"
	Red    Color = "31"
	Green  Color = "32"
	Yellow Color = "33"
	Cyan   Color = "36"
)

// IsTerminal reports whether w is a terminal.
func IsTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// Painter colours text for one output. The zero Painter adds no colour.
type Painter struct{ enabled bool }

// NewPainter returns a Painter that colours only if w is a terminal, NO_COLOR is unset and TERM is not "dumb".
func NewPainter(w io.Writer) Painter {
	return Painter{enabled: IsTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// Paint returns s in colour c.
func (p Painter) Paint(c Color, s string) string {
	if !p.enabled || c == Plain || s == "" {
		return s
	}
	return "\x1b[" + string(c) + "m" + s + "\x1b[0m"
}

// StateColor is the colour of a job's, host's or queue's state, in LSF's words.
func StateColor(state string) Color {
	switch state {
	case "DONE", "ok", "Open:Active":
		return Green
	case "RUN":
		return Cyan
	case "EXIT", "UNKWN", "ZOMBI", "unavail":
		return Red
	}
	if state == "PEND" || strings.HasSuffix(state, "SUSP") || strings.HasPrefix(state, "closed") || strings.Contains(state, ":") {
		return Yellow
	}
	return Plain
}
