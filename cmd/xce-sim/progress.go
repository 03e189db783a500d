package main

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/myxce/xce/internal/textui"
)

// progress is a bar that appears on a terminal once work has taken a noticeable time, and goes when it is done.
type progress struct {
	w     io.Writer
	label string
	shown bool
	// latest is the time of the latest update, and since that of the first in this stretch of work.
	latest, since time.Time
	bar           *progressbar.ProgressBar
}

func newProgress(w io.Writer, label string) *progress {
	return &progress{w: w, label: label, shown: textui.IsTerminal(w)}
}

func (p *progress) update(done, total int64) {
	const delay, interval = 300 * time.Millisecond, 100 * time.Millisecond
	if done >= total {
		p.clear()
		return
	}
	if !p.shown || time.Since(p.latest) < interval {
		return
	}
	if p.latest = time.Now(); p.since.IsZero() {
		p.since = p.latest
	}
	if p.bar == nil && p.latest.Sub(p.since) > delay {
		p.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(p.w), progressbar.OptionSetDescription(p.label),
			progressbar.OptionShowCount(), progressbar.OptionSetWidth(30))
	}
	if p.bar != nil {
		_ = p.bar.Set64(done)
	}
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	p.bar, p.since = nil, time.Time{}
}

// stopped words the error of a run that Ctrl-C ended.
func stopped(err error) error {
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted")
	}
	return err
}
