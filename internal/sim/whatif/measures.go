package whatif

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/simdriver"
)

// headline is what the measures are read from. It counts every job, whether it ran or not.
type headline struct {
	simdriver.Totals
	utilisation float64
	elastic     bool
	hostHours   float64
}

// measure is one headline figure. Its value may be infinite.
type measure struct {
	label     string
	value     func(headline) float64
	show      func(float64) string
	inSeconds bool
}

var (
	jobsRun     = measure{"Jobs run", func(h headline) float64 { return float64(h.Ran) }, showCount, false}
	utilisation = measure{"Utilisation", func(h headline) float64 { return h.utilisation }, showShare, false}
	// jobsNotRun are shown only where there are any.
	jobsNotRun = []measure{
		{"Never run", func(h headline) float64 { return float64(h.NeverRun) }, showCount, false},
		{"Still waiting", func(h headline) float64 { return float64(h.StillWaiting) }, showCount, false},
		{"Killed waiting", func(h headline) float64 { return float64(h.KilledWaiting) }, showCount, false},
	}
	waitMeasures = []measure{
		{"Mean wait", func(h headline) float64 { return seconds(h.MeanWait) }, showSeconds, true},
		{"Median wait", func(h headline) float64 { return seconds(h.MedianWait) }, showSeconds, true},
		{"p95 wait", func(h headline) float64 { return seconds(h.P95Wait) }, showSeconds, true},
		{"Longest wait", func(h headline) float64 { return seconds(h.MaxWait) }, showSeconds, true},
	}
	hostHours     = measure{"Host hours", func(h headline) float64 { return h.hostHours }, showHours, false}
	otherMeasures = []measure{
		{"Bounded slowdown", func(h headline) float64 { return h.MeanSlowdown }, showRatio, false},
		utilisation,
		{"Makespan", func(h headline) float64 { return seconds(h.Makespan) }, showSeconds, true},
	}
)

// countsFor lists the counts of jobs to show for headlines that stand side by side.
func countsFor(headlines ...headline) []measure {
	counts := []measure{jobsRun}
	for _, m := range jobsNotRun {
		if slices.ContainsFunc(headlines, func(h headline) bool { return m.value(h) > 0 }) {
			counts = append(counts, m)
		}
	}
	return counts
}

func measuresFor(headlines ...headline) []measure {
	measures := slices.Concat(countsFor(headlines...), waitMeasures, otherMeasures)
	if slices.ContainsFunc(headlines, func(h headline) bool { return h.elastic }) {
		measures = append(measures, hostHours)
	}
	return measures
}

// contrast is a table's row: the label, both values and the step between them.
func (m measure) contrast(from, to headline) []string {
	a, b := m.value(from), m.value(to)
	return []string{m.label, m.show(a), m.show(b), showChange(a, b, m.show)}
}

func seconds(d time.Duration) float64 {
	if d == simdriver.Unbounded {
		return math.Inf(1)
	}
	return d.Seconds()
}

func isUnbounded(value float64) bool { return math.IsInf(value, 1) }

func showCount(n float64) string { return strconv.Itoa(int(n)) }
func showShare(s float64) string { return strconv.FormatFloat(100*s, 'f', 1, 64) + "%" }

// showHours keeps a short trial from reading as nothing.
func showHours(hours float64) string {
	if hours < 0.1 {
		return strconv.FormatFloat(hours, 'f', 4, 64)
	}
	return showRatio(hours)
}

func showRatio(r float64) string {
	if isUnbounded(r) {
		return textui.Wait(simdriver.Unbounded)
	}
	return strconv.FormatFloat(r, 'f', 2, 64)
}

func showSeconds(s float64) string {
	if isUnbounded(s) {
		return textui.Wait(simdriver.Unbounded)
	}
	return textui.Duration(time.Duration(s * float64(time.Second)).Round(time.Millisecond))
}

// showChange is the step from a to b, with its sign. There is none between two unbounded values.
func showChange(a, b float64, show func(float64) string) string {
	if isUnbounded(a) && isUnbounded(b) {
		return ""
	}
	switch step := show(max(a, b) - min(a, b)); {
	case step == show(0) || step == "0ms":
		return "same"
	case b > a:
		return "+" + step
	default:
		return "-" + step
	}
}
