package textui

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Table lines cells up in columns. It makes every cell Safe, and shows an empty one as "-".
type Table struct {
	rows    [][]string // the header comes first
	columns []column
}

type column struct {
	width int
	right bool
	color func(cell string) Color
}

// NewTable returns a table with these column headings.
func NewTable(header ...string) *Table {
	t := &Table{columns: make([]column, len(header))}
	t.Row(header...)
	return t
}

// AlignRight aligns the columns with these headings to the right, as suits numbers.
func (t *Table) AlignRight(headings ...string) *Table {
	for i, heading := range t.rows[0] {
		t.columns[i].right = t.columns[i].right || slices.Contains(headings, heading)
	}
	return t
}

// Color colours each cell under heading by its text, for example with StateColor.
func (t *Table) Color(heading string, color func(cell string) Color) *Table {
	t.columns[slices.Index(t.rows[0], heading)].color = color
	return t
}

// Row adds a row, with at most one cell for each column.
func (t *Table) Row(cells ...string) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		if cell == "" {
			cell = "-"
		}
		row[i] = Safe(cell)
		t.columns[i].width = max(t.columns[i].width, Width(row[i]))
	}
	t.rows = append(t.rows, row)
}

// Len is the number of rows, not counting the header.
func (t *Table) Len() int { return len(t.rows) - 1 }

// Write prints the table, in colour if w is a terminal.
func (t *Table) Write(w io.Writer) error {
	painter, out := NewPainter(w), bufio.NewWriter(w)
	for n, row := range t.rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			col := t.columns[i]
			padding := strings.Repeat(" ", col.width-Width(cell))
			if n == 0 {
				cell = painter.Paint(Bold, cell)
			} else if col.color != nil {
				cell = painter.Paint(col.color(cell), cell)
			}
			if col.right {
				cell = padding + cell
			} else if i < len(row)-1 {
				cell += padding
			}
			cells[i] = cell
		}
		fmt.Fprintln(out, strings.Join(cells, "  "))
	}
	return out.Flush()
}
