package simdriver

import (
	"fmt"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire/recording"
)

// Options adjust how a recording is replayed. The zero value is ready to use.
type Options struct {
	// Picker replaces the core's own.
	Picker sched.Picker
	// Strategy is that of the live run. With another, a replay still commits the recorded decisions, and warns.
	Strategy sched.Strategy
	// Progress is called after each round, with the number of rounds passed and the number in the recording.
	Progress func(done, total int)
}

// Replay follows a recording. Its position is the state after some round. It is not safe for concurrent use.
type Replay struct {
	opts     Options
	reader   *recording.Reader
	segments []recording.Segment
	// ahead is an entry that was read but not yet applied.
	ahead recording.Entry

	core  *sched.Core
	round int64
	// base is the round before the latest checkpoint, which tells the segment.
	base int64
	// diverged means that the accounts have differed from the recorded ones since that checkpoint.
	diverged  bool
	snapshots []snapshot
}

// OpenReplay starts a replay of a segment or a folder of them. The first Step loads the first checkpoint.
func OpenReplay(path string, opts Options) (*Replay, error) {
	reader, err := recording.Open(path)
	if err != nil {
		return nil, err
	}
	segments := reader.Segments()
	return &Replay{opts: opts, reader: reader, segments: segments, round: segments[0].Round, base: segments[0].Round}, nil
}

// Close releases the recording.
func (r *Replay) Close() error { return r.reader.Close() }

// Core returns the present state, or nil before the first step. It is for inspection only, and a step or
// a seek may replace it.
func (r *Replay) Core() *sched.Core { return r.core }

// Round returns the number of the last round applied.
func (r *Replay) Round() int64 { return r.round }

// RoundRange returns the positions at the start, which is one less than the first round, and at the end.
func (r *Replay) RoundRange() (start, end int64) { return r.segments[0].Round, r.reader.End().Round }

// TimeRange returns the times at the start and at the end.
func (r *Replay) TimeRange() (start, end time.Time) {
	return time.Unix(0, r.segments[0].Now), time.Unix(0, r.reader.End().Now)
}

// Next takes one step. At the end it returns io.EOF. The Step that comes with an error may still hold Warnings.
func (r *Replay) Next() (Step, error) {
	entry, warnings, err := r.read()
	var step Step
	switch entry := entry.(type) {
	case *recording.Checkpoint:
		replaced := r.core
		step = r.load(entry, r.opts.Strategy)
		if step.Restart {
			step.Warnings = r.strategyWarnings(entry)
			step.Decisions = withSource(newlyStanding(r.core, replaced), SourceRecorded)
		}
	case *recording.Round:
		step, err = r.follow(entry)
	}
	step.Warnings = append(warnings, step.Warnings...)
	return step, err
}

// read returns the next checkpoint or round, and words for whatever came before it.
func (r *Replay) read() (entry recording.Entry, warnings []string, err error) {
	for {
		if entry, err = r.peek(); err != nil {
			return nil, warnings, err
		}
		r.ahead = nil
		flaw, isFlaw := entry.(fmt.Stringer)
		if !isFlaw {
			return entry, warnings, nil
		}
		warnings = append(warnings, flaw.String())
	}
}

func (r *Replay) peek() (_ recording.Entry, err error) {
	if r.ahead == nil {
		r.ahead, err = r.reader.Next()
	}
	return r.ahead, err
}

// load replaces the core even at a checkpoint that continues, so that a state never depends on the way to it.
func (r *Replay) load(cp *recording.Checkpoint, strategy sched.Strategy) Step {
	step := Step{
		Round: cp.Round, Checkpoint: true, Restart: r.core == nil || !cp.Continues,
		Input: sched.Input{Now: cp.Now, Zone: cp.Zone}, Outcome: sched.Outcome{Digest: cp.Digest},
	}
	step.Outcome.Warnings = r.restore(cp.Checkpoint, strategy)
	r.round, r.base = cp.Round, cp.Round
	return step
}

func (r *Replay) restore(cp sched.Checkpoint, strategy sched.Strategy) (warnings []string) {
	r.core, warnings = sched.Restore(cp, sched.WithPicker(r.opts.Picker), sched.WithStrategy(strategy), withAdaptive)
	r.diverged = false
	return warnings
}

func (r *Replay) follow(round *recording.Round) (Step, error) {
	own, err := r.core.Follow(round.Input, round.Outcome)
	if err != nil {
		return Step{}, fmt.Errorf("round %d: %w", round.Number, err)
	}
	r.passed(round)
	step := Step{Round: round.Number, Input: round.Input, Outcome: round.Outcome}
	step.Decisions, step.Divergences = attribute(round.Outcome.Decisions, own.Decisions)
	if own.Digest != round.Outcome.Digest && !r.diverged {
		r.diverged = true
		step.Warnings = []string{fmt.Sprintf("round %d: the accounts differ from those of the live run", round.Number)}
	}
	return step, nil
}

func (r *Replay) passed(round *recording.Round) {
	r.round = round.Number
	if r.opts.Progress != nil {
		start, end := r.RoundRange()
		r.opts.Progress(int(r.round-start), int(max(end, r.round)-start))
	}
}
