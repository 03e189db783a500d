package lsf

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// jobFormat is the value of bjobs -o: fields as name[:[-][width]], and perhaps delimiter='c'.
type jobFormat struct {
	columns   []jobColumn
	delimiter string
}

type jobColumn struct {
	jobField
	width int // 0 is as wide as the value
	right bool
}

// customFormat returns the format that -o, -json or $LSB_BJOBS_FORMAT asks for, or nil.
func (c *call) customFormat() (*jobFormat, error) {
	text, given := c.options["o"]
	if !given && !c.options.has("w") {
		text = os.Getenv("LSB_BJOBS_FORMAT")
	}
	if !given && c.options.has("json") {
		text = cmp.Or(text, "jobid user stat queue from_host exec_host job_name submit_time")
	}
	if !given && text == "" {
		return nil, nil
	}
	format, err := parseJobFormat(text)
	if err != nil {
		return nil, fmt.Errorf("-o: %w", err)
	}
	names := view.All(format.columns, func(column jobColumn) string { return column.name })
	if empty := slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(untrackedFields, name) }); given && len(empty) > 0 {
		c.Warn("-o: XCE keeps no value for " + strings.Join(empty, ", "))
	}
	return format, nil
}

func parseJobFormat(text string) (*jobFormat, error) {
	format := &jobFormat{delimiter: " "}
	if before, after, found := strings.Cut(text, "delimiter="); found {
		quote := after[:min(len(after), 1)]
		delimiter, rest, closed := strings.Cut(after[len(quote):], quote)
		if !closed || delimiter == "" || quote != "'" && quote != `"` {
			return nil, fmt.Errorf("expected a delimiter in quotes, such as delimiter='|'")
		}
		format.delimiter, text = delimiter, before+" "+rest
	}
	for item := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		column, err := parseJobColumn(item)
		if err != nil {
			return nil, err
		}
		format.columns = append(format.columns, column)
	}
	if len(format.columns) == 0 {
		return nil, fmt.Errorf("expected fields, such as %q", "jobid stat")
	}
	return format, nil
}

func parseJobColumn(item string) (column jobColumn, err error) {
	name, width, sized := strings.Cut(item, ":")
	if column.jobField, err = findJobField(name); err != nil || !sized {
		return column, err
	}
	if width, column.right = strings.CutPrefix(width, "-"); width == "" {
		column.width = column.usualWidth
		return column, nil
	}
	const maxWidth = 4096
	if column.width, err = strconv.Atoi(width); err != nil || column.width < 1 || column.width > maxWidth {
		return column, fmt.Errorf("%q: expected a width from 1 to %d", item, maxWidth)
	}
	return column, nil
}

func (f *jobFormat) has(field string) bool {
	return slices.ContainsFunc(f.columns, func(column jobColumn) bool { return column.name == field })
}

func (f *jobFormat) write(out io.Writer, job *wire.Job, header bool) {
	line := func(cell func(jobColumn) string) {
		cells := make([]string, len(f.columns))
		for i, column := range f.columns {
			cells[i] = column.fit(textui.Safe(cell(column)))
		}
		fmt.Fprintln(out, strings.Join(cells, f.delimiter))
	}
	if header {
		line(jobColumn.heading)
	}
	line(func(column jobColumn) string { return orDash(column.value(job)) })
}

func (c jobColumn) heading() string { return strings.ToUpper(c.name) }

func (c jobColumn) fit(text string) string {
	switch {
	case c.width == 0:
		return text
	case c.right:
		return fmt.Sprintf("%*.*s", c.width, c.width, text)
	}
	return fmt.Sprintf("%-*.*s", c.width, c.width, text)
}

// printJSON prints LSF's envelope. Every value is a string, and an unknown id is a record with an ERROR.
func (c *call) printJSON(s selection, format *jobFormat) (listed int, missing []sched.JobRef, err error) {
	records := []map[string]string{}
	missing, err = c.each(s, func(job wire.Job) {
		record := map[string]string{}
		for _, column := range format.columns {
			record[column.heading()] = column.value(&job)
		}
		records = append(records, record)
	})
	if err != nil {
		return 0, nil, err
	}
	listed = len(records)
	for _, ref := range missing {
		records = append(records, map[string]string{"JOBID": ref.String(), "ERROR": notFound(ref)})
	}
	return listed, missing, usercmd.WriteJSON(c.out, struct {
		Command string              `json:"COMMAND"`
		Jobs    int                 `json:"JOBS"`
		Records []map[string]string `json:"RECORDS"`
	}{"bjobs", len(records), records})
}
