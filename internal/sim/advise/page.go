package advise

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/myxce/xce/internal/sim/report"
	"github.com/myxce/xce/internal/sim/whatif"
)

// Chart simulates today and the best remedy once more, with all that their charts need, and returns the report.
func (f *Findings) Chart(ctx context.Context) (report.Page, error) {
	trials := []whatif.Trial{{Name: "today", Config: f.files.base, Charted: true}}
	if len(f.advice) > 0 {
		trials = append(trials, whatif.Trial{Name: "advice 1", Config: f.advice[0].file, Charted: true})
	}
	outcomes, errs := make([]*whatif.Outcome, len(trials)), make([]error, len(trials))
	each(len(trials), func(i int) { outcomes[i], errs[i] = trials[i].Run(ctx, f.subject, nil) })
	for _, err := range errs {
		if err != nil {
			return report.Page{}, err
		}
	}
	var page report.Page
	if len(f.advice) > 0 {
		page = whatif.NewComparison(f.subject, outcomes[0], outcomes[1]).Page()
	} else {
		page = whatif.NewSummary(f.subject, outcomes[0]).Page()
		page.Notes = append(page.Notes, f.noAdvice())
	}
	page.Title = "Advice on " + filepath.Base(f.subject.Name)
	page.Notes = slices.Concat(page.Notes, []string{"Jobs wait for " + f.describeCauses()}, f.notes(), []string{f.howToTry()})
	page.Warnings = f.Doubts()
	page.Tables = slices.DeleteFunc(slices.Concat([]report.Table{f.futileTable(), page.Summary}, page.Tables),
		func(table report.Table) bool { return len(table.Rows) == 0 })
	page.Summary, page.Listings = f.adviceTable(), f.listings()
	return page, nil
}
