package state

import (
	"maps"

	"github.com/myxce/xce/sched"
)

// Heard counts the changes that can outdate a decision, as far as they have reached a scheduler.
type Heard struct {
	// Modifications counts from the cluster's founding, and Overrides from State.Lead.
	Modifications, Overrides int64
}

// Add counts one change.
func (h *Heard) Add(change sched.Change) {
	if _, modifies := change.(sched.Modify); modifies {
		h.Modifications++
	} else if _, overrides := overridden(change); overrides {
		h.Overrides++
	}
}

// overridden returns the job of a change that sets whether it is suspended, whatever the scheduler has decided.
func overridden(change sched.Change) (sched.JobRef, bool) {
	switch c := change.(type) {
	case sched.Hold:
		return c.Job, true
	case sched.Running:
		return c.Job, true
	}
	return sched.JobRef{}, false
}

// Lead says that a scheduler is being built from the state as it stands, and will hear all later changes.
func (s *State) Lead() Heard {
	s.unheard = &unheard{}
	return Heard{Modifications: s.Modifications}
}

// StepDown undoes Lead.
func (s *State) StepDown() { s.unheard = nil }

// unheard holds the overrides that may still be on their way to the scheduler. It bears only on what that is told,
// so it is no part of the replicated state.
type unheard struct {
	told int64
	// latest is the number of each job's last override.
	latest map[sched.JobRef]int64
}

func (u *unheard) add(change sched.Change) {
	ref, overrides := overridden(change)
	if u == nil || !overrides {
		return
	}
	if u.latest == nil {
		u.latest = map[sched.JobRef]int64{}
	}
	u.told++
	u.latest[ref] = u.told
}

// forget drops the first overrides, which a round has heard.
func (u *unheard) forget(heard int64) {
	if u == nil {
		return
	}
	maps.DeleteFunc(u.latest, func(_ sched.JobRef, number int64) bool { return number <= heard })
	if len(u.latest) == 0 {
		u.latest = nil // an emptied map keeps its size
	}
}

func (u *unheard) has(ref sched.JobRef) bool {
	return u != nil && max(u.latest[ref], u.latest[sched.JobRef{ID: ref.ID}]) > 0
}
