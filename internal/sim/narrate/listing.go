package narrate

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/simdriver"
)

// Listing prints the decisions of a replay.
type Listing struct {
	Filter Filter
	// Since and Until bound the period, unless they are zero.
	Since, Until  time.Time
	JSON          bool
	Out, Warnings io.Writer
	// Interrupt is called before text goes to a terminal, so that a progress bar can make way.
	Interrupt func()
	// Observe, if set, sees every step of the recording, whatever the filter and the period.
	Observe func(simdriver.Step)
	// Warned gathers the warnings that were printed.
	Warned []string

	out      *bufio.Writer
	painter  textui.Painter
	terminal bool
	printed  int
}

// Write follows r to its end, or to the end of the period.
func (l *Listing) Write(ctx context.Context, r *simdriver.Replay) (err error) {
	l.out, l.painter, l.terminal = bufio.NewWriter(l.Out), textui.NewPainter(l.Out), textui.IsTerminal(l.Out)
	defer func() { err = cmp.Or(err, l.out.Flush()) }()
	if start, _ := r.TimeRange(); l.Observe == nil && l.Since.After(start) {
		if err := r.GotoTime(ctx, l.Since.Add(-1)); err != nil {
			return err
		}
	}
	for {
		step, err := r.Next()
		if len(step.Warnings) > 0 {
			l.Interrupt()
			l.out.Flush()
			Warn(l.Warnings, step.Warnings)
			l.Warned = append(l.Warned, step.Warnings...)
		}
		now := time.Unix(0, step.Input.Now)
		past := !l.Until.IsZero() && now.After(EndOfMillisecond(l.Until))
		if errors.Is(err, io.EOF) || past && l.Observe == nil {
			return l.finish()
		}
		err = cmp.Or(err, ctx.Err())
		if err == nil && !past && !now.Before(l.Since) {
			err = l.print(Lines(r.Core(), step))
		}
		if err != nil {
			return err
		}
		if l.Observe != nil {
			l.Observe(step)
		}
	}
}

func (l *Listing) print(lines []Line) (err error) {
	for _, line := range lines {
		if !l.Filter.Matches(line) {
			continue
		}
		l.printed++
		if l.printed == 1 && !l.JSON {
			fmt.Fprintln(l.out, Heading(l.painter))
		}
		if l.terminal {
			l.Interrupt()
		}
		if l.JSON {
			err = line.WriteJSON(l.out)
		} else {
			_, err = fmt.Fprintln(l.out, line.Text(l.painter))
		}
	}
	if l.terminal {
		return l.out.Flush()
	}
	return err
}

func (l *Listing) finish() error {
	l.Interrupt()
	if l.printed == 0 && !l.JSON {
		Say(l.Warnings, "No decisions to show.")
	}
	return nil
}
