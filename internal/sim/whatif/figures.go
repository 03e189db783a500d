package whatif

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/internal/sim/report"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/simdriver"
)

func (o *Outcome) cluster() string {
	return textui.Count(o.Hosts, "host") + ", " + textui.Count(o.Slots, "slot")
}

func (o *Outcome) count(is func(*simdriver.JobResult) bool) int {
	n := 0
	for i := range o.Jobs {
		if is(&o.Jobs[i]) {
			n++
		}
	}
	return n
}

func isAssumed(job *simdriver.JobResult) bool { return job.Assumed }
func isStuck(job *simdriver.JobResult) bool   { return job.Stuck != "" }
func isKilled(job *simdriver.JobResult) bool  { return !job.Started && !job.Waiting && job.Stuck == "" }
func isWaiting(job *simdriver.JobResult) bool { return job.Waiting }

func queueOf(job *simdriver.JobResult) string { return job.Queue }
func userOf(job *simdriver.JobResult) string  { return job.User }

// remarks says which jobs were not simulated just as the workload has them.
func (o *Outcome) remarks() []string {
	counts := map[string]int{}
	for what, jobs := range o.Notes {
		if o.rows != nil {
			what += ", in the whole workload"
		}
		counts[what] = jobs
	}
	counts["with no observed run time, given the queue's median"] = o.count(isAssumed)
	counts["killed while waiting, at the recorded time"] = o.count(isKilled)
	counts["left waiting by the recording, and counted until its end"] = o.headline.StillWaiting
	var remarks []string
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		if counts[what] > 0 {
			remarks = append(remarks, textui.Count(counts[what], "job")+" "+what)
		}
	}
	if h := o.headline; 0 < h.Ran && h.Ran < h.Jobs {
		remarks = append(remarks, fmt.Sprintf("the waits count all %d jobs; the mean of the %d that ran is %s", h.Jobs, h.Ran, textui.Duration(o.Stats().MeanWait)))
	}
	return remarks
}

func (o *Outcome) stuckTable(title string) report.Table {
	table := report.Table{Title: title, Header: []string{"JOB", "USER", "QUEUE", "SLOTS", "REASON"}, Labels: 5}
	for i := range o.Jobs {
		if job := &o.Jobs[i]; isStuck(job) {
			table.Rows = append(table.Rows, []string{job.Job.String(), job.User, job.Queue, strconv.Itoa(job.Slots), job.Stuck})
		}
	}
	return table
}

func (o *Outcome) groupTables() []report.Table {
	return []report.Table{o.groupTable("Waits by queue", "QUEUE", queueOf), o.groupTable("Waits by user", "USER", userOf)}
}

// groupTable lists queues or users, those with the most waiting in all first.
func (o *Outcome) groupTable(title, heading string, key func(*simdriver.JobResult) string) report.Table {
	table := report.Table{Title: title, Header: []string{heading, "JOBS", "MEAN WAIT", "MEDIAN", "P95", "LONGEST"}, Labels: 1}
	groups := o.TotalsBy(key)
	weight := func(name string) float64 { return groups[name].MeanWait.Seconds() * float64(groups[name].Jobs) }
	for _, name := range heaviestFirst(slices.Collect(maps.Keys(groups)), weight) {
		stats := groups[name]
		table.Rows = append(table.Rows, []string{
			name, strconv.Itoa(stats.Jobs), textui.Wait(stats.MeanWait), textui.Wait(stats.MedianWait),
			textui.Wait(stats.P95Wait), textui.Wait(stats.MaxWait),
		})
	}
	return table
}

func heaviestFirst(names []string, weight func(string) float64) []string {
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(weight(b), weight(a)), cmp.Compare(a, b)) })
	return slices.Compact(names)
}

// Describe gives the name, the format and the number of jobs.
func (s Subject) Describe() string {
	return fmt.Sprintf("%s (%s, %s)", s.Name, s.Format(), textui.Count(s.Len(), "job"))
}

// Departures says where a simulation has not taken the workload just as it is.
func (s Subject) Departures(result *simdriver.Result) []string {
	remarks := (&Outcome{Result: result}).remarks()
	if len(s.Dropped()) > 0 {
		remarks = append(remarks, "dropped: "+s.dropped())
	}
	return remarks
}

// dropped is "none" or, for example, "8 records (no run time: 8)".
func (s Subject) dropped() string {
	var causes []string
	total, dropped := 0, s.Dropped()
	for _, cause := range slices.Sorted(maps.Keys(dropped)) {
		total += dropped[cause]
		causes = append(causes, fmt.Sprintf("%s: %d", cause, dropped[cause]))
	}
	if total == 0 {
		return "none"
	}
	return fmt.Sprintf("%s (%s)", textui.Count(total, "record"), strings.Join(causes, ", "))
}
