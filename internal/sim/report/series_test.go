package report

import (
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func drawAxis(t *rapid.T) Axis {
	zone := time.FixedZone("", 1800*rapid.IntRange(-24, 24).Draw(t, "zone"))
	start := time.Unix(rapid.SampledFrom([]int64{0, 12345, 843480031, 1772409600}).Draw(t, "start"), 0).In(zone)
	lasts := time.Duration(math.Pow(10, rapid.Float64Range(0, 18).Draw(t, "digits")))
	return NewAxis(start, start, start.Add(lasts))
}

func TestSeriesKeepsItsIntegralAndPeakWithinThePeriod(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		axis := drawAxis(t)
		s, length := series{grid: &axis.grid}, axis.to-axis.from
		now, want, peak := axis.from-length/8, 0.0, 0.0
		for now < axis.to {
			level, next := float64(rapid.IntRange(0, 1000).Draw(t, "level")), now+length/rapid.Int64Range(2, 50).Draw(t, "part")
			s.set(now, 5000) // A level that lasts no time is no peak.
			s.set(now, level)
			if inside := min(next, axis.to) - max(now, axis.from); inside > 0 {
				want, peak = want+level*time.Duration(inside).Seconds(), max(peak, level)
			}
			now = next
		}
		means, drawn := make([]float64, axis.buckets()), 0.0
		s.addMeans(means)
		for i, mean := range means {
			drawn += mean * axis.covered(i).Seconds()
		}
		if math.Abs(s.integral-want) > want/1e4 || math.Abs(drawn-want) > want/1e4 || s.peak != peak || float64(slices.Max(append(s.peaks, 0))) != peak {
			t.Fatalf("the integral is %v, the drawn area %v and the peak %v; want %v and %v", s.integral, drawn, s.peak, want, peak)
		}
	})
}
