package report

import (
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestSeriesKeepsItsIntegralAsItWidens(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var s series
		now, want := time.Duration(0), 0.0
		for range rapid.IntRange(1, 40).Draw(t, "steps") {
			level := float64(rapid.IntRange(0, 1000).Draw(t, "level"))
			lasts := time.Duration(rapid.Int64Range(1, int64(400*day)).Draw(t, "lasts"))
			s.set(now, level)
			now, want = now+lasts, want+level*lasts.Seconds()
		}
		s.extend(now)

		means, drawn := make([]float64, columns), 0.0
		s.addMeans(means, now)
		for _, mean := range means {
			drawn += mean * now.Seconds() / columns
		}
		if math.Abs(s.integral()-want) > want/1e4 || math.Abs(drawn-want) > want/1e4 {
			t.Fatalf("the integral is %v and the drawn area %v, want %v", s.integral(), drawn, want)
		}
	})
}
