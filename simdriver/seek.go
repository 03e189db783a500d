package simdriver

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire/recording"
)

const maxSnapshots = 8

// snapshotDistances are how many rounds short of its goal a seek keeps the state, so that going back further is quick.
var snapshotDistances = []int64{16, 128, 1024, 8192, 65536}

// snapshot is a checkpoint in memory, of the state after a round within a segment.
type snapshot struct {
	round, base int64
	state       sched.Checkpoint
}

// GotoRound moves to the state after a round, starting from the nearest checkpoint before it. If the recording
// lacks that round, it moves to the latest one before, or else to the start.
func (r *Replay) GotoRound(ctx context.Context, round int64) error {
	if err := r.rewind(round); err != nil {
		return err
	}
	for r.round < round {
		if r.round > r.base && slices.Contains(snapshotDistances, round-r.round) {
			r.keepSnapshot()
		}
		if moved, err := r.advance(ctx, nil); !moved {
			return err
		}
	}
	return nil
}

// GotoTime moves to the state at a time: that after the last round at or before it, or else the start.
func (r *Replay) GotoTime(ctx context.Context, t time.Time) error {
	segment := r.segments[0]
	for _, s := range r.segments {
		if !time.Unix(0, s.Now).After(t) {
			segment = s
		}
	}
	if r.round == r.base || r.base != segment.Round || time.Unix(0, r.core.Now()).After(t) {
		if err := r.loadSegment(segment.Round + 1); err != nil {
			return err
		}
	}
	for {
		if moved, err := r.advance(ctx, &t); !moved {
			return err
		}
	}
}

// rewind finds the latest known state in the round's segment that is not past it: the present one, a snapshot,
// or the segment's checkpoint.
func (r *Replay) rewind(round int64) error {
	base := r.segments[0].Round
	for _, s := range r.segments {
		if s.Round < round {
			base = s.Round
		}
	}
	var best snapshot
	for _, s := range r.snapshots {
		if s.base == base && best.round < s.round && s.round < round {
			best = s
		}
	}
	switch {
	case r.core != nil && r.base == base && max(base+1, best.round) <= r.round && r.round <= round:
		return nil
	case best.round == 0:
		return r.loadSegment(round)
	}
	r.restore(best.state, r.opts.Strategy)
	r.round, r.base, r.ahead = best.round, base, nil
	return r.reader.SeekAfter(best.round)
}

// loadSegment loads the checkpoint of the segment that holds a round.
func (r *Replay) loadSegment(round int64) error {
	r.reader.SeekCheckpoint(round)
	r.ahead = nil
	entry, _, err := r.read()
	if checkpoint, ok := entry.(*recording.Checkpoint); ok {
		r.load(checkpoint, r.opts.Strategy)
	}
	return err
}

// advance follows one round, unless the segment has ended or the round is later than until.
func (r *Replay) advance(ctx context.Context, until *time.Time) (moved bool, err error) {
	entry, err := r.peek()
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	next, isRound := entry.(*recording.Round)
	if !isRound || until != nil && time.Unix(0, next.Input.Now).After(*until) {
		return false, err
	}
	if err := ctx.Err(); err != nil {
		return false, err
	}
	r.ahead = nil
	_, err = r.follow(next)
	return err == nil, err
}

func (r *Replay) keepSnapshot() {
	if slices.ContainsFunc(r.snapshots, func(s snapshot) bool { return s.round == r.round }) {
		return
	}
	if len(r.snapshots) == maxSnapshots {
		r.snapshots = slices.Delete(r.snapshots, 0, 1)
	}
	r.snapshots = append(r.snapshots, snapshot{r.round, r.base, r.core.Checkpoint()})
}
