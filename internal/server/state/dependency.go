package state

import (
	"crypto/sha256"
	"encoding/binary"
	"math/bits"
	"slices"
	"time"

	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

const (
	// maxListedJobs is the most jobs that a name is spelled out as. From version.Second, more make a job set.
	maxListedJobs = 16
	// maxSetsPerCommand keeps a command small. One that lacks some of its sets stores the others and is stale, so the
	// next try goes on from there.
	maxSetsPerCommand = 4096
)

// addDependency resolves the names in the dependency of d's job, and gives d the sets that the state lacks.
func (v *View) addDependency(d *description, spec *Spec, old *extra, now time.Time) (err error) {
	x := d.Job.Extra
	switch spec.Submission.Dependency {
	case "":
		return nil
	case old.Dependency: // once resolved, it may be longer and deeper than a user may write it
		x.Dependency, x.DependsOn, x.Sets = old.Dependency, old.DependsOn, old.Sets
		return nil
	}
	resolved := map[string]sched.JobSet{}
	user, rule := spec.User.Name, spec.Names // lookup would move all of spec to the heap, for every job
	lookup := func(name string, set int64) (found sched.JobSet, err error) {
		switch earlier, isRepeat := resolved[name]; {
		case set != 0:
			found.ID, err = set, v.addKeptSet(d, set)
		case isRepeat:
			found = earlier
		default:
			found, err = v.resolveName(d, nameQuery{user, name, rule}, now)
			resolved[name] = found
		}
		if found.ID != 0 && !slices.Contains(x.Sets, found.ID) {
			x.Sets = append(x.Sets, found.ID)
		}
		return found, err
	}
	if x.Dependency, x.DependsOn, err = sched.RewriteDependency(spec.Submission.Dependency, lookup); err != nil {
		return wire.ErrInvalid.Errorf("%v", err)
	}
	return nil
}

// resolveName returns either the jobs that a name stands for, or the id of their set.
func (v *View) resolveName(d *description, q nameQuery, now time.Time) (sched.JobSet, error) {
	m, err := v.named(q, now)
	if err != nil {
		return sched.JobSet{}, err
	}
	defer v.matches.keep(q, m)
	if len(m.ids) <= maxListedJobs || v.FeatureLevel() < version.Second {
		return sched.JobSet{Jobs: slices.Clone(m.ids)}, nil
	}
	return sched.JobSet{ID: v.addSetOf(d, m, m.ids)}, nil
}

// An idRun is some neighbours among the ids of a match. Those gain ids only at the end, so two runs that are
// equal hold the same.
type idRun struct {
	first, last int64
	count       int
}

// addSetOf returns the id of the set of some of m's ids, and gives d what the state lacks of it.
//
// A large set is made of parts, by the first hexadecimal digit in which its ids differ, and a set's id is a hash of
// what it holds. So two sets that differ by a job, wherever that lies, share all but one part at each level.
func (v *View) addSetOf(d *description, m *match, ids []int64) int64 {
	key := idRun{ids[0], ids[len(ids)-1], len(ids)}
	if id := m.sets[key]; v.hasSet(id) {
		return id
	}
	var set sched.JobSet
	for _, part := range partsOf(ids) {
		const fewestInSet = 4
		if len(ids) <= maxListedJobs || len(part) < fewestInSet {
			set.Jobs = append(set.Jobs, part...)
		} else {
			set.Sets = append(set.Sets, v.addSetOf(d, m, part))
		}
	}
	set.ID = hashOfSet(set)
	m.sets[key] = set.ID
	if !v.hasSet(set.ID) {
		d.addSet(set)
	}
	return set.ID
}

// partsOf splits two or more rising ids by the first hexadecimal digit in which they differ.
func partsOf(ids []int64) (parts [][]int64) {
	shift := (bits.Len64(uint64(ids[0]^ids[len(ids)-1])) - 1) / 4 * 4
	for len(ids) > 0 {
		end, _ := slices.BinarySearch(ids, (ids[0]>>shift+1)<<shift)
		parts, ids = append(parts, ids[:end]), ids[end:]
	}
	return parts
}

// hashOfSet is positive. Its 62 bits leave a new set one chance in 10^12 of meeting one of four million others.
func hashOfSet(set sched.JobSet) int64 {
	var data []byte
	for _, id := range slices.Concat(set.Jobs, []int64{0}, set.Sets) {
		data = binary.AppendVarint(data, id)
	}
	sum := sha256.Sum256(data)
	return int64(binary.BigEndian.Uint64(sum[:])>>2) + 1
}

func (d *description) addSet(set sched.JobSet) {
	if len(d.Sets) < maxSetsPerCommand {
		d.Sets = append(d.Sets, set)
	}
}

// addKeptSet gives d what the state lacks of a set that it has had.
func (v *View) addKeptSet(d *description, id int64) error {
	if v.hasSet(id) || len(d.Sets) == maxSetsPerCommand {
		return nil
	}
	set, err := v.JobSet(id)
	if err != nil {
		return err
	}
	for _, part := range set.Sets {
		if err := v.addKeptSet(d, part); err != nil {
			return err
		}
	}
	d.addSet(set)
	return nil
}

// addOutcomes looks up how the jobs that d depends on ended, for those that have.
func (v *View) addOutcomes(d *description) error {
	d.Revivals = v.Revivals
	if d.Job.Extra == nil {
		return nil
	}
	ids := slices.Clone(d.Job.Extra.DependsOn)
	for _, set := range d.Sets {
		for _, id := range set.Jobs {
			if !v.knowsOutcome(id) {
				ids = append(ids, id)
			}
		}
	}
	for _, id := range ids {
		if v.job(id) != nil {
			continue
		}
		// The state keeps those that live jobs depend on, whatever becomes of the archive.
		if kept, ok := v.outcomes.Get(outcome{ID: id}); ok {
			d.Outcomes = append(d.Outcomes, kept)
			continue
		}
		r, err := v.archive.Job(id)
		if err != nil {
			return err
		}
		if r == nil {
			return wire.ErrInvalid.Errorf("dependency %.200q: %v", sched.ShowDependency(d.Job.Extra.Dependency), v.notKept(id))
		}
		d.Outcomes = append(d.Outcomes, r.outcome)
	}
	return nil
}

func (v *View) knowsOutcome(id int64) bool {
	_, known := v.outcomes.Get(outcome{ID: id})
	return known
}

// dependsOn reports whether the job that d describes depends on the one with an id.
func (v *View) dependsOn(d *description, id int64) bool {
	x := d.Job.Extra
	if x == nil {
		return false
	}
	lists := func(set sched.JobSet) bool { return slices.Contains(set.Jobs, id) }
	if slices.Contains(x.DependsOn, id) || slices.ContainsFunc(d.Sets, lists) {
		return true
	}
	kept := slices.Clone(x.Sets)
	for _, set := range d.Sets {
		kept = append(kept, set.Sets...)
	}
	return slices.ContainsFunc(v.setsUnder(kept), lists)
}

// acceptDependency stores and tells the sets and outcomes that j needs, and reports whether d has them all.
// If not, the sets that were whole stay.
func (s *State) acceptDependency(d *description, j *job) bool {
	supplied := map[int64]outcome{}
	for _, o := range d.Outcomes {
		supplied[o.ID] = o
	}
	isLacking := func(id int64) bool {
		_, isSupplied := supplied[id]
		return !isSupplied && s.job(id) == nil
	}
	isUnknown := func(id int64) bool { return isLacking(id) && !s.knowsOutcome(id) }
	for _, set := range d.Sets {
		if !s.hasSet(set.ID) && s.hasSets(set.Sets) && !slices.ContainsFunc(set.Jobs, isUnknown) {
			s.keepOutcomes(set.Jobs, supplied)
			s.putSet(keptSet{Set: set, Used: s.Clock})
			s.tell(set)
		}
	}
	if !s.hasSets(j.extra.Sets) || slices.ContainsFunc(j.extra.DependsOn, isLacking) {
		return false
	}
	s.keepOutcomes(j.extra.DependsOn, supplied)
	return true
}

// keepOutcomes stores and tells how those of some jobs that have ended did so. The scheduler knows what the state does.
func (s *State) keepOutcomes(ids []int64, supplied map[int64]outcome) {
	for _, id := range ids {
		if s.job(id) != nil || s.knowsOutcome(id) {
			continue
		}
		s.outcomes.Set(supplied[id])
		for _, part := range supplied[id].Parts {
			s.tell(part)
		}
	}
}

// countDependent counts a job in or out among those that depend on others.
func (s *State) countDependent(j *job, sign int) {
	s.countDependents(j.extra.DependsOn, sign)
	for _, id := range j.extra.Sets {
		if addCount(s.setUsers, id, sign) == 0 {
			s.sets.Set(keptSet{Set: s.set(id).Set, Used: s.Clock})
		}
	}
}

func (s *State) countDependents(ids []int64, sign int) {
	for _, id := range ids {
		if addCount(s.dependents, id, sign) == 0 {
			s.outcomes.Delete(outcome{ID: id})
		}
	}
}

// BringsSets reports whether a command of PrepareSubmit has job sets that the state lacked.
func BringsSets(c Command) bool {
	job, isSubmit := c.(submit)
	return isSubmit && len(job.Description.Sets) > 0
}
