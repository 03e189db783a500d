package whatif

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/myxce/xce/internal/sim/report"
	"github.com/myxce/xce/internal/textui"
)

const (
	// textRows bounds each table on a terminal, but for its losers.
	textRows   = 25
	stuckTitle = "Jobs that can never run"
)

// Summary is one outcome of a subject.
type Summary struct {
	Subject Subject
	*Outcome
}

// NewSummary shows one outcome.
func NewSummary(subject Subject, outcome *Outcome) (Summary, error) {
	return Summary{subject, outcome}, subject.settle(outcome)
}

// Doubts are those of the subject.
func (s Summary) Doubts() []string { return s.Subject.Doubts() }

// WriteText prints the headline figures, the baseline and the jobs that can never run.
func (s Summary) WriteText(w io.Writer) error {
	var b bytes.Buffer
	line := func(label, value string) { fmt.Fprintf(&b, "%-18s%s\n", label, textui.Safe(value)) }
	line("Workload", s.Subject.Describe())
	line("Dropped", s.Subject.dropped())
	line("Cluster", s.cluster())
	line("Policy", string(s.Policy))
	for _, m := range measuresFor(s.headline) {
		value := m.value(s.headline)
		if text := m.show(value); m.inSeconds && value >= 1 && !isUnbounded(value) {
			line(m.label, fmt.Sprintf("%-8s (%s s)", text, strings.TrimSuffix(showRatio(value), ".00")))
		} else {
			line(m.label, text)
		}
	}
	remarks := append(s.Subject.Period.remarks(s.Outcome, s.Subject.Start()), s.remarks()...)
	return writeRest(w, &b, remarks, s.Subject.baselineTable(), s.stuckTable(stuckTitle))
}

// WriteText prints the two outcomes side by side.
func (c Comparison) WriteText(w io.Writer) error {
	var b bytes.Buffer
	for _, line := range [][2]string{
		{"Workload", c.Subject.Describe()}, {"Dropped", c.Subject.dropped()}, {"A", c.A.Name}, {"B", c.B.Name},
	} {
		fmt.Fprintf(&b, "%-10s%s\n", line[0], textui.Safe(line[1]))
	}
	remarks, d := append(c.Subject.Period.remarks(c.A, c.Subject.Start()), c.remarks()...), c.detailTables(moversShown)
	return writeRest(w, &b, remarks, c.overallTable(), c.Subject.baselineTable(), d.queues, d.users, d.lose, d.gain, d.stuckA, d.stuckB)
}

// writeRest prints head, the remarks, and the tables that have rows.
func writeRest(w io.Writer, head *bytes.Buffer, remarks []string, tables ...report.Table) error {
	for _, remark := range remarks {
		fmt.Fprintf(head, "Note: %s.\n", textui.Safe(remark))
	}
	_, err := head.WriteTo(w)
	for _, table := range tables {
		if err == nil && len(table.Rows) > 0 {
			err = WriteTable(w, table)
		}
	}
	return err
}

// WriteTable prints a table after a blank line.
func WriteTable(w io.Writer, table report.Table) error {
	shown, dropped := table.Capped(textRows)
	title := table.Title
	if len(dropped) > 0 {
		title += fmt.Sprintf(" (the first %d of %d; --json has all)", len(shown.Rows), len(table.Rows))
	}
	if title != "" {
		title += "\n"
	}
	if _, err := io.WriteString(w, "\n"+title); err != nil {
		return err
	}
	text := textui.NewTable(table.Header...).AlignRight(table.Header[table.Labels:]...)
	for _, row := range shown.Rows {
		text.Row(row...)
	}
	return text.Write(w)
}
