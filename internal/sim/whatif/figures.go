package whatif

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/internal/sim/report"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/simdriver"
)

// measure is one headline figure of an outcome.
type measure struct {
	label     string
	value     func(*Outcome) float64
	show      func(float64) string
	inSeconds bool
}

var measures = []measure{
	{"Jobs run", func(o *Outcome) float64 { return float64(o.overall.Jobs) }, showCount, false},
	{"Mean wait", func(o *Outcome) float64 { return o.overall.MeanWait.Seconds() }, showSeconds, true},
	{"Median wait", func(o *Outcome) float64 { return o.overall.MedianWait.Seconds() }, showSeconds, true},
	{"p95 wait", func(o *Outcome) float64 { return o.overall.P95Wait.Seconds() }, showSeconds, true},
	{"Longest wait", func(o *Outcome) float64 { return o.overall.MaxWait.Seconds() }, showSeconds, true},
	{"Bounded slowdown", func(o *Outcome) float64 { return o.overall.MeanSlowdown }, showRatio, false},
	{"Utilisation", func(o *Outcome) float64 { return o.Utilisation }, showShare, false},
	{"Makespan", func(o *Outcome) float64 { return o.overall.Makespan.Seconds() }, showSeconds, true},
}

func showCount(n float64) string { return strconv.Itoa(int(n)) }
func showRatio(r float64) string { return strconv.FormatFloat(r, 'f', 2, 64) }
func showShare(s float64) string { return strconv.FormatFloat(100*s, 'f', 1, 64) + "%" }

func showSeconds(s float64) string {
	return textui.Duration(time.Duration(s * float64(time.Second)).Round(time.Millisecond))
}

// showChange is the step from a to b, with its sign.
func showChange(a, b float64, show func(float64) string) string {
	switch step := show(max(a, b) - min(a, b)); {
	case step == show(0) || step == "0ms":
		return "same"
	case b > a:
		return "+" + step
	default:
		return "-" + step
	}
}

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
func isKilled(job *simdriver.JobResult) bool  { return !job.Started && job.Stuck == "" }

func queueOf(job *simdriver.JobResult) string { return job.Queue }
func userOf(job *simdriver.JobResult) string  { return job.User }

// remarks says which jobs were not simulated just as the workload has them.
func (o *Outcome) remarks() []string {
	counts := maps.Clone(o.Notes)
	counts["with no observed run time, given the queue's median"] = o.count(isAssumed)
	counts["killed while waiting, at the recorded time"] = o.count(isKilled)
	var remarks []string
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		if counts[what] > 0 {
			remarks = append(remarks, textui.Count(counts[what], "job")+" "+what)
		}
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

// groupTable lists queues or users, those with the most waiting in all first.
func (o *Outcome) groupTable(title, heading string, key func(*simdriver.JobResult) string) report.Table {
	table := report.Table{Title: title, Header: []string{heading, "JOBS", "MEAN WAIT", "MEDIAN", "P95", "LONGEST"}, Labels: 1}
	groups := o.StatsBy(key)
	weight := func(name string) float64 { return groups[name].MeanWait.Seconds() * float64(groups[name].Jobs) }
	for _, name := range heaviestFirst(slices.Collect(maps.Keys(groups)), weight) {
		stats := groups[name]
		table.Rows = append(table.Rows, []string{
			name, strconv.Itoa(stats.Jobs), textui.Duration(stats.MeanWait), textui.Duration(stats.MedianWait),
			textui.Duration(stats.P95Wait), textui.Duration(stats.MaxWait),
		})
	}
	return table
}

func heaviestFirst(names []string, weight func(string) float64) []string {
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(weight(b), weight(a)), cmp.Compare(a, b)) })
	return slices.Compact(names)
}

func (s Subject) describe() string {
	return fmt.Sprintf("%s (%s, %s)", s.Name, s.Format(), textui.Count(s.Len(), "job"))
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
