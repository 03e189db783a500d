package sched_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

func TestShortcutsChangeNoOutcome(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		plain := w.newCore(sched.WithoutShortcuts())
		for in := range w.history {
			in.Budget = pick(w, in.Budget, in.Budget, 12, 100)
			requireSameOutcome(t, "the core with shortcuts", mustRound(t, plain, in), w.round(in))
		}
	})
}

// The world's own histories seldom have a job that needs several victims, or many to choose from.
func TestShortcutsChangeNoOutcomeInAStorm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		plain, kinds := w.newCore(sched.WithoutShortcuts()), w.stormJobs()
		for i := range w.between(4, 14) {
			in := w.stormInput(i, kinds)
			requireSameOutcome(t, "the core with shortcuts", mustRound(t, plain, in), w.round(in))
		}
	})
}

// stormJobs draws a few requests for each side, so that shapes come again.
func (w *world) stormJobs() (kinds [2][]sched.Job) {
	for range w.between(1, 4) {
		kinds[0] = append(kinds[0], sched.Job{
			Queue: pick(w, "normal", "normal", "night"), Slots: pick(w, 1, 1, 1, 2, 3), RunLimit: pick(w, 0, time.Minute, time.Hour),
			Requirement: pick(w, "", "", "span[hosts=1]", "span[ptile=1]") + " " +
				pick(w, "", "", "rusage[mem=10]", "rusage[disk=1]", "rusage[disk=3]", "rusage[vcs=1]", "rusage[gpu=1]", "rusage[mti=1||mem=15]"),
		})
		urgent := sched.Job{
			Queue: pick(w, "urgent", "urgent", "middle"), Slots: pick(w, 1, 2, 3, 4, 5, 7, 12), Exclusive: w.oneIn(8),
			RunLimit: pick(w, 0, time.Minute, time.Hour),
			Requirement: pick(w, "", "", "", "select[big]", "select[r1m<2]", "select[mem>30]", "select[disk<9]", "select[vcs>0]", "same[rack]") + " " +
				pick(w, "", "", "span[hosts=1]", "span[hosts=1]", "span[ptile=3]", "span[block=2]", "span[ptile='!']") + " " +
				pick(w, "", "", "rusage[mem=70]", "rusage[disk=7]", "rusage[disk=2/task]", "rusage[vcs=3]", "rusage[vcs=1:mem=50]", "rusage[gpu=2]",
					"rusage[mti=1||mem=60]"),
		}
		if w.oneIn(6) {
			urgent.Requirement = w.braces(urgent.Slots, urgent.Requirement)
		}
		urgent.Requirement += w.drawDeviceRequest()
		kinds[1] = append(kinds[1], urgent)
	}
	return kinds
}

func (w *world) stormCluster() []sched.Change {
	cfg := w.config()
	cfg.Queues[2].Preempts = []string{"normal", "night", "middle"}
	cfg.Queues = append(cfg.Queues, sched.Queue{Name: "middle", Priority: 60, Preempts: []string{"normal"}})
	cfg.Pools[0].Values[0] = number("vcs", w.between(3, 12))
	if w.oneIn(2) {
		cfg.Limits = nil
	}
	cfg.Resources = append(cfg.Resources, resmgr.Definition{Name: "disk", Kind: resmgr.KindNumber, Consumable: true, Preemptable: true})
	changes := []sched.Change{cfg}
	for range pick(w, 0, 0, 4, 30) {
		w.hosts = append(w.hosts, fmt.Sprintf("h%d", len(w.hosts)+1))
	}
	for _, name := range w.hosts {
		h := w.host(name)
		h.Slots, h.DispatchWindow = w.between(3, 8), ""
		h.Values = append(h.Values, number("disk", pick(w, 8, 12)))
		changes = append(changes, h)
	}
	return append(changes, w.reservations(2)...)
}

// stormInput fills the cluster in the first two rounds, and then brings urgent jobs as others come and go.
func (w *world) stormInput(round int, kinds [2][]sched.Job) sched.Input {
	w.now += int64(pick(w, 0, time.Second, time.Minute))
	in := sched.Input{Now: w.now, Budget: pick(w, 0, 0, 0, 5, 200)}
	counts := [2]int{w.between(0, 6), w.between(0, 5)}
	switch round {
	case 0:
		in.Changes, in.Budget = w.stormCluster(), 0
		counts = [2]int{6 * len(w.hosts), 0}
	case 1:
		counts = [2]int{2 * len(w.hosts), 0}
	}
	if round > 1 && w.oneIn(2) {
		counts[0] = 0
	}
	turnover, sweeps := pick(w, 3, 10, 40), w.oneIn(3)
	for job := range w.core.Jobs() {
		switch {
		case w.evicted[job.Ref]:
			delete(w.evicted, job.Ref)
			in.Changes = append(in.Changes, sched.Requeue{Job: job.Ref})
		case job.State == "PEND" && job.Job.Queue != "urgent" && sweeps:
			in.Changes = append(in.Changes, w.finish(job.Ref))
		case job.State == "RUN" && w.oneIn(150):
			in.Changes = append(in.Changes, w.oddAllocation(job))
		case job.State == "RUN" && w.oneIn(turnover):
			in.Changes = append(in.Changes, w.finish(job.Ref))
		}
	}
	if round > 1 && w.oneIn(4) {
		in.Changes = append(in.Changes, w.event()...)
	}
	if w.reported && w.oneIn(3) {
		in.Changes = append(in.Changes, w.report())
	}
	for side, count := range counts {
		for range count {
			w.lastID++
			j := pick(w, kinds[side]...)
			j.ID, j.User = w.lastID, pick(w, "ann", "cy")
			in.Changes = append(in.Changes, j)
		}
	}
	return in
}

// oddAllocation names a host twice, or charges one on which the job may have no slot. The core makes no such one itself.
func (w *world) oddAllocation(job sched.JobStatus) sched.Change {
	a := sched.Allocation{Hosts: slices.Clone(job.Allocation.Hosts)}
	if w.oneIn(2) {
		a.Hosts = append(a.Hosts, a.Hosts[0])
	} else {
		a.Charges = []sched.Charge{{Host: w.hosts[0], Resource: "disk", Amount: 3 * resmgr.One}}
	}
	return sched.Running{Job: job.Ref, Allocation: a, Started: w.now, Since: w.now}
}

// Urgent jobs come to a farm that is full of jobs of all sizes, and want a part of one host, or licences. Victims
// resume among the reservations of three tiers, or with nothing else waiting.
func TestShortcutsChangeNoOutcomeOnAFullFarm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := &limitedFarm{Rand: rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))}
		fast, plain := sched.New(), sched.New(sched.WithoutShortcuts())
		// licensed is in halves of the jobs.
		hosts, licensed, lowWait := oneOf(f, 3, 8, 20), f.IntN(3), f.IntN(3) > 0
		changes := []sched.Change{sched.Config{
			Resources: []resmgr.Definition{{Name: "vcs", Kind: resmgr.KindNumber, Consumable: true, Shared: true, Preemptable: f.IntN(2) == 0}},
			Pools:     []sched.Pool{{Name: "vcs", Values: []resmgr.NameValue{number("vcs", oneOf(f, 1, 3)*hosts)}}},
			Queues: []sched.Queue{
				{Name: "low"}, {Name: "middle", Priority: 1, Preempts: oneOf(f, nil, []string{"low"}, []string{"low"})},
				{Name: "urgent", Priority: 2, Preempts: oneOf(f, nil, []string{"low"}, []string{"low", "middle"})},
			},
		}}
		submit := func(count int, queues []string, slots ...int) {
			for range count {
				f.lastID++
				j := sched.Job{ID: f.lastID, Queue: oneOf(f, queues...), Slots: oneOf(f, slots...), Requirement: oneOf(f, "", "span[hosts=1]")}
				j.RunLimit = oneOf(f, 5*time.Minute, 15*time.Minute, time.Hour, 2*time.Hour)
				if f.IntN(2) < licensed {
					j.Requirement += fmt.Sprintf(" rusage[vcs=%d]", (j.Slots+1)/2)
				}
				changes = append(changes, j)
			}
		}
		for i := range hosts {
			changes = append(changes, sched.Host{Name: fmt.Sprint("h", i), Slots: 8})
		}
		submit(oneOf(f, 3, 6)*hosts, oneOf(f, []string{"low"}, []string{"low", "middle"}), 1, 1, 1, 2, 3)
		for round := range 16 {
			f.now += int64(time.Minute)
			in := sched.Input{Now: f.now, Changes: changes}
			out := mustRound(t, plain, in)
			requireSameOutcome(t, "the core with shortcuts", out, mustRound(t, fast, in))
			changes = nil
			for job := range plain.Jobs() {
				if job.State == "RUN" && f.IntN(oneOf(f, 4, 30)) == 0 || job.State == "PEND" && !lowWait {
					changes = append(changes, sched.Finish{Job: job.Ref})
				}
			}
			if lowWait {
				submit(f.IntN(hosts), []string{"low", "middle"}, 1, 1, 2, 7)
			}
			if round < 10 {
				submit(f.IntN(hosts/2+1), []string{"urgent"}, 1, 4, 6, 8, 12)
			}
		}
	})
}

func TestAVictimThatNamesItsHostTwiceYieldsOnce(t *testing.T) {
	c := sched.New()
	twice := sched.Allocation{Hosts: []sched.Placement{{Host: "h", Slots: 2}, {Host: "h", Slots: 2}}}
	mustRound(t, c, sched.Input{Now: 1, Changes: []sched.Change{
		sched.Config{Queues: []sched.Queue{{Name: "low"}, {Name: "urgent", Priority: 1, Preempts: []string{"low"}}}},
		sched.Host{Name: "h", Slots: 8},
		sched.Job{ID: 1, Slots: 4}, sched.Running{Job: sched.JobRef{ID: 1}, Allocation: twice, Started: 1, Since: 1},
		sched.Job{ID: 2, Array: []sched.Range{{First: 1, Last: 4, Step: 1}}},
	}})
	urgent := sched.Job{ID: 3, Queue: "urgent", Slots: 8, Requirement: "span[hosts=1]"}
	if out := mustRound(t, c, sched.Input{Now: 2, Changes: []sched.Change{urgent}}); len(out.Decisions) != 6 {
		t.Fatalf("got %v, want five victims and a start", out.Decisions)
	}
}

func TestAVictimWaitsBehindThoseOfAHostWhereItIsOnlyCharged(t *testing.T) {
	victim := func(id int64, host string) []sched.Change {
		a := sched.Allocation{
			Hosts: []sched.Placement{{Host: host, Slots: 1}}, Charges: []sched.Charge{{Host: "full", Resource: "disk", Amount: resmgr.One}},
		}
		return []sched.Change{sched.Job{ID: id}, sched.Running{Job: sched.JobRef{ID: id}, Allocation: a, Started: id, Suspended: sched.CausePreempted}}
	}
	out := mustRound(t, sched.New(), sched.Input{Now: 9, Changes: slices.Concat([]sched.Change{
		sched.Config{
			Resources: []resmgr.Definition{{Name: "disk", Kind: resmgr.KindNumber, Consumable: true, Preemptable: true}},
			Queues:    []sched.Queue{{Name: "normal"}},
		},
		sched.Host{Name: "full", Slots: 1, Values: []resmgr.NameValue{number("disk", 1)}}, sched.Host{Name: "idle", Slots: 1},
		sched.Job{ID: 3}, sched.Running{Job: sched.JobRef{ID: 3}, Allocation: sched.Allocation{Hosts: []sched.Placement{{Host: "full", Slots: 1}}}},
	}, victim(1, "full"), victim(2, "idle"))})
	if len(out.Decisions)+len(out.Warnings) > 0 {
		t.Fatalf("got %v %v, want job 2 to leave the disk to job 1", out.Decisions, out.Warnings)
	}
}

// A search of all victims copies each, and so does a round that tries all suspended ones. So bytes stand for steps.
func TestAStormGrowsWithItsJobs(t *testing.T) {
	const slots = 4
	bytes := func(size int, requirement string) uint64 {
		c := sched.New()
		changes := []sched.Change{sched.Config{Queues: []sched.Queue{{Name: "low"}, {Name: "urgent", Priority: 1, Preempts: []string{"low"}}}}}
		for i := range size {
			changes = append(changes, sched.Host{Name: fmt.Sprint("h", i), Slots: slots})
		}
		all := func(count int) []sched.Range { return []sched.Range{{First: 1, Last: count, Step: 1}} }
		mustRound(t, c, sched.Input{Now: 1, Changes: append(changes, sched.Job{ID: 1, Requirement: "order[slots]", Array: all(size * slots)})})

		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		urgent := sched.Job{ID: 2, Queue: "urgent", Slots: slots, Requirement: requirement, Array: all(size)}
		decisions := len(must(c.Round(sched.Input{Now: 2, Changes: []sched.Change{urgent}})).Decisions)
		for i := range size {
			finish := sched.Finish{Job: sched.JobRef{ID: 2, Index: i + 1}}
			decisions += len(must(c.Round(sched.Input{Now: 3, Changes: []sched.Change{finish}})).Decisions)
		}
		runtime.ReadMemStats(&after)
		if want := size * (1 + 2*slots); decisions != want {
			t.Fatalf("%q: %d decisions, want %d", requirement, decisions, want)
		}
		return after.TotalAlloc - before.TotalAlloc
	}
	for _, requirement := range []string{"", "span[hosts=1]", "span[ptile=2]"} {
		if small, large := bytes(50, requirement), bytes(500, requirement); large > 20*small {
			t.Errorf("%q: %d bytes for 50 jobs, and %d for 500", requirement, small, large)
		}
	}
}
