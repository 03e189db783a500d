package lsf

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/internal/textui"
)

// newTable returns a table from groups of headings, which are by turns of text and of numbers.
func newTable(groups ...string) *textui.Table {
	table := textui.NewTable(strings.Fields(strings.Join(groups, " "))...)
	for i := 1; i < len(groups); i += 2 {
		table.AlignRight(strings.Fields(groups[i])...)
	}
	return table
}

// printTable prints a table without colour, since scripts read these even from a terminal.
func (c *call) printTable(table *textui.Table) {
	var text bytes.Buffer
	_ = table.Write(&text) // a Buffer takes everything
	if c.options.has("noheader") {
		_, _ = text.ReadBytes('\n')
	}
	fmt.Fprint(c.out, text.String())
}

// withNumbers returns a row of cells and then numbers.
func withNumbers(cells []string, numbers ...int) []string {
	for _, n := range numbers {
		cells = append(cells, strconv.Itoa(n))
	}
	return cells
}

// printSettings prints pairs of label and value as "LABEL: value", leaving out those without a value.
func (c *call) printSettings(pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			c.printf("%s: %s", pair[0], pair[1])
		}
	}
}

// pick returns the items with the given names, or all of them without names. It complains of each unknown name.
func pick[T any](c *call, items []T, nameOf func(T) string, unknown string) (picked []T, err error) {
	if len(c.args) == 0 || slices.Equal(c.args, []string{"all"}) {
		return items, nil
	}
	for _, name := range c.args {
		if i := slices.IndexFunc(items, func(item T) bool { return nameOf(item) == name }); i >= 0 {
			picked = append(picked, items[i])
		} else {
			c.complainf("%s: %s", name, unknown)
			err = failed
		}
	}
	return picked, err
}
