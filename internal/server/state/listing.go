package state

import "iter"

// Elements yields a job, or each element of an array whose index is above after, however long ago it ended.
func (v *View) Elements(id int64, after int) iter.Seq2[Job, error] {
	return func(yield func(Job, error) bool) {
		l := listing{view: v, query: Query{Waiting: true, Active: true, Ended: true}, yield: yield}
		j, whole, err := v.find(id)
		switch {
		case err != nil:
			yield(Job{}, err)
		case after <= 0:
			l.job(j, whole, 0)
		case after < lastIndex:
			l.job(j, whole, after+1)
		}
	}
}

// Jobs lists jobs and elements in order of id and index.
func (v *View) Jobs(q Query) iter.Seq2[Job, error] {
	return func(yield func(Job, error) bool) {
		l := listing{view: v, query: q, yield: yield, first: max(q.After.ID, 0)}
		if err := l.narrow(); err != nil {
			l.fail(err)
			return
		}
		archived := idCursor{archive: v.archive, query: q, next: l.first, exhausted: !q.Ended}
		for j := range l.liveJobs() {
			if !l.archivedBefore(&archived, j.id) || !l.selected(j, nil) {
				return
			}
		}
		l.archivedBefore(&archived, l.view.LastID+1)
	}
}

// A listing yields the elements that a query selects. Its methods return false once it is over.
type listing struct {
	view  *View
	query Query
	yield func(Job, error) bool
	// first is the lowest id that it looks at.
	first  int64
	cutoff cutoff
}

func (l *listing) fail(err error) bool {
	l.yield(Job{}, err)
	return false
}

// liveJobs yields the jobs that may match. Only those that have records can be active or partly ended.
func (l *listing) liveJobs() iter.Seq[*job] {
	if l.query.Waiting && l.query.User != "" {
		return jobsOf(l.view.byUser, l.query.User, "", l.first)
	} else if l.query.Waiting {
		return l.view.jobs.from(&job{id: l.first})
	}
	return func(yield func(*job) bool) {
		var last int64
		for el := range l.view.elements.from(&Element{ID: l.first}) {
			if el.ID != last && !yield(l.view.job(el.ID)) {
				return
			}
			last = el.ID
		}
	}
}

type idCursor struct {
	archive   Archive
	query     Query
	ids       []int64
	next      int64
	exhausted bool
}

// take returns the next archived id if it is below limit.
func (c *idCursor) take(limit int64) (id int64, ok bool, err error) {
	if len(c.ids) == 0 && !c.exhausted {
		c.ids, err = c.archive.NextIDs(c.next, c.query)
		c.exhausted = len(c.ids) == 0
	}
	if err != nil || len(c.ids) == 0 || c.ids[0] >= limit {
		return 0, false, err
	}
	id, c.ids = c.ids[0], c.ids[1:]
	c.next, c.query.After.ID = id+1, id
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
		r, err := l.view.archive.Job(id)
		if err != nil {
			return l.fail(err)
		}
		if r != nil && !l.selected(r.job, r) {
			return false
		}
	}
}

func (l *listing) selected(j *job, whole *EndedJob) bool {
	switch after := l.query.After; {
	case l.cutoff.isReachedBy(j):
		return false
	case l.query.User != "" && l.query.User != j.user(), !isWithin(j.submitted, l.query.SubmittedSince, l.query.SubmittedBefore):
		return true
	case j.id == after.ID:
		return l.job(j, whole, min(after.Index, lastIndex)+1)
	}
	return l.job(j, whole, 0)
}

func (l *listing) job(j *job, whole *EndedJob, first int) bool {
	if whole != nil {
		return l.ended(j, whole, first, lastIndex)
	}
	for part := range l.view.spans(j, first) {
		el := part.element
		if el == nil {
			el = j.untouched()
		}
		switch {
		case el.Phase == ended && l.query.Ended:
			if !l.ended(j, nil, part.first, part.last) {
				return false
			}
		case el.Phase == waiting && l.query.Waiting, el.Phase == active && l.query.Active:
			for index := range j.indices().each(part.first, part.last) {
				if !l.offer(l.view.jobAt(j, index, el)) {
					return false
				}
			}
		}
	}
	return true
}

// maxEndsAtOnce is how many elements a listing reads together. It begins with one, which may be all that is wanted.
const maxEndsAtOnce = 256

func (l *listing) ended(j *job, whole *EndedJob, first, last int) bool {
	var indices []int
	atOnce := 1
	for index := range l.endedIndices(j, whole, first, last) {
		indices = append(indices, index)
		if len(indices) < atOnce {
			continue
		}
		if !l.offerEnds(j, whole, indices) {
			return false
		}
		indices, atOnce = indices[:0], min(2*atOnce, maxEndsAtOnce)
	}
	return len(indices) == 0 || l.offerEnds(j, whole, indices)
}

func (l *listing) offerEnds(j *job, whole *EndedJob, indices []int) bool {
	ends, err := l.view.endsOf(j, whole, indices)
	if err != nil {
		return l.fail(err)
	}
	for i, el := range ends {
		if !l.offer(l.view.jobAt(j, indices[i], el)) {
			return false
		}
	}
	return true
}

// endedIndices spares reading all of an array for the few elements that a period has.
func (l *listing) endedIndices(j *job, whole *EndedJob, first, last int) iter.Seq[int] {
	// An element of a live array that started in the period may have ended since the listing began.
	if j.isArray() && (!l.query.EndedBefore.IsZero() || l.query.IsByStart() && whole != nil) {
		if indices, isKnown := l.view.archive.Indices(j.id, first, last, l.query); isKnown {
			return indices
		}
	}
	return j.indices().each(first, last)
}

func (l *listing) offer(j Job) bool { return !l.query.HasPeriodOf(j) || l.yield(j, nil) }
