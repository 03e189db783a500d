package sched_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/myxce/xce/sched"
)

func describeHoldups(holdups []sched.Holdup) string {
	var lines []string
	for _, h := range holdups {
		line := fmt.Sprintf("%d: %s", h.Jobs, h)
		mark := func(applies bool, word string) {
			if applies {
				line += ", " + word
			}
		}
		for _, hindrance := range h.Hindrances {
			mark(hindrance.Held, "held")
			mark(hindrance.Outside, "outside")
			mark(hindrance.Stale, "stale")
		}
		mark(h.Behind, "behind")
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// requireHoldupsOfEachJob ties Holdups to Holdup, and that to Reason.
func requireHoldupsOfEachJob(t *rapid.T, core *sched.Core) {
	// Only a job's own reason tells these apart from another dependency.
	coarse := strings.NewReplacer("dependency(impossible)", "dependency", "begin_time", "dependency")
	name := func(h sched.Holdup) string { return coarse.Replace(h.String()) }
	each, all := map[string]int{}, map[string]int{}
	for job := range core.Jobs() {
		h := core.Holdup(job.Ref)
		reason, _ := core.Reason(job.Ref)
		if reason.Cause == "" {
			continue
		}
		each[name(h)] += h.Jobs
		hasReason := slices.ContainsFunc(h.Hindrances, func(h sched.Hindrance) bool { return h.Reason == reason })
		if h.Behind != (reason.Cause == sched.CauseReserved) || !h.Behind && !hasReason {
			t.Fatalf("job %s waits for %s, and its holdup is %+v", job.Ref, reason, h)
		}
	}
	for _, h := range core.Holdups() {
		all[name(h)] += h.Jobs
	}
	if !maps.Equal(each, all) {
		t.Fatalf("job by job the holdups are %v, and all at once %v", each, all)
	}
}
