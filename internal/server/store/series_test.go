package store

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// The jobs are held to a cap, and depend on names and ids that earlier ones may or may not have.
func TestASeriesIsSubmissionsInARow(t *testing.T) {
	plain, fast := open(t, Options{}), open(t, Options{})
	must(t, fast.RaiseLevel(t.Context(), 2))
	must(t, plain.RaiseLevel(t.Context(), 2))
	users := 0
	rapid.Check(t, func(r *rapid.T) {
		users++
		user, maxPending := fmt.Sprint("user", users), rapid.IntRange(0, 8).Draw(r, "cap")
		next := fmt.Sprintf("done(%d)", plain.View().LastID+2)
		jobs := rapid.SliceOfN(rapid.Custom(func(r *rapid.T) wire.Submission {
			return wire.Submission{
				Name:       rapid.SampledFrom([]string{"a", "ab", "b"}).Draw(r, "name"),
				Dependency: rapid.SampledFrom([]string{"", "", "", "", "done(a)", "ended(a*)", "done(b) || exit(ab)", next}).Draw(r, "dependency"),
			}
		}), 1, 8).Draw(r, "jobs")

		var ids []int64
		var wantErr, gotErr error
		for _, job := range jobs {
			var id int64
			if id, wantErr = plain.Submit(t.Context(), "", specOf(user, job), maxPending); wantErr != nil {
				break
			}
			ids = append(ids, id)
		}
		series := fast.NewSeries(maxPending)
		for i := 0; i < len(jobs) && gotErr == nil; i++ {
			gotErr = series.Submit(t.Context(), fmt.Sprint(i), specOf(user, jobs[i]))
		}
		if gotErr == nil {
			gotErr = series.Wait(t.Context())
		}
		fast.settle()
		if diff := cmp.Diff(plain.outcomeOf(ids, wantErr), fast.outcomeOf(series.IDs, gotErr)); diff != "" {
			r.Fatalf("(-in a row +series):\n%s", diff)
		}
	})
}

func (f *fixture) outcomeOf(ids []int64, failure error) []string {
	lines := []string{fmt.Sprint(ids, failure, f.View().LastID)}
	for _, id := range ids {
		job, err := f.View().Job(sched.JobRef{ID: id})
		must(f.t, err)
		lines = append(lines, job.Info(false).Dependency)
	}
	return lines
}
