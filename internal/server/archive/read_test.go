package archive

import (
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
)

// Indices come in any order, and name records on disk, in memory, in both and in neither.
func TestElementsFindsTheLatestOfEach(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		must := func(err error) {
			if err != nil {
				rt.Fatal(err)
			}
		}
		a, err := Open(filepath.Join(t.TempDir(), "archive.db"))
		must(err)
		defer a.Close()
		indices, latest := rapid.SliceOf(rapid.IntRange(1, 12)), map[sched.JobRef]int{}
		for attempt := 1; attempt <= 2; attempt++ {
			must(a.Flush())
			for id := range int64(3) {
				for _, index := range indices.Draw(rt, "added") {
					el := &state.Element{ID: id + 1, Index: index, Through: index, Attempt: attempt}
					a.AddElement(el)
					latest[el.Ref()] = attempt
				}
			}
		}
		asked := indices.Draw(rt, "asked")
		found, err := a.Elements(2, asked)
		must(err)
		for i, index := range asked {
			ref, el := sched.JobRef{ID: 2, Index: index}, found[i]
			if want := latest[ref]; (el == nil) != (want == 0) || el != nil && (el.Ref() != ref || el.Attempt != want) {
				rt.Fatalf("%s is %+v, want attempt %d", ref, el, want)
			}
		}
	})
}
