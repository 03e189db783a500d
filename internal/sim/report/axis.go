package report

import (
	"math"
	"strconv"
	"time"

	"github.com/myxce/xce/internal/textui"
)

const day = 24 * time.Hour

// tick is a label at a percentage of an axis's length.
type tick struct {
	At    string
	Label string
}

// timeAxis is the span that all charts share.
type timeAxis struct {
	start time.Time
	span  time.Duration
	ticks int
}

func newTimeAxis(runs []Run, zone *time.Location) timeAxis {
	axis := timeAxis{span: time.Millisecond, ticks: max(3, 10/max(1, len(runs)))}
	for _, run := range runs {
		axis.start, axis.span = time.Unix(0, run.Timeline.start).In(zone), max(axis.span, run.Timeline.now)
	}
	return axis
}

// dated is false for a trace that does not say when it began.
func (a timeAxis) dated() bool { return a.start.Year() > 1980 }

func (a timeAxis) period() string {
	if !a.dated() {
		return textui.Duration(a.span)
	}
	return textui.Duration(a.span) + " from " + a.start.Format("Mon 2 Jan 2006, 15:04:05 -07:00")
}

// moment names a time exactly enough for a tooltip.
func (a timeAxis) moment(at time.Duration) string {
	switch {
	case !a.dated():
		return textui.Duration(at)
	case a.span < time.Minute:
		return a.start.Add(at).Format("15:04:05.00")
	}
	return a.start.Add(at).Format(time.DateTime)
}

var timeSteps = []struct {
	step   time.Duration
	layout string
}{
	{10 * time.Millisecond, "15:04:05.00"}, {50 * time.Millisecond, "15:04:05.00"},
	{200 * time.Millisecond, "15:04:05.0"}, {500 * time.Millisecond, "15:04:05.0"},
	{time.Second, time.TimeOnly}, {2 * time.Second, time.TimeOnly}, {5 * time.Second, time.TimeOnly},
	{15 * time.Second, time.TimeOnly}, {30 * time.Second, time.TimeOnly},
	{time.Minute, "15:04"}, {2 * time.Minute, "15:04"}, {5 * time.Minute, "15:04"}, {15 * time.Minute, "15:04"},
	{30 * time.Minute, "15:04"}, {time.Hour, "15:04"}, {2 * time.Hour, "15:04"},
	{6 * time.Hour, "Mon 15:04"}, {12 * time.Hour, "Mon 15:04"},
	{day, "2 Jan"}, {2 * day, "2 Jan"}, {7 * day, "2 Jan"}, {14 * day, "2 Jan"},
	{30 * day, "2 Jan 06"}, {61 * day, "Jan 2006"}, {183 * day, "Jan 2006"}, {365 * day, "Jan 2006"},
	{5 * 365 * day, "2006"}, {25 * 365 * day, "2006"},
}

func (a timeAxis) marks() []tick {
	unit := timeSteps[len(timeSteps)-1]
	for _, candidate := range timeSteps {
		if a.span/candidate.step < time.Duration(a.ticks) {
			unit = candidate
			break
		}
	}
	var first time.Duration
	if a.dated() {
		_, offset := a.start.Zone()
		round := min(unit.step, day)
		first = (round - (time.Duration(a.start.UnixNano())+time.Duration(offset)*time.Second)%round) % round
	}
	var ticks []tick
	for at := first; at <= a.span-a.span/25; at += unit.step {
		label := textui.Duration(at)
		if a.dated() {
			label = a.start.Add(at).Format(unit.layout)
		}
		ticks = append(ticks, tick{percent(float64(at) / float64(a.span)), label})
	}
	return ticks
}

// valueMarks returns a round number at or above most, and the ticks up to it.
func valueMarks(most float64) (top float64, ticks []tick) {
	most = max(most*0.999, 1) // Rounding may have lifted a full cluster a hair above its size.
	step := math.Pow(10, math.Floor(math.Log10(most/4)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if most/(step*factor) <= 5 {
			step = max(1, step*factor)
			break
		}
	}
	top = math.Ceil(most/step) * step
	for value := 0.0; value <= top; value += step {
		ticks = append(ticks, tick{percent(1 - value/top), number(value)})
	}
	return top, ticks
}

func percent(share float64) string { return strconv.FormatFloat(100*share, 'f', 2, 64) + "%" }

// number shows at most one decimal, and k or M for large values.
func number(value float64) string {
	suffix := ""
	switch {
	case value >= 1e6:
		value, suffix = value/1e6, "M"
	case value >= 1e4:
		value, suffix = value/1e3, "k"
	}
	return strconv.FormatFloat(math.Round(value*10)/10, 'f', -1, 64) + suffix
}
