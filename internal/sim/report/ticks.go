package report

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/internal/textui"
)

const (
	// maxTicks is the most labels on a time axis. A narrow chart hides every other one.
	maxTicks = 7
	// leastTickGap is in buckets.
	leastTickGap = 4
)

// tick is a label at a percentage of an axis's length.
type tick struct{ At, Label string }

// mark is a round time, at a position in buckets.
type mark struct {
	at    float64
	label string
}

func (m mark) MarshalJSON() ([]byte, error) { return json.Marshal([]any{m.at, m.label}) }

// markStep is a distance between marks. On a calendar it is so many months, if those are set.
type markStep struct {
	length time.Duration
	months int
}

var markSteps = []markStep{
	{5 * time.Millisecond, 0}, {10 * time.Millisecond, 0}, {20 * time.Millisecond, 0}, {50 * time.Millisecond, 0},
	{100 * time.Millisecond, 0}, {200 * time.Millisecond, 0}, {500 * time.Millisecond, 0},
	{time.Second, 0}, {2 * time.Second, 0}, {5 * time.Second, 0}, {10 * time.Second, 0}, {15 * time.Second, 0}, {30 * time.Second, 0},
	{time.Minute, 0}, {2 * time.Minute, 0}, {5 * time.Minute, 0}, {10 * time.Minute, 0}, {15 * time.Minute, 0}, {30 * time.Minute, 0},
	{time.Hour, 0}, {2 * time.Hour, 0}, {3 * time.Hour, 0}, {6 * time.Hour, 0}, {12 * time.Hour, 0},
	{day, 0}, {2 * day, 0}, {4 * day, 0}, {7 * day, 0}, {14 * day, 0},
	{30 * day, 1}, {60 * day, 2}, {90 * day, 3}, {180 * day, 6},
	{360 * day, 12}, {720 * day, 24}, {1800 * day, 60}, {3600 * day, 120}, {9000 * day, 300},
}

// floor returns the last mark at or before t. Weeks begin on Monday, as the zero Time does.
func (a Axis) floor(t time.Time, step markStep) time.Time {
	switch {
	case !a.dated:
		return t.Add(-time.Duration(t.UnixNano()) % step.length)
	case step.months == 0:
		return t.Truncate(step.length)
	}
	month := 12*t.Year() + int(t.Month()) - 1
	return time.Date(0, time.Month(month-month%step.months+1), 1, 0, 0, 0, 0, time.UTC)
}

func (a Axis) next(t time.Time, step markStep) time.Time {
	if a.dated && step.months > 0 {
		return t.AddDate(0, step.months, 0)
	}
	return t.Add(step.length)
}

func (a Axis) label(t time.Time, step markStep) string {
	switch {
	case !a.dated:
		return elapsedLabel(time.Duration(t.UnixNano()), step.length)
	case step.months >= 12:
		return t.Format("2006")
	case step.months > 0:
		return t.Format("Jan 2006")
	case t.Equal(t.Truncate(day)):
		return t.Format("2 Jan")
	case step.length >= 6*time.Hour:
		return t.Format("Mon 15:04") // A narrow chart may hide each label that has a date.
	case step.length >= time.Minute:
		return t.Format("15:04")
	case step.length >= time.Second:
		return t.Format(time.TimeOnly)
	}
	return t.Format("04:05.000")
}

func elapsedLabel(elapsed, step time.Duration) string {
	switch {
	case step >= day:
		return strconv.Itoa(int(elapsed/day)) + "d"
	case step >= time.Hour, step >= time.Minute && elapsed < day, step >= time.Second && elapsed < time.Hour:
		return textui.Duration(elapsed)
	case step >= time.Minute:
		return strings.TrimSuffix(elapsed.String(), "0s")
	}
	return elapsed.String()
}

// marks returns those of each step that any zoom can need, the closest first.
func (a Axis) marks() (levels [][]mark) {
	for _, step := range markSteps {
		if int64(step.length) < leastTickGap*a.width {
			continue
		}
		level := []mark{}
		for t := a.floor(a.clock(a.origin), step); !t.After(a.clock(a.to)); t = a.next(t, step) {
			if at := float64(t.Sub(a.clock(a.origin))) / float64(a.width); at >= 0 {
				level = append(level, mark{math.Round(100*at) / 100, a.label(t, step)})
			}
		}
		levels = append(levels, level)
		if len(level) <= maxTicks {
			break
		}
	}
	return levels
}

// timeTicks are those of the whole axis.
func (a Axis) timeTicks() (ticks []tick) {
	levels := a.marks()
	for _, m := range levels[len(levels)-1] {
		ticks = append(ticks, tick{percent(m.at / float64(a.buckets())), m.label})
	}
	return ticks
}

// valueTicks returns a round number at or above most, and the ticks up to it.
func valueTicks(most float64, u unit) (top float64, ticks []tick) {
	most = max(most, 1)
	step := math.Pow(10, math.Floor(math.Log10(most/4)))
	factors := []float64{1, 2, 5, 10}
	step = max(1, step*factors[slices.IndexFunc(factors, func(factor float64) bool { return most/(step*factor) <= 5 })])
	top = math.Ceil(most/step) * step
	for value := 0.0; value <= top; value += step {
		ticks = append(ticks, tick{percent(1 - value/top), number(value) + u.Suffix})
	}
	return top, ticks
}

func percent(share float64) string { return strconv.FormatFloat(100*share, 'f', 2, 64) + "%" }
