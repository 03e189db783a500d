package whatif

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/myxce/xce/internal/sim/report"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/simdriver"
)

// Period is the time that figures are about. A zero end is open. All the workload is simulated whatever the period,
// so the cluster is as full at its start as it would have been.
type Period struct{ Since, Until time.Time }

func (p Period) isSet() bool { return p != Period{} }

// describe is, for example, "from 2026-03-09 14:00:00 until 2026-03-09 15:30:00".
func (p Period) describe(start time.Time) string {
	switch {
	case p.Until.IsZero():
		return "from " + moment(p.Since, start)
	case p.Since.IsZero():
		return "until " + moment(p.Until, start)
	}
	return "from " + moment(p.Since, start) + " until " + moment(p.Until, start)
}

// moment names a time of a workload that begins at start, as --since takes it.
func moment(t, start time.Time) string {
	if !report.IsDated(start) {
		return "+" + t.Sub(start).Truncate(time.Millisecond).String()
	}
	return t.In(start.Location()).Format(time.DateTime + ".999")
}

// has reports whether a job waited or ran at any time in the period.
func (p Period) has(job *simdriver.JobResult, origin time.Time) bool {
	if !p.Until.IsZero() && origin.Add(job.Submit).After(p.Until) {
		return false
	}
	staysForEver := job.Waited() == simdriver.Unbounded
	return staysForEver || !origin.Add(job.Submit).Before(p.Since) || origin.Add(job.End).After(p.Since)
}

// narrow leaves each outcome the jobs that were there in the period under any of them, so that all count the same jobs.
func (p Period) narrow(outcomes ...*Outcome) {
	if !p.isSet() {
		return
	}
	rows := []int{}
	for row := range outcomes[0].whole.Jobs {
		if slices.ContainsFunc(outcomes, func(o *Outcome) bool { return p.has(&o.whole.Jobs[row], o.Origin) }) {
			rows = append(rows, row)
		}
	}
	for _, o := range outcomes {
		o.keep(rows)
	}
}

// keep narrows the outcome to some rows of its whole result. Nil keeps all.
func (o *Outcome) keep(rows []int) {
	if rows == nil {
		return
	}
	part := *o.whole
	part.Jobs = make([]simdriver.JobResult, len(rows))
	for i, row := range rows {
		part.Jobs[i] = o.whole.Jobs[row]
	}
	o.Result, o.rows = &part, rows
}

// remarks say which jobs the figures of an outcome count.
func (p Period) remarks(o *Outcome, start time.Time) []string {
	if !p.isSet() {
		return nil
	}
	text := fmt.Sprintf("the figures count the %s that waited or ran %s, each with its whole wait", textui.Count(len(o.Jobs), "job"), p.describe(start))
	if earlier := o.count(func(job *simdriver.JobResult) bool { return o.Origin.Add(job.Submit).Before(p.Since) }); earlier > 0 {
		text += fmt.Sprintf("; %d of them came earlier", earlier)
	}
	return []string{text}
}

// requireJobs refuses figures about nothing.
func (p Period) requireJobs(o *Outcome, start time.Time) error {
	if !p.isSet() || len(o.Jobs) > 0 {
		return nil
	}
	text := "no job waited or ran " + p.describe(start)
	return errors.New(text + ": the workload lasts " + Period{start, lastEvent(o.whole, start)}.describe(start))
}

// lastEvent is the latest submission or end, or else a time that is given.
func lastEvent(result *simdriver.Result, atLeast time.Time) time.Time {
	last := atLeast.Sub(result.Origin)
	for i := range result.Jobs {
		last = max(last, result.Jobs[i].Submit, result.Jobs[i].End)
	}
	return result.Origin.Add(last)
}
