package simdriver

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/myxce/xce/sched"
)

// simEndings holds how the elements of one job ended, by index. The core forgets ended jobs, so the
// simulation must tell it again when one is named in a dependency.
type simEndings map[int]simOutcome

// remember keeps an ending, if a dependency or a revival will ask for it.
func (s *simulation) remember(ref sched.JobRef, outcome simOutcome) {
	if s.workload.recalled[ref.ID] {
		setEnding(s.endings, ref, outcome)
	}
}

func setEnding(endings map[int64]simEndings, ref sched.JobRef, outcome simOutcome) {
	if endings[ref.ID] == nil {
		endings[ref.ID] = simEndings{}
	}
	endings[ref.ID][ref.Index] = outcome
}

// sendJob submits a job, with the simulated ends of those that it depends on and of its own ended elements.
func (s *simulation) sendJob(spec sched.Job) {
	s.prepareFor(&spec)
	if s.scenario.Observe != nil {
		s.send(spec)
	} else { // A Job by value costs an allocation, and the core takes a pointer as well.
		s.specs = append(s.specs, spec)
		s.send(&s.specs[len(s.specs)-1])
	}
	if len(spec.Array) > 0 {
		s.sendEndings(spec.ID)
	}
}

func (s *simulation) prepareFor(spec *sched.Job) {
	s.latestEvent = max(s.latestEvent, spec.Begin)
	for _, id := range dependencyIDs(spec.Dependency) {
		s.sendEndings(id)
	}
}

// jobSet passes on a recorded set once. A simulated job may wait for longer than the recorded one, so no set is forgotten.
func (x *extractor) jobSet(set sched.JobSet) {
	if len(set.Jobs)+len(set.Sets) == 0 || x.jobSets[set.ID] {
		return
	}
	x.jobSets[set.ID] = true
	for _, id := range set.Jobs {
		x.workload.recalled[id] = true
	}
	x.emit(func(s *simulation) { s.sendJobSet(set) })
}

func (s *simulation) sendJobSet(set sched.JobSet) {
	for _, id := range set.Jobs {
		s.sendEndings(id)
	}
	s.send(set)
}

func (s *simulation) sendEndings(id int64) {
	byOutcome := map[simOutcome][]int{}
	for _, index := range slices.Sorted(maps.Keys(s.endings[id])) {
		outcome := s.endings[id][index]
		byOutcome[outcome] = append(byOutcome[outcome], index)
	}
	byFirstIndex := func(a, b simOutcome) int { return cmp.Compare(byOutcome[a][0], byOutcome[b][0]) }
	for _, outcome := range slices.SortedFunc(maps.Keys(byOutcome), byFirstIndex) {
		ended := sched.Ended{ID: id, Done: outcome.done, ExitCode: outcome.exitCode}
		if indices := byOutcome[outcome]; indices[0] != 0 {
			ended.Indices = sched.RangesOf(indices)
		}
		s.send(ended)
	}
}

// dependencyIDs lists the jobs that a resolved dependency names outside sets. The core reports one that is malformed.
func dependencyIDs(dependency string) []int64 {
	if dependency == "" {
		return nil
	}
	_, ids, _ := sched.ResolveDependency(dependency, func(string) ([]int64, error) {
		return nil, errors.New("a resolved dependency has no names")
	})
	return ids
}
