package lsf

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// showDependencies is bjdepinfo.
func showDependencies(c *call) error {
	levels, err := strconv.Atoi(cmp.Or(c.options["r"], "1"))
	if err != nil || levels < 1 {
		return usagef("-r %q: expected a number of levels, 1 or more", c.options["r"])
	}
	if c.options.has("c") && c.options.has("l", "p") {
		return usagef("-l and -p are about parents, so they cannot go with -c")
	}
	job, err := c.oneJob()
	if err != nil {
		return err
	}
	root := job.Ref()
	if !strings.Contains(c.args[0], "[") {
		root.Index = 0
	}
	graph := jobGraph{call: c, elements: map[int64][]wire.Job{}, sets: map[int64]sched.JobSet{}}
	kin, next := "PARENT", graph.parents
	if c.options.has("c") {
		kin, next = "CHILD", graph.children
	}
	table := newTable("JOBID " + kin + " " + kin + "_STATUS " + kin + "_NAME LEVEL")
	seen, refs := map[sched.JobRef]bool{root: true}, []sched.JobRef{root}
	for level := 1; level <= levels && len(refs) > 0; level++ {
		var found []sched.JobRef
		for _, ref := range refs {
			for _, other := range next(ref) {
				table.Row(ref.String(), other.Ref().String(), string(other.State), oneWord(jobName(other)), strconv.Itoa(level))
				if !seen[other.Ref()] {
					seen[other.Ref()] = true
					found = append(found, other.Ref())
				}
			}
		}
		refs = found
	}
	if graph.err != nil {
		return graph.err
	}
	if c.options.has("l") && job.Dependency != "" {
		c.printf("The dependency condition of job <%s> %s: %s", root, verdict(job), job.Dependency)
	}
	if table.Len() == 0 {
		c.complainf("Job <%s>: No %s job found", root, strings.ToLower(kin))
		return nil
	}
	c.printTable(table)
	return nil
}

// verdict says nothing of a condition that the scheduler has had no need to judge.
func verdict(job wire.Job) string {
	unjudged := []sched.Cause{"", sched.CauseHeld, sched.CauseBeginTime}
	switch {
	case job.Reason.Cause == sched.CauseDependency:
		return "is not satisfied"
	case job.Started.IsZero() && slices.Contains(unjudged, job.Reason.Cause):
		return "is"
	}
	return "is satisfied"
}
