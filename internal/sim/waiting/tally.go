package waiting

import (
	"math"
	"slices"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
)

const (
	// roundEffort is the most that one round counts toward a Tally's effort, since alike jobs share an answer.
	roundEffort = 1000
	// staleShare is the part of all waiting so far that one answer may stand for, once the effort is spent.
	staleShare = 1.0 / 1000
)

// Tally watches a core, round by round. Asking the core can cost more than the round, so in a very long run an
// answer is reused, scaled to the number that wait, until it may be out of date.
type Tally struct {
	// from, to and now are in Unix nanoseconds.
	from, to, now int64
	waited        sums
	followed      map[sched.JobRef]*followedJob

	answer []group
	// waiting counts the jobs that wait or are suspended, and answered those that the answer is about.
	waiting, answered int

	effort, spent int
	// total and sinceAnswer are in job-seconds.
	total, sinceAnswer float64
	sampled            bool
}

// group is jobs with one holdup.
type group struct {
	sched.Holdup
	cause *Cause
}

// followedJob has a split of its own.
type followedJob struct {
	waited  sums
	holdup  sched.Holdup
	started bool
}

// NewTally asks the core after every round until the waiting jobs, summed over the rounds, pass effort.
func NewTally(effort int) *Tally {
	return &Tally{to: math.MaxInt64, effort: effort, waited: sums{}, followed: map[sched.JobRef]*followedJob{}}
}

// Bound leaves the time outside a period, in Unix nanoseconds, out of Split.
func (t *Tally) Bound(from, to int64) { t.from, t.to = from, to }

// Follow has the tally split the whole wait of one job, up to its first start.
func (t *Tally) Follow(job sched.JobRef) { t.followed[job] = &followedJob{waited: sums{}} }

// Split returns the waiting so far.
func (t *Tally) Split() Split { return t.waited.split() }

// SplitOf returns the waiting of a job that is followed.
func (t *Tally) SplitOf(job sched.JobRef) Split { return t.followed[job].waited.split() }

// Sampled reports whether the shares are estimates.
func (t *Tally) Sampled() bool { return t.sampled }

// Waiting yields the number of jobs that each cause now holds up. A name may come more than once.
func (t *Tally) Waiting(yield func(name string, jobs float64) bool) {
	for _, g := range t.answer {
		if !yield(g.cause.Name, float64(g.Jobs)*t.scale()) {
			return
		}
	}
}

func (t *Tally) scale() float64 { return float64(t.waiting) / float64(max(1, t.answered)) }

// Observe takes in a core just after a round, with that round's input and committed outcome.
func (t *Tally) Observe(core *sched.Core, in sched.Input, out sched.Outcome) {
	t.Advance(in.Now)
	routine := len(in.Changes) > 0 && !slices.ContainsFunc(in.Changes, isUnusual)
	for i := range out.Decisions {
		switch d := &out.Decisions[i]; d.Kind {
		case sched.Pend:
		case sched.Dispatch:
			if job := t.followed[d.Job]; job != nil {
				job.holdup, job.started = sched.Holdup{}, true
			}
		default:
			routine = false
		}
	}
	t.update(core, routine)
}

// isUnusual is false if jobs merely come and go.
func isUnusual(change sched.Change) bool {
	switch change.(type) {
	case sched.Job, sched.Finish, sched.Ended, sched.Load:
		return false
	}
	return true
}

// Restore takes in a core that has just been loaded from a checkpoint.
func (t *Tally) Restore(core *sched.Core) {
	t.Advance(core.Now())
	t.update(core, false)
}

// Interrupt says that no round saw the time from now until the next Restore.
func (t *Tally) Interrupt() {
	unrecorded := sched.Holdup{Hindrances: []sched.Hindrance{{Reason: sched.Reason{Cause: simdriver.CauseUnrecorded}}}, Jobs: t.waiting}
	t.answer, t.answered = []group{{unrecorded, t.waited.entry(unrecorded)}}, t.waiting
	for _, job := range t.followed {
		if job.holdup.Jobs > 0 {
			job.holdup = unrecorded
		}
	}
}

// Advance lets the last answer stand until now.
func (t *Tally) Advance(now int64) {
	if now <= t.now {
		return
	}
	if t.now < t.from && t.from <= now {
		t.spent, t.total = 0, 0 // The period gets the whole effort.
	}
	elapsed := time.Duration(now - t.now).Seconds()
	counted := time.Duration(min(now, t.to) - max(t.now, t.from)).Seconds()
	for _, g := range t.answer {
		g.cause.add(g.Holdup, float64(g.Jobs)*t.scale()*counted)
	}
	for _, job := range t.followed {
		if job.holdup.Jobs > 0 {
			job.waited.entry(job.holdup).add(job.holdup, elapsed)
		}
	}
	t.total += float64(t.waiting) * elapsed
	t.sinceAnswer += float64(t.waiting) * elapsed
	t.now = now
}

func (t *Tally) update(core *sched.Core, routine bool) {
	t.waiting = 0
	for _, queue := range core.Queues() {
		t.waiting += queue.Pending + queue.Suspended
	}
	t.spent += min(t.waiting, roundEffort)
	similar := t.waiting < 2*t.answered && t.answered < 2*t.waiting
	reuses := t.spent > t.effort && routine && similar && t.sinceAnswer <= staleShare*t.total
	t.sampled = t.sampled || reuses && t.from <= t.now && t.now < t.to
	if !reuses {
		t.ask(core)
	}
	for ref, job := range t.followed {
		if !job.started && (!reuses || job.holdup.Jobs == 0) {
			job.ask(core, ref)
		}
	}
}

func (t *Tally) ask(core *sched.Core) {
	t.answer, t.answered, t.sinceAnswer = t.answer[:0], t.waiting, 0
	if t.waiting == 0 {
		return
	}
	for _, h := range core.Holdups() {
		t.answer = append(t.answer, group{h, t.waited.entry(h)})
	}
}

func (j *followedJob) ask(core *sched.Core, ref sched.JobRef) {
	j.holdup = core.Holdup(ref)
	if j.holdup.Suspended {
		j.holdup, j.started = sched.Holdup{}, true
	}
}
