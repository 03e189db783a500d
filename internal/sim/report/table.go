package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/textui"
)

const (
	// maxRows bounds a table, but for the rows that it keeps.
	maxRows = 200
	// narrowColumns is the most that fit a phone side by side.
	narrowColumns = 4
)

// Table is text in rows and columns. Its first Labels columns are aligned left, and the rest right.
type Table struct {
	Title  string
	Header []string
	Labels int
	Rows   [][]string
	// Losers counts the first rows that are of users or queues that lose. They stand out, and no cap drops them.
	Losers int
	// Whole has the page list the rows beyond its cap as plain text.
	Whole bool
}

// Capped returns the table with at most so many rows, or as many as it has losers.
func (t Table) Capped(rows int) (capped Table, dropped [][]string) {
	rows = min(len(t.Rows), max(rows, t.Losers))
	t.Rows, dropped = t.Rows[:rows], t.Rows[rows:]
	return t, dropped
}

// tableView is a Table laid out for the template.
type tableView struct {
	Table
	Caption string
	// Wide means that each row becomes a card on a phone.
	Wide bool
	Rest Listing
}

func viewTables(tables []Table) (views []tableView) {
	for _, table := range tables {
		if len(table.Rows) == 0 {
			continue
		}
		table = table.withoutEmptyColumns()
		capped, dropped := table.Capped(maxRows)
		view := tableView{Table: capped, Wide: len(table.Header) > narrowColumns}
		if len(dropped) > 0 {
			view.Caption = fmt.Sprintf("The first %d of %d.", len(capped.Rows), len(table.Rows))
		}
		if len(dropped) > 0 && table.Whole {
			view.Rest = Listing{Title: fmt.Sprintf("The other %d", len(dropped)), Lines: plainRows(table.Header, dropped)}
		}
		views = append(views, view)
	}
	return views
}

// withoutEmptyColumns spares a trace's tables the names of jobs, which it lacks.
func (t Table) withoutEmptyColumns() Table {
	for column := t.Labels - 1; column > 0; column-- {
		if slices.ContainsFunc(t.Rows, func(row []string) bool { return row[column] != "" }) {
			continue
		}
		without := func(row []string) []string { return slices.Concat(row[:column], row[column+1:]) }
		t.Header, t.Labels, t.Rows = without(t.Header), t.Labels-1, slices.Clone(t.Rows)
		for i, row := range t.Rows {
			t.Rows[i] = without(row)
		}
	}
	return t
}

func plainRows(header []string, rows [][]string) string {
	var text strings.Builder
	text.WriteString(strings.Join(header, "\t"))
	for _, row := range rows {
		separator := "\n"
		for _, cell := range row {
			text.WriteString(separator + textui.Safe(cell))
			separator = "\t"
		}
	}
	return text.String()
}
