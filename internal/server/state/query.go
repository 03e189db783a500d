package state

import (
	"maps"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/proto/pki"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func errNoJob(ref sched.JobRef) error { return wire.ErrNotFound.Errorf("job %s is not found", ref) }

// notKept says what became of a job that is neither live nor archived.
func (v *View) notKept(id int64) error {
	if id < 1 || id > v.LastID {
		return errNoJob(sched.JobRef{ID: id})
	}
	return wire.ErrNotFound.Errorf("job %d is not found: it has been pruned (see archive_keep), or was lost in a restore or a salvage", id)
}

// find returns a job as the view has it, or else with its entry in the archive.
func (v *View) find(id int64) (*job, *EndedJob, error) {
	if j := v.job(id); j != nil {
		return j, nil, nil
	}
	whole, err := v.archive.Job(id)
	if err != nil {
		return nil, nil, err
	}
	if whole == nil {
		return nil, nil, v.notKept(id)
	}
	return whole.job, whole, nil
}

// Job finds a job or an element, however long ago it ended. Index 0 of an array gives its first element.
func (v *View) Job(ref sched.JobRef) (Job, error) {
	for j, err := range v.Elements(ref.ID, ref.Index-1) {
		if err != nil || ref.Index == 0 || j.Ref == ref {
			return j, err
		}
		break
	}
	return Job{}, errNoJob(ref)
}

// Live reports whether any part of a job has yet to end.
func (v *View) Live(id int64) bool { return v.job(id) != nil }

// OnHost lists the jobs whose current attempt has this first host.
func (v *View) OnHost(name string) []Job {
	var jobs []Job
	for _, el := range v.elementsOn(name) {
		jobs = append(jobs, v.jobAt(v.job(el.ID), el.Index, el))
	}
	return jobs
}

// Users counts slots by user and state, in order of name.
func (v *View) Users() []wire.User {
	users := map[string]wire.User{}
	for j := range v.jobs.all() {
		u := users[j.user()]
		u.Name = j.user()
		for part := range v.spans(j, 0) {
			countSlots(&u, j, part)
		}
		users[u.Name] = u
	}
	return slices.SortedFunc(maps.Values(users), func(a, b wire.User) int { return strings.Compare(a.Name, b.Name) })
}

func countSlots(u *wire.User, j *job, part span) {
	el := part.element
	if el == nil {
		el = j.untouched()
	}
	asked, held := j.indices().count(part.first, part.last)*max(j.shared().Submission.Slots, 1), 0
	for _, p := range el.Allocation.Hosts {
		held += p.Slots
	}
	switch el.state(false) {
	case wire.Pending:
		u.Pending += asked
	case wire.Held:
		u.Held += asked
	case wire.Running:
		u.Running += held
	case wire.SystemSuspended:
		u.SystemSuspended += held
	case wire.UserSuspended:
		u.UserSuspended += held
	}
}

// Host finds a host by name.
func (v *View) Host(name string) (Host, bool) {
	if h := v.host(name); h != nil {
		return *h, true
	}
	return Host{}, false
}

// HostRecord returns the key that a host has enrolled with, and when it was last revoked or removed.
func (v *View) HostRecord(name string) pki.HostRecord {
	return v.credentials.get(credential{Host: name}).Record
}

// Secret returns what a SetSecret stored.
func (v *View) Secret(name string) ([]byte, bool) {
	for _, kept := range v.Secrets {
		if kept.Name == name {
			return slices.Clone(kept.Value), true
		}
	}
	return nil, false
}

// IsWholeArray reports whether ref names all the elements of an array.
func (v *View) IsWholeArray(ref sched.JobRef) bool {
	j, _, err := v.find(ref.ID)
	return err == nil && j.isArray() && ref.Index == 0
}
