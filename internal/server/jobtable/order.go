package jobtable

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// An entry is a row before it is spelled out. For a whole array, ref and state are those of the element that stands for it.
type entry struct {
	job          state.Overview
	ref          sched.JobRef
	state        wire.State
	isWholeArray bool
	key          key
}

func (e entry) element() (state.Job, error) { return e.job.Element(e.ref.Index) }

// A key is what an entry is sorted by, before its id.
type key struct {
	text   string
	number int64
}

type sortKey func(e entry, now time.Time) (key, error)

var sortKeys = map[string]sortKey{
	"id":      func(entry, time.Time) (key, error) { return key{}, nil },
	"name":    byText(state.Job.Name),
	"user":    byText(state.Job.User),
	"queue":   byText(state.Job.Queue),
	"state":   func(e entry, _ time.Time) (key, error) { return key{number: int64(placeOf(e.state))}, nil },
	"slots":   bySlots,
	"elapsed": byElapsed,
}

func byText(text func(state.Job) string) sortKey {
	return func(e entry, _ time.Time) (key, error) { return key{text: text(e.job.Common())}, nil }
}

func bySlots(e entry, _ time.Time) (key, error) {
	element, err := e.element()
	if err != nil {
		return key{}, err
	}
	given := 0
	for _, p := range element.Allocation().Hosts {
		given += p.Slots
	}
	return key{number: int64(cmp.Or(given, e.job.Slots()))}, nil
}

// byElapsed goes by the time since the latest dispatch. A whole array has none.
func byElapsed(e entry, now time.Time) (key, error) {
	if e.isWholeArray {
		return key{}, nil
	}
	element, err := e.element()
	if err != nil || element.Started().IsZero() {
		return key{}, err
	}
	if e.state.Ended() {
		now = element.Ended()
	}
	return key{number: int64(now.Sub(element.Started()))}, nil
}

// A ranking keeps the first size entries of all that it is given.
type ranking struct {
	size       int
	descending bool
	entries    []entry
	// isFull means that the first size entries are sorted, so that none which follows the last of them is needed.
	isFull bool
}

func (r *ranking) compare(a, b entry) int {
	order := cmp.Or(
		strings.Compare(a.key.text, b.key.text), cmp.Compare(a.key.number, b.key.number),
		a.ref.Compare(b.ref),
	)
	if r.descending {
		return -order
	}
	return order
}

func (r *ranking) add(e entry) {
	if r.isFull && r.compare(e, r.entries[r.size-1]) > 0 {
		return
	}
	r.entries = append(r.entries, e)
	if len(r.entries) == 2*r.size {
		r.entries, r.isFull = r.sorted(), true
	}
}

func (r *ranking) sorted() []entry {
	slices.SortFunc(r.entries, r.compare)
	return r.entries[:min(r.size, len(r.entries))]
}
