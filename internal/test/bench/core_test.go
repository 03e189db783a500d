//go:build linux

package bench

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/sched/driver"
)

const farmHosts, farmSlots, farmClasses = 10_000, 20, 1000

// farm is a core with 10,000 hosts of 20 slots, under the default policy and the live driver's budget.
type farm struct {
	b       *testing.B
	core    *sched.Core
	random  *rand.Rand
	now     int64
	lastID  int64
	running []sched.JobRef
}

func newFarm(b *testing.B, hostMemory int64) *farm {
	f := &farm{b: b, core: sched.New(), random: rand.New(rand.NewPCG(1, 2)), now: 1}
	changes := []sched.Change{sched.Config{Queues: []sched.Queue{
		{Name: "normal", Shares: []sched.Share{{Holder: "default", Shares: 1}}},
	}}}
	for i := range farmHosts {
		changes = append(changes, sched.Host{Name: fmt.Sprintf("node%05d", i), Slots: farmSlots, Values: []resmgr.NameValue{
			{Name: "maxmem", Value: resmgr.Int(hostMemory)}, {Name: "model", Value: resmgr.String(fmt.Sprint("m", i%4))},
		}})
	}
	f.round(changes)
	return f
}

// jobs come from 1,000 classes: 50 users under fair share, each with 20 requirements.
func (f *farm) jobs(count int) []sched.Change {
	changes := make([]sched.Change, count)
	for i := range changes {
		f.lastID++
		class := f.random.IntN(farmClasses)
		requirement := fmt.Sprintf("rusage[mem=%d]", 1000+class*5)
		if class%5 == 0 {
			requirement += fmt.Sprintf(" select[model==m%d]", class/5%4)
		}
		changes[i] = sched.Job{
			ID: f.lastID, User: fmt.Sprint("user", class/20), Requirement: requirement, RunLimit: time.Duration(1+class%24) * time.Hour,
		}
	}
	return changes
}

// round returns the time that the core took, and whether it wants another round at once.
func (f *farm) round(changes []sched.Change) (took time.Duration, again bool) {
	f.now += int64(10 * time.Millisecond)
	var out sched.Outcome
	var err error
	took = timed(func() {
		out, err = f.core.Round(sched.Input{Now: f.now, Budget: driver.DefaultBudget, Changes: changes})
	})
	check(f.b, err)
	for _, d := range out.Decisions {
		if d.Kind == sched.Dispatch {
			f.running = append(f.running, d.Job)
		}
	}
	return took, out.Wake == f.now
}

// settle does rounds until the core is at rest, and returns the time of each.
func (f *farm) settle(changes []sched.Change) (times []time.Duration) {
	for again := true; again; changes = nil {
		var took time.Duration
		took, again = f.round(changes)
		times = append(times, took)
	}
	return times
}

func (f *farm) finishes(count int) (changes []sched.Change) {
	for range count {
		i, last := f.random.IntN(len(f.running)), len(f.running)-1
		changes = append(changes, sched.Finish{Job: f.running[i], Done: true, CPUTime: time.Minute})
		f.running[i], f.running = f.running[last], f.running[:last]
	}
	return changes
}

func sum(times []time.Duration) (total time.Duration) {
	for _, t := range times {
		total += t
	}
	return total
}

func BenchmarkCoreRound(b *testing.B) {
	const turns, rounds = 20, 50
	compare := func(work string, hostMemory int64, target string) {
		var farms [2]*farm
		for i, pending := range []int{1_000_000, 100_000} {
			farms[i] = newFarm(b, hostMemory)
			farms[i].settle(farms[i].jobs(farmHosts*farmSlots + pending))
		}
		var took [2]time.Duration
		for range turns {
			for i, f := range farms {
				for range rounds {
					took[i] += sum(f.settle(append(f.finishes(100), f.jobs(100)...)))
				}
			}
		}
		b.Logf("%d running", len(farms[0].running))
		report(b, work, milliseconds(took[0]/(turns*rounds)), "100,000", milliseconds(took[1]/(turns*rounds)), target)
	}
	compare("Core round, 1,000,000 pending", 128_000, "<= 1.5, and 5 ms")
	compare("The same, short of memory", 64_000, "")
}

func BenchmarkCoreFill(b *testing.B) {
	f := newFarm(b, 128_000)
	f.round(append(f.jobs(300_000), sched.QueueState{Queue: "normal", Inactive: true}))
	took := sum(f.settle([]sched.Change{sched.QueueState{Queue: "normal"}}))
	report(b, "Core dispatches, filling from empty", rate(len(f.running), took), "", figure{}, "200000 /s")
}

// BenchmarkCoreDistinctRequests has 100,000 requests that do not fit beside the running jobs, and behind them one that does.
func BenchmarkCoreDistinctRequests(b *testing.B) {
	f := newFarm(b, 256_000)
	job := func(memory int) sched.Change {
		f.lastID++
		return sched.Job{ID: f.lastID, Requirement: fmt.Sprintf("rusage[mem=%d]", memory), RunLimit: time.Hour}
	}
	var changes []sched.Change
	for range farmHosts {
		changes = append(changes, job(200_000))
	}
	for i := range 100_000 {
		changes = append(changes, job(130_000+i))
	}
	f.settle(changes)

	var times []time.Duration
	changes = []sched.Change{job(100)}
	for small := (sched.JobRef{ID: f.lastID}); ; changes = nil {
		took, _ := f.round(append(changes, f.finishes(10)...))
		times = append(times, took)
		if status, _ := f.core.Job(small); status.State == "RUN" {
			break
		}
		if len(times) == 1000 {
			b.Fatal("the last job starves")
		}
	}
	report(b, "100,000 distinct requests: longest round", milliseconds(percentile(times, 100)), "", figure{}, "")
	report(b, "100,000 distinct requests: the last starts", figure{float64(len(times)), "rounds"}, "", figure{}, "")
}
