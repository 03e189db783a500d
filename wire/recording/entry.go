package recording

import (
	"fmt"

	"github.com/myxce/xce/sched"
)

// Entry is a *Checkpoint, a *Round, a *Gap or a *Torn. Later releases may add more.
type Entry interface{ isEntry() }

func (*Checkpoint) isEntry() {}
func (*Round) isEntry()      {}
func (*Gap) isEntry()        {}
func (*Torn) isEntry()       {}

// Checkpoint is the state at the start of a segment. Its Changes may be ranged over more than once.
type Checkpoint struct {
	sched.Checkpoint
	// Round is the number of the round before it, or 0.
	Round int64
	// Continues means that it is the very state that round left. It is false after a restart or a failure.
	Continues bool
}

// Round is what the scheduler was told in one round, and what it decided.
type Round struct {
	Number  int64
	Input   sched.Input
	Outcome sched.Outcome
}

// Gap stands for the rounds from First to Last, which the recording lacks. A Checkpoint follows it.
type Gap struct {
	First, Last int64
	Cause       string
}

func (g *Gap) String() string {
	if g.First == g.Last {
		return fmt.Sprintf("gap in the recording: round %d is missing (%s)", g.First, g.Cause)
	}
	return fmt.Sprintf("gap in the recording: rounds %d to %d are missing (%s)", g.First, g.Last, g.Cause)
}

// Torn says that a segment's last frame was cut short, as by a crash. All before it is sound.
type Torn struct {
	Path   string
	Offset int64
}

func (t *Torn) String() string {
	return fmt.Sprintf("%s: the last frame, at offset %d, is torn and was left out", t.Path, t.Offset)
}
