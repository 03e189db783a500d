//go:build linux

package bench

import (
	"flag"
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/sched/driver"
)

const stormSlots = 16

var stormSize = flag.Int("storm", 1000, "the urgent jobs of BenchmarkPreemptionStorm")

// storm is urgent jobs that come at once to a farm of as many hosts, and then end one by one.
type storm struct {
	name string
	// low is what fills the farm, and lowPerHost how many of them each host takes. With 0 they fill its slots.
	low        sched.Job
	lowPerHost int
	urgent     sched.Job
	// These make the urgent jobs one job or one array, bring them one at a time, and make victims requeue.
	wide, array, trickles, requeues bool
	// oneHost puts all the slots on one host, as a trace does, and reported has a licence server report.
	oneHost, reported bool
}

var storms = []storm{
	{name: "one slot each"},
	{name: "one slot each, one at a time", trickles: true},
	{name: "an array", array: true},
	{name: "4 slots each", urgent: sched.Job{Slots: 4}},
	{name: "4 slots each, by requeue", urgent: sched.Job{Slots: 4}, requeues: true},
	{name: "4 slots each, on one large host", urgent: sched.Job{Slots: 4}, oneHost: true},
	{name: "a whole host each", urgent: sched.Job{Slots: stormSlots, Requirement: "span[hosts=1]"}},
	{name: "exclusive", urgent: sched.Job{Exclusive: true}},
	{name: "4 slots on each of 3 hosts", urgent: sched.Job{Slots: 12, Requirement: "span[ptile=4]"}},
	{name: "one wide job", wide: true},
	{name: "for scratch space", lowPerHost: 4, low: sched.Job{Requirement: "rusage[scratch=25]"}, urgent: sched.Job{Requirement: "rusage[scratch=60]"}},
	{name: "for licences", lowPerHost: 4, low: sched.Job{Requirement: "rusage[vcs=1]"}, urgent: sched.Job{Requirement: "rusage[vcs=3]"}},
	{
		name: "for reported licences", lowPerHost: 4, reported: true,
		low: sched.Job{Requirement: "rusage[vcs=1]"}, urgent: sched.Job{Requirement: "rusage[vcs=1]"},
	},
}

// stormFarm plays the controller: it sends victims of a requeue back, and does rounds until the core is at rest.
type stormFarm struct {
	b              *testing.B
	core           *sched.Core
	budget         int
	now, lastID    int64
	started        []sched.JobRef
	preemptedCount int
}

func (f *stormFarm) settle(changes ...sched.Change) {
	f.now += int64(time.Second)
	for again := true; again; {
		out, err := f.core.Round(sched.Input{Now: f.now, Budget: f.budget, Changes: changes})
		check(f.b, err)
		if len(out.Warnings) > 0 {
			f.b.Fatal(out.Warnings)
		}
		changes = nil
		for _, d := range out.Decisions {
			switch d.Kind {
			case sched.Dispatch:
				f.started = append(f.started, d.Job)
			case sched.Preempt:
				f.preemptedCount++
			}
			if d.Requeue {
				changes = append(changes, sched.Requeue{Job: d.Job})
			}
		}
		again = out.Wake == f.now || len(changes) > 0
	}
}

func (f *stormFarm) jobs(count int, like sched.Job, queue string) (changes []sched.Change) {
	for range count {
		f.lastID++
		like.ID, like.Queue, like.User, like.RunLimit = f.lastID, queue, fmt.Sprint("user", f.lastID%10), 100*time.Hour
		changes = append(changes, like)
	}
	return changes
}

func stormConfig(licences int, preempts []string, requeues bool) sched.Config {
	return sched.Config{
		Resources: []resmgr.Definition{
			{Name: "scratch", Kind: resmgr.KindNumber, Consumable: true, Preemptable: true},
			{Name: "vcs", Kind: resmgr.KindNumber, Consumable: true, Shared: true, Dynamic: true, Preemptable: true},
		},
		Pools:  []sched.Pool{{Name: "vcs", Values: []resmgr.NameValue{number("vcs", int64(licences))}}},
		Queues: []sched.Queue{{Name: "low", RequeuePreempted: requeues}, {Name: "urgent", Priority: 70, Preempts: preempts}},
	}
}

func stormHosts(count, slots int) (changes []sched.Change) {
	for i := range count {
		changes = append(changes, sched.Host{
			Name: fmt.Sprintf("node%05d", i), Slots: slots, Values: []resmgr.NameValue{number("scratch", 100), number("maxmem", 64_000)},
		})
	}
	return changes
}

// fill starts the low jobs in layers, so that those of one host are far apart in age.
func (s storm) fill(b *testing.B, size int) *stormFarm {
	f := &stormFarm{b: b, core: sched.New()}
	hosts, count := stormHosts(size, stormSlots), size*stormSlots
	if s.oneHost {
		hosts = stormHosts(1, count)
	}
	if s.lowPerHost > 0 {
		count = size * s.lowPerHost
	}
	f.settle(stormConfig(count, []string{"low"}, s.requeues))
	f.settle(hosts...)
	if s.reported {
		f.settle(sched.PoolEstimate{Pool: "vcs", Resource: "vcs"})
	}
	s.low.Requirement += " order[slots]"
	f.settle(f.jobs(count, s.low, "low")...)
	f.started = nil
	return f
}

// run returns the CPU time of the storm, and that of its aftermath.
func (s storm) run(b *testing.B, size, budget int) (preempting, resuming time.Duration) {
	f, urgent, count := s.fill(b, size), s.urgent, size
	f.budget = budget
	switch {
	case s.wide:
		urgent.Slots, count = size, 1
	case s.array:
		urgent.Array, count = []sched.Range{{First: 1, Last: size, Step: 1}}, 1
	}
	jobs, together := f.jobs(count, urgent, "urgent"), count
	if s.trickles {
		together = 1
	}
	runtime.GC()
	began := cpuTime(b)
	for some := range slices.Chunk(jobs, together) {
		f.settle(some...)
	}
	preempting = cpuTime(b) - began
	if f.preemptedCount < size {
		b.Fatalf("%s: only %d victims of %d jobs", s.name, f.preemptedCount, size)
	}
	for _, ref := range slices.Clone(f.started) {
		f.settle(sched.Finish{Job: ref, Done: true})
	}
	return preempting, cpuTime(b) - began - preempting
}

// BenchmarkPreemptionStorm counts the storm and the resuming afterwards, once as in a simulation and once with the
// budget of a live round.
func BenchmarkPreemptionStorm(b *testing.B) {
	for _, s := range storms {
		b.Run(s.name, func(b *testing.B) {
			pauseCollector(b)
			cost := func(size, times int) (total time.Duration) {
				var parts [4]time.Duration
				for range times {
					for i, budget := range []int{0, driver.DefaultBudget} {
						preempting, resuming := s.run(b, size, budget)
						parts[2*i], parts[2*i+1] = parts[2*i]+preempting, parts[2*i+1]+resuming
					}
				}
				b.Logf("%d times %d jobs, preempting and resuming: %v without a budget, %v with one", times, size, parts[:2], parts[2:])
				return sum(parts[:]) / time.Duration(2*times)
			}
			small, large := cost(*stormSize/10, 3), cost(*stormSize, 1)
			work := fmt.Sprintf("Preemption storm of %d jobs, %s", *stormSize, s.name)
			report(b, work, milliseconds(large), fmt.Sprint(*stormSize/10), milliseconds(small), "<= 15")
		})
	}
}

// BenchmarkCoreIdlePreemption has 1,000 blocked classes of a queue that preempts, on 1,000 hosts. Before each round a
// job ends, and another comes. The baseline is the same without preemption.
func BenchmarkCoreIdlePreemption(b *testing.B) {
	const hosts, classes, rounds = 1000, 1000, 500
	request := func(memory, class int) sched.Job {
		return sched.Job{Requirement: fmt.Sprintf("rusage[mem=%d] select[hname!=node00000]", memory+class%classes)}
	}
	for _, row := range []struct {
		name    string
		memory  int
		victims sched.Job
		count   int
	}{
		{name: "no victims", memory: 1000},
		{name: "no victims, short of memory", memory: 20_000},
		{name: "victims on other hosts", memory: 1000, victims: sched.Job{Hosts: []string{"node00000"}}, count: stormSlots},
		{name: "victims that keep the memory", memory: 20_000, victims: sched.Job{Requirement: "order[slots]"}, count: hosts},
	} {
		cost := func(b *testing.B, preempts []string, budget int) time.Duration {
			f := &stormFarm{b: b, core: sched.New()}
			f.settle(stormConfig(0, preempts, false))
			f.settle(stormHosts(hosts, stormSlots)...)
			f.settle(f.jobs(row.count, row.victims, "low")...)
			f.started = nil
			var jobs []sched.Change
			for class := range hosts*min(stormSlots, 64_000/row.memory) + 2*classes {
				jobs = append(jobs, f.jobs(1, request(row.memory, class), "urgent")...)
			}
			f.settle(jobs...)
			f.budget = budget
			runtime.GC()
			began := cpuTime(b)
			for i := range rounds {
				f.settle(append(f.jobs(1, request(row.memory, i), "urgent"), sched.Finish{Job: f.started[i], Done: true})...)
			}
			if f.preemptedCount > 0 {
				b.Fatalf("%s: %d victims", row.name, f.preemptedCount)
			}
			return (cpuTime(b) - began) / rounds
		}
		for _, budget := range []int{0, driver.DefaultBudget} {
			name := fmt.Sprintf("%s, budget %d", row.name, budget)
			b.Run(name, func(b *testing.B) {
				preempting, plain := cost(b, []string{"low"}, budget), cost(b, nil, budget)
				report(b, "Core round, a preempting queue with "+name, milliseconds(preempting), "plain", milliseconds(plain), "<= 3")
			})
		}
	}
}
