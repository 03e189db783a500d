package state

import (
	"iter"
	"slices"

	"github.com/myxce/xce/wire"
)

// An Overview is a job or a whole array. What it costs to read does not grow with the number of elements.
type Overview struct {
	view *View
	job  *job
	// whole is nil while the job is live. untouched means that it is known to have no records.
	whole     *EndedJob
	untouched bool
}

// A Part is some elements of one job that are in the same state.
type Part struct {
	State       wire.State
	indices     indexSet
	first, last int
}

// Count returns the number of elements.
func (p Part) Count() int { return p.indices.count(p.first, p.last) }

// Indices yields the elements' indices, which is 0 outside arrays.
func (p Part) Indices() iter.Seq[int] { return p.indices.each(p.first, p.last) }

// Has reports whether an element is in the part.
func (p Part) Has(index int) bool { return p.first <= index && index <= p.last && p.indices.has(index) }

// Common returns what all the elements share, as a Job without a state.
func (o Overview) Common() Job { return Job{Ref: o.job.ref(0), job: o.job, element: noElement} }

// IsArray reports whether the job was submitted as an array.
func (o Overview) IsArray() bool { return o.job.isArray() }

// Slots returns the least number of slots that each element asks for.
func (o Overview) Slots() int { return max(o.job.shared().Submission.Slots, 1) }

// AppendParts adds parts that cover each element once.
func (o Overview) AppendParts(parts []Part) []Part {
	switch j := o.job; {
	case o.untouched:
		return append(parts, Part{(&Element{Stopped: j.extra.Held}).state(false), j.indices(), 0, lastIndex})
	case o.whole == nil:
		return o.view.appendLiveParts(parts, j)
	}
	for _, end := range o.whole.outcome.Parts {
		part := Part{wire.Exited, onlyIndexZero, 0, lastIndex}
		if end.Done {
			part.State = wire.Done
		}
		if o.IsArray() {
			part.indices = end.Indices
		}
		parts = append(parts, part)
	}
	return parts
}

func (v *View) appendLiveParts(parts []Part, j *job) []Part {
	for s := range v.spans(j, 0) {
		el := s.element
		if el == nil {
			el = j.untouched()
		}
		parts = append(parts, Part{v.jobAt(j, s.first, el).State, j.indices(), s.first, s.last})
	}
	return parts
}

// Element returns an element of one of the parts. One that has ended is read from the archive.
func (o Overview) Element(index int) (Job, error) {
	var el *Element
	if o.whole == nil && !o.untouched {
		el = o.view.elementAt(o.job.ref(index))
	}
	var err error
	if o.whole != nil || el != nil && el.Phase == ended {
		el, err = o.view.endOf(o.job, o.whole, index)
	} else if el == nil {
		el = o.job.untouched()
	}
	if err != nil {
		return Job{}, err
	}
	return o.view.jobAt(o.job, index, el), nil
}

// Overview finds a job, however long ago it ended.
func (v *View) Overview(id int64) (Overview, error) {
	j, whole, err := v.find(id)
	return Overview{view: v, job: j, whole: whole}, err
}

// LiveOverviews yields, newest first, the live jobs whose ids are below a bound.
func (v *View) LiveOverviews(below int64) iter.Seq[Overview] {
	return func(yield func(Overview) bool) {
		// Most of a long queue has no records, and one look-up passes over all of those.
		touched := below
		v.jobs.Descend(&job{id: below - 1}, func(j *job) bool {
			if touched > j.id {
				touched = v.lastTouched(j)
			}
			return yield(Overview{view: v, job: j, untouched: touched != j.id})
		})
	}
}

// lastTouched returns the highest id up to j's that has a record, or 0.
func (v *View) lastTouched(j *job) (id int64) {
	v.elements.Descend(&Element{ID: j.id, Index: lastIndex}, func(el *Element) bool {
		id = el.ID
		return false
	})
	return id
}

// ArchivedOverviews yields, newest first, the jobs of one user, or else of all, that have ended as a whole and
// whose ids are below a bound.
func (v *View) ArchivedOverviews(user string, below int64) iter.Seq2[Overview, error] {
	return func(yield func(Overview, error) bool) {
		// The archive lists only upwards, so it is read in stretches, each twice as long as the one before.
		for end, length := min(below, v.LastID+1), int64(1024); end > 1; end, length = end-length, 2*length {
			ids, err := v.archivedIDs(user, max(end-length, 1), end)
			if err != nil {
				yield(Overview{}, err)
				return
			}
			for _, id := range slices.Backward(ids) {
				whole, err := v.archive.Job(id)
				if err != nil {
					yield(Overview{}, err)
					return
				}
				if whole != nil && !v.Live(id) && !yield(Overview{view: v, job: whole.job, whole: whole}, nil) {
					return
				}
			}
		}
	}
}

func (v *View) archivedIDs(user string, first, limit int64) (ids []int64, err error) {
	cursor := idCursor{archive: v.archive, query: Query{User: user, Ended: true}, next: first}
	for {
		id, ok, err := cursor.take(limit)
		if !ok {
			return ids, err
		}
		ids = append(ids, id)
	}
}
