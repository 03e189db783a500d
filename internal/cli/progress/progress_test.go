package progress

import (
	"bufio"
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

func TestBarShowsOnATerminal(t *testing.T) {
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Skipf("no pseudo-terminal: %v", err)
	}
	defer screen.Close()
	bar := New(terminal, "simulating")
	bar.due = bar.due.Add(-time.Hour)
	bar.Set(30, 120)
	bar.Close()
	terminal.Close()

	shown, _ := bufio.NewReader(screen).ReadString(')')
	if !strings.Contains(shown, "simulating") || !strings.Contains(shown, "30/120") {
		t.Errorf("the terminal shows %q, want the label and 30/120", shown)
	}
}

func TestBarStaysOutOfPipes(t *testing.T) {
	var pipe bytes.Buffer
	if bar := New(&pipe, "simulating"); !bar.due.IsZero() {
		t.Errorf("the bar is due at %v, want never", bar.due)
	}
}
