package state

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/myxce/xce/sched"
)

func TestIndexSetMatchesAList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := slices.Sorted(slices.Values(rapid.SliceOfDistinct(rapid.IntRange(1, 30), rapid.ID).Draw(t, "indices")))
		set := indexSet(sched.RangesOf(list))
		first, last := rapid.IntRange(0, 31).Draw(t, "first"), rapid.IntRange(0, 31).Draw(t, "last")
		want := slices.DeleteFunc(list, func(index int) bool { return index < first || index > last })
		each, count, some := slices.Collect(set.each(first, last)), set.count(first, last), set.any(first, last)
		if !slices.Equal(each, want) || count != len(want) || some != (len(want) > 0) {
			t.Fatalf("got %v, a count of %d and %v; want %v", each, count, some, want)
		}
	})
}
