package report

import (
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/myxce/xce/sched"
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

func TestSampledCausesStillAddUpToAllWaiting(t *testing.T) {
	core, tally := sched.New(), causeTally{waited: map[sched.Reason]float64{}, effort: exactEffort + 1}
	want := 0.0
	for id := 1; id <= 5000; id++ {
		job := sched.Job{ID: int64(id), Queue: "normal", Slots: 1, Held: id%4 == 0}
		if _, err := core.Round(sched.Input{Changes: []sched.Change{job}}); err != nil {
			t.Fatal(err)
		}
		tally.update(core, id, true)
		tally.advance(time.Second)
		want += float64(id)
	}
	if held := tally.waited[sched.Reason{Cause: sched.CauseHeld}]; math.Abs(tally.total-want) > 1 || math.Abs(held/want-0.25) > 0.01 {
		t.Errorf("waited %v job-seconds, %v of them held; want %v, a quarter held", tally.total, held, want)
	}
}
