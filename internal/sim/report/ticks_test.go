package report

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestATickStandsWhereItsLabelBegins(t *testing.T) {
	start := time.Date(1996, 9, 23, 14, 0, 31, 0, time.FixedZone("", 3600))
	axis := NewAxis(start, start, start.AddDate(0, 11, 0))
	marks := axis.marks()
	for _, m := range marks[len(marks)-1] {
		want, err := time.Parse("Jan 2006", m.label)
		if got := axis.clock(axis.origin + int64(m.at*float64(axis.width))); err != nil || got.Sub(want).Abs() > time.Hour {
			t.Errorf("the tick %q marks %s", m.label, got)
		}
	}
}

func TestAnyAxisHasFewColumnsAndDistinctTicks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		axis := drawAxis(t)
		columns, ticks := axis.columns(), axis.timeTicks()
		if len(columns) > maxColumns+1 || columns[0].from != 0 || columns[len(columns)-1].to != axis.buckets() || axis.buckets() > maxBuckets {
			t.Fatalf("%d buckets make the columns %v", axis.buckets(), columns)
		}
		if len(ticks) > maxTicks || len(ticks) < 2 && axis.buckets() > 10 {
			t.Fatalf("%s has the ticks %v", axis.period(), ticks)
		}
		for i := 1; i < len(ticks); i++ {
			if ticks[i].Label == ticks[i-1].Label {
				t.Fatalf("%s has the ticks %v", axis.period(), ticks)
			}
		}
	})
}

func TestValueAxesHaveUnits(t *testing.T) {
	for megabytes, want := range map[float64]string{900: "1,000 MB", 1536: "2 GB", 2 << 20: "2 TB"} {
		u := memoryUnit("scratch", megabytes)
		if _, ticks := valueTicks(megabytes/u.size, u); ticks[len(ticks)-1].Label != want {
			t.Errorf("%v MB has the ticks %v, want up to %s", megabytes, ticks, want)
		}
	}
}
