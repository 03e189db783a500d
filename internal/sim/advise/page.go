package advise

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/myxce/xce/internal/sim/report"
	"github.com/myxce/xce/internal/sim/whatif"
)

// Page simulates today and the best remedy again, for their charts, and returns the report.
func (f *Findings) Page(ctx context.Context, progress func(ended, total int)) (report.Page, error) {
	page, err := f.chart(ctx, progress)
	if err != nil {
		return page, err
	}
	page.Title, page.Warnings = "Advice on "+filepath.Base(f.subject.Name), f.check().Warnings
	page.Verdict = slices.Insert(page.Verdict, 0, f.finding())
	page.Advice, page.Listings = []report.Table{f.adviceTable(), f.futileTable()}, f.listings()
	for _, note := range f.notes() {
		page.Notes = append(page.Notes, "Of the advice: "+note+".")
	}
	return page, nil
}

func (f *Findings) chart(ctx context.Context, progress func(ended, total int)) (report.Page, error) {
	trials := []whatif.Trial{{Name: "today", Config: f.files.base}}
	if len(f.advice) > 0 {
		trials = append(trials, whatif.Trial{Name: "advice 1", Config: f.advice[0].file})
	}
	outcomes, errs := make([]*whatif.Outcome, len(trials)), make([]error, len(trials))
	each(len(trials), func(i int) { outcomes[i], errs[i] = trials[i].Run(ctx, f.subject, nil) })
	if err := cmp.Or(errs...); err != nil {
		return report.Page{}, err
	}
	if len(f.advice) > 0 {
		comparison, err := whatif.NewComparison(f.subject, outcomes[0], outcomes[1])
		if err != nil {
			return report.Page{}, err
		}
		return comparison.Page(ctx, progress)
	}
	summary, err := whatif.NewSummary(f.subject, outcomes[0])
	if err != nil {
		return report.Page{}, err
	}
	return summary.Page(ctx, progress)
}

// finding is the best remedy, or why there is none.
func (f *Findings) finding() report.Finding {
	finding := report.Finding{Question: "Advice", Answers: []string{f.noAdvice()}}
	if len(f.advice) > 0 {
		best := f.advice[0]
		finding.Answers = []string{"Best: " + best.summary() + ". That " + f.verdict(best.trial) + ", and is B on this page."}
	}
	if len(f.advice)+len(f.spare) > 0 {
		finding.Answers = append(finding.Answers, "The lines of configuration are below. "+f.howToTry())
	}
	return finding
}
