package simdriver

import (
	"context"
	"errors"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire/recording"
)

var (
	// ErrNoJobs means that a recording, or the part of it that was asked for, has nothing to simulate.
	ErrNoJobs = errors.New("the recording holds no jobs")
	// ErrTooLarge means that a recording passes Excerpt.MaxSize.
	ErrTooLarge = errors.New("the recording holds too many jobs and events")
)

// Excerpt selects part of a recording. The zero Excerpt selects all.
type Excerpt struct {
	// Since is where the workload starts, with the jobs that then ran or waited.
	Since time.Time
	// Strategy is that of the live run. It is needed to know its Memory at Since.
	Strategy sched.Strategy
	// MaxSize, if set, bounds the jobs and other events that the workload holds in memory.
	MaxSize int
}

// OpenExcerpt reads part of a recording as a workload.
func OpenExcerpt(ctx context.Context, path string, part Excerpt) (*Workload, error) {
	replay, err := OpenReplay(path, Options{Strategy: part.Strategy})
	if err != nil {
		return nil, err
	}
	defer replay.Close()
	x := newExtractor(part.MaxSize)
	if start, _ := replay.TimeRange(); part.Since.After(start) {
		if err := replay.GotoTime(ctx, part.Since); err != nil {
			return nil, err
		}
		state := replay.core.Checkpoint()
		state.Now = max(state.Now, part.Since.UnixNano())
		x.take(&recording.Checkpoint{Checkpoint: state})
		if replay.ahead != nil {
			x.take(replay.ahead)
		}
	}
	return x.readAll(ctx, replay.reader, path)
}
