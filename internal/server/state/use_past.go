package state

import (
	"slices"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// A stretch is a time for which a job stayed in one phase and, if that is active, either ran or was suspended.
type stretch struct {
	from            int64
	phase           phase
	suspended, done bool
}

// stretches goes through an element's history. If that has lost its oldest events, it begins where they end.
func (j *job) stretches(el *Element) []stretch {
	var all []stretch
	if len(el.History) < maxHistory {
		all = append(all, stretch{from: j.submitted})
	}
	for _, e := range el.History {
		var last stretch
		if len(all) > 0 {
			last = all[len(all)-1]
		}
		next := stretch{from: e.Time, phase: active}
		switch e.State {
		case wire.Pending, wire.Held:
			next.phase = waiting
		case wire.Done, wire.Exited:
			next.phase, next.done = ended, e.State == wire.Done
		case wire.SystemSuspended, wire.UserSuspended:
			next.suspended = true
		case wire.Unknown, wire.Zombie:
			next.suspended = last.suspended
		}
		if len(all) == 0 || next.phase != last.phase || next.suspended != last.suspended {
			all = append(all, next)
		}
	}
	if el.Started != 0 && len(all) > 0 && !slices.ContainsFunc(all, func(s stretch) bool { return s.phase == waiting }) {
		all[0].from = min(all[0].from, el.Started)
	}
	return all
}

// pastUses works out all the uses of an element from its history, for want of a tab. An attempt that has not ended
// lasts until now. Only the latest attempt has its CPU time and memory, and all have its allocation and payer.
// It gives the same keys each time, so booking them again does no harm.
func (j *job) pastUses(el *Element, now int64) (uses []Use, waitingSince int64) {
	all := j.stretches(el)
	begins := func(i int) bool { return all[i].phase == active && i > 0 && all[i-1].phase != active }
	u := j.holding(el)
	u.PeakMemory = 0
	if u.Slots == 0 {
		u.Slots = max(j.shared().Submission.Slots, 1)
	}
	for i := range all {
		if begins(i) {
			u.Attempt--
		}
	}
	latest := 0
	for i, s := range all {
		if begins(i) {
			u.Attempt, latest = u.Attempt+1, len(uses)
		}
		part := u
		if i > 0 && all[i-1].phase == waiting {
			part.Wait = between(all[i-1].from, s.from)
		}
		switch {
		case s.phase == waiting:
			waitingSince = s.from
		case s.phase == active:
			part.To, part.Starts, part.Suspended = now, begins(i), s.suspended
			if i+1 < len(all) {
				part.To = all[i+1].from
			}
			part.From = min(s.from, part.To)
			if s.suspended {
				part.Part = 1
			}
			uses = append(uses, part)
		case i > 0 && all[i-1].phase == active:
			uses[len(uses)-1].countEnd(s.done)
		default:
			end := j.ending(el, s.from, s.done)
			end.Attempt, end.Wait = part.Attempt, part.Wait
			if j.wasKilledTogether(el) && s.from == j.extra.Killed.Ended {
				end.Exited = 0
			}
			uses = append(uses, end)
		}
	}
	if el.Started != 0 && latest < len(uses) {
		shareCPU(uses[latest:], el.CPUTime)
		for i := latest; i < len(uses); i++ {
			uses[i].PeakMemory = el.PeakMemory
		}
	}
	return uses, waitingSince
}

// PastUses calls visit for what the ledger may lack of the jobs after an id, because a release without one ended
// them. It goes on until it has seen enough elements and finished a job, whose id it returns, or 0 at the end.
// On its way it notes the resets of the clock, which such a release did not.
func (v *View) PastUses(after int64, enough int, visit func(*Use) error) (next int64, err error) {
	var current *job
	previous, _, _ := v.find(after) // nil at the start
	var killed int
	finish := func() error {
		if killed == 0 {
			return nil
		}
		u := current.killedTogether(killed)
		killed = 0
		return visit(&u)
	}
	for job, err := range v.Jobs(Query{Waiting: true, Active: true, Ended: true, After: sched.JobRef{ID: after, Index: lastIndex}}) {
		if err != nil {
			return 0, err
		}
		if current != nil && current.id != job.Ref.ID {
			if err := finish(); err != nil || enough <= 0 {
				return current.id, err
			}
		}
		if previous != nil && job.job.submitted < previous.submitted {
			v.archive.AddClockReset(previous.id)
		}
		previous, current, enough = job.job, job.job, enough-1
		if current.wasKilledTogether(job.element) {
			killed++
		}
		if job.element.Phase != ended || job.element.Booked != 0 {
			continue
		}
		uses, _ := current.pastUses(job.element, 0)
		for i := range uses {
			if uses[i].isBlank() {
				continue
			}
			if err := visit(&uses[i]); err != nil {
				return 0, err
			}
		}
	}
	return 0, finish()
}

// wasKilledTogether reports whether killedTogether counts an element's first end. It may have been requeued since.
func (j *job) wasKilledTogether(el *Element) bool {
	killed := j.extra.Killed
	return killed != nil && slices.Equal(el.History[:min(len(el.History), len(killed.History))], killed.History)
}

// isBlank is true of what pastUses gives for an end that killedTogether counts.
func (u *Use) isBlank() bool { return u.Part == endPart && u.Done+u.Exited == 0 }
