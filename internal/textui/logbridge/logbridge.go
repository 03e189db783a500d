// Package logbridge lets the code that logs through slog write to the small Logger of the public packages.
package logbridge

import (
	"context"
	"slices"

	"golang.org/x/exp/slog"
)

// Logger is what the public packages take.
type Logger interface {
	Debug(msg string, args ...any)
	Info(msg string, args ...any)
	Warn(msg string, args ...any)
	Error(msg string, args ...any)
}

// New returns a logger that writes to sink, or nowhere if that is nil.
func New(sink Logger) *slog.Logger {
	log, isSlog := sink.(*slog.Logger)
	switch {
	case !isSlog:
		return slog.New(handler{sink: sink})
	case log == nil:
		return slog.New(handler{})
	}
	return log
}

type handler struct {
	sink Logger
	// args are keys and values, since the sink may not know this slog's Attr.
	args   []any
	prefix string
}

func (h handler) Enabled(context.Context, slog.Level) bool { return h.sink != nil }

func (h handler) WithGroup(name string) slog.Handler {
	h.prefix += name + "."
	return h
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, attr := range attrs {
		h.add(attr)
	}
	return h
}

func (h *handler) add(attr slog.Attr) bool {
	h.args = append(slices.Clip(h.args), h.prefix+attr.Key, attr.Value.Resolve().Any())
	return true
}

func (h handler) Handle(_ context.Context, record slog.Record) error {
	record.Attrs(h.add)
	switch {
	case record.Level >= slog.LevelError:
		h.sink.Error(record.Message, h.args...)
	case record.Level >= slog.LevelWarn:
		h.sink.Warn(record.Message, h.args...)
	case record.Level >= slog.LevelInfo:
		h.sink.Info(record.Message, h.args...)
	default:
		h.sink.Debug(record.Message, h.args...)
	}
	return nil
}
