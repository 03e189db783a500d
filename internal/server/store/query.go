package store

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/proto/pki"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func errNoJob(ref sched.JobRef) error { return wire.ErrNotFound.Errorf("job %s is not found", ref) }

// find returns a job as the view has it, or else from the archive.
func (s *Store) find(v *View, id int64) (j *job, live bool, err error) {
	if j := v.job(id); j != nil {
		return j, true, nil
	}
	r, _, err := s.archive.job(id)
	if err != nil {
		return nil, false, err
	}
	if r == nil {
		return nil, false, errNoJob(sched.JobRef{ID: id})
	}
	return r.job, false, nil
}

// Job finds a job or an element, however long ago it ended. Index 0 of an array gives its first element.
func (s *Store) Job(ref sched.JobRef) (Job, error) {
	for j, err := range s.Elements(ref.ID, ref.Index-1) {
		if err != nil || ref.Index == 0 || j.Ref == ref {
			return j, err
		}
		break
	}
	return Job{}, errNoJob(ref)
}

// Elements yields a job, or each element of an array whose index is above after, however long ago it ended.
func (s *Store) Elements(id int64, after int) iter.Seq2[Job, error] {
	return func(yield func(Job, error) bool) {
		l := listing{s.archive, s.view(), Query{Waiting: true, Active: true, Ended: true}, yield}
		j, live, err := s.find(l.view, id)
		switch {
		case err != nil:
			yield(Job{}, err)
		case after <= 0:
			l.job(j, live, 0)
		case after < lastIndex:
			l.job(j, live, after+1)
		}
	}
}

// Jobs lists jobs and elements in order of id and index, as they were when it began. It holds no lock.
func (s *Store) Jobs(q Query) iter.Seq2[Job, error] {
	return func(yield func(Job, error) bool) {
		l := listing{s.archive, s.view(), q, yield}
		archived := idCursor{archive: s.archive, query: q, next: max(q.After.ID, 0), exhausted: !q.Ended}
		for j := range l.liveJobs() {
			if !l.archivedBefore(&archived, j.id) || !l.selected(j, true) {
				return
			}
		}
		l.archivedBefore(&archived, l.view.LastID+1)
	}
}

// A listing yields the elements that a query selects. Its methods return false once it is over.
type listing struct {
	archive *archive
	view    *View
	query   Query
	yield   func(Job, error) bool
}

func (l *listing) fail(err error) bool {
	l.yield(Job{}, err)
	return false
}

// liveJobs yields the jobs that may match. Only those that have records can be active or partly ended.
func (l *listing) liveJobs() iter.Seq[*job] {
	if l.query.Waiting && l.query.User != "" {
		return jobsOf(l.view.byUser, l.query.User, "", l.query.After.ID)
	} else if l.query.Waiting {
		return l.view.jobs.from(&job{id: l.query.After.ID})
	}
	return func(yield func(*job) bool) {
		var last int64
		for el := range l.view.elements.from(&Element{ID: l.query.After.ID}) {
			if el.ID != last && !yield(l.view.job(el.ID)) {
				return
			}
			last = el.ID
		}
	}
}

type idCursor struct {
	archive   *archive
	query     Query
	ids       []int64
	next      int64
	exhausted bool
}

// take returns the next archived id if it is below limit.
func (c *idCursor) take(limit int64) (id int64, ok bool, err error) {
	if len(c.ids) == 0 && !c.exhausted {
		c.ids, err = c.archive.nextIDs(c.next, c.query)
		c.exhausted = len(c.ids) == 0
	}
	if err != nil || len(c.ids) == 0 || c.ids[0] >= limit {
		return 0, false, err
	}
	id, c.ids = c.ids[0], c.ids[1:]
	c.next = id + 1
	return id, true, nil
}

func (l *listing) archivedBefore(c *idCursor, limit int64) bool {
	for {
		id, ok, err := c.take(limit)
		if !ok {
			return err == nil || l.fail(err)
		}
		if l.view.job(id) != nil {
			continue
		}
		r, _, err := l.archive.job(id)
		if err != nil {
			return l.fail(err)
		}
		if r != nil && !l.selected(r.job, false) {
			return false
		}
	}
}

func (l *listing) selected(j *job, live bool) bool {
	switch after := l.query.After; {
	case l.query.User != "" && l.query.User != j.user():
		return true
	case j.id == after.ID:
		return l.job(j, live, min(after.Index, lastIndex)+1)
	}
	return l.job(j, live, 0)
}

func (l *listing) job(j *job, live bool, first int) bool {
	if !live {
		return l.ended(j, first, lastIndex)
	}
	for part := range l.view.spans(j, first) {
		el := part.element
		if el == nil {
			el = j.untouched()
		}
		switch {
		case el.Phase == ended && l.query.Ended:
			if !l.ended(j, part.first, part.last) {
				return false
			}
		case el.Phase == waiting && l.query.Waiting, el.Phase == active && l.query.Active:
			for index := range j.indices().each(part.first, part.last) {
				if !l.yield(l.view.describe(j, index, el), nil) {
					return false
				}
			}
		}
	}
	return true
}

func (l *listing) ended(j *job, first, last int) bool {
	for index := range j.indices().each(first, last) {
		el, err := l.archive.element(j, index)
		if err != nil {
			return l.fail(err)
		}
		if !timeOf(el.Ended).Before(l.query.EndedSince) && !l.yield(l.view.describe(j, index, el), nil) {
			return false
		}
	}
	return true
}

// Live reports whether any part of a job has yet to end.
func (s *Store) Live(id int64) bool { return s.view().job(id) != nil }

// OnHost lists the jobs whose current attempt has this first host.
func (s *Store) OnHost(name string) []Job {
	v := s.view()
	var jobs []Job
	for _, el := range v.elementsOn(name) {
		jobs = append(jobs, v.describe(v.job(el.ID), el.Index, el))
	}
	return jobs
}

// Users counts slots by user and state, in order of name.
func (s *Store) Users() []wire.User {
	v, users := s.view(), map[string]wire.User{}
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
func (s *Store) Host(name string) (Host, bool) {
	if h := s.view().host(name); h != nil {
		return *h, true
	}
	return Host{}, false
}

// HostRecord returns the key that a host has enrolled with, and when it was last revoked or removed.
func (s *Store) HostRecord(name string) pki.HostRecord {
	return s.view().credentials.get(credential{Host: name}).Record
}

// Secret returns what SetSecret stored.
func (s *Store) Secret(name string) ([]byte, bool) {
	for _, kept := range s.view().Secrets {
		if kept.Name == name {
			return slices.Clone(kept.Value), true
		}
	}
	return nil, false
}
