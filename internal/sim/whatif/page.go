package whatif

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/myxce/xce/internal/sim/report"
)

// Page is the report of an outcome whose Trial was Charted.
func (s Summary) Page() report.Page {
	return report.Page{
		Title:    "Simulation of " + filepath.Base(s.Subject.Name),
		Notes:    slices.Concat([]string{s.cluster() + ", policy " + string(s.Policy)}, s.Subject.notes(), s.remarks()),
		Warnings: s.Doubts(),
		Runs:     []report.Run{s.run(s.Name, measuresFor(s.headline))},
		Summary:  s.Subject.baselineTable(),
		Tables: withRows([]report.Table{
			s.stuckTable(stuckTitle),
			s.groupTable("Waits by queue", "QUEUE", queueOf),
			s.groupTable("Waits by user", "USER", userOf),
		}),
		Zone: s.Subject.zone(s.Outcome),
	}
}

// Page is the report of two outcomes whose Trials were Charted.
func (c Comparison) Page() report.Page {
	a, b := "A: "+filepath.Base(c.A.Name), "B: "+filepath.Base(c.B.Name)
	var notes []string
	for _, side := range []*Outcome{c.A, c.B} {
		notes = append(notes, fmt.Sprintf("%s: %s, policy %s", side.Name, side.cluster(), side.Policy))
	}
	measures := measuresFor(c.A.headline, c.B.headline)
	return report.Page{
		Title:    "Two configurations on " + filepath.Base(c.Subject.Name),
		Notes:    slices.Concat(notes, c.Subject.notes(), c.remarks()),
		Warnings: c.Doubts(),
		Runs:     []report.Run{c.A.run(a, measures), c.B.run(b, measures)},
		Summary:  c.Subject.baselineTable(),
		Tables:   withRows(c.detailTables()),
		Zone:     c.Subject.zone(c.A),
	}
}

func (o *Outcome) run(name string, measures []measure) report.Run {
	run := report.Run{Name: name, Timeline: o.timeline}
	for _, m := range measures {
		run.Figures = append(run.Figures, report.Figure{Label: m.label, Value: m.show(m.value(o.headline))})
	}
	return run
}

func (s Subject) notes() []string {
	if len(s.Dropped()) == 0 {
		return s.Warnings()
	}
	return append(s.Warnings(), "Dropped: "+s.dropped())
}

// zone is the traced site's where the file may name it, and otherwise the reader's.
func (s Subject) zone(o *Outcome) *time.Location {
	if s.Format() == "swf" {
		return o.Origin.Location()
	}
	return time.Local
}

func withRows(tables []report.Table) []report.Table {
	return slices.DeleteFunc(tables, func(table report.Table) bool { return len(table.Rows) == 0 })
}
