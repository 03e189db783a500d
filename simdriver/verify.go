package simdriver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire/recording"
)

// auditInterval is the number of rounds between recounts, which cost as much as a checkpoint.
const auditInterval = 1024

// Verified counts what Verify found to match.
type Verified struct {
	Segments, Rounds, Decisions int64
	// Warnings tell of gaps and torn frames, which do not fail a verification.
	Warnings []string
}

// MismatchError is the first difference between a recording and its replay.
type MismatchError struct {
	// Round is the number of the round, and Now its time in Unix nanoseconds.
	Round, Now int64
	// Checkpoint means that the difference is in the checkpoint after that round.
	Checkpoint         bool
	Recorded, Replayed sched.Outcome
}

// Verify replays a recording with nothing substituted, and checks each round's decisions and accounts against it.
// A difference is a *MismatchError. Memory does not grow with the recording's length.
//
// Where the recording was made under a strategy other than opts.Strategy, Verify follows the recorded decisions and
// checks only the accounts. It then ends with a *StrategyError, as it does if no part was made under opts.Strategy.
func Verify(ctx context.Context, path string, opts Options) (Verified, error) {
	r, err := OpenReplay(path, opts)
	if err != nil {
		return Verified{}, err
	}
	defer r.Close()
	var v Verified
	strategies := newStrategyCheck(opts.Strategy)
	for err == nil {
		var entry recording.Entry
		var warnings []string
		entry, warnings, err = r.read()
		v.Warnings = append(v.Warnings, warnings...)
		switch entry := entry.(type) {
		case *recording.Checkpoint:
			v.Segments++
			err = r.verifyCheckpoint(entry, strategies.enter(entry))
		case *recording.Round:
			err = errors.Join(ctx.Err(), r.verifyRound(entry, strategies.lacking))
			if err == nil && !strategies.lacking {
				v.Rounds++
				v.Decisions += int64(len(entry.Outcome.Decisions))
			}
		}
	}
	if errors.Is(err, io.EOF) {
		err = cmp.Or(r.audit(), strategies.err())
	}
	return v, err
}

// verifyCheckpoint checks that a checkpoint rebuilds the accounts it was taken from, and those replayed so far.
func (r *Replay) verifyCheckpoint(cp *recording.Checkpoint, strategy sched.Strategy) error {
	if err := r.audit(); err != nil {
		return err
	}
	if r.core != nil && cp.Continues {
		if err := r.compareWith(cp); err != nil {
			return err
		}
	}
	r.load(cp, strategy)
	return r.compareWith(cp)
}

func (r *Replay) compareWith(cp *recording.Checkpoint) error {
	digest := r.core.Checkpoint().Digest
	if digest == cp.Digest {
		return nil
	}
	return &MismatchError{
		Round: cp.Round, Now: cp.Now, Checkpoint: true,
		Recorded: sched.Outcome{Digest: cp.Digest}, Replayed: sched.Outcome{Digest: digest},
	}
}

func (r *Replay) verifyRound(round *recording.Round, accountsOnly bool) (err error) {
	var own sched.Outcome
	if accountsOnly {
		own, err = r.core.Follow(round.Input, round.Outcome)
		own.Decisions, own.Elastic = round.Outcome.Decisions, round.Outcome.Elastic
	} else {
		own, err = r.core.Round(round.Input)
	}
	if err != nil {
		return fmt.Errorf("round %d: %w", round.Number, err)
	}
	if own.Digest != round.Outcome.Digest || !slices.EqualFunc(own.Decisions, round.Outcome.Decisions, sched.Decision.Equal) ||
		!slices.EqualFunc(own.Elastic, round.Outcome.Elastic, sched.ElasticHost.Equal) {
		return &MismatchError{Round: round.Number, Now: round.Input.Now, Recorded: round.Outcome, Replayed: own}
	}
	r.passed(round)
	if round.Number%auditInterval == 0 {
		return r.audit()
	}
	return nil
}

func (r *Replay) audit() error {
	if r.core == nil {
		return nil
	}
	if err := r.core.Audit(); err != nil {
		return fmt.Errorf("after round %d: %w", r.round, err)
	}
	return nil
}

// Error returns a diff of several lines.
func (e *MismatchError) Error() string {
	place := "round"
	if e.Checkpoint {
		place = "the checkpoint after round"
	}
	lines := []string{fmt.Sprintf("%s %d, at %s, differs from the recording (-recorded +replayed):",
		place, e.Round, time.Unix(0, e.Now).Format(time.DateTime))}
	lines = append(lines, diffDecisions(e.Recorded.Decisions, e.Replayed.Decisions)...)
	if !slices.EqualFunc(e.Recorded.Elastic, e.Replayed.Elastic, sched.ElasticHost.Equal) {
		lines = append(lines, fmt.Sprint("- elastic hosts ", e.Recorded.Elastic), fmt.Sprint("+ elastic hosts ", e.Replayed.Elastic))
	}
	if e.Recorded.Digest != e.Replayed.Digest {
		lines = append(lines,
			fmt.Sprintf("- digest of the accounts %016x", e.Recorded.Digest),
			fmt.Sprintf("+ digest of the accounts %016x", e.Replayed.Digest))
	}
	return strings.Join(lines, "\n")
}

// diffDecisions shows both lists from their first difference to their last.
func diffDecisions(recorded, replayed []sched.Decision) (lines []string) {
	const most = 20
	alike := 0
	for len(recorded) > 0 && len(replayed) > 0 && recorded[0].Equal(replayed[0]) {
		recorded, replayed, alike = recorded[1:], replayed[1:], alike+1
	}
	for len(recorded) > 0 && len(replayed) > 0 && recorded[len(recorded)-1].Equal(replayed[len(replayed)-1]) {
		recorded, replayed, alike = recorded[:len(recorded)-1], replayed[:len(replayed)-1], alike+1
	}
	side := func(sign string, decisions []sched.Decision) {
		for _, d := range decisions[:min(len(decisions), most)] {
			lines = append(lines, sign+" "+d.String())
		}
		if len(decisions) > most {
			lines = append(lines, fmt.Sprintf("%s and %d more", sign, len(decisions)-most))
		}
	}
	side("-", recorded)
	side("+", replayed)
	if alike > 0 {
		lines = append(lines, fmt.Sprintf("  decisions that are alike: %d", alike))
	}
	return lines
}
