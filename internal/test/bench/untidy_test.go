//go:build linux

package bench

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/sched/adaptive"
	"github.com/myxce/xce/sched/driver"
)

// A step is 10 ms of a farm's life, so the default load interval has 100.
const (
	step             = 10 * time.Millisecond
	stepsPerInterval = 100
)

// untidyFarm has every feature on, and more demand than each allows. Of each ten hosts, two have idle slots that
// a limit keeps from all but urgent jobs, and one has GPUs.
type untidyFarm struct {
	b      *testing.B
	core   *sched.Core
	random *rand.Rand
	hosts  []string
	now    int64
	lastID int64
	steps  int
	// running may have suspended jobs too, which then end as if killed.
	running []sched.JobRef
	// licensed tells which jobs check out a licence, and checkedOut counts those that run.
	licensed   map[int64]bool
	checkedOut int64
	decided    map[sched.DecisionKind]int
}

func (f *untidyFarm) licences() int64 { return int64(len(f.hosts) / 2) }

func (f *untidyFarm) config() sched.Config {
	everyone := []sched.Share{{Holder: "default", Shares: 1}}
	tree := []sched.Share{{Holder: "chips", Shares: 3}, {Holder: "boards", Shares: 2}}
	cfg := sched.Config{
		Policy: sched.Adaptive,
		Resources: []resmgr.Definition{
			{Name: "gpu", Kind: resmgr.KindNumber, Consumable: true, Preemptable: true},
			{Name: "vcs", Kind: resmgr.KindNumber, Consumable: true, Shared: true, Dynamic: true},
		},
		Pools:      []sched.Pool{{Name: "vcs", Values: caps("vcs", f.licences())}},
		HostGroups: []sched.Group{{Name: "desks", Members: []string{"node*[01]"}}},
		UserGroups: []sched.Group{
			{Name: "chips", Members: []string{"team0", "team1", "team2"}, Shares: []sched.Share{
				{Holder: "team0", Shares: 2}, {Holder: "team1", Shares: 1}, {Holder: "team2", Shares: 1},
			}},
			{Name: "boards", Members: []string{"team3", "team4"}, Shares: []sched.Share{{Holder: "team3", Shares: 1}, {Holder: "team4", Shares: 1}}},
		},
		Queues: []sched.Queue{
			{Name: "normal", Priority: 30, Shares: tree, Thresholds: []resmgr.Threshold{{Resource: "r1m", Sched: resmgr.Int(2)}}},
			{Name: "urgent", Priority: 70, Preempts: []string{"normal"}},
		},
		Limits: []sched.Limit{
			{Name: "desks", Hosts: []string{"desks"}, Queues: []string{"normal"}, PerHost: true, Caps: caps("slots", farmSlots)},
			{Name: "spread", PerUser: true, PerHost: true, Caps: caps("jobs", 4)},
			{Name: "users", PerUser: true, Queues: []string{"normal"}, Caps: caps("slots", int64(len(f.hosts)*farmSlots/40))},
		},
	}
	for team := range 5 {
		group := sched.Group{Name: fmt.Sprint("team", team), Shares: everyone}
		for user := range 10 {
			group.Members = append(group.Members, fmt.Sprint("user", team*10+user))
		}
		cfg.UserGroups = append(cfg.UserGroups, group)
	}
	return cfg
}

func (f *untidyFarm) host(i int) sched.Host {
	h := sched.Host{Name: f.hosts[i], Slots: farmSlots, Values: []resmgr.NameValue{
		number("maxmem", 128_000), {Name: "model", Value: resmgr.String(fmt.Sprint("m", i%4))},
	}}
	switch i % 10 {
	case 0, 1:
		h.Slots++
	case 2:
		h.Values, h.Devices = append(h.Values, number("gpu", 4)), &resmgr.Devices{ListsGPUs: true}
		for id := range 4 {
			h.Devices.GPUs = append(h.Devices.GPUs, resmgr.GPU{ID: strconv.Itoa(id), Model: "A100", Memory: 80_000 * resmgr.One})
		}
	}
	return h
}

// bookings each have a hundredth of the hosts: one is active, one is for maintenance in six hours, and one is weekly.
func (f *untidyFarm) bookings() []sched.Change {
	hosts := func(part int) (places []sched.Placement) {
		for _, name := range f.hosts[part*len(f.hosts)/100:][:len(f.hosts)/100] {
			places = append(places, sched.Placement{Host: name})
		}
		return places
	}
	return []sched.Change{
		sched.AdvanceReservation{Name: "tapeout", Users: []string{"team0"}, Hosts: hosts(10), Begin: f.now, End: f.now + int64(48*time.Hour)},
		sched.AdvanceReservation{Name: "repair", Hosts: hosts(40), Begin: f.now + int64(6*time.Hour), End: f.now + int64(8*time.Hour)},
		sched.AdvanceReservation{Name: "nightly", Users: []string{"team1"}, Hosts: hosts(70), Window: "20:00-23:00"},
	}
}

func newUntidyFarm(b *testing.B, hosts, pending int) *untidyFarm {
	f := &untidyFarm{
		b: b, core: sched.New(sched.WithAdaptive(adaptive.Strategy())), random: rand.New(rand.NewPCG(1, 2)),
		now: time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC).UnixNano(), licensed: map[int64]bool{}, decided: map[sched.DecisionKind]int{},
	}
	for i := range hosts {
		f.hosts = append(f.hosts, fmt.Sprintf("node%05d", i))
	}
	changes := []sched.Change{f.config()}
	for i := range f.hosts {
		changes = append(changes, f.host(i))
	}
	f.settle(slices.Concat(changes, f.bookings(), f.loads(f.hosts), []sched.Change{f.licenceReport()}))
	f.settle(f.jobs(hosts*farmSlots + pending))
	return f
}

// jobs come from 1,000 classes: 50 users, each with 20 requirements.
func (f *untidyFarm) jobs(count int) []sched.Change {
	changes := make([]sched.Change, count)
	for i := range changes {
		f.lastID++
		class := f.random.IntN(farmClasses)
		j := sched.Job{
			ID: f.lastID, Name: "sim", User: fmt.Sprint("user", class/20), Submitted: f.now,
			Requirement: fmt.Sprintf("rusage[mem=%d]", 1000+class*5), RunLimit: time.Duration(1+class%24) * time.Hour,
		}
		switch kind := class % 20; {
		case kind < 4:
			j.Requirement += fmt.Sprintf(" select[model==m%d]", kind)
		case kind == 4:
			j.Requirement += " rusage[gpu=1]"
		case kind == 5:
			j.Requirement += " rusage[vcs=1]"
			f.licensed[j.ID] = true
		case kind == 6 && class/20%10 == 0:
			j.Slots, j.Requirement = 16, j.Requirement+" span[ptile=8]"
		case kind == 7 && class/20 < 10:
			j.Reservation = "tapeout"
		}
		changes[i] = j
	}
	return changes
}

// urgentJob wants a GPU, of which few come free.
func (f *untidyFarm) urgentJob() sched.Change {
	f.lastID++
	return sched.Job{
		ID: f.lastID, User: fmt.Sprint("user", f.random.IntN(50)), Queue: "urgent", Submitted: f.now,
		Requirement: "rusage[mem=1000,gpu=1]", RunLimit: time.Hour,
	}
}

// loads has all that a worker reports. One host in a hundred is past the queue's threshold.
func (f *untidyFarm) loads(hosts []string) (changes []sched.Change) {
	for _, host := range hosts {
		load := sched.Load{Host: host, Measured: caps("mem", 40_000)}
		for _, name := range []string{"r15s", "r1m", "r15m", "ut", "pg", "io", "ls", "it"} {
			load.Values = append(load.Values, resmgr.NameValue{Name: name, Value: resmgr.Number(resmgr.One * resmgr.Amount(f.random.IntN(203)) / 100)})
		}
		load.Values = append(load.Values, number("mem", 70_000+f.random.Int64N(18_000)), number("swp", 8000), number("tmp", 100_000))
		changes = append(changes, load)
	}
	return changes
}

// licenceReport has a tenth of the licences in use outside the farm.
func (f *untidyFarm) licenceReport() sched.Change {
	return sched.PoolReport{Pool: "vcs", Resource: "vcs", Free: resmgr.Amount(max(0, f.licences()*9/10-f.checkedOut)) * resmgr.One}
}

func (f *untidyFarm) finishes(count int) (changes []sched.Change) {
	for range count {
		i, last := f.random.IntN(len(f.running)), len(f.running)-1
		if f.licensed[f.running[i].ID] {
			f.checkedOut--
		}
		changes = append(changes, sched.Finish{Job: f.running[i], Done: true, CPUTime: time.Minute})
		f.running[i], f.running = f.running[last], f.running[:last]
	}
	return changes
}

// settle does rounds until the core is at rest, and returns the time of each.
func (f *untidyFarm) settle(changes []sched.Change) (times []time.Duration) {
	f.now += int64(step)
	for again := true; again; changes = nil {
		f.now++
		var out sched.Outcome
		var err error
		times = append(times, timed(func() {
			out, err = f.core.Round(sched.Input{Now: f.now, Budget: driver.DefaultBudget, Changes: changes})
		}))
		check(f.b, err)
		if len(out.Warnings) > 0 {
			f.b.Fatal(out.Warnings)
		}
		f.note(out.Decisions)
		again = out.Wake == f.now
	}
	return times
}

func (f *untidyFarm) note(decisions []sched.Decision) {
	for _, d := range decisions {
		f.decided[d.Kind]++
		if d.Kind != sched.Dispatch {
			continue
		}
		f.running = append(f.running, d.Job)
		if f.licensed[d.Job.ID] {
			f.checkedOut++
		}
	}
}

// next returns the changes of a step: 100 finishes, 100 submissions, and the reports that are due.
func (f *untidyFarm) next() []sched.Change {
	f.steps++
	turn, share := f.steps%stepsPerInterval, len(f.hosts)/stepsPerInterval
	changes := slices.Concat(f.finishes(100), f.jobs(100), f.loads(f.hosts[turn*share:][:share]))
	if turn == 0 {
		changes = append(changes, f.licenceReport())
	}
	if turn%10 == 0 {
		for range 5 {
			changes = append(changes, f.urgentJob())
		}
	}
	return changes
}

func BenchmarkCoreUntidyRound(b *testing.B) {
	const turns = 5
	farms := [2]*untidyFarm{newUntidyFarm(b, farmHosts, 1_000_000), newUntidyFarm(b, farmHosts, 100_000)}
	var rounds, bursts [2][]time.Duration
	for range turns {
		for i, f := range farms {
			for range stepsPerInterval {
				rounds[i] = append(rounds[i], f.settle(f.next())...)
			}
			bursts[i] = append(bursts[i], f.settle(append(f.next(), f.loads(f.hosts)...))[0])
		}
	}
	b.Logf("%d running, %d rounds, decisions %v, waits %v", len(farms[0].running), len(rounds[0]), farms[0].decided, farms[0].core.Waits())
	compare := func(work, target string, times [2][]time.Duration, of func([]time.Duration) time.Duration) {
		report(b, work, milliseconds(of(times[0])), "100,000", milliseconds(of(times[1])), target)
	}
	mean := func(times []time.Duration) time.Duration { return sum(times) / time.Duration(len(times)) }
	compare("Core round, all features, 1,000,000 pending", "<= 1.5, and 10 ms", rounds, mean)
	compare("The same, p99", "", rounds, func(times []time.Duration) time.Duration { return percentile(times, 99) })
	compare("The same, with the rounds that follow it at once", "", rounds, func(times []time.Duration) time.Duration {
		return sum(times) / (turns * stepsPerInterval)
	})
	compare("The same, when all hosts report at once", "", bursts, mean)
}
