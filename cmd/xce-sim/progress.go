package main

import (
	"context"
	"errors"
	"io"

	"github.com/myxce/xce/internal/cli/progress"
)

// replayBar is a progress bar that makes way for output, and comes back if the work then goes on in silence.
type replayBar struct {
	w     io.Writer
	label string
	bar   *progress.Bar
}

func (b *replayBar) update(done, total int) {
	if b.bar == nil {
		b.bar = progress.New(b.w, b.label)
	}
	b.bar.Set(done, total)
}

func (b *replayBar) clear() {
	if b.bar != nil {
		b.bar.Close()
		b.bar = nil
	}
}

// stopped words the error of a run that Ctrl-C ended.
func stopped(err error) error {
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted")
	}
	return err
}
