package sched_test

import (
	"fmt"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/sched/adaptive"
)

// world draws a contended history that uses every feature, and plays the part of the controller.
type world struct {
	t        *rapid.T
	core     *sched.Core
	strategy sched.Strategy
	now      int64
	hosts    []string
	lastID   int64
	// reported means that licence servers report to the pools.
	reported bool
	// booked means that there are advance reservations.
	booked bool
	// devices means that hosts name their GPUs and CPUs.
	devices bool
	// ended holds what to tell the core of a job that a new one depends on.
	ended   map[int64][]sched.Change
	evicted map[sched.JobRef]bool
}

func newWorld(t *rapid.T) *world {
	w := &world{t: t, now: monday.UnixNano(), ended: map[int64][]sched.Change{}, evicted: map[sched.JobRef]bool{}}
	w.strategy = w.drawStrategy()
	w.core, w.reported, w.booked = w.newCore(), w.oneIn(2), w.oneIn(2)
	w.devices = w.oneIn(3)
	for i := range w.between(1, 7) {
		w.hosts = append(w.hosts, fmt.Sprintf("h%d", i+1))
	}
	return w
}

func (w *world) newCore(opts ...sched.Option) *sched.Core {
	return sched.New(append(opts, sched.WithStrategy(w.strategy), sched.WithAdaptive(adaptive.Strategy()))...)
}

func (w *world) restore(cp sched.Checkpoint, opts ...sched.Option) (*sched.Core, []string) {
	return sched.Restore(cp, append(opts, sched.WithStrategy(w.strategy), sched.WithAdaptive(adaptive.Strategy()))...)
}

// drawStrategy returns none half of the time, and else some parts of one that learns.
func (w *world) drawStrategy() (s sched.Strategy) {
	if !w.oneIn(2) {
		return s
	}
	learnt := func(v sched.View, j sched.Job) (seconds int64) {
		for _, ran := range v.Recall(j.User) {
			seconds += ran
		}
		return seconds
	}
	s.Name = "drawn"
	s.Ended = func(m *sched.Memory, e sched.Ending) {
		runs := append(m.Get(e.Job.User), int64(e.Ran/time.Second))
		m.Set(e.Job.User, runs[max(0, len(runs)-2):]...)
	}
	s.Explain = func(v sched.View, j sched.Job) string { return fmt.Sprint(learnt(v, j)) }
	if w.oneIn(2) {
		s.Rank = func(v sched.View, j sched.Job) int64 { return learnt(v, j) - int64(j.Slots) + j.ID%3 }
	}
	if w.oneIn(2) {
		s.RankBackfill = func(v sched.View, j sched.Job) int64 { return int64(j.RunLimit) - learnt(v, j) - j.ID }
	}
	if w.oneIn(2) {
		s.Filter = func(j sched.Job, h sched.Host) bool {
			return (j.User != "cy" || h.Slots%2 == 0) && (j.RunLimit != time.Hour || h.Name != "h2")
		}
	}
	if w.oneIn(2) {
		s.Score = func(v sched.View, j sched.Job, h sched.HostView) int64 {
			return (learnt(v, j) + int64(h.FreeSlots()) + int64(h.Value("gpu").Amount/resmgr.One)) % 3
		}
	}
	return s
}

func (w *world) between(low, high int) int { return rapid.IntRange(low, high).Draw(w.t, "n") }

// oneIn is false for a shrunk example.
func (w *world) oneIn(n int) bool {
	return rapid.SampledFrom(append(make([]bool, n-1), true)).Draw(w.t, "rare")
}

func pick[T any](w *world, options ...T) T { return rapid.SampledFrom(options).Draw(w.t, "pick") }

func number(name string, n int) resmgr.NameValue {
	return resmgr.NameValue{Name: name, Value: resmgr.Int(int64(n))}
}

// policy is never one whose place the world's strategy would take.
func (w *world) policy() sched.Policy {
	if w.strategy.Name == "" && w.oneIn(2) {
		return sched.Adaptive
	}
	return pick(w, sched.Easy, sched.FCFS, sched.Greedy)
}

func (w *world) config() sched.Config {
	cfg := sched.Config{
		Policy: w.policy(), ReservePerSlot: w.oneIn(4), Grace: pick(w, 0, 10*time.Second),
		Resources: []resmgr.Definition{
			{Name: "rack", Kind: resmgr.KindString},
			{Name: "big", Kind: resmgr.KindBool},
			{Name: "gpu", Kind: resmgr.KindNumber, Consumable: true, Preemptable: w.oneIn(2)},
			{Name: "vcs", Kind: resmgr.KindNumber, Consumable: true, Shared: true, Dynamic: true, Preemptable: w.oneIn(2)},
			{Name: "mti", Kind: resmgr.KindNumber, Consumable: true, Shared: true, Dynamic: true},
		},
		Pools: []sched.Pool{
			{Name: "vcs", Values: []resmgr.NameValue{number("vcs", w.between(1, 3))}},
			{Name: "east", Hosts: []string{"east"}, Values: []resmgr.NameValue{number("mti", 1)}},
			{Name: "west", Hosts: []string{"others"}, Values: []resmgr.NameValue{number("mti", 2)}},
		},
		HostGroups: []sched.Group{{Name: "east", Members: []string{"h[1-2]"}}},
		UserGroups: []sched.Group{{Name: "chips", Members: []string{"ann", "bob"}}},
		Queues: []sched.Queue{
			{Name: "normal", Priority: 30, RequeuePreempted: w.oneIn(3)},
			{Name: "night", Priority: pick(w, 30, 20), RunWindow: pick(w, "", "0:00-0:20 1:00-23:00"), Hosts: pick(w, nil, []string{"~h1"})},
			{Name: "urgent", Priority: 70, Preempts: pick(w, []string{"normal", "night"}, nil), Requirement: pick(w, "", "order[slots]")},
		},
	}
	if w.oneIn(2) {
		cfg.Queues[0].Shares = []sched.Share{{Holder: pick(w, "chips", "chips@"), Shares: 3}, {Holder: "default", Shares: 1}}
	}
	w.drawTree(&cfg)
	if w.oneIn(3) {
		cfg.Queues[1].Thresholds = []resmgr.Threshold{{Resource: "r1m", Sched: resmgr.Int(1), Stop: resmgr.Int(2)}}
	}
	cfg.Applications = w.applications()
	cfg.BindCPUs = w.devices && w.oneIn(3)
	for _, l := range []sched.Limit{
		{PerUser: true, Caps: []resmgr.NameValue{number("slots", 6)}},
		{Projects: []string{"p1"}, PerQueue: true, Caps: []resmgr.NameValue{number("jobs", 2), number("mem", 120)}},
		{PerHost: true, PerUser: true, Users: []string{"chips"}, Caps: []resmgr.NameValue{number("slots", 3)}},
		{Projects: []string{"~p1"}, ProjectPatterns: true, Queues: []string{"all", "~urgent"}, Caps: []resmgr.NameValue{number("jobs", 4)}},
		{Hosts: []string{"east"}, PerProject: true, Caps: []resmgr.NameValue{number("slots", 4), number("vcs", 1)}},
	} {
		if w.oneIn(4) {
			cfg.Limits = append(cfg.Limits, l)
		}
	}
	return cfg
}

func (w *world) host(name string) sched.Host {
	h := sched.Host{Name: name, Slots: w.between(1, 6), Level: pick(w, 2, 2, 2, 0), Values: []resmgr.NameValue{
		number("maxmem", pick(w, 100, 200)), number("gpu", w.between(0, 2)),
		{Name: "rack", Value: resmgr.String(pick(w, "r1", "r2"))}, {Name: "big", Value: resmgr.Bool(w.oneIn(2))},
	}}
	h.Devices = w.drawDevices()
	if w.oneIn(4) {
		h.Thresholds = []resmgr.Threshold{{Resource: "r1m", Sched: resmgr.Int(2), Stop: resmgr.Int(3)}}
		h.DispatchWindow = pick(w, "", "0:10-23:00")
	}
	return h
}

func (w *world) job() (changes []sched.Change) {
	w.lastID++
	j := sched.Job{
		ID: w.lastID, User: pick(w, "ann", "bob", "cy"), Project: pick(w, "", "p1"), Queue: pick(w, "normal", "normal", "night", "urgent"),
		Slots: pick(w, 1, 1, 2, 3, 5), RunLimit: pick(w, 0, time.Minute, 10*time.Minute, time.Hour),
		Requirement: pick(w, "", "", "select[big]", "select[mem>50 && r1m<3]", "select[vcs>0]", "same[rack]", "order[-mem:slots]") + " " +
			pick(w, "", "", "span[hosts=1]", "span[ptile=2]", "span[block=2]", "span[ptile='!']") + " " +
			pick(w, "", "rusage[vcs=1]", "rusage[mem=40]", "rusage[mem=30/task,gpu=1]", "rusage[vcs=1||mti=1:mem=20]",
				"rusage[mem=90:duration=5:decay=1]", "rusage[mti=1/host]", "rusage[gpu=1/job:duration=2]",
				"rusage[vcs=1:duration=2:decay=1]"),
	}
	if w.oneIn(4) {
		j.Submitted, j.Requirement = w.now, w.braces(j.Slots, j.Requirement)
	}
	j.Requirement += w.drawDeviceRequest()
	switch w.between(0, 14) {
	case 7:
		j.MaxSlots = j.Slots + 3
	case 8:
		j.Exclusive = true
	case 9:
		j.Held = true
	case 10:
		j.Begin = w.now + int64(5*time.Minute)
	case 11:
		j.Hosts = pick(w, []string{"east"}, []string{"h2+1", "others"})
	case 12:
		j.Priority, j.AvoidHosts = 5, []string{"h3"}
	}
	j.First, j.Affiliation = w.oneIn(12), pick(w, affiliations...)
	if w.booked && w.oneIn(3) {
		j.Reservation = pick(w, reservationNames...)
	}
	if w.oneIn(5) {
		j.MinLevel, j.Derived = 2, sched.Derived{Queue: w.oneIn(2), RunLimit: w.oneIn(2), MaxSlots: pick(w, 0, 20)}
	}
	if w.oneIn(5) {
		j.Application, j.Derived.Application = pick(w, "sim", "lint"), w.oneIn(2)
	}
	if w.oneIn(4) {
		j.Array, j.Throttle = []sched.Range{{First: 1, Last: 5, Step: 2}}, w.between(0, 2)
	}
	if j.ID > 1 && w.oneIn(4) {
		target := int64(w.between(1, int(j.ID)-1))
		j.Dependency = fmt.Sprintf(pick(w, "done(%d)", "ended(%d[*])", "started(%d)", "numended(%d, >=1)", "!exit(%d, 3)"), target)
		changes = slices.Clone(w.ended[target])
	}
	return append(changes, j)
}

func (w *world) finish(ref sched.JobRef) sched.Change {
	code := pick(w, 0, 0, 3)
	ended := sched.Ended{ID: ref.ID, Done: code == 0, ExitCode: code}
	if ref.Index != 0 {
		ended.Indices = []sched.Range{{First: ref.Index, Last: ref.Index, Step: 1}}
	}
	w.ended[ref.ID] = append(w.ended[ref.ID], ended)
	delete(w.evicted, ref)
	return sched.Finish{Job: ref, Done: ended.Done, ExitCode: code, CPUTime: pick(w, 0, 5*time.Hour)}
}

func (w *world) first() sched.Input {
	in := sched.Input{Now: w.now, Changes: []sched.Change{w.config()}}
	for _, name := range w.hosts {
		in.Changes = append(in.Changes, w.host(name), sched.Load{Host: name, Values: []resmgr.NameValue{number("r1m", 0)}})
	}
	in.Changes = append(in.Changes, w.reservations(3)...)
	for range w.between(5, 15) {
		in.Changes = append(in.Changes, w.job()...)
	}
	return in
}

func (w *world) next() sched.Input {
	w.now += int64(pick(w, 0, time.Second, time.Minute, 7*time.Minute))
	in := sched.Input{Now: w.now, Budget: pick(w, 0, 0, 0, 3)}
	for job := range w.core.Jobs() {
		switch holds := len(job.Allocation.Hosts) > 0; {
		case w.evicted[job.Ref] && w.oneIn(2), holds && w.oneIn(20):
			delete(w.evicted, job.Ref)
			in.Changes = append(in.Changes, sched.Requeue{Job: job.Ref})
			in.Changes = append(in.Changes, w.backoff(job.Ref)...)
		case !holds && w.oneIn(40):
			in.Changes = append(in.Changes, w.force(job.Ref)...)
		case holds && w.oneIn(4), w.oneIn(40):
			in.Changes = append(in.Changes, w.finish(job.Ref))
		case w.oneIn(20):
			in.Changes = append(in.Changes, sched.Hold{Job: job.Ref, Release: job.State == "PSUSP" || job.State == "USUSP"})
		case w.oneIn(40):
			job.Job.Queue, job.Job.Rank = pick(w, "normal", "urgent"), int64(w.between(-1, 1))
			in.Changes = append(in.Changes, sched.Modify{Job: job.Job})
		}
	}
	for range w.between(0, 4) {
		in.Changes = append(in.Changes, w.event()...)
	}
	if w.oneIn(4) {
		in.Changes = append(in.Changes, sched.JobGroupLimit{Group: pick(w, jobGroups...), Jobs: w.between(-1, 2)})
		in.Changes = append(in.Changes, w.reservations(1)...)
	}
	if w.reported && w.oneIn(2) {
		in.Changes = append(in.Changes, w.report())
	}
	return in
}

// report is what a licence server might say, whether or not that makes sense.
func (w *world) report() sched.Change {
	r := sched.PoolReport{Pool: "vcs", Resource: "vcs", Free: resmgr.Amount(w.between(0, 3)) * resmgr.One}
	if w.oneIn(4) {
		r.Pool, r.Resource = "west", "mti"
	}
	switch w.between(0, 8) {
	case 5, 6:
		r.Total = resmgr.Int(3)
		for job := range w.core.Jobs() {
			if len(job.Allocation.Hosts) > 0 && w.oneIn(3) {
				r.Checkouts = append(r.Checkouts, sched.Checkout{Job: job.Ref, Amount: resmgr.One})
			}
		}
	case 7:
		r.Fault = "down"
	case 8:
		return sched.PoolEstimate{Pool: r.Pool, Resource: r.Resource, Outside: r.Free}
	}
	return r
}

func (w *world) event() []sched.Change {
	name := pick(w, w.hosts...)
	switch w.between(0, 14) {
	case 6, 7, 8:
		return []sched.Change{sched.Load{
			Host: name, Measured: []resmgr.NameValue{number("mem", pick(w, 0, 20))},
			Values: []resmgr.NameValue{number("r1m", w.between(0, 4)), number("r15s", w.between(0, 2)), number("mem", pick(w, 200, 60))},
		}}
	case 9, 10:
		h := w.host(name)
		h.Down, h.Closed, h.Locked = w.oneIn(6), w.oneIn(6), w.oneIn(6)
		return []sched.Change{h}
	case 11:
		return []sched.Change{sched.Load{Pool: "west", Values: []resmgr.NameValue{number("mti", w.between(0, 2))}}}
	case 12:
		return []sched.Change{pick[sched.Change](w,
			sched.SetValues{Pool: "vcs", Values: []resmgr.NameValue{number("vcs", w.between(1, 3))}},
			sched.SetValues{Host: name, Values: []resmgr.NameValue{number("gpu", 2)}},
			sched.QueueState{Queue: "normal", Inactive: w.oneIn(2)},
			sched.RemoveHost{Name: name})}
	case 13:
		return []sched.Change{w.config()}
	}
	return w.job()
}

func (w *world) round(in sched.Input) sched.Outcome {
	out := mustRound(w.t, w.core, in)
	for _, d := range out.Decisions {
		if d.Requeue {
			w.evicted[d.Job] = true
		}
	}
	return out
}

// history yields the inputs of a run, each of which the caller must pass to round.
func (w *world) history(yield func(sched.Input) bool) {
	for i := range w.between(5, 20) {
		draw := w.next
		if i == 0 {
			draw = w.first
		}
		if !yield(draw()) {
			return
		}
	}
}
