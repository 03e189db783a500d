package state

import (
	"slices"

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
	// Revisions cover every active element. Below version.Second there are none, and attempts have the job's settings.
	Revisions []revision
}

func (c modify) apply(s *State) Result {
	old := s.job(c.Description.Job.ID)
	if old == nil || old.extra.Revision != c.Revision || c.Started != (s.progressOf(old).active > 0) {
		return Result{Err: ErrStale}
	}
	live, ownSettings := s.liveElements(old), s.FeatureLevel() >= version.Second
	isNew := func(el *Element) bool { return el.Phase == active && findRevision(c.Revisions, el) == nil }
	if ownSettings && slices.ContainsFunc(live, isNew) {
		return Result{Err: ErrStale}
	}
	j := s.accept(&c.Description)
	if j == nil {
		return Result{Err: ErrStale}
	}
	var earlier []settings
	if next := j.spec(); ownSettings {
		earlier = s.earlierAfter(old, next.settings(), c.Revisions)
	}
	asked := j.extra
	j.submitted, j.extra = old.submitted, old.extra
	j = j.edited(func(x *extra) {
		x.Dependency, x.DependsOn, x.Sets = asked.Dependency, asked.DependsOn, asked.Sets
		x.AvoidHosts, x.Earlier = asked.AvoidHosts, earlier
		x.Revision, x.Modification = x.Revision+1, s.Modifications+1
		x.First = x.First && j.queue() == old.queue()
	})
	j = s.noteCohort(old, j)
	s.putJob(old, j)
	text := c.text(old, j)
	for _, el := range live {
		e, order := s.draft(el.Ref()), NoOrder
		if r := findRevision(c.Revisions, el); r != nil {
			e.Settings = j.placeOf(r.Settings)
			if was := old.specOf(el); was.Limits() != r.Settings.Limits {
				order = OrderLimit
			}
		}
		if old.payer() != j.payer() {
			e.cut(cut{At: s.Clock, Payer: old.payer(), Suspended: e.suspended()})
		}
		e.save(order, text)
	}
	s.tell(s.modifyChange(j))
	s.noteUntouched(j, j.extra.Held, text)
	return Result{Job: j.id}
}

func findRevision(revisions []revision, el *Element) *revision {
	i := slices.IndexFunc(revisions, func(r revision) bool { return r.Place == el.Settings })
	if i < 0 || el.Phase != active {
		return nil
	}
	return &revisions[i]
}

// modifyChange describes a job afresh to the scheduler.
func (s *State) modifyChange(j *job) sched.Modify {
	change := sched.Modify{Job: j.sched()}
	if len(j.extra.Earlier) == 0 {
		return change
	}
	for _, el := range s.liveElements(j) {
		if terms := j.termsOf(el); terms != nil {
			change.Kept = append(change.Kept, sched.Kept{Index: el.Index, Terms: *terms})
		}
	}
	return change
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
