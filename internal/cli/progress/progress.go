// Package progress shows how far a long task has come, on a terminal only.
package progress

import (
	"io"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/myxce/xce/internal/textui"
)

// quietTime is how long a task may take without showing a bar.
const quietTime = 300 * time.Millisecond

// Bar is the progress of one task.
type Bar struct {
	w     io.Writer
	label string
	// due is zero if w is no terminal.
	due time.Time
	bar *progressbar.ProgressBar
}

// New returns a Bar that appears on w, if that is a terminal, once the task has taken a moment.
func New(w io.Writer, label string) *Bar {
	b := &Bar{w: w, label: textui.Safe(label)}
	if textui.IsTerminal(w) {
		b.due = time.Now().Add(quietTime)
	}
	return b
}

// Set shows that done of total steps are done.
func (b *Bar) Set(done, total int) {
	if b.bar == nil {
		if b.due.IsZero() || total <= 0 || time.Now().Before(b.due) {
			return
		}
		b.bar = progressbar.NewOptions(total,
			progressbar.OptionSetWriter(b.w), progressbar.OptionSetDescription(b.label), progressbar.OptionSetWidth(25),
			progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	if total != b.bar.GetMax() && total > 0 {
		b.bar.ChangeMax(total)
	}
	_ = b.bar.Set(min(done, total)) // A terminal that has gone away must not fail the task.
}

// Close erases the bar.
func (b *Bar) Close() {
	if b.bar != nil {
		_ = b.bar.Clear()
	}
}
