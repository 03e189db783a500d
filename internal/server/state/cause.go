package state

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// A Cohort is the jobs that ask for the same, and so wait for the same reason. The reasons of each cohort are
// kept in the archive as they change, which costs a job nothing. Its wait is split only when someone asks.
type Cohort uint64

// ownCohort is added to the id of a job that has reasons of its own. No hash has it.
const ownCohort = 1 << 63

// maxFormerCohorts bounds what a job keeps of its modifications. The oldest go first.
const maxFormerCohorts = 16

// A membership is a job's time in a cohort.
type membership struct {
	Cohort Cohort
	Until  int64
}

func (j *job) waitsAlone() bool {
	return j.extra.Dependency != "" || len(j.extra.AvoidHosts) > 0 || j.extra.BacksOff || j.shared().Submission.Throttle > 0
}

func (j *job) cohort() Cohort {
	if j.waitsAlone() {
		return Cohort(j.id) + ownCohort
	}
	spec, h := j.shared(), fnv.New64a()
	sub := &spec.Submission
	fmt.Fprintf(h, "%q %q %q %d %d %d %d %d %t", j.payer(), spec.Requirement, sub.Hosts,
		sub.Slots, sub.MaxSlots, sub.RunLimit, sub.Priority, nanosOf(sub.Begin), sub.Exclusive)
	fmt.Fprintf(h, " %q %q", sub.Reservation, sub.Labels.Application)
	return Cohort(h.Sum64() >> 1)
}

// noteCohort returns next, which is to replace old, with the cohort that it leaves.
func (s *State) noteCohort(old, next *job) *job {
	left := old.cohort()
	if s.FeatureLevel() < version.Second || left == next.cohort() {
		return next
	}
	return next.edited(func(x *extra) {
		kept := x.Cohorts[max(len(x.Cohorts)+1-maxFormerCohorts, 0):]
		x.Cohorts = append(slices.Clip(kept), membership{left, s.Clock})
	})
}

// Cohorts yields each cohort that has a pending element, with the first of those, oldest first.
func (v *View) Cohorts() iter.Seq2[Cohort, sched.JobRef] {
	return func(yield func(Cohort, sched.JobRef) bool) {
		seen, seenTemplates := map[Cohort]bool{}, map[*Blob]bool{}
		for j := range v.jobs.all() {
			shared := !j.waitsAlone()
			if shared && seenTemplates[j.template] {
				continue
			}
			ref, pending := v.firstPending(j)
			if !pending {
				continue
			}
			if shared {
				seenTemplates[j.template] = true
			}
			cohort := j.cohort()
			if !seen[cohort] && !yield(cohort, ref) {
				return
			}
			seen[cohort] = true
		}
	}
}

func (v *View) firstPending(j *job) (sched.JobRef, bool) {
	for part := range v.spans(j, 0) {
		if el := cmp.Or(part.element, j.untouched()); el.Phase == waiting && !el.Stopped {
			for index := range j.indices().each(part.first, part.last) {
				return j.ref(index), true
			}
		}
	}
	return sched.JobRef{}, false
}

// A Cause is why a cohort waits, from a time until its next Cause. The zero Reason says that nothing is known.
type Cause struct {
	Cohort Cohort
	Since  int64
	Reason sched.Reason
}

// NoteCauses keeps causes in the archive. It needs version.Second.
type NoteCauses struct{ Causes []Cause }

func (c NoteCauses) apply(s *State) Result {
	for _, cause := range c.Causes {
		s.archive.AddCause(cause)
	}
	return Result{}
}

// Waits splits the time for which a job has waited until now by its reasons, longest first.
func (v *View) Waits(j Job, now int64) ([]wire.Wait, error) {
	if j.element.Phase == ended {
		now = j.element.Ended
	}
	pending, held := j.job.waitingTimes(j.element, now)
	byReason := map[sched.Reason]time.Duration{{Cause: sched.CauseHeld}: held}
	joined := j.job.submitted
	for _, m := range append(slices.Clip(j.job.extra.Cohorts), membership{j.job.cohort(), math.MaxInt64}) {
		causes, err := v.archive.Causes(m.Cohort, joined, min(m.Until, now))
		if err != nil {
			return nil, err
		}
		for i, cause := range causes {
			until := m.Until
			if i+1 < len(causes) {
				until = causes[i+1].Since
			}
			for _, p := range pending {
				byReason[cause.Reason] += between(max(p.from, cause.Since, joined), min(p.to, until))
			}
		}
		joined = m.Until
	}
	return rankWaits(byReason, j.job.totals(j.element, now).Wait), nil
}

// waitingTimes returns when an element was pending and for how long it was held, as far as its history goes back.
func (j *job) waitingTimes(el *Element, now int64) (pending []run, held time.Duration) {
	events := el.History
	if len(events) < maxHistory {
		events = append([]event{{Time: j.submitted, State: wire.Pending}}, events...)
	}
	for i, e := range events {
		until := now
		if i+1 < len(events) {
			until = events[i+1].Time
		}
		if i+1 < len(events) && el.Started > e.Time {
			until = min(until, el.Started) // a round's time is a little before its decisions reach the log
		}
		switch e.State {
		case wire.Pending:
			pending = append(pending, run{e.Time, until})
		case wire.Held:
			held += between(e.Time, until)
		}
	}
	return pending, held
}

// rankWaits gives what is left of the total to the zero Reason.
func rankWaits(byReason map[sched.Reason]time.Duration, total time.Duration) (waits []wire.Wait) {
	delete(byReason, sched.Reason{})
	for reason, d := range byReason {
		total -= d
		if d > 0 {
			waits = append(waits, wire.Wait{Reason: reason, Time: d})
		}
	}
	if total > 0 {
		waits = append(waits, wire.Wait{Time: total})
	}
	slices.SortFunc(waits, func(a, b wire.Wait) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Reason.String(), b.Reason.String()))
	})
	return waits
}
