package simdriver_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
	"github.com/myxce/xce/simdriver/workload"
)

// burstyTrace has more demand than slots, between lulls of up to some days.
func burstyTrace(seed uint64, size, procs int) *simdriver.Workload {
	random := rand.New(rand.NewPCG(seed, 0))
	jobs := make([]workload.Job, size)
	var submit time.Duration
	for i := range jobs {
		submit += time.Duration(random.IntN(3)) * time.Minute
		if random.IntN(12) == 0 {
			submit += time.Duration(random.IntN(1+1<<random.IntN(14))) * time.Minute
		}
		run := time.Duration(1+random.IntN(1<<random.IntN(9))) * time.Minute
		jobs[i] = workload.Job{
			ID: int64(i), User: fmt.Sprint("u", random.IntN(3)), Queue: []string{"low", "low", "high", "gone"}[random.IntN(4)],
			Slots: 1 + random.IntN(procs), Submit: submit, Run: run, Limit: run * time.Duration(1+random.IntN(3)),
		}
	}
	return simdriver.NewWorkload(&workload.Trace{Format: workload.SWF, Hosts: []workload.Host{{Name: "host", Slots: procs}}, Jobs: jobs})
}

func TestStretchesGiveTheResultOfOneRun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		procs := rapid.IntRange(2, 8).Draw(t, "procs")
		w := burstyTrace(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(128, 400).Draw(t, "jobs"), procs)
		w = spread(t, w, rapid.IntRange(1, procs).Draw(t, "hosts"))
		low, high := sched.Queue{Name: "low"}, sched.Queue{Name: "high", Priority: 9}
		var config sched.Config
		for _, feature := range rapid.SliceOfN(rapid.IntRange(0, 7), 0, 4).Draw(t, "features") {
			switch feature {
			case 0:
				low.Shares = []sched.Share{{Holder: "default", Shares: 1}}
			case 1:
				config.ShareFactors = &sched.ShareFactors{CPUTime: resmgr.One, History: 5 * time.Minute}
			case 2:
				high.Preempts = []string{"low"}
			case 3:
				low.RequeuePreempted = true
			case 4:
				low.RunWindow = "6:00-20:00"
			case 5:
				low.DefaultRunLimit, high.MaxRunLimit = time.Hour, 3*time.Hour
			case 6, 7:
				caps := []resmgr.NameValue{{Name: "slots", Value: resmgr.Int(int64(procs + 6 - feature))}}
				config.Limits = []sched.Limit{{Name: "each", PerUser: true, Caps: caps}}
			}
		}
		config.Queues = []sched.Queue{low, high}
		scenario := simdriver.Scenario{
			Policy:     rapid.SampledFrom([]sched.Policy{sched.Easy, sched.FCFS, sched.Greedy}).Draw(t, "policy"),
			EditConfig: func(sched.Config) sched.Config { return config },
			Since:      time.Unix(rapid.Int64Range(0, 1e6).Draw(t, "since"), 0),
		}
		want := simulate(t, w, scenario)
		scenario.Cores = rapid.IntRange(2, 5).Draw(t, "cores")
		if diff := cmp.Diff(want, simulate(t, w, scenario), cmp.Comparer(func(a, b simdriver.JobResult) bool { return a == b })); diff != "" {
			t.Fatalf("(-one run +stretches):\n%.2000s", diff)
		}
	})
}

func TestStretchesSaveTheWorkOfOneRun(t *testing.T) {
	const size = 4000
	edits, last := 0, 0
	simulate(t, burstyTrace(1, size, 8), simdriver.Scenario{
		Cores: 4,
		EditJob: func(job sched.Job, _ simdriver.Use) sched.Job {
			edits++
			return job
		},
		Progress: func(ended, _ int) { last = ended },
	})
	if edits <= size || edits > size*5/4 || last != size {
		t.Errorf("%d jobs were simulated %d times, and the progress ended at %d", size, edits, last)
	}
}
