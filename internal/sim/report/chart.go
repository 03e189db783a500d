package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// Charts are drawn in a box of columns by chartHeight, which the page stretches to fit.
const (
	columns     = 240
	chartHeight = 1000
	// hoverColumns is how many columns share a tooltip.
	hoverColumns = 2
)

// curve is a named quantity's mean in each column.
type curve struct {
	name  string
	means []float64
}

// plot is areas stacked on each other, perhaps under a line for their limit.
type plot struct {
	areas []curve
	limit *curve
	end   time.Duration
}

// chart is a plot drawn to a scale.
type chart struct {
	Areas         []shape
	Limit         *shape
	Times, Values []tick
	Hovers        []hover
	Width, Height int
}

type shape struct{ Name, Path string }

type hover struct {
	X, Width int
	Text     string
}

func (a timeAxis) curve(name string, parts ...*series) curve {
	c := curve{name: name, means: make([]float64, columns)}
	for _, part := range parts {
		part.addMeans(c.means, a.span)
	}
	return c
}

// columnsBefore counts the columns that lie wholly before a time.
func (a timeAxis) columnsBefore(end time.Duration) int {
	return min(columns, int(float64(end)/float64(a.span)*columns))
}

func (a timeAxis) usePlot(u *use, limitName string) plot {
	limit := a.curve(limitName, &u.total)
	return plot{areas: []curve{a.curve("in use", &u.used)}, limit: &limit, end: u.total.since}
}

// tops returns the upper edge of each area.
func (p plot) tops() [][]float64 {
	var tops [][]float64
	below := make([]float64, columns)
	for _, area := range p.areas {
		below = slices.Clone(below)
		for i, mean := range area.means {
			below[i] += mean
		}
		tops = append(tops, below)
	}
	return tops
}

func (p plot) most() float64 {
	most := 0.0
	for _, top := range p.tops() {
		most = max(most, slices.Max(top))
	}
	if p.limit != nil {
		most = max(most, slices.Max(p.limit.means))
	}
	return most
}

func (a timeAxis) draw(p plot, most float64) *chart {
	c := &chart{Times: a.marks(), Width: columns, Height: chartHeight}
	var scale float64
	scale, c.Values = valueMarks(most)
	floor := ""
	for i, top := range p.tops() {
		// Filled by the even-odd rule, the outline of this area and the one below leaves just the band between.
		outline := fmt.Sprintf("M0 %d%sV%dZ", chartHeight, steps(top, scale), chartHeight)
		c.Areas, floor = append(c.Areas, shape{p.areas[i].name, outline + floor}), outline
	}
	curves := p.areas
	if p.limit != nil {
		line := p.limit.means[:max(1, a.columnsBefore(p.end))] // It stops where a shorter run does.
		c.Limit = &shape{p.limit.name, fmt.Sprintf("M0 %d%s", height(line[0], scale), steps(line, scale))}
		curves = append(slices.Clone(curves), *p.limit)
	}
	for x := 0; x < columns; x += hoverColumns {
		c.Hovers = append(c.Hovers, hover{x, hoverColumns, a.describe(curves, x)})
	}
	return c
}

func height(value, scale float64) int { return int(math.Round(chartHeight * (1 - value/scale))) }

// steps is the path along the tops of the columns, from left to right.
func steps(values []float64, scale float64) string {
	var path strings.Builder
	for x, value := range values {
		if y := height(value, scale); x+1 == len(values) || y != height(values[x+1], scale) {
			fmt.Fprintf(&path, "V%dH%d", y, x+1)
		}
	}
	return path.String()
}

func (a timeAxis) describe(curves []curve, x int) string {
	text := a.moment(a.span / columns * time.Duration(x))
	for _, c := range curves {
		sum := 0.0
		for _, mean := range c.means[x : x+hoverColumns] {
			sum += mean
		}
		text += "\n" + shortName(c.name) + ": " + number(sum/hoverColumns)
	}
	return text
}
