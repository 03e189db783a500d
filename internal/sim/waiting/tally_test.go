package waiting_test

import (
	"math"
	"testing"
	"time"

	"github.com/myxce/xce/internal/sim/waiting"
	"github.com/myxce/xce/sched"
)

func TestSampledCausesStillAddUpToAllWaiting(t *testing.T) {
	const jobs, from, to = 5000, 1000, 4000
	core, tally := sched.New(), waiting.NewTally(0)
	tally.Bound(int64(from*time.Second), int64(to*time.Second))
	tally.Follow(sched.JobRef{ID: 4})
	want := 0.0
	for id := int64(1); id <= jobs; id++ {
		in := sched.Input{Now: id * int64(time.Second), Changes: []sched.Change{sched.Job{ID: id, Queue: "normal", Slots: 1, Held: id%4 == 0}}}
		out, err := core.Round(in)
		if err != nil {
			t.Fatal(err)
		}
		tally.Observe(core, in, out)
		if from <= id && id < to {
			want += float64(id)
		}
	}
	if split := tally.Split(); !tally.Sampled() || math.Abs(split.Seconds()-want) > 1 || split.Describe(5) != "never 75%, held 25%" {
		t.Errorf("waited %v job-seconds, for %s; want %v, a quarter held, from a sample", split.Seconds(), split.Describe(5), want)
	}
	if own := tally.SplitOf(sched.JobRef{ID: 4}); own.Seconds() != jobs-4 || own.Describe(5) != "held 100%" {
		t.Errorf("job 4 waited %+v, want its whole wait, held", own)
	}
}
