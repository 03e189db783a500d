package state

import (
	"slices"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// setLife is the least time that a job set stays in the state after its last job, for the next to find. It then goes
// to the archive, for the sake of ended jobs that name it.
const setLife = int64(10 * time.Minute)

// A keptSet is jobs that a name in a dependency stood for, or part of them.
type keptSet struct {
	Set sched.JobSet
	// Used is when it was stored, or when the last job that named it let it go.
	Used int64
}

func (v *View) set(id int64) keptSet { return v.sets.get(keptSet{Set: sched.JobSet{ID: id}}) }

func (v *View) hasSet(id int64) bool { return v.set(id).Set.ID != 0 }

func (v *View) hasSets(ids []int64) bool {
	return !slices.ContainsFunc(ids, func(id int64) bool { return !v.hasSet(id) })
}

// JobSet finds a set that a job's dependency names, or a part of one, for as long as the job is kept.
func (v *View) JobSet(id int64) (sched.JobSet, error) {
	if v.hasSet(id) {
		return v.set(id).Set, nil
	}
	set, err := v.archive.JobSet(id)
	if err == nil && set.ID == 0 {
		err = wire.ErrState.Errorf("the list of the jobs that a dependency named, set %d, is no longer kept", id)
	}
	return set, err
}

// JobSets returns the ids of the sets that the job's dependency names.
func (j Job) JobSets() []int64 { return j.job.extra.Sets }

// setsUnder lists those of some sets that the state has, with all their parts. Each comes once, after its parts.
func (v *View) setsUnder(ids []int64) (sets []sched.JobSet) {
	seen := map[int64]bool{}
	var visit func(ids []int64)
	visit = func(ids []int64) {
		for _, id := range ids {
			if !seen[id] && v.hasSet(id) {
				seen[id] = true
				set := v.set(id).Set
				visit(set.Sets)
				sets = append(sets, set)
			}
		}
	}
	visit(ids)
	return sets
}

// allSets lists each set after its parts.
func (v *View) allSets() []sched.JobSet {
	var ids []int64
	for kept := range v.sets.all() {
		ids = append(ids, kept.Set.ID)
	}
	return v.setsUnder(ids)
}

func (s *State) putSet(kept keptSet) {
	s.sets.Set(kept)
	s.countDependents(kept.Set.Jobs, 1)
}

// archiveIdleSets lets go of the sets that have been of no use for setLife, to a job or as part of a set that stays.
func (s *State) archiveIdleSets() {
	s.matches.clear()
	isPart := map[int64]bool{}
	for _, set := range slices.Backward(s.allSets()) {
		kept := s.set(set.ID)
		if isPart[set.ID] || s.setUsers[set.ID] > 0 || s.Clock-kept.Used < setLife {
			for _, part := range set.Sets {
				isPart[part] = true
			}
			continue
		}
		s.archive.AddJobSet(set, s.Clock)
		s.sets.Delete(kept)
		s.countDependents(set.Jobs, -1)
		s.tell(sched.JobSet{ID: set.ID})
	}
}
