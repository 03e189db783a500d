package whatif

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/sim/report"
	"github.com/myxce/xce/sched"
)

const longestTitle = "Jobs that waited longest"

// Page simulates the outcome once more, for its charts and causes, and returns the report.
func (s Summary) Page(ctx context.Context, progress func(ended, total int)) (report.Page, error) {
	if err := s.Subject.chart(ctx, progress, s.Outcome); err != nil {
		return report.Page{}, err
	}
	only := side{Outcome: s.Outcome}
	page := report.Page{
		Title:    "Simulation of " + filepath.Base(s.Subject.Name),
		Warnings: s.Subject.CheckJSON(s.Doubts(), s.Outcome).Warnings,
		Verdict:  []report.Finding{s.result(s.Subject.Start())},
		Runs:     []report.Run{s.run(cmp.Or(s.Name, "simulated"), measuresFor(s.headline), nil)},
		Notes:    sentences(s.Subject.notes(s.Outcome), s.remarks(), utilisationNotes(only)),
		Leading:  []report.Table{s.stuckTable(stuckTitle), s.charts.longestTable(longestTitle)},
		Axis:     s.charts.axis,
		Tables:   append(s.groupTables(), s.Subject.baselineTable()),
	}
	if s.Name != "" {
		page.Title += " under " + filepath.Base(s.Name)
	}
	if c, differs := s.againstRecorded(); differs {
		page.Verdict = c.findings("the recorded configuration", "this one")
	}
	page.Verdict = append(page.Verdict, findingsOf(only)...)
	return page, nil
}

// againstRecorded compares the outcome with the simulation of a recording's own configuration, if it has another.
func (s Summary) againstRecorded() (c Comparison, differs bool) {
	b := s.Subject.Baseline
	if b == nil || s.trial.Config == nil && s.trial.Policy == "" {
		return c, false
	}
	b.MarkWaiting(b.Result, s.whole)
	before := &Outcome{Result: b.Result, whole: b.Result}
	before.keep(s.rows)
	before.headline = headline{Totals: before.Totals()}
	return Comparison{s.Subject, before, s.Outcome}, true
}

// Page simulates both outcomes once more, for their charts and causes, and returns the report.
func (c Comparison) Page(ctx context.Context, progress func(ended, total int)) (report.Page, error) {
	if err := c.Subject.chart(ctx, progress, c.A, c.B); err != nil {
		return report.Page{}, err
	}
	nameA, nameB := tellApart(c.A.Name, c.B.Name)
	sides := []side{{"A: ", c.A}, {"B: ", c.B}}
	measures := measuresFor(c.A.headline, c.B.headline)
	tables := c.detailTables(len(c.A.Jobs))
	return report.Page{
		Title:    "Two configurations on " + filepath.Base(c.Subject.Name),
		Warnings: c.Subject.CheckJSON(c.Doubts(), c.A, c.B).Warnings,
		Verdict:  append(c.findings("A ("+nameA+")", "B ("+nameB+")"), findingsOf(sides...)...),
		Runs:     []report.Run{c.A.run("A: "+nameA, measures, nil), c.B.run("B: "+nameB, measures, c.A)},
		Notes:    sentences(c.Subject.notes(c.A), c.remarks(), utilisationNotes(sides...)),
		Leading:  []report.Table{tables.stuckB, tables.stuckA, tables.queues, tables.users},
		Axis:     c.A.charts.axis,
		Tables: []report.Table{
			tables.lose, tables.gain, c.A.charts.longestTable(longestTitle + " under A"), c.B.charts.longestTable(longestTitle + " under B"),
			c.Subject.baselineTable(),
		},
	}, nil
}

// tellApart returns the shortest ends of two paths that differ.
func tellApart(a, b string) (string, string) {
	const separator = string(filepath.Separator)
	partsA, partsB := strings.Split(filepath.Clean(a), separator), strings.Split(filepath.Clean(b), separator)
	end := func(parts []string, n int) string { return strings.Join(parts[max(0, len(parts)-n):], separator) }
	for n := 1; n <= max(len(partsA), len(partsB)); n++ {
		if end(partsA, n) != end(partsB, n) {
			return end(partsA, n), end(partsB, n)
		}
	}
	return end(partsA, 1), end(partsB, 1)
}

// run has the change of each figure from another outcome, if there is one.
func (o *Outcome) run(name string, measures []measure, from *Outcome) report.Run {
	run := report.Run{
		Name: name, Caption: o.cluster() + ", policy " + string(cmp.Or(o.Policy, sched.Easy)), Timeline: o.charts.Timeline, Jobs: o.Jobs,
	}
	for _, m := range measures {
		figure := report.Figure{Label: m.label, Value: m.show(m.value(o.headline))}
		if from != nil {
			figure.Change = showChange(m.value(from.headline), m.value(o.headline), m.show)
		}
		run.Figures = append(run.Figures, figure)
	}
	return run
}

func (s Subject) notes(o *Outcome) []string {
	notes := s.Period.remarks(o, s.Start())
	if len(s.Dropped()) > 0 {
		notes = append(notes, "dropped: "+s.dropped())
	}
	return notes
}

// utilisationNotes give the share of the open slots too, where that is another.
func utilisationNotes(sides ...side) []string {
	notes := []string{
		"utilisation is the share of the slots of all hosts that were up in which jobs ran, " +
			"from the first arrival to the last finish, and only within the period if one was given",
	}
	for _, s := range sides {
		if ofUp, ofOpen := s.charts.Utilisation(); ofOpen-ofUp >= 0.001 {
			notes = append(notes, fmt.Sprintf("%ssome of those hosts were closed; of the slots that were open, jobs ran in %s", s.prefix, showShare(ofOpen)))
		}
	}
	return notes
}

// sentences gives each phrase a capital and a full stop.
func sentences(lists ...[]string) (all []string) {
	for _, phrase := range slices.Concat(lists...) {
		all = append(all, strings.ToUpper(phrase[:1])+phrase[1:]+".")
	}
	return all
}
