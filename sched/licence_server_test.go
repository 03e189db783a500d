package sched_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

// These are in seconds.
const (
	farmLife         = 2 * 3600
	farmCheckoutTime = 15
	longJob          = 600
)

// tool is a job as the licence server sees it. Its times are in seconds.
type tool struct {
	id int64
	// It next checks out or hands back at due. It checks in for good at checkIn, a little before it ends.
	started, due, checkIn, end int
	holds, suspended, evicted  bool
	// excusedFrom is the time after which a rise in outside use could not be known when the job was let run.
	excusedFrom int
}

// farm runs a core with endless work against a model licence server.
type farm struct {
	t    *rapid.T
	rand *rand.Rand
	core *sched.Core
	now  int

	itemized           bool
	interval, length   int
	requirement        string
	total, outside     int
	lastRise, downTill int

	tools   []*tool
	lastID  int64
	changes []sched.Change
	// pending is the report on its way, taken at sampled. It is clear if it could not hide a rise in outside use.
	pending                     sched.Change
	arrives, sampled, lastClear int
	clear                       bool
	lastEnd                     int
}

func (f *farm) between(low, high int) int { return low + f.rand.IntN(high-low+1) }

func (f *farm) held() (n int) {
	for _, tool := range f.tools {
		if tool.holds {
			n++
		}
	}
	return n
}

// inUse counts the seats that are checked out. A short job spends a good part of its life before its checkout, so
// there the seat counts from its start.
func (f *farm) inUse() (n int) {
	for _, tool := range f.tools {
		if tool.holds || !tool.suspended && f.length < longJob {
			n++
		}
	}
	return min(n, f.total-f.outside)
}

func (f *farm) submit(queue string) {
	f.lastID++
	f.changes = append(f.changes, sched.Job{ID: f.lastID, Queue: queue, Requirement: f.requirement})
}

func (f *farm) moveOutsiders() {
	switch f.rand.IntN(600) {
	case 0:
		if f.outside < f.total/2 && f.outside+f.held() < f.total {
			f.outside, f.lastRise = f.outside+1, f.now
		}
	case 1:
		f.outside = max(0, f.outside-1)
	}
	// The pool is nearly always full, so outsiders also pounce on what comes free.
	if f.outside < f.total/2 && f.outside+f.held() < f.total && f.rand.IntN(100) == 0 {
		f.outside, f.lastRise = f.outside+1, f.now
	}
}

// move advances a tool by a second, and reports whether it is gone.
func (f *farm) move(tool *tool) (gone bool) {
	ref := sched.JobRef{ID: tool.id}
	switch {
	case tool.evicted && f.now >= tool.due:
		f.changes = append(f.changes, sched.Requeue{Job: ref})
		return true
	case tool.suspended:
		tool.holds = tool.holds && f.now < tool.due
		tool.checkIn, tool.end = tool.checkIn+1, tool.end+1
	case f.now >= tool.end:
		f.changes = append(f.changes, sched.Finish{Job: ref, Done: true})
		f.submit("normal")
		return true
	case f.now >= tool.checkIn:
		tool.holds = false
	case tool.holds || f.now < tool.due || f.now < f.downTill:
	case f.held()+f.outside < f.total:
		tool.holds = true
	case f.lastRise < tool.excusedFrom:
		f.t.Fatalf("at %d s job %d is denied, though outside use last rose at %d s, and was known at %d s",
			f.now, tool.id, f.lastRise, tool.excusedFrom)
	default:
		f.changes = append(f.changes, sched.Finish{Job: ref, ExitCode: 1})
		f.submit("normal")
		return true
	}
	return false
}

// isInFlux reports whether one of our jobs is taking or giving up its seat. A bare count cannot then show an outsider
// who takes it.
func (f *farm) isInFlux() bool {
	isChanging := func(tool *tool) bool { return f.now-tool.started <= farmCheckoutTime || !tool.holds && !tool.suspended }
	isOwing := func(h sched.PoolHolder) bool { return h.Suspended && h.Charged > 0 }
	return f.lastEnd >= f.sampled || slices.ContainsFunc(f.tools, isChanging) || slices.ContainsFunc(f.core.PoolHolders("vcs", "vcs"), isOwing)
}

func (f *farm) askServer() {
	r := sched.PoolReport{Pool: "vcs", Resource: "vcs", CheckoutTime: farmCheckoutTime * time.Second}
	r.Free = resmgr.Amount(f.total-f.outside-f.held()) * resmgr.One
	f.clear = f.itemized || !f.isInFlux()
	for _, tool := range f.tools {
		if f.itemized && tool.holds {
			r.Checkouts = append(r.Checkouts, sched.Checkout{Job: sched.JobRef{ID: tool.id}, Amount: resmgr.One})
		}
	}
	if f.itemized {
		r.Total = resmgr.Int(int64(f.total))
	}
	if f.now < f.downTill {
		r, f.clear = sched.PoolReport{Pool: "vcs", Resource: "vcs", Fault: "down"}, false
	}
	f.pending, f.sampled, f.arrives = r, f.now, f.now+f.between(0, 1)
}

func (f *farm) carryOut(d sched.Decision) {
	if d.Kind == sched.Dispatch {
		end := f.now + f.between(f.length, 3*f.length)
		f.tools = append(f.tools, &tool{id: d.Job.ID, checkIn: end - f.between(0, 8), end: end})
	}
	i := slices.IndexFunc(f.tools, func(tool *tool) bool { return tool.id == d.Job.ID })
	if d.Kind == sched.Pend {
		return
	}
	tool := f.tools[i]
	tool.suspended, tool.evicted = d.Kind == sched.Preempt, d.Requeue
	tool.started, tool.due, tool.excusedFrom = f.now, f.now+f.between(1, farmCheckoutTime-3), f.lastClear
}

func (f *farm) step() {
	for _, moved := range slices.Clone(f.tools) {
		if f.move(moved) {
			f.tools, f.lastEnd = slices.DeleteFunc(f.tools, func(other *tool) bool { return other == moved }), f.now
		}
	}
	f.moveOutsiders()
	if f.rand.IntN(3000) == 0 {
		f.downTill = f.now + f.between(5, 40)
	}
	if f.rand.IntN(900) == 0 {
		f.submit("urgent")
	}
	if f.now%f.interval == 0 {
		f.askServer()
	}
	if f.pending != nil && f.now >= f.arrives {
		f.changes, f.pending = append(f.changes, f.pending), nil
		if f.clear {
			f.lastClear = f.sampled
		}
	}
	if f.rand.IntN(1000) == 0 {
		f.core, _ = sched.Restore(f.core.Checkpoint())
	}
	in := sched.Input{Now: monday.Add(time.Duration(f.now) * time.Second).UnixNano(), Changes: f.changes}
	for again := len(f.changes) > 0; again; in.Changes = nil {
		out, err := f.core.Round(in)
		if err != nil {
			f.t.Fatal(err)
		}
		f.t.Logf("%d s, %d held, %d outside: %v gives %v %v", f.now, f.held(), f.outside, in.Changes, out.Decisions, out.Estimates)
		for _, d := range out.Decisions {
			f.carryOut(d)
		}
		again = out.Wake == in.Now
	}
	f.changes = nil
}

func newFarm(t *rapid.T) *farm {
	f := &farm{
		t: t, rand: rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), core: sched.New(), lastRise: -1,
		itemized: rapid.Bool().Draw(t, "itemized"), interval: rapid.IntRange(4, 10).Draw(t, "interval"),
		length:      rapid.SampledFrom([]int{60, 120, longJob}).Draw(t, "shortest job"),
		total:       rapid.IntRange(4, 12).Draw(t, "total"),
		requirement: rapid.SampledFrom([]string{"rusage[vcs=1]", "rusage[vcs=1:duration=1]"}).Draw(t, "requirement"),
	}
	f.outside = f.between(0, f.total/2)
	amount := resmgr.NameValue{Name: "vcs"}
	if rapid.Bool().Draw(t, "has an amount") {
		amount = number("vcs", f.total)
	}
	f.changes = []sched.Change{sched.Config{
		Resources: []resmgr.Definition{{Name: "vcs", Kind: resmgr.KindNumber, Consumable: true, Shared: true, Dynamic: true, Preemptable: true}},
		Pools:     []sched.Pool{{Name: "vcs", Values: []resmgr.NameValue{amount}}},
		Queues: []sched.Queue{
			{Name: "normal", Priority: 30, RequeuePreempted: rapid.Bool().Draw(t, "requeue")},
			{Name: "urgent", Priority: 70, Preempts: []string{"normal"}},
		},
	}, sched.Host{Name: "h1", Slots: 100}, sched.PoolReport{Pool: "vcs", Resource: "vcs", Fault: "no report yet"}}
	for range 2 * f.total {
		f.submit("normal")
	}
	return f
}

// No job is denied a licence unless outside use rose after the last report that could show it, and at least 95% of
// the seats that outsiders leave are in use.
func TestAgainstAModelLicenceServer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, used, left := newFarm(t), 0, 0
		for ; f.now < farmLife; f.now++ {
			f.step()
			used, left = used+f.inUse(), left+f.total-f.outside
		}
		if err := f.core.Audit(); err != nil {
			t.Fatal(err)
		}
		if used*100 < left*95 {
			t.Fatalf("jobs used %d of the %d seat-seconds that outsiders left", used, left)
		}
	})
}
