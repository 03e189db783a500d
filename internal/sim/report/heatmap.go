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
	maxHeatRows = 40
	shades      = 5
	// shadeAway marks hosts that are down or closed, and idle.
	shadeAway = shades + 1
)

// heatMap is a row for each host, shaded by how full it was.
type heatMap struct {
	Rows []heatRow
	// Shades holds the cells of each shade, from idle to shadeAway, as lines along the rows.
	Shades []shape
	Times  []tick
	Width  int
}

type heatRow struct{ Name, Text string }

func (l layout) heatMap(c *cluster) *heatMap {
	names := slices.SortedFunc(maps.Keys(c.hosts), compareHostNames)
	if len(names) == 0 {
		return nil
	}
	m := &heatMap{Times: l.times, Width: l.axis.buckets()}
	paths := make([]strings.Builder, shadeAway+1)
	for group := range slices.Chunk(names, (len(names)+maxHeatRows-1)/maxHeatRows) {
		row, cells := c.heatRow(group)
		for from, to := 0, 0; from < len(cells); from = to {
			for to < len(cells) && cells[to] == cells[from] {
				to++
			}
			fmt.Fprintf(&paths[cells[from]], "M%d %dh%d", from*cellBuckets, len(m.Rows), (to-from)*cellBuckets)
		}
		m.Rows = append(m.Rows, row)
	}
	for shade := range paths {
		m.Shades = append(m.Shades, shape{shadeName(shade), fmt.Sprint("s", shade), paths[shade].String()})
	}
	return m
}

func shadeName(shade int) string {
	switch shade {
	case 0:
		return "idle"
	case shadeAway:
		return "down or closed"
	}
	return fmt.Sprintf("%d to %d%% held", 100*(shade-1)/shades, 100*shade/shades)
}

func (c *cluster) heatRow(group []string) (heatRow, []int) {
	cells := make([]int, c.cells.buckets())
	held, away := make([]float64, len(cells)), make([]float64, len(cells))
	slots, meanHeld := 0, 0.0
	for _, name := range group {
		host := c.hosts[name]
		host.held.addMeans(held)
		host.away.addMeans(away)
		slots, meanHeld = slots+max(host.most, int(host.held.peak)), meanHeld+host.held.mean()
	}
	capacity := float64(max(1, slots))
	for i := range cells {
		const rounding = 1e-4
		cells[i] = min(shades, int(math.Ceil(held[i]/capacity*shades-rounding)))
		if cells[i] == 0 && away[i] > float64(len(group))/2 {
			cells[i] = shadeAway
		}
	}
	row := heatRow{Name: group[0]}
	whole := group[0]
	if len(group) > 1 {
		row.Name = fmt.Sprintf("%s +%d", group[0], len(group)-1)
		whole += " to " + group[len(group)-1]
	}
	row.Text = fmt.Sprintf("%s: %s, %.0f%% used", whole, textui.Count(slots, "slot"), 100*meanHeld/capacity)
	return row, cells
}

// compareHostNames puts host2 before host10.
func compareHostNames(a, b string) int {
	stemA, stemB := strings.TrimRight(a, "0123456789"), strings.TrimRight(b, "0123456789")
	return cmp.Or(strings.Compare(stemA, stemB), cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}
