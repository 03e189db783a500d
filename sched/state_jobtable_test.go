package sched

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestJobTableActsAsAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		table, plain := jobTable{pages: map[int64]*jobPage{}}, map[int64]*job{}
		for _, id := range rapid.SliceOf(rapid.OneOf(rapid.Int64Range(-20, 40), rapid.Int64())).Draw(t, "ids") {
			j := table.get(id)
			switch {
			case j != plain[id]:
				t.Fatalf("id %d finds %v, want %v", id, j, plain[id])
			case j == nil:
				plain[id] = &job{id: id}
				table.add(plain[id])
			default:
				delete(plain, id)
				table.remove(j)
			}
		}
		want := slices.SortedFunc(maps.Values(plain), compareJobs)
		if got := slices.Collect(table.all); !slices.Equal(got, want) || table.count != len(want) || len(table.pages) > len(want) {
			t.Fatalf("it lists %d jobs, counts %d and has %d pages; want %d jobs", len(got), table.count, len(table.pages), len(want))
		}
	})
}
