package state

import (
	"errors"
	"fmt"
	"maps"
)

// progress counts a job's elements. Those that have no record are untouched, and wait.
type progress struct{ untouched, waiting, active int }

func (p progress) waits() bool { return p.untouched+p.waiting > 0 }

func (s *State) progressOf(j *job) progress {
	if p, touched := s.progress[j.id]; touched {
		return p
	}
	return progress{untouched: j.indices().count(0, lastIndex)}
}

// putJob stores a new job, or a new version of old.
func (s *State) putJob(old, j *job) {
	s.blobs.count(j, 1)
	s.countDependent(j, 1)
	if old == nil {
		addCount(s.waitingJobs, j.user(), 1)
		addCount(s.waitingElements, j.user(), j.indices().count(0, lastIndex))
		s.jobs.Load(j)
	} else {
		s.release(old)
		s.jobs.Set(j)
	}
	s.byUser.Load(j)
	if j.name != "" {
		s.byName.Set(j)
	}
}

// release undoes what putJob did for a version of a job, but for the job table itself.
func (s *State) release(j *job) {
	s.blobs.count(j, -1)
	s.countDependent(j, -1)
	s.byUser.Delete(j)
	if j.name != "" {
		s.byName.Delete(j)
	}
}

func (s *State) editJob(j *job, edit func(*extra)) *job {
	next := j.edited(edit)
	s.putJob(j, next)
	return next
}

// putElement stores a record or tombstone for elements that have none.
func (s *State) putElement(j *job, el *Element) {
	s.elements.Set(el)
	if el.Phase == active {
		s.byHost.Set(el)
	}
	s.countElement(j, el, 1)
}

// dropElement makes a record's elements untouched again.
func (s *State) dropElement(j *job, el *Element) {
	s.elements.Delete(el)
	if el.Phase == active {
		s.byHost.Delete(el)
	}
	s.countElement(j, el, -1)
}

func (s *State) countElement(j *job, el *Element, sign int) {
	before := s.progressOf(j)
	p := before
	p.untouched -= sign * j.indices().count(el.Index, el.Through)
	switch el.Phase {
	case waiting:
		p.waiting += sign
	case active:
		p.active += sign
	}
	s.progress[j.id] = p
	addCount(s.waitingElements, j.user(), p.untouched+p.waiting-before.untouched-before.waiting)
	switch {
	case p.waits() && !before.waits():
		addCount(s.waitingJobs, j.user(), 1)
	case before.waits() && !p.waits():
		addCount(s.waitingJobs, j.user(), -1)
	}
}

// putTombstone stores a tombstone for untouched elements, joined with its neighbours if they ended alike.
func (s *State) putTombstone(j *job, first, last int, done bool, exitCode int) {
	if !j.indices().any(first, last) {
		return
	}
	alike := func(el *Element) bool {
		return el != nil && el.Phase == ended && el.Done == done && el.ExitCode == exitCode
	}
	if el := s.elementBefore(j.ref(first)); alike(el) && !j.indices().any(el.Through+1, first-1) {
		s.dropElement(j, el)
		first = el.Index
	}
	var after *Element
	for after = range s.elementsFrom(j.ref(last + 1)) {
		break
	}
	if alike(after) && !j.indices().any(last+1, after.Index-1) {
		s.dropElement(j, after)
		last = after.Through
	}
	s.putElement(j, &Element{ID: j.id, Index: first, Through: last, Phase: ended, Done: done, ExitCode: exitCode})
}

// retireIfEnded moves a job to the archive if none of it waits or runs.
func (s *State) retireIfEnded(j *job) bool {
	if s.progressOf(j) != (progress{}) {
		return false
	}
	result := outcome{ID: j.id, Parts: s.endedParts(j)}
	for el := s.elementBefore(j.ref(lastIndex)); el != nil; el = s.elementBefore(j.ref(lastIndex)) {
		s.elements.Delete(el)
	}
	delete(s.progress, j.id)
	s.jobs.Delete(j)
	s.release(j)
	if s.dependents[j.id] > 0 {
		s.outcomes.Set(result)
	}
	s.archive.AddJob(&EndedJob{job: j, outcome: result, Ended: s.Clock})
	return true
}

// addCount keeps no zero in counts, so that it does not grow with history.
func addCount[K comparable](counts map[K]int, key K, delta int) int {
	n := counts[key] + delta
	counts[key] = n
	if n == 0 {
		delete(counts, key)
	}
	return n
}

// Audit recounts all that the state derives from its jobs, and says what differs.
func (s *State) Audit() error {
	fresh := New(nil)
	for j := range s.jobs.all() {
		fresh.putJob(nil, j)
	}
	for el := range s.elements.all() {
		fresh.putElement(s.job(el.ID), el)
	}
	for kept := range s.sets.all() {
		fresh.putSet(kept)
	}
	sameUse := func(a, b countedBlob) bool { return a.jobs == b.jobs }
	var faults []error
	for what, agrees := range map[string]bool{
		"uses of blobs":    maps.EqualFunc(s.blobs.byHash, fresh.blobs.byHash, sameUse),
		"progress":         maps.Equal(s.progress, fresh.progress),
		"dependents":       maps.Equal(s.dependents, fresh.dependents) && maps.Equal(s.setUsers, fresh.setUsers),
		"waiting jobs":     maps.Equal(s.waitingJobs, fresh.waitingJobs),
		"waiting elements": maps.Equal(s.waitingElements, fresh.waitingElements),
		"indices":          s.byUser.Len() == fresh.byUser.Len() && s.byName.Len() == fresh.byName.Len() && s.byHost.Len() == fresh.byHost.Len(),
	} {
		if !agrees {
			faults = append(faults, fmt.Errorf("a recount differs in %s", what))
		}
	}
	return errors.Join(faults...)
}
