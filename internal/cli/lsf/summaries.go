package lsf

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// printSlotsByState is bjobs -sum. No job is ever forwarded to another cluster.
func (c *call) printSlotsByState(s selection) error {
	slots := map[wire.State]int{}
	missing, err := c.each(s, func(job wire.Job) { slots[job.State] += view.Slots(job) })
	if err != nil {
		return err
	}
	c.complainOfMissing(missing)
	table := newTable("RUN SSUSP USUSP UNKNOWN PEND FWD_PEND PSUSP")
	table.Row(withNumbers(nil, slots[wire.Running], slots[wire.SystemSuspended], slots[wire.UserSuspended], slots[wire.Unknown],
		slots[wire.Pending], 0, slots[wire.Held])...)
	c.printTable(table)
	return nil
}

// reasonSentences are the headings of -psum. A job's own reason has arithmetic in it, by which no two would agree.
var reasonSentences = map[sched.Cause]string{
	"":                       "New job is waiting for scheduling",
	sched.CauseUnexamined:    "Job is waiting for scheduling",
	sched.CauseHeld:          "Job is held",
	sched.CauseBeginTime:     "Job has a specified start time",
	sched.CauseDependency:    "Job dependency condition not satisfied",
	sched.CauseThrottle:      "Job array has reached its running element limit",
	sched.CauseInvalid:       "Job names a queue or resource that is gone",
	sched.CauseQueueInactive: "Queue is inactive",
	sched.CauseWindow:        "Dispatch or run window is closed",
	sched.CauseLimit:         "Limit is reached",
	sched.CauseSlots:         "Not enough job slots",
	sched.CauseResource:      "Not enough of a resource",
	sched.CauseReserved:      "Job would delay one ahead of it",
	sched.CauseHosts:         "Suitable hosts are down, closed or busy",
	sched.CauseDelay:         "Job is waiting for a delayed alternative",
	sched.CauseElastic:       "Hosts of an elastic pool have yet to start",
	sched.CauseNever:         "No hosts can ever meet the request",
}

// printJobsByReason is bjobs -psum.
func (c *call) printJobsByReason(s selection) error {
	info, err := c.clusterInfo()
	if err != nil {
		return err
	}
	s.filter.States = []wire.State{wire.Pending, wire.Held}
	total, counts := 0, map[string]int{}
	missing, err := c.each(s, func(job wire.Job) {
		reason := cmp.Or(reasonSentences[job.Reason.Cause], string(job.Reason.Cause))
		if job.Reason.Subject != "" {
			reason += " (" + job.Reason.Subject + ")"
		}
		counts[reason]++
		total++
	})
	if err != nil {
		return err
	}
	c.printf("Pending reason summary: published %s", time.Now().Format(time.ANSIC))
	c.printf("Summarizing %d pending jobs in cluster (%s):", total, info.Name)
	commonestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) }
	for _, reason := range slices.SortedFunc(maps.Keys(counts), commonestFirst) {
		c.printf("    %-64s %d jobs", reason+":", counts[reason])
	}
	c.complainOfMissing(missing)
	return nil
}

// arraySummary counts the elements of one array by state.
type arraySummary struct {
	first wire.Job
	size  int
	count map[wire.State]int
}

// printArraySummaries leaves out arrays that have wholly ended, unless -a or their ids ask for them.
func (c *call) printArraySummaries(s selection) (listed int, missing []sched.JobRef, err error) {
	var arrays []*arraySummary
	missing, err = c.each(s, func(job wire.Job) {
		if job.Index == 0 {
			return
		}
		if len(arrays) == 0 || arrays[len(arrays)-1].first.ID != job.ID {
			arrays = append(arrays, &arraySummary{first: job, count: map[wire.State]int{}})
		}
		a := arrays[len(arrays)-1]
		a.size++
		a.count[job.State]++
	})
	table := newTable("JOBID ARRAY_SPEC OWNER", "NJOBS PEND DONE RUN EXIT SSUSP USUSP PSUSP")
	for _, a := range arrays {
		if n := a.count; n[wire.Done]+n[wire.Exited] < a.size || c.options.has("a") || len(c.args) > 0 {
			table.Row(withNumbers([]string{strconv.FormatInt(a.first.ID, 10), a.first.Name, a.first.User}, a.size, n[wire.Pending],
				n[wire.Done], n[wire.Running], n[wire.Exited], n[wire.SystemSuspended], n[wire.UserSuspended], n[wire.Held])...)
		}
	}
	if table.Len() > 0 && err == nil {
		c.printTable(table)
	}
	return table.Len(), missing, err
}
