package simdriver_test

import (
	"flag"
	"math"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/sched/adaptive"
	"github.com/myxce/xce/simdriver"
	"github.com/myxce/xce/simdriver/workload"
)

var figures = flag.Bool("figures", false, "measure the adaptive policy and the forecasts on the public traces, which takes minutes")

var figureTraces = []string{"KTH-SP2", "HPC2N", "SDSC-BLUE"}

// publicTrace reads a trace, with the time between arrivals cut to a percentage.
func publicTrace(t *testing.T, name string, percent time.Duration) *simdriver.Workload {
	file, err := os.Open(testDataPath(t, "traces/"+name+".swf.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	trace, err := workload.Read(file)
	if err != nil {
		t.Fatal(err)
	}
	for i := range trace.Jobs {
		trace.Jobs[i].Submit = (trace.Jobs[i].Submit / 100 * percent).Truncate(time.Second)
	}
	return simdriver.NewWorkload(trace)
}

// gains are the figures of adaptive over those of easy.
type gains struct{ wait, slowdown, longest, wide float64 }

func measureGains(t *testing.T, name string, w *simdriver.Workload) gains {
	var all, wide [2]simdriver.Stats
	for i, policy := range []sched.Policy{sched.Easy, sched.Adaptive} {
		result := simulate(t, w, simdriver.Scenario{Policy: policy})
		all[i] = result.Stats()
		wide[i] = result.StatsBy(func(job *simdriver.JobResult) string {
			if 4*job.Slots >= result.Slots {
				return "wide"
			}
			return ""
		})["wide"]
	}
	g := gains{
		wait: all[1].MeanWait.Seconds() / all[0].MeanWait.Seconds(), slowdown: all[1].MeanSlowdown / all[0].MeanSlowdown,
		longest: all[1].MaxWait.Seconds() / all[0].MaxWait.Seconds(), wide: wide[1].MeanWait.Seconds() / wide[0].MeanWait.Seconds(),
	}
	t.Logf("%-9s mean wait %.2f (%.0f s to %.0f s), slowdown %.2f (%.1f to %.1f), longest wait %.2f, wide jobs %.2f", name,
		g.wait, all[0].MeanWait.Seconds(), all[1].MeanWait.Seconds(), g.slowdown, all[0].MeanSlowdown, all[1].MeanSlowdown, g.longest, g.wide)
	if g.longest > 1.5 || g.wide > 1.25 {
		t.Errorf("%s: the longest wait may grow by half, and that of wide jobs by a quarter", name)
	}
	return g
}

func TestAdaptiveShortensTheWaitsOfATrace(t *testing.T) {
	if g := measureGains(t, "KTH-SP2", publicTrace(t, "KTH-SP2", 100)); g.wait > 0.75 || g.slowdown > 0.5 {
		t.Errorf("too little gain: %+v", g)
	}
}

func TestFiguresOfAdaptive(t *testing.T) {
	if !*figures {
		t.Skip("give -figures")
	}
	for _, variant := range []struct {
		name      string
		percent   time.Duration
		unlimited bool
	}{{"as logged", 100, false}, {"closer", 90, false}, {"no run limits", 100, true}, {"closer and no run limits", 90, true}} {
		t.Run(variant.name, func(t *testing.T) {
			wait, slowdown := 1.0, 1.0
			for _, name := range figureTraces {
				w := publicTrace(t, name, variant.percent)
				if variant.unlimited {
					w, _ = w.WithoutRunLimits()
				}
				g := measureGains(t, name, w)
				wait, slowdown = wait*math.Cbrt(g.wait), slowdown*math.Cbrt(g.slowdown)
			}
			t.Logf("geometric means: wait %.3f, slowdown %.3f", wait, slowdown)
			if wait > 0.65 || slowdown > 0.45 {
				t.Error("want at most 0.65 and 0.45")
			}
		})
	}
}

// startByLimits plays a core forward with each job running to its limit, and nothing arriving.
func startByLimits(t *testing.T, cp sched.Checkpoint, ref sched.JobRef) int64 {
	core, _ := sched.Restore(cp, sched.WithAdaptive(adaptive.Strategy()))
	var running []sched.JobStatus
	for job := range core.Jobs() {
		if job.State == "RUN" {
			running = append(running, job)
		}
	}
	for in := (sched.Input{Now: cp.Now}); ; {
		out, err := core.Round(in)
		if err != nil {
			t.Fatal(err)
		}
		for _, d := range out.Decisions {
			if d.Job == ref {
				return in.Now
			}
			job, _ := core.Job(d.Job)
			running = append(running, job)
		}
		in = sched.Input{Now: math.MaxInt64}
		for _, job := range running {
			in.Now = min(in.Now, job.EstimatedEnd)
		}
		running = slices.DeleteFunc(running, func(job sched.JobStatus) bool {
			if job.EstimatedEnd == in.Now {
				in.Changes = append(in.Changes, sched.Finish{Job: job.Ref, Done: true})
			}
			return job.EstimatedEnd == in.Now
		})
	}
}

// checkForecasts judges those of the jobs that waited a minute or more.
func checkForecasts(t *testing.T, name string, policy sched.Policy) {
	const every = 20
	var waited int
	var rows []int
	var byLimits []int64
	result := simulate(t, publicTrace(t, name, 100), simdriver.Scenario{
		Policy: policy, ForecastEvery: every,
		Observe: func(core *sched.Core, _ sched.Input, out sched.Outcome) {
			for _, d := range out.Decisions {
				if d.Kind != sched.Pend {
					continue
				}
				if waited%every == 0 {
					rows, byLimits = append(rows, int(d.Job.ID-1)), append(byLimits, startByLimits(t, core.Checkpoint(), d.Job))
				}
				waited++
			}
		},
	})
	var errors, plainErrors []time.Duration
	var early, late float64
	for i, forecast := range result.Forecasts {
		job := &result.Jobs[rows[i]]
		if job.Job != forecast.Job || forecast.Unknown != "" {
			t.Fatalf("job %s has the forecast %+v", job.Job, forecast)
		}
		if job.Wait() < time.Minute {
			continue
		}
		start := result.Origin.Add(job.Start)
		errors = append(errors, start.Sub(forecast.Likely).Abs())
		plainErrors = append(plainErrors, start.Sub(time.Unix(0, byLimits[i])).Abs())
		if start.Before(forecast.Earliest) {
			early++
		} else if start.After(forecast.Latest) {
			late++
		}
	}
	slices.Sort(errors)
	slices.Sort(plainErrors)
	n := len(errors)
	ratio, inRange := errors[n/2].Seconds()/plainErrors[n/2].Seconds(), 1-(early+late)/float64(n)
	t.Logf("%d jobs: median error %.0f s, %.2f of the %.0f s from run limits; %.1f%% in range, %.1f%% before it", n,
		errors[n/2].Seconds(), ratio, plainErrors[n/2].Seconds(), 100*inRange, 100*early/float64(n))
	if ratio > 0.5 || inRange < 0.75 || inRange > 0.9 {
		t.Error("want at most half the error, and 75 to 90% in range")
	}
}

func TestFiguresOfForecasts(t *testing.T) {
	if !*figures {
		t.Skip("give -figures")
	}
	for _, policy := range []sched.Policy{sched.Easy, sched.Adaptive} {
		for _, name := range figureTraces {
			t.Run(string(policy)+"/"+name, func(t *testing.T) { checkForecasts(t, name, policy) })
		}
	}
}
