package simdriver

import (
	"slices"

	"github.com/myxce/xce/sched"
)

// Source says who made a decision that a Replay committed.
type Source string

// The sources.
const (
	// SourceLive means that the replay's picker made the recorded decision too.
	SourceLive Source = "live"
	// SourceRecorded means that only the recording has it.
	SourceRecorded Source = "recorded"
)

// Decision is a recorded decision, with its source.
type Decision struct {
	sched.Decision
	Source Source
}

// Step is one move of a Replay: a round, or the loading of a checkpoint.
type Step struct {
	// Round is the round's number. For a checkpoint it is that of the round before, or 0.
	Round int64
	// Checkpoint means that the Core was replaced by one loaded from a checkpoint. Input then has only the time.
	// Restart means that this does not continue the step before: it is the first, or follows a restart or a gap.
	Checkpoint, Restart bool
	Input               sched.Input
	// Outcome is as recorded.
	Outcome sched.Outcome
	// Decisions are those committed, once each. At a Restart they are a DISPATCH, PEND or PREEMPT for each job
	// that the replay has not already shown in that state.
	Decisions []Decision
	// Divergences are decisions that only the replay's picker made. They were not committed.
	Divergences []sched.Decision
	// Warnings tell of gaps and torn frames before this step, of accounts that differ from the live run's, and
	// at a Restart of a strategy that is not the live run's.
	Warnings []string
}

// attribute gives each recorded decision its source, and returns the picker's decisions that match none.
func attribute(recorded, picked []sched.Decision) (decisions []Decision, divergences []sched.Decision) {
	if slices.EqualFunc(recorded, picked, sched.Decision.Equal) {
		return withSource(recorded, SourceLive), nil
	}
	decisions = withSource(recorded, SourceRecorded)
	byJob := map[sched.JobRef][]*Decision{}
	for i, d := range decisions {
		byJob[d.Job] = append(byJob[d.Job], &decisions[i])
	}
	for _, own := range picked {
		candidates := byJob[own.Job]
		if i := slices.IndexFunc(candidates, func(d *Decision) bool { return d.Source == SourceRecorded && d.Equal(own) }); i >= 0 {
			candidates[i].Source = SourceLive
		} else {
			divergences = append(divergences, own)
		}
	}
	return decisions, divergences
}

func withSource(plain []sched.Decision, source Source) []Decision {
	decisions := slices.Grow([]Decision(nil), len(plain))
	for _, d := range plain {
		decisions = append(decisions, Decision{d, source})
	}
	return decisions
}

// newlyStanding returns the standing decisions of a restored core, less those of the core it replaces, if any.
func newlyStanding(restored, replaced *sched.Core) []sched.Decision {
	standing := restored.Standing()
	if replaced == nil {
		return standing
	}
	type line struct {
		kind sched.DecisionKind
		job  sched.JobRef
	}
	lineOf := func(d sched.Decision) line {
		if d.Kind == sched.Pend {
			d.Job.Index = 0 // an array's waiting elements share one line
		}
		return line{d.Kind, d.Job}
	}
	shown := map[line]sched.Allocation{}
	for _, d := range replaced.Standing() {
		shown[lineOf(d)] = d.Allocation
	}
	return slices.DeleteFunc(standing, func(d sched.Decision) bool {
		allocation, seen := shown[lineOf(d)]
		return seen && slices.Equal(allocation.Hosts, d.Allocation.Hosts)
	})
}
