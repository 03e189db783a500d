package state

import (
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
)

type modify struct {
	Description description
	// By is empty if a requeued job takes up its queue's present settings.
	By string
	// Revision and Started are as they were when the command was prepared.
	Revision int
	Started  bool
	// Reach needs version.Second. Below that, attempts have no settings of their own.
	Reach Reach
}

func (c modify) apply(s *State) Result {
	old := s.job(c.Description.Job.ID)
	if old == nil || old.extra.Revision != c.Revision || c.Started != (s.progressOf(old).active > 0) {
		return Result{Err: ErrStale}
	}
	j := s.accept(&c.Description)
	if j == nil {
		return Result{Err: ErrStale}
	}
	var earlier []settings
	var kept map[int]settings
	if s.FeatureLevel() >= version.Second {
		next := j.spec()
		earlier, kept = s.keepSettings(old, next.settings(), c.Reach)
	}
	asked := j.extra
	j.submitted, j.extra = old.submitted, old.extra
	j = j.edited(func(x *extra) {
		x.Dependency, x.DependsOn, x.AvoidHosts, x.Earlier = asked.Dependency, asked.DependsOn, asked.AvoidHosts, earlier
		x.Revision, x.Modification = x.Revision+1, s.Modifications+1
	})
	s.putJob(old, j)
	s.tell(sched.Modify{Job: j.sched()})
	text := c.text(old, j)
	for _, el := range s.liveElements(j) {
		e, order := s.draft(el.Ref()), NoOrder
		if own, started := kept[el.Index]; started {
			e.Settings = j.placeOf(own)
			if was := old.specOf(el); was.Limits() != own.Limits {
				order = OrderLimit
			}
		}
		e.save(order, text)
	}
	s.noteUntouched(j, j.extra.Held, text)
	return Result{Job: j.id}
}

func (c modify) text(old, next *job) string {
	switch {
	case c.By == "":
		return "given the present settings of queue " + next.queue() + " for its next attempt"
	case next.queue() != old.queue():
		return "switched from queue " + old.queue() + " to " + next.queue() + " by " + c.By
	}
	return "modified by " + c.By
}

// noteAll adds an event to the history of every element that has not ended.
func (s *State) noteAll(j *job, text string) {
	for _, el := range s.liveElements(j) {
		s.draft(el.Ref()).save(NoOrder, text)
	}
	s.noteUntouched(j, j.extra.Held, text)
}

// noteUntouched holds or releases the elements that have no record, and adds an event to their history.
func (s *State) noteUntouched(j *job, held bool, text string) {
	if s.progressOf(j).untouched == 0 {
		return
	}
	j = s.editJob(j, func(x *extra) {
		x.Held = held
		x.History = withEvent(x.History, event{Time: s.Clock, State: (&Element{Stopped: held}).state(false), Text: text})
	})
	s.announce(j, 0, j.untouched(), NoOrder)
}
