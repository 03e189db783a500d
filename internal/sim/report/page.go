// Package report draws what a scheduler did as one HTML page that needs no other file. The page reads and prints
// without its script, which adds zoom, and the values of charts by touch and keyboard.
// Time is cut into a bounded number of buckets, so the charts stay small however many jobs there were.
package report

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"os"
	"slices"
	"time"

	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/simdriver"
)

// maxText bounds each name or cell.
const maxText = 240

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// Page is the content of a report, in the order shown. A table without rows is left out.
type Page struct {
	Title    string
	Warnings []string
	Verdict  []Finding
	// Advice is followed by its Listings.
	Advice   []Table
	Listings []Listing
	// Runs are drawn side by side, to the same scales.
	Runs []Run
	// Notes say how to read the figures.
	Notes []string
	// Leading tables come before the charts over time, and the other Tables after them.
	Leading []Table
	Axis    Axis
	Tables  []Table
}

// Finding answers one of a reader's first questions.
type Finding struct {
	Question string
	// Answers are sentences.
	Answers []string
	// Bad makes it stand out.
	Bad bool
}

// Run is one replay or simulation.
type Run struct {
	Name, Caption string
	Figures       []Figure
	Timeline      *Timeline
	// Jobs are those that the Figures count.
	Jobs []simdriver.JobResult
}

// Figure is a headline number, perhaps with its change from the first run.
type Figure struct{ Label, Value, Change string }

// Listing is sentences about some lines of a file, which are shown in full.
type Listing struct {
	Title string
	Notes []string
	Lines string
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
	Style      template.CSS
	Script     template.JS
	ScriptHash string

	Period                  string
	Advice, Leading, Tables []tableView
	Causes, Waits           section
	InTime                  []section
	AxisData                axisData
}

// axisData is what the script needs of the Axis. Times are in milliseconds, shifted as the page shows them.
type axisData struct {
	From    int64 `json:"from"`
	To      int64 `json:"to"`
	Origin  int64 `json:"origin"`
	Width   int64 `json:"width"`
	Buckets int   `json:"buckets"`
	// Digits is the length of a date and time, or 0 if the axis has no dates.
	Digits     int      `json:"digits"`
	Strides    []int    `json:"strides"`
	Marks      [][]mark `json:"marks"`
	MaxColumns int      `json:"maxColumns"`
	MaxTicks   int      `json:"maxTicks"`
}

func newView(page Page) view {
	l := layout{runs: page.Runs, axis: page.Axis, times: page.Axis.timeTicks()}
	page.Warnings = distinct(page.Warnings)
	hash := sha256.Sum256([]byte(script))
	return view{
		Page: page, Style: template.CSS(style), Script: template.JS(script), ScriptHash: base64.StdEncoding.EncodeToString(hash[:]),
		Period: page.Axis.period(), AxisData: page.Axis.data(),
		Advice: viewTables(page.Advice), Leading: viewTables(page.Leading), Tables: viewTables(page.Tables),
		Causes: l.causes(), Waits: l.waits(), InTime: l.timeSections(),
	}
}

// distinct keeps the order. Two runs may warn of the same thing.
func distinct(texts []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool {
		repeats := seen[text]
		seen[text] = true
		return repeats
	})
}

func (a Axis) data() axisData {
	data := axisData{
		From: a.clock(a.from).UnixMilli(), To: a.clock(a.to).UnixMilli(), Origin: a.clock(a.origin).UnixMilli(),
		Width: time.Duration(a.width).Milliseconds(), Buckets: a.buckets(),
		Strides: a.strides(), Marks: a.marks(), MaxColumns: maxColumns, MaxTicks: maxTicks,
	}
	if a.dated {
		data.Digits = len(a.layout())
	}
	return data
}
