// Package report draws what a scheduler did as one HTML page that needs no other file and runs no script.
// Time is cut into a fixed number of columns, so the page stays small however many jobs there were.
package report

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"os"
	"slices"
	"time"

	"github.com/myxce/xce/internal/textui"
)

// maxText bounds each name or cell, and maxRows each table.
const (
	maxText = 240
	maxRows = 200
)

//go:embed page.html
var pageSource string

//go:embed page.css
var style string

// Page is the content of a report.
type Page struct {
	Title string
	// Notes are sentences shown under the title.
	Notes []string
	// Warnings are shown in full, above all figures.
	Warnings []string
	// Runs are drawn side by side, to the same scales.
	Runs []Run
	// Summary, if it has rows, comes between the figures and the charts.
	Summary Table
	// Listings follow the Summary.
	Listings []Listing
	// Tables follow the charts.
	Tables []Table
	// Zone is that of the times shown. If it is nil, they are local.
	Zone *time.Location
}

// Run is one replay or simulation.
type Run struct {
	Name     string
	Timeline *Timeline
	// Figures head the page. If there are none, they are worked out from the Timeline.
	Figures []Figure
}

// Listing is sentences about some lines of a file, which are shown in full.
type Listing struct {
	Title string
	Notes []string
	Lines string
}

// Figure is a headline number.
type Figure struct{ Label, Value string }

// Table is text in rows and columns. Its first Labels columns are aligned left, and the rest right.
type Table struct {
	Title  string
	Header []string
	Labels int
	Rows   [][]string
}

// WriteFile writes the page to a file.
func WriteFile(path string, page Page) error {
	var b bytes.Buffer
	if err := Write(&b, page); err != nil {
		return err
	}
	if err := os.WriteFile(path, b.Bytes(), 0o666); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	return nil
}

// Write writes the page to w.
func Write(w io.Writer, page Page) error {
	plain := func(s string) string { return textui.Truncate(textui.Safe(s), maxText) }
	funcs := template.FuncMap{"plain": plain, "safe": textui.Safe, "lines": textui.SafeLines}
	t, err := template.New("page").Funcs(funcs).Parse(pageSource)
	if err != nil {
		return err
	}
	return t.Execute(w, newView(page))
}

// view is a Page laid out for the template.
type view struct {
	Page
	Style    template.CSS
	Period   string
	Sections []section
}

// section is one subject, with a panel for each run.
type section struct {
	ID, Title, Caption string
	Panels             []panel
}

// panel holds one drawing.
type panel struct {
	Run   string
	Chart *chart
	Bars  []bar
	Heat  *heatMap
}

func newView(page Page) view {
	page.Runs, page.Tables = slices.Clone(page.Runs), slices.Clone(page.Tables)
	for i, run := range page.Runs {
		run.Timeline.settle()
		if len(run.Figures) == 0 {
			page.Runs[i].Figures = run.Timeline.figures()
		}
	}
	for i, table := range page.Tables {
		if len(table.Rows) > maxRows {
			page.Tables[i].Title = fmt.Sprintf("%s (the first %d of %d)", table.Title, maxRows, len(table.Rows))
			page.Tables[i].Rows = table.Rows[:maxRows]
		}
	}
	l := layout{runs: page.Runs, axis: newTimeAxis(page.Runs, cmp.Or(page.Zone, time.Local))}
	return view{Page: page, Style: template.CSS(style), Period: l.axis.period(), Sections: l.sections()}
}

func (t *Timeline) figures() []Figure {
	figures := []Figure{{"Jobs started", fmt.Sprint(len(t.waits))}}
	if n := len(t.waits); n > 0 {
		total := 0.0
		for _, wait := range t.waits {
			total += float64(wait)
		}
		figures = append(figures,
			Figure{"Mean wait", textui.Duration(time.Duration(total / float64(n)))},
			Figure{"Longest wait", textui.Duration(slices.Max(t.waits))})
	}
	if offered := t.slots.total.integral(); offered > 0 {
		figures = append(figures, Figure{"Slots in use", fmt.Sprintf("%.1f%%", 100*t.slots.used.integral()/offered)})
	}
	return append(figures, Figure{"Hosts", fmt.Sprint(len(t.hosts))}, Figure{"Length", textui.Duration(t.now)})
}
