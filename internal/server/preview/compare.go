package preview

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/simdriver"
	"github.com/myxce/xce/wire"
)

const maxStranded = 10

func compare(baseline *simdriver.Baseline, before, after *simdriver.Result) wire.ReloadPreview {
	baseline.MarkWaiting(before, after)
	preview := wire.ReloadPreview{
		Baseline: waitChange("", baseline.Recorded, baseline.Simulated),
		Overall:  waitChange("", before.Totals(), after.Totals()),
		Queues:   changesBy(before, after, func(job *simdriver.JobResult) string { return job.Queue }),
		Users:    changesBy(before, after, func(job *simdriver.JobResult) string { return job.User }),
	}
	for i := range after.Jobs {
		job := &after.Jobs[i]
		if job.Stuck != "" && before.Jobs[i].Stuck == "" && len(preview.Stranded) < maxStranded {
			preview.Stranded = append(preview.Stranded, fmt.Sprintf("job %s of %s in queue %s: %s", job.Job, job.User, job.Queue, job.Stuck))
		}
	}
	for _, note := range slices.Sorted(maps.Keys(after.Notes)) {
		if after.Notes[note] != before.Notes[note] {
			preview.Warnings = append(preview.Warnings, "simulated under the file: "+textui.Count(after.Notes[note], "job")+" "+note)
		}
	}
	if baseline.Warning != "" {
		preview.Warnings = append(preview.Warnings, baseline.Warning)
	}
	return preview
}

func waitChange(name string, before, after simdriver.Totals) wire.WaitChange {
	waits := func(t simdriver.Totals) wire.Waits {
		return wire.Waits{Jobs: t.Jobs, Ran: t.Ran, NeverRun: t.NeverRun, Mean: t.MeanWait, P95: t.P95Wait}
	}
	return wire.WaitChange{Name: name, Before: waits(before), After: waits(after)}
}

// changesBy lists the groups whose waits change, those whose waiting in all changes most first.
func changesBy(before, after *simdriver.Result, key func(*simdriver.JobResult) string) (changes []wire.WaitChange) {
	were := before.TotalsBy(key)
	for name, totals := range after.TotalsBy(key) {
		c := waitChange(name, were[name], totals)
		if (c.After.Mean-c.Before.Mean).Abs() >= time.Millisecond || c.After.Ran != c.Before.Ran {
			changes = append(changes, c)
		}
	}
	weight := func(c wire.WaitChange) float64 {
		return math.Abs((c.After.Mean - c.Before.Mean).Seconds()) * float64(c.After.Jobs)
	}
	slices.SortFunc(changes, func(a, b wire.WaitChange) int {
		return cmp.Or(cmp.Compare(weight(b), weight(a)), cmp.Compare(a.Name, b.Name))
	})
	return changes
}
