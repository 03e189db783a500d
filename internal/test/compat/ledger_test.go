package compat

import (
	"math"
	"testing"

	"github.com/myxce/xce/wire"
)

func TestReportHasWhatTheReleaseRan(t *testing.T) {
	forEachReleasesFixtures(t, func(t *testing.T, f fixtures) {
		for name, dir := range map[string]string{"state": f.unpack("controller"), "restored backup": f.restore()} {
			_, c := serve(t, dir)
			var want wire.ReportRow
			for job, err := range c.Jobs(t.Context(), wire.Filter{Ended: true}) {
				must(t, err)
				want.Attempts += job.Attempt
				if job.State.Ended() {
					want.CPUHours += job.CPUTime.Hours()
				}
				if job.State == wire.Done {
					want.Done++
				}
			}
			// A job that was requeued after its end has been done once more than its state says.
			got := sure(c.Report(t.Context(), wire.ReportQuery{})).Rows[0]
			if got.Attempts != want.Attempts || got.Done < want.Done || want.Done == 0 || math.Abs(got.CPUHours-want.CPUHours) > want.CPUHours/2 {
				t.Errorf("from the %s, the report has %d attempts, %d done and %g CPU hours, and the jobs have %d, %d and %g",
					name, got.Attempts, got.Done, got.CPUHours, want.Attempts, want.Done, want.CPUHours)
			}
		}
	})
}
