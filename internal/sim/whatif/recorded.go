package whatif

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/myxce/xce/internal/sim/report"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
)

// Recorded is what really happened in a recording, shown as a simulation is.
type Recorded struct {
	path    string
	period  Period
	start   time.Time
	outcome *Outcome
}

// OpenRecorded reads the jobs of the recording that replay is about to follow. Its steps must then go to Observe.
func OpenRecorded(ctx context.Context, path string, replay *simdriver.Replay, period Period) (*Recorded, error) {
	result := &simdriver.Result{Origin: time.Unix(0, 0)}
	workload, err := simdriver.OpenExcerpt(ctx, path, simdriver.Excerpt{})
	switch {
	case err == nil:
		result = workload.Recorded()
	case !errors.Is(err, simdriver.ErrNoJobs):
		return nil, err
	}
	start, end := replay.TimeRange()
	if period.Since.After(end) || !period.Until.IsZero() && period.Until.Before(start) {
		return nil, errors.New("there is nothing to report " + period.describe(start) + ": the recording lasts " + Period{start, end}.describe(start))
	}
	o := &Outcome{Name: "recorded", Result: result, whole: result}
	period.narrow(o)
	period.prepareCharts(start, end, false, o)
	return &Recorded{path, period, start, o}, nil
}

// Observe takes in a step of the replay.
func (r *Recorded) Observe(core *sched.Core, step simdriver.Step) {
	r.outcome.charts.Replay(core, step)
}

// Page is the report, once the replay has ended.
func (r *Recorded) Page(warnings []string) report.Page {
	o := r.outcome
	o.charts.finish()
	o.Hosts, o.Slots = o.charts.Size()
	o.Policy = o.charts.Config.Policy
	o.Utilisation, _ = o.charts.Utilisation()
	o.headline = headline{Totals: o.Totals(), utilisation: o.Utilisation}
	notes := []string{"these are the recorded jobs, as of the end of the recording; xce-sim run simulates them, and goes on until all have ended"}
	return report.Page{
		Title:    "Replay of " + r.path,
		Warnings: warnings,
		Verdict:  slices.Concat([]report.Finding{o.result(r.start)}, findingsOf(side{Outcome: o})),
		Runs:     []report.Run{o.run(o.Name, slices.Concat(countsFor(o.headline), waitMeasures, []measure{utilisation}), nil)},
		Notes:    sentences(r.period.remarks(o, r.start), notes, utilisationNotes(side{Outcome: o})),
		Leading:  []report.Table{o.charts.longestTable(longestTitle)},
		Axis:     o.charts.axis,
		Tables:   o.groupTables(),
	}
}
