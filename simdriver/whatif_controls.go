package simdriver

import (
	"maps"
	"slices"
	"time"

	"github.com/myxce/xce/sched"
)

// backoff notes how long the attempt that has just been requeued kept its job from starting again.
// That of a capped job is a Hold, which passes as any other.
func (x *extractor) backoff(c sched.Backoff, fromCheckpoint bool) {
	element := x.element(c.Job)
	switch {
	case element == nil || c.Capped:
	case fromCheckpoint && !x.begun:
		x.emit(func(s *simulation) { s.sendIf(s.live[c.Job] != nil, c) })
	case !fromCheckpoint && len(element.attempts) > 0:
		last := &element.attempts[len(element.attempts)-1]
		last.backoff = last.run + time.Duration(c.Until-x.now)
	}
}

// removeReservations comes before a later checkpoint, which states those that are left.
func (x *extractor) removeReservations() {
	for _, name := range slices.Sorted(maps.Keys(x.reservations)) {
		x.clusterChange(sched.RemoveAdvanceReservation{Name: name})
	}
}

// force starts a job when and where an admin did, if it waits here too and the scenario has those hosts.
func (s *simulation) force(running sched.Running) {
	job := s.live[running.Job]
	if job == nil || job.slots > 0 || slices.ContainsFunc(running.Allocation.Hosts, func(p sched.Placement) bool { return !s.hasHost(p.Host) }) {
		return
	}
	s.adopt(running)
}
