package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/internal/textui"
)

// chartHeight is that of the box in which charts are drawn, a unit wide for each bucket. The page stretches it to fit.
const chartHeight = 1000

// curve is a named quantity in each bucket. It stops where its run does.
type curve struct {
	Name   string `json:"name"`
	Values values `json:"values"`
	// Class gives it its colour.
	Class string `json:"-"`
}

type values []float64

// MarshalText lists the values, with "7*3" for three sevens.
func (v values) MarshalText() (text []byte, _ error) {
	for from, to := 0, 0; from < len(v); from = to {
		for to < len(v) && v[to] == v[from] {
			to++
		}
		if from > 0 {
			text = append(text, ' ')
		}
		text = strconv.AppendFloat(text, v[from], 'f', -1, 64)
		if to-from > 1 {
			text = fmt.Appendf(text, "*%d", to-from)
		}
	}
	return text, nil
}

func (v values) in(s span) values { return v[min(s.from, len(v)):min(s.to, len(v))] }

func (v values) mean() float64 {
	sum := 0.0
	for _, value := range v {
		sum += value
	}
	return sum / float64(len(v))
}

func (v values) most() float64 { return slices.Max(v) }

// meanCurve is the sum of some series of one timeline.
func (t *Timeline) meanCurve(name, class string, u unit, parts ...*series) curve {
	means := make(values, t.grid.buckets())
	for _, part := range parts {
		part.addMeans(means)
	}
	for i := range means {
		means[i] = rounded(means[i] / u.size)
	}
	return curve{Name: shortName(name), Class: class, Values: means}
}

// less returns what is left of a curve after some others.
func (c curve) less(others ...curve) curve {
	for i := range c.Values {
		for _, other := range others {
			c.Values[i] -= other.Values[i]
		}
		c.Values[i] = rounded(max(0, c.Values[i]))
	}
	return c
}

func (c curve) isZero() bool {
	return !slices.ContainsFunc(c.Values, func(v float64) bool { return v > 0 })
}

// shortName suits a name that every tooltip repeats.
func shortName(name string) string { return textui.Truncate(textui.Safe(name), 60) }

// plot is means stacked on each other, before the peaks of their sum, and under lines for their limits.
// The page's script gets it as JSON, and draws it again as draw does.
type plot struct {
	Unit  unit    `json:"unit"`
	Areas []curve `json:"areas"`
	Lines []curve `json:"lines"`
	Peaks values  `json:"peaks"`

	sum *series
}

func newPlot(u unit, sum *series) *plot {
	p := &plot{Unit: u, Areas: []curve{}, Lines: []curve{}, Peaks: make(values, sum.grid.buckets()), sum: sum}
	for i, peak := range sum.finished().peaks {
		p.Peaks[i] = rounded(float64(peak) / u.size)
	}
	return p
}

// addIfAny stacks an area unless it is empty.
func (p *plot) addIfAny(area curve) {
	if !area.isZero() {
		p.Areas = append(p.Areas, area)
	}
}

func (p *plot) most() (most float64) {
	for i, peak := range p.Peaks {
		most = max(most, peak)
		for _, line := range p.Lines {
			most = max(most, line.Values[i])
		}
	}
	return most
}

// chart is a plot drawn to a scale.
type chart struct {
	Plot *plot
	// Summary has the mean and the peak.
	Summary       string
	Peaks         string
	Areas, Lines  []shape
	Times, Values []tick
	Hovers        []hover
	Width, Height int
}

type shape struct{ Name, Class, Path string }

type hover struct {
	X, Width int
	Text     string
}

func (l layout) draw(p *plot, most float64) *chart {
	c := &chart{Plot: p, Summary: l.summarize(p), Times: l.times, Width: l.axis.buckets(), Height: chartHeight}
	var top float64
	top, c.Values = valueTicks(most, p.Unit)
	columns := slices.DeleteFunc(l.axis.columns(), func(s span) bool { return s.from >= len(p.Peaks) })
	heights := make([]float64, len(columns))
	trace := func(start string, measure func(i int, s span) float64) string {
		for i, s := range columns {
			columns[i].to, heights[i] = min(s.to, len(p.Peaks)), measure(i, s)
		}
		return steps(start, columns, heights, top)
	}
	const floor = "V1000Z"
	c.Peaks = trace("M0 1000V", func(_ int, s span) float64 { return p.Peaks.in(s).most() }) + floor
	for _, line := range p.Lines {
		c.Lines = append(c.Lines, shape{line.Name, line.Class, trace("M0 ", func(_ int, s span) float64 { return line.Values.in(s).mean() })})
	}
	clear(heights)
	below := ""
	for _, area := range p.Areas {
		// Filled by the even-odd rule, the outline of this area and the one below leaves just the band between.
		outline := trace("M0 1000V", func(i int, s span) float64 { return heights[i] + area.Values.in(s).mean() }) + floor
		c.Areas, below = append(c.Areas, shape{area.Name, area.Class, outline + below}), outline
	}
	for _, s := range columns {
		c.Hovers = append(c.Hovers, hover{s.from, s.to - s.from, l.axis.describe(s) + p.describe(s)})
	}
	return c
}

// steps is the path along the tops of the columns, from left to right.
func steps(start string, columns []span, heights []float64, top float64) string {
	y := func(i int) int { return int(math.Round(chartHeight * (1 - heights[i]/top))) }
	if len(columns) == 0 {
		return "M0 0"
	}
	var path strings.Builder
	for i, s := range columns {
		if i+1 == len(columns) || y(i) != y(i+1) {
			fmt.Fprintf(&path, "%s%dH%d", start, y(i), s.to)
			start = "V"
		}
	}
	return path.String()
}

func (p *plot) describe(s span) string {
	text := "\npeak: " + number(p.Peaks.in(s).most()) + cmp.Or(p.Unit.Suffix, " "+p.Unit.Name)
	for _, area := range p.Areas {
		if mean := rounded(area.Values.in(s).mean()); mean > 0 {
			text += "\n" + area.Name + ", mean: " + number(mean) + p.Unit.Suffix
		}
	}
	for _, line := range p.Lines {
		text += "\n" + line.Name + ": " + number(line.Values.in(s).mean()) + p.Unit.Suffix
	}
	return text
}

func (l layout) summarize(p *plot) string {
	if p.sum.peak == 0 {
		return "None in this period."
	}
	show := func(value float64) string { return number(value/p.Unit.size) + p.Unit.Suffix }
	return fmt.Sprintf("Mean %s, peak %s at %s", show(p.sum.mean()), show(p.sum.peak), l.axis.moment(p.sum.peakAt))
}
