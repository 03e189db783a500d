//go:build linux

package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/sched"
)

// pipelineCost is what a controller takes for some jobs, from their submission to their end.
type pipelineCost struct {
	took  time.Duration
	bytes float64
}

// runPipeline submits jobs one by one, and then starts them all. It takes the memory while they wait.
// Without depends, the same jobs wait for nothing.
func runPipeline(b *testing.B, count int, describe func(n int) (name, dependency string), depends bool) (cost pipelineCost) {
	c := clustertest.Start(b, clustertest.Options{Config: "hosts: [{match: default, slots: 1}]"})
	defer c.Controller.Kill()
	first := plainJob(c)
	first.Name, _ = describe(0)
	first.Command = "until [ -e go ]; do sleep 0.1; done"
	empty := residentBytes(b, c.Controller.PID(), "RssAnon")
	cost.took = timed(func() {
		receipt, err := c.Client.Submit(b.Context(), first)
		check(b, err)
		for n, job := 1, plainJob(c); n < count; n++ {
			job.Name, job.Dependency = describe(n)
			if !depends {
				job.Dependency = ""
			}
			receipt, err = c.Client.Submit(b.Context(), job)
			check(b, err)
		}
		cost.bytes = residentBytes(b, c.Controller.PID(), "RssAnon") - empty
		check(b, os.WriteFile(filepath.Join(c.WorkDir, "go"), nil, 0o600))
		_, err = c.Client.Wait(b.Context(), sched.JobRef{ID: receipt.ID})
		check(b, err)
	})
	return cost
}

func reportPipeline(b *testing.B, work string, count int, describe func(n int) (name, dependency string)) {
	plain, dependent := runPipeline(b, count, describe, false), runPipeline(b, count, describe, true)
	report(b, work, milliseconds(dependent.took), "no dependency", milliseconds(plain.took), "<= 2")
	report(b, work+": memory", figure{dependent.bytes / 1e6, "MB"}, "no dependency", figure{plain.bytes / 1e6, "MB"}, "")
}

func BenchmarkDependencyFanIn(b *testing.B) {
	reportPipeline(b, "3,000 jobs that wait for 300 by name", 3300, func(n int) (name, dependency string) {
		if n < 300 {
			return fmt.Sprint("prep", n), ""
		}
		return "", "done(prep*)"
	})
}

func BenchmarkDependencyChain(b *testing.B) {
	reportPipeline(b, "A chain of 2,000 under one name", 2000, func(int) (name, dependency string) { return "step", "done(step)" })
}

// BenchmarkDependencyPairedArrays has two arrays of 1,000,000 on 32 slots. One element ends in each round.
func BenchmarkDependencyPairedArrays(b *testing.B) {
	perFinish := func(dependency string) figure {
		f := &farm{b: b, core: sched.New(), random: rand.New(rand.NewPCG(1, 2))}
		array := []sched.Range{{First: 1, Last: sched.MaxArraySize, Step: 1}}
		f.settle([]sched.Change{
			sched.Host{Name: "h", Slots: 32},
			sched.Job{ID: 1, Queue: "normal", Slots: 1, Array: array},
			sched.Ended{ID: 2, Done: true},
			sched.Job{ID: 3, Queue: "normal", Slots: 1, Array: array, Dependency: dependency},
		})
		const finishes = 10_000
		var took time.Duration
		for range finishes {
			took += sum(f.settle(f.finishes(1)))
		}
		return milliseconds(took / finishes)
	}
	report(b, "A finish in a paired array with a second term", perFinish("done(1[*]) && done(2)"), "no dependency", perFinish(""), "<= 2")
}
