package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/textui"
)

const (
	// maxHeatRows is the most rows of the host timeline. Beyond it, neighbours share a row.
	maxHeatRows = 64
	shades      = 6
	// shadeAway marks hosts that are down or closed, and idle.
	shadeAway = shades + 1
)

// heatMap is a row for each host, shaded by how full it was.
type heatMap struct {
	Rows []heatRow
	// Shades holds the path of each shade, from 1 for nearly idle.
	Shades []shape
	Times  []tick
	Width  int
}

type heatRow struct{ Name, Text string }

func (a timeAxis) heatMap(t *Timeline) *heatMap {
	names := slices.SortedFunc(maps.Keys(t.hosts), compareHostNames)
	if len(names) == 0 {
		return nil
	}
	m := &heatMap{Times: a.marks(), Width: columns}
	paths := make([]strings.Builder, shadeAway+1)
	for group := range slices.Chunk(names, (len(names)+maxHeatRows-1)/maxHeatRows) {
		row, cells := a.heatRow(t, group)
		clear(cells[a.columnsBefore(t.now):]) // A shorter run's hosts are not away once it is over.
		for x, end := 0, 0; x < columns; x = end {
			for end < columns && cells[end] == cells[x] {
				end++
			}
			fmt.Fprintf(&paths[cells[x]], "M%d %dh%dv.88H%dz", x, len(m.Rows), end-x, x)
		}
		m.Rows = append(m.Rows, row)
	}
	for shade := range paths {
		m.Shades = append(m.Shades, shape{fmt.Sprint(shade), paths[shade].String()})
	}
	return m
}

func (a timeAxis) heatRow(t *Timeline, group []string) (heatRow, []int) {
	used, offered := make([]float64, columns), make([]float64, columns)
	slots, slotSeconds := 0, 0.0
	for _, name := range group {
		host := t.hosts[name]
		host.used.addMeans(used, a.span)
		host.total.addMeans(offered, a.span)
		slots, slotSeconds = slots+host.slots, slotSeconds+host.used.integral()
	}
	capacity := float64(max(1, slots))
	cells := make([]int, columns)
	for x := range cells {
		cells[x] = min(shades, int(math.Ceil(used[x]/capacity*shades-0.01)))
		if cells[x] == 0 && offered[x] < capacity/2 {
			cells[x] = shadeAway
		}
	}
	row := heatRow{Name: group[0]}
	whole := group[0]
	if len(group) > 1 {
		row.Name = fmt.Sprintf("%s +%d", group[0], len(group)-1)
		whole += " to " + group[len(group)-1]
	}
	row.Text = fmt.Sprintf("%s: %s, %.0f%% used", whole, textui.Count(slots, "slot"), 100*slotSeconds/capacity/max(t.now.Seconds(), 1e-3))
	return row, cells
}

// compareHostNames puts host2 before host10.
func compareHostNames(a, b string) int {
	stemA, stemB := strings.TrimRight(a, "0123456789"), strings.TrimRight(b, "0123456789")
	return cmp.Or(strings.Compare(stemA, stemB), cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}
