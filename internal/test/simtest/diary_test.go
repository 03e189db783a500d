//go:build linux

package simtest

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"golang.org/x/exp/slog"
)

// A diary holds the faults, the processes and the daemons' logs in one order. Only a failure pays for formatting it.
type diary struct {
	mu    sync.Mutex
	lines []diaryLine
}

type diaryLine struct {
	at     time.Time
	format string
	args   []any
}

func (d *diary) add(format string, args ...any) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.lines = append(d.lines, diaryLine{time.Now(), format, args})
}

func (d *diary) print(out io.Writer) {
	for _, line := range d.lines {
		fmt.Fprintln(out, stamp(line.at), fmt.Sprintf(line.format, line.args...))
	}
}

func stamp(t time.Time) string { return t.UTC().Format("15:04:05.000") }

func (d *diary) logger(machine string) *slog.Logger { return slog.New(diaryHandler{d, machine}) }

type diaryHandler struct {
	diary   *diary
	machine string
}

func (h diaryHandler) Enabled(_ context.Context, level slog.Level) bool {
	return *verbose || level >= slog.LevelInfo
}

func (h diaryHandler) Handle(_ context.Context, r slog.Record) error {
	h.diary.add("%s: %s %v", h.machine, r.Message, slices.Collect(r.Attrs))
	return nil
}

func (h diaryHandler) WithAttrs([]slog.Attr) slog.Handler { return h }
func (h diaryHandler) WithGroup(string) slog.Handler      { return h }
