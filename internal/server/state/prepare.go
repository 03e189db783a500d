package state

import (
	"iter"
	"slices"
	"time"

	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// PrepareSubmit returns the command that stores a job, with the names in its dependency resolved.
// maxPending, if positive, caps the user's jobs that wait; an array counts once.
func (v *View) PrepareSubmit(spec Spec, maxPending int, now time.Time) (Command, error) {
	d, err := v.describe(spec, noExtra, now)
	return submit{Description: d, User: spec.User.Name, MaxPending: maxPending}, err
}

// An Edit is a modification in the making. A job's user, its array indices and whether it is held stay as they are.
type Edit struct {
	// Spec is for the attempts that have yet to start.
	Spec    Spec
	Started []*Started
}

// Started is those of a job's active elements that have the same settings.
type Started struct {
	// Spec is as it applies to them. Only its limits may be changed.
	Spec  Spec
	Jobs  []Job
	place int
}

// PrepareModify returns the command that changes a job by edit.
func (v *View) PrepareModify(by Caller, id int64, now time.Time, edit func(*Edit) error) (Command, error) {
	return v.prepareModify(by, id, now, edit)
}

func (v *View) prepareModify(by Caller, id int64, now time.Time, edit func(*Edit) error) (c modify, err error) {
	j, whole, err := v.find(id)
	if err != nil {
		return c, err
	}
	if err := mayChange(j, by.User, by.Admin); err != nil {
		return c, err
	}
	if whole != nil {
		return c, errEnded(j.ref(0))
	}
	e := Edit{Spec: j.spec(), Started: v.started(j)}
	e.Spec.Submission.Env = j.environment()
	if err := edit(&e); err != nil {
		return c, err
	}
	c, err = v.modification(j, e, now)
	c.By = by.User
	return c, err
}

func (v *View) started(j *job) (groups []*Started) {
	for el := range v.elementsFrom(j.ref(0)) {
		if el.Phase != active {
			continue
		}
		i := slices.IndexFunc(groups, func(g *Started) bool { return g.place == el.Settings })
		if i < 0 {
			i, groups = len(groups), append(groups, &Started{Spec: j.specOf(el), place: el.Settings})
		}
		groups[i].Jobs = append(groups[i].Jobs, v.jobAt(j, el.Index, el))
	}
	return groups
}

func (v *View) modification(j *job, e Edit, now time.Time) (c modify, err error) {
	c = modify{Revision: j.extra.Revision, Started: len(e.Started) > 0}
	if v.FeatureLevel() >= version.Second {
		for _, group := range e.Started {
			c.Revisions = append(c.Revisions, revision{group.place, group.Spec.settings()})
		}
	}
	if n := len(j.extra.Earlier); n >= maxEarlierSettings && len(v.earlierAfter(j, e.Spec.settings(), c.Revisions)) > n {
		return c, wire.ErrLimit.Errorf("array %d has been changed %d times since it started, which is the limit", j.id, maxEarlierSettings)
	}
	e.Spec.User, e.Spec.Submission.Array = j.shared().User, nil
	if c.Description, err = v.describe(e.Spec, j.extra, now); err != nil {
		return c, err
	}
	if e.Spec.Submission.Dependency != j.extra.Dependency && v.dependsOn(&c.Description, j.id) {
		return c, wire.ErrInvalid.Errorf("job %d cannot depend on itself", j.id)
	}
	c.Description.Job.ID = j.id
	return c, nil
}

// A Resolver works out afresh what applies to a job. It returns spec if that cannot be done.
type Resolver func(id int64, spec Spec) Spec

// PrepareRefresh returns the command that resolves a live job afresh for its next attempts, or nil if they would
// get the same.
func (v *View) PrepareRefresh(id int64, now time.Time, resolve Resolver) Command {
	if j := v.job(id); j != nil {
		if c := v.refresh(j, now, resolve); c != nil {
			return *c
		}
	}
	return nil
}

func (v *View) refresh(j *job, now time.Time, resolve Resolver) *modify {
	if resolve == nil || v.FeatureLevel() < version.Second {
		return nil
	}
	old := j.spec()
	next := resolve(j.id, old)
	next.Asked = new(old.asked()) // only what applies is new
	if next.settings() == old.settings() {
		return nil
	}
	next.Submission.Env = j.environment()
	c, err := v.modification(j, Edit{Spec: next, Started: v.started(j)}, now)
	if err != nil {
		return nil // it keeps what it has
	}
	return &c
}

// Targets returns the indices that ref names, or why the caller cannot act on them.
func (v *View) Targets(by Caller, ref sched.JobRef) (iter.Seq[int], error) {
	j, _, err := v.find(ref.ID)
	switch {
	case err != nil:
		return nil, err
	case ref.Index == 0:
		return j.indices().each(0, lastIndex), mayChange(j, by.User, by.Admin)
	case !j.indices().has(ref.Index):
		return nil, errNoJob(ref)
	}
	return j.indices().each(ref.Index, ref.Index), mayChange(j, by.User, by.Admin)
}

// PrepareRevive returns the command that makes those of a job's elements that have ended wait again.
func (v *View) PrepareRevive(by Caller, id int64, indices []int, hold bool, now time.Time, resolve Resolver) (Command, error) {
	j, archived, err := v.find(id)
	if err != nil {
		return nil, err
	}
	c, err := v.revival(by, j, archived, indices, hold)
	if err != nil {
		return nil, err
	}
	c.Refresh = v.refresh(j, now, resolve)
	return c, nil
}

// revival is PrepareRevive without the refresh. archived is nil while the job is live.
func (v *View) revival(by Caller, j *job, archived *EndedJob, indices []int, hold bool) (revive, error) {
	id := j.id
	c := revive{Description: description{Job: jobRecord{ID: id}, Revivals: v.Revivals}, By: by.User, Hold: hold}
	if archived != nil {
		if archived.pruned {
			return c, wire.ErrState.Errorf("job %d ended too long ago to requeue: its script and environment are gone", id)
		}
		c.Outcome, c.Description.Job = &archived.outcome, j.record()
		for _, b := range j.blobs() {
			if b != nil && v.blobs.find(b.Hash()) == nil {
				c.Description.Blobs = append(c.Description.Blobs, b.data)
			}
		}
		for _, set := range j.extra.Sets {
			if err := v.addKeptSet(&c.Description, set); err != nil {
				return c, err
			}
		}
		if err := v.addOutcomes(&c.Description); err != nil {
			return c, err
		}
	}
	if archived == nil {
		indices = slices.DeleteFunc(slices.Clone(indices), func(index int) bool {
			el := v.elementAt(j.ref(index))
			return el == nil || el.Phase != ended
		})
	}
	ends, err := v.endsOf(j, archived, indices)
	if err != nil {
		return c, err
	}
	c.Elements = make([]Element, 0, len(ends))
	for _, el := range ends {
		kept := Element{ID: id, Index: el.Index, Attempt: el.Attempt, History: el.History}
		if el.Booked != 0 {
			kept.Tab = &tab{Earlier: j.totals(el, el.Ended)}
		}
		c.Elements = append(c.Elements, kept)
	}
	if len(c.Elements) == 0 {
		return c, wire.ErrState.Errorf("job %d has just been requeued", id)
	}
	return c, nil
}
