package state

import (
	"iter"
	"math"
	"sort"

	"github.com/myxce/xce/sched"
)

const lastIndex = math.MaxInt - 1

// An indexSet holds array indices as ranges that are sorted and do not overlap.
type indexSet []sched.Range

// between returns the indices from first to last.
func (s indexSet) between(first, last int) indexSet {
	var part indexSet
	for r := range s.ranges(first, last) {
		part = append(part, r)
	}
	return part
}

// ranges yields the parts of s from first to last. Each one's Last is an index of s.
func (s indexSet) ranges(first, last int) iter.Seq[sched.Range] {
	return func(yield func(sched.Range) bool) {
		for _, r := range s[sort.Search(len(s), func(i int) bool { return s[i].Last >= first }):] {
			if r.First > last {
				return
			}
			if r.First < first {
				r.First += ((first-r.First-1)/r.Step + 1) * r.Step
			}
			r.Last = min(r.Last, last)
			if r.First > r.Last {
				continue
			}
			r.Last -= (r.Last - r.First) % r.Step
			if !yield(r) {
				return
			}
		}
	}
}

// each yields the indices from first to last.
func (s indexSet) each(first, last int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for r := range s.ranges(first, last) {
			for n := range (r.Last-r.First)/r.Step + 1 {
				if !yield(r.First + n*r.Step) {
					return
				}
			}
		}
	}
}

// count returns the number of indices from first to last.
func (s indexSet) count(first, last int) int {
	n := 0
	for r := range s.ranges(first, last) {
		n += (r.Last-r.First)/r.Step + 1
	}
	return n
}

// any reports whether there is an index from first to last.
func (s indexSet) any(first, last int) bool {
	for range s.ranges(first, last) {
		return true
	}
	return false
}

func (s indexSet) has(index int) bool { return s.any(index, index) }
