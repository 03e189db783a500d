package sched_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/sched/adaptive"
)

// limitedFarm makes a history on more hosts than a world has, so that scans, shortlists and backlogs have work to do.
// Limits and bookings keep slots idle while jobs wait.
type limitedFarm struct {
	*rand.Rand
	hosts   []string
	now     int64
	lastID  int64
	running []sched.JobRef
	// requirements are few in one history, so that at times all waiting jobs are held up alike.
	requirements []string
}

func oneOf[T any](f *limitedFarm, options ...T) T { return options[f.IntN(len(options))] }

func (f *limitedFarm) config() sched.Config {
	n := len(f.hosts)
	cfg := sched.Config{
		Policy: oneOf(f, sched.Easy, sched.Easy, sched.Adaptive, sched.FCFS, sched.Greedy),
		Resources: []resmgr.Definition{
			{Name: "rack", Kind: resmgr.KindString},
			{Name: "vcs", Kind: resmgr.KindNumber, Consumable: true, Shared: true, Preemptable: f.IntN(2) == 0},
		},
		Pools: []sched.Pool{{Name: "vcs", Values: []resmgr.NameValue{number("vcs", oneOf(f, 3, n))}}},
		Queues: []sched.Queue{
			{Name: "normal", Shares: oneOf(f, nil, []sched.Share{{Holder: "default", Shares: 1}})},
			{Name: "urgent", Priority: 1, Preempts: oneOf(f, nil, []string{"normal"})},
		},
	}
	for range f.IntN(4) {
		l := sched.Limit{
			PerHost: f.IntN(3) > 0, PerUser: f.IntN(3) == 0, PerQueue: f.IntN(4) == 0,
			Hosts: oneOf(f, nil, nil, []string{"h*[0-4]"}), Queues: oneOf(f, nil, nil, nil, []string{"normal"}),
		}
		most := oneOf(f, 1, 2, 2, 3, 3, 4, 0)
		if !l.PerHost {
			most *= n / 2
		}
		l.Caps = []resmgr.NameValue{oneOf(f, number("slots", most), number("jobs", most), number("mem", 30*most))}
		cfg.Limits = append(cfg.Limits, l)
	}
	return cfg
}

func (f *limitedFarm) host(name string) sched.Host {
	return sched.Host{Name: name, Slots: oneOf(f, 2, 4, 4, 6), Closed: f.IntN(20) == 0, Values: []resmgr.NameValue{
		number("maxmem", oneOf(f, 100, 200)), {Name: "rack", Value: resmgr.String(oneOf(f, "r1", "r2", "r3"))},
	}}
}

func (f *limitedFarm) booking() sched.Change {
	r := sched.AdvanceReservation{Name: oneOf(f, "a", "b"), Users: oneOf(f, nil, []string{"ann"})}
	if f.IntN(3) == 0 {
		r.Window = "0:10-0:25"
	} else {
		r.Begin = f.now + int64(oneOf(f, 0, 12*time.Minute))
		r.End = r.Begin + int64(20*time.Minute)
	}
	for _, i := range f.Perm(len(f.hosts))[:len(f.hosts)/4] {
		r.Hosts = append(r.Hosts, sched.Placement{Host: f.hosts[i], Slots: oneOf(f, 0, 0, 2)})
	}
	return r
}

func (f *limitedFarm) job() sched.Change {
	f.lastID++
	j := sched.Job{
		ID: f.lastID, User: oneOf(f, "ann", "bob", "cy"), Queue: oneOf(f, "normal", "normal", "normal", "urgent"), Submitted: f.now,
		Slots: oneOf(f, 1, 1, 1, 1, 3, 6), Requirement: oneOf(f, f.requirements...), Exclusive: f.IntN(60) == 0,
		RunLimit: oneOf(f, 5*time.Minute, 15*time.Minute, time.Hour), Reservation: oneOf(f, "", "", "", "a"),
	}
	if f.IntN(40) == 0 {
		j.MaxSlots, j.RunLimit = j.Slots+2, 0
	}
	if f.IntN(15) == 0 {
		j.Slots, j.MaxSlots = len(f.hosts), 0
	}
	return j
}

// churn makes so many classes come and go that the core drops those that are idle.
func (f *limitedFarm) churn() (changes []sched.Change) {
	for i := range 9000 {
		f.lastID++
		j := sched.Job{ID: f.lastID, User: fmt.Sprint("u", i%10), RunLimit: time.Duration(i)}
		changes = append(changes, j, sched.Finish{Job: sched.JobRef{ID: j.ID}})
	}
	return changes
}

func (f *limitedFarm) first() (changes []sched.Change) {
	for i := range oneOf(f, 6, 20, 30, 70) {
		f.hosts = append(f.hosts, fmt.Sprint("h", i))
	}
	for range 1 + f.IntN(4) {
		f.requirements = append(f.requirements, oneOf(f,
			"", "rusage[mem=20]", "rusage[mem=45]", "rusage[mem=15/task] span[ptile=2]", "rusage[mem=30] span[hosts=1]", "span[block=2]",
			"rusage[vcs=1,mem=20]", "rusage[vcs=1||mem=60]", "same[rack]", "select[rack==r1] order[slots]", "select[r1m<2]",
			"select[slots<4]", "1*{rack==r1} + {rusage[mem=20]}"))
	}
	if f.IntN(4) == 0 { // Small jobs then overtake larger ones for licences.
		f.requirements = []string{f.requirements[0], "rusage[vcs=1]", oneOf(f, "rusage[vcs=3]", "rusage[vcs=3] span[hosts=1]")}
	}
	changes = append(changes, f.config())
	for _, name := range f.hosts {
		changes = append(changes, f.host(name), f.load(name))
	}
	for range oneOf(f, 0, 0, 1, 2) {
		changes = append(changes, f.booking())
	}
	for range 4 * len(f.hosts) {
		changes = append(changes, f.job())
	}
	return changes
}

func (f *limitedFarm) load(host string) sched.Change {
	return sched.Load{Host: host, Values: []resmgr.NameValue{number("r15s", f.IntN(5)), number("r1m", f.IntN(3))}}
}

func (f *limitedFarm) next() (changes []sched.Change) {
	f.now += int64(oneOf(f, 0, time.Second, 4*time.Minute))
	for range min(len(f.running), oneOf(f, 0, 1, 2, 15)) {
		i := f.IntN(len(f.running))
		changes = append(changes, sched.Finish{Job: f.running[i], Done: true}, f.job())
		f.running = slices.Delete(f.running, i, i+1)
	}
	for range oneOf(f, 0, 2, len(f.hosts)) {
		changes = append(changes, f.load(oneOf(f, f.hosts...)))
	}
	switch f.IntN(30) {
	case 0:
		changes = append(changes, f.config())
	case 1, 2:
		changes = append(changes, f.host(oneOf(f, oneOf(f, f.hosts...), fmt.Sprint("h", 100+f.lastID))))
	case 3:
		changes = append(changes, f.booking())
	}
	if f.IntN(300) == 0 {
		changes = append(changes, f.churn()...)
	}
	return changes
}

func TestShortcutsUnderLimitsAndBookingsChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := &limitedFarm{Rand: rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), now: monday.UnixNano()}
		learns := sched.WithAdaptive(adaptive.Strategy())
		fast, plain := sched.New(learns), sched.New(learns, sched.WithoutShortcuts())
		changes := f.first()
		for range 15 {
			in := sched.Input{Now: f.now, Budget: oneOf(f, 0, 2000, 2000, 60), Changes: changes}
			out := mustRound(t, plain, in)
			requireSameOutcome(t, "the core with shortcuts", out, mustRound(t, fast, in))
			for _, d := range out.Decisions {
				if d.Kind == sched.Dispatch {
					f.running = append(f.running, d.Job)
				}
			}
			changes = f.next()
		}
		if want, got := fmt.Sprint(plain.Waits(), plain.Limits()), fmt.Sprint(fast.Waits(), fast.Limits()); got != want {
			t.Fatalf("waits and limits:\n%s\nwant:\n%s", got, want)
		}
	})
}

// The end of a job frees its whole rack, though it touches only one host of it.
func TestEachOfManyLimitsOnSetsOfHostsComesFree(t *testing.T) {
	const racks = 70
	var cfg sched.Config
	var changes []sched.Change
	for i := range racks {
		rack := fmt.Sprint("r", i, "-")
		cfg.Limits = append(cfg.Limits, sched.Limit{Hosts: []string{rack + "*"}, Caps: []resmgr.NameValue{number("slots", 1)}})
		changes = append(changes, sched.Host{Name: rack + "a", Slots: 1}, sched.Host{Name: rack + "b", Slots: 1},
			sched.Job{ID: int64(1 + i), Hosts: []string{rack + "a"}}, sched.Job{ID: int64(1 + racks + i), Hosts: []string{rack + "b"}})
	}
	c := sched.New()
	mustRound(t, c, sched.Input{Now: 1, Changes: append([]sched.Change{cfg}, changes...)})
	for i := range int64(racks) {
		last := racks - i
		out := mustRound(t, c, sched.Input{Now: 2 + i, Changes: []sched.Change{sched.Finish{Job: sched.JobRef{ID: last}}}})
		if len(out.Decisions) != 1 || out.Decisions[0].Job.ID != racks+last {
			t.Fatalf("the end of job %d led to %v", last, out.Decisions)
		}
	}
}
