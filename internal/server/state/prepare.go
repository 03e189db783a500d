package state

import (
	"iter"
	"slices"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// PrepareSubmit returns the command that stores a job, with the names in its dependency resolved.
// maxPending, if positive, caps the user's jobs that wait; an array counts once.
func (v *View) PrepareSubmit(spec Spec, maxPending int, now time.Time) (Command, error) {
	d, err := v.describe(spec, now)
	return submit{Description: d, User: spec.User.Name, MaxPending: maxPending}, err
}

// PrepareModify returns the command that changes a job by edit. started says that some of the job holds an
// allocation. Its user, its array indices and whether it is held stay as they are.
func (v *View) PrepareModify(by Caller, id int64, now time.Time, edit func(spec *Spec, started bool) error) (Command, error) {
	j, live, err := v.find(id)
	if err != nil {
		return nil, err
	}
	if err := mayChange(j, by.User, by.Admin); err != nil {
		return nil, err
	}
	if !live {
		return nil, errEnded(j.ref(0))
	}
	c := modify{By: by.User, Revision: j.extra.Revision}
	c.Started = slices.ContainsFunc(v.liveElements(j), func(el *Element) bool { return el.Phase == active })
	spec := j.spec()
	spec.Submission.Env = splitEnv(j.env.text())
	if err := edit(&spec, c.Started); err != nil {
		return nil, err
	}
	spec.User, spec.Submission.Array = j.shared().User, nil
	if c.Description, err = v.describe(spec, now); err != nil {
		return nil, err
	}
	if x := c.Description.Job.Extra; x != nil && slices.Contains(x.DependsOn, id) {
		return nil, wire.ErrInvalid.Errorf("job %d cannot depend on itself", id)
	}
	c.Description.Job.ID = id
	return c, nil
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
func (v *View) PrepareRevive(by Caller, id int64, indices []int, hold bool) (Command, error) {
	c := revive{Description: description{Job: jobRecord{ID: id}, Revivals: v.Revivals}, By: by.User, Hold: hold}
	j := v.job(id)
	if j == nil {
		archived, err := v.archive.Job(id)
		if err != nil {
			return nil, err
		}
		if archived.pruned {
			return nil, wire.ErrState.Errorf("job %d ended too long ago to requeue: its script and environment are gone", id)
		}
		j, c.Outcome, c.Description.Job = archived.job, &archived.outcome, archived.job.record()
		for _, b := range j.blobs() {
			if b != nil {
				c.Description.Blobs = append(c.Description.Blobs, b.data)
			}
		}
		if err := v.addOutcomes(&c.Description); err != nil {
			return nil, err
		}
	}
	for _, index := range indices {
		if el := v.elementAt(j.ref(index)); c.Outcome == nil && (el == nil || el.Phase != ended) {
			continue
		}
		el, err := v.endOf(j, index)
		if err != nil {
			return nil, err
		}
		c.Elements = append(c.Elements, *el)
	}
	if len(c.Elements) == 0 {
		return nil, wire.ErrState.Errorf("job %d has just been requeued", id)
	}
	return c, nil
}
