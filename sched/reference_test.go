package sched_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

// reference is the plain twin of the core's picker: no classes, rankings, caches or running tallies. It tries each
// job on each host, and works out each reservation by trying the job again after each end.
type reference struct {
	policy    sched.Policy
	strategy  refStrategy
	hosts     map[string]refHost
	licences  int
	userSlots int
	// tree is nil without fair share, and groupJobs is the limit of the job group /a.
	tree      *refTree
	groupJobs int
	pending   []refJob
	running   []refRun
	now       int64
	// booked has at most one advance reservation for each host, which no job uses.
	booked map[string]refBooking
}

// refBooking takes slots of a host for a time.
type refBooking struct {
	begin, end int64
	slots      int
}

type refHost struct{ slots, mem, load, level int }

// refStrategy says which parts of a sched.Strategy are in use.
type refStrategy struct{ widestFirst, shortestBackfill, bobOnSmallHosts, tightestHost bool }

func (s refStrategy) forCore() sched.Strategy {
	strategy := sched.Strategy{Name: "plain"}
	if s.widestFirst {
		strategy.Rank = func(_ sched.View, j sched.Job) int64 { return j.ID%2 - int64(j.Slots) }
	}
	if s.shortestBackfill {
		strategy.RankBackfill = func(_ sched.View, j sched.Job) int64 { return int64(j.RunLimit / time.Minute) }
	}
	if s.bobOnSmallHosts {
		strategy.Filter = func(j sched.Job, h sched.Host) bool { return j.User != "bob" || h.Slots < 5 }
	}
	if s.tightestHost {
		strategy.Score = func(_ sched.View, _ sched.Job, h sched.HostView) int64 { return -int64(h.FreeSlots()) }
	}
	return strategy
}

func (s refStrategy) rank(j refJob, backfill bool) int64 {
	switch {
	case backfill:
		return int64(j.run)
	case s.widestFirst:
		return j.id%2 - int64(j.slots)
	}
	return 0
}

type refJob struct {
	id                        int64
	user                      string
	urgent, oneHost, spread   bool
	slots, mem, licences, run int
	level                     int
	first                     bool
	jobGroup                  string
	// large means select[maxmem>150].
	large   bool
	braces  refBraces
	devices refDevices
}

func (j refJob) request() refJob {
	j.id, j.braces.submitted = 0, 0
	return j
}

type refRun struct {
	refJob
	started, end int64
	seats        []sched.Placement
	// mems has the memory that goes with each seat. A host may have a seat for each term.
	mems []int
	gpus []string
}

type refReservation struct {
	job refJob
	// at is the start for which hosts are judged: time, or the present if that is unknown.
	time, at int64
	// left is what still runs at that time.
	left []refRun
	// onHosts and onPool are what the job is short of.
	onHosts, onPool bool
	// void means that no start was found.
	void bool
}

const unknownEnd = math.MaxInt64

func (r *reference) free(runs []refRun, host string) (slots, mem int) {
	slots, mem = r.hosts[host].slots, r.hosts[host].mem
	for _, run := range runs {
		for i, seat := range run.seats {
			if seat.Host == host {
				slots, mem = slots-seat.Slots, mem-run.mems[i]
			}
		}
	}
	return slots, mem
}

func (r *reference) mayUse(j refJob, host string) bool {
	if j.braces != (refBraces{}) {
		return slices.ContainsFunc(slices.Concat(j.alternatives()...), func(term refJob) bool { return r.mayUse(term, host) })
	}
	h := r.hosts[host]
	return h.level >= j.level && (!j.large || h.mem > 150) && (!r.strategy.bobOnSmallHosts || j.user != "bob" || h.slots < 5)
}

func (r *reference) shareAHost(a, b refJob) bool {
	for host := range r.hosts {
		if r.mayUse(a, host) && r.mayUse(b, host) {
			return true
		}
	}
	return false
}

func (j refJob) endIfStarted(at int64) int64 {
	if j.run == 0 {
		return unknownEnd
	}
	return at + int64(j.run)*int64(time.Minute)
}

// unbooked returns the slots that the host's advance reservation leaves to a job that starts at a time.
func (r *reference) unbooked(j refJob, runs []refRun, host string, at int64) int {
	b, room := r.booked[host], r.hosts[host].slots
	if b.end <= at || j.endIfStarted(at) <= b.begin {
		return room
	}
	staying := slices.DeleteFunc(slices.Clone(runs), func(run refRun) bool { return run.end <= b.begin && r.now < b.begin })
	free, _ := r.free(staying, host)
	return free - b.slots
}

func (r *reference) capacity(j refJob, runs []refRun, host string, at int64) int {
	slots, mem := r.free(runs, host)
	slots = j.devices.limit(min(slots, r.unbooked(j, runs, host, at)), runs, host)
	if !r.mayUse(j, host) || j.mem > 0 && mem < j.mem || j.oneHost && slots < j.slots {
		return 0
	}
	return max(slots, 0)
}

func (r *reference) fitsHosts(j refJob, runs []refRun, at int64) bool {
	if j.braces != (refBraces{}) {
		_, ok := r.seatBraces(refRun{refJob: j, end: j.endIfStarted(at)}, runs, at, func(refRun) bool { return true })
		return ok
	}
	sum := 0
	for host := range r.hosts {
		sum += r.capacity(j, runs, host, at)
	}
	return sum >= j.slots
}

func (r *reference) fitsPool(j refJob, runs []refRun) bool {
	left := r.licences
	for _, run := range runs {
		left -= run.licences
	}
	return j.licences == 0 || j.licences <= left
}

func (r *reference) fits(j refJob, runs []refRun, at int64) bool {
	return r.fitsHosts(j, runs, at) && r.fitsPool(j, runs)
}

func (r *reference) withinLimit(j refJob) bool {
	used := j.slots
	for _, run := range r.running {
		if run.user == j.user {
			used += run.slots
		}
	}
	return used <= r.userSlots && r.withinJobGroup(j)
}

func (r *reference) reserve(j refJob) *refReservation {
	times := []int64{r.now}
	for _, run := range r.running {
		times = append(times, max(run.end, r.now))
	}
	for _, b := range r.booked {
		times = append(times, max(b.end, r.now))
	}
	slices.Sort(times)
	for _, at := range times {
		left := slices.DeleteFunc(slices.Clone(r.running), func(run refRun) bool { return run.end <= at })
		if at != unknownEnd && r.fits(j, left, at) {
			return &refReservation{job: j, time: at, at: at, left: left}
		}
	}
	res := &refReservation{job: j, time: unknownEnd, at: r.now, left: slices.Clone(r.running), void: !slices.Contains(times, unknownEnd)}
	slices.SortFunc(res.left, func(a, b refRun) int { return cmp.Or(cmp.Compare(a.started, b.started), cmp.Compare(a.id, b.id)) })
	for !r.fits(j, res.left, r.now) {
		res.left = res.left[1:]
	}
	return res
}

func (res *refReservation) binds(run refRun) bool {
	return !res.void && (run.end > res.time || res.time == unknownEnd)
}

func (r *reference) place(j refJob, reservations []*refReservation) (refRun, bool) {
	run := refRun{refJob: j, started: r.now, end: j.endIfStarted(r.now)}
	spared := func(run refRun) bool {
		return !slices.ContainsFunc(reservations, func(res *refReservation) bool {
			return res.binds(run) && !r.fits(res.job, append(slices.Clip(res.left), run), res.at)
		})
	}
	if j.braces != (refBraces{}) {
		run, ok := r.seatBraces(run, r.running, r.now, spared)
		return run, ok && r.fitsPool(j, r.running)
	}
	run, ok := r.seatSimple(run, j, r.running, r.now, spared)
	return run, ok && r.fitsPool(j, r.running)
}

// seatSimple takes all that is allowed on each host in turn, and never goes back on a seat.
func (r *reference) seatSimple(run refRun, j refJob, runs []refRun, at int64, allowed func(refRun) bool) (refRun, bool) {
	need := j.slots
	for _, host := range r.ranked(j) {
		for take := min(need, r.capacity(j, runs, host, at)); take > 0 && (!j.oneHost || take == need); take-- {
			wider := run.with(host, take, j.mem)
			gpus, _ := j.devices.pickGPUs(runs, host)
			wider.gpus = slices.Concat(run.gpus, gpus)
			if allowed(wider) {
				run, need = wider, need-take
				break
			}
		}
	}
	return run, need == 0
}

func (r *reference) ranked(j refJob) []string {
	return slices.SortedFunc(maps.Keys(r.hosts), func(a, b string) int {
		freeA, _ := r.free(r.running, a)
		freeB, _ := r.free(r.running, b)
		if r.strategy.tightestHost && freeA != freeB {
			return cmp.Compare(freeA, freeB)
		}
		if j.spread {
			return cmp.Or(cmp.Compare(freeB, freeA), cmp.Compare(a, b))
		}
		return cmp.Or(cmp.Compare(r.hosts[a].load, r.hosts[b].load), cmp.Compare(a, b))
	})
}

func (run refRun) with(host string, slots, mem int) refRun {
	run.seats, run.mems = append(slices.Clip(run.seats), sched.Placement{Host: host, Slots: slots}), append(slices.Clip(run.mems), mem)
	return run
}

// refPass is what one round has decided so far.
type refPass struct {
	*reference
	starts       []string
	reservations []*refReservation
	stopped      bool
	// putOff holds the requests that would backfill.
	putOff map[refJob]bool
	// began counts the jobs that ran before the round.
	began int
}

func (r *reference) pick() (starts []string) {
	for i := range r.pending {
		r.pending[i].braces.endDelay(r.now)
	}
	p := &refPass{reference: r, putOff: map[refJob]bool{}, began: len(r.running)}
	for _, urgent := range []bool{true, false} {
		p.sweep(false, func(j refJob) bool { return j.urgent == urgent })
		p.sweep(true, func(j refJob) bool { return j.urgent == urgent && p.putOff[j.request()] })
	}
	return p.starts
}

// sweep tries the best ranked job again and again. Jobs with equal requests keep their order.
func (p *refPass) sweep(backfill bool, takesPart func(refJob) bool) {
	left := slices.DeleteFunc(slices.Clone(p.pending), func(j refJob) bool { return !takesPart(j) })
	for len(left) > 0 && !p.stopped {
		best := p.next(left, backfill)
		started := p.try(best, backfill)
		left = slices.DeleteFunc(left, func(j refJob) bool {
			// Without ranks every job is tried, which shows that the core loses nothing by trying one of each class.
			ranks := p.strategy.widestFirst || p.strategy.shortestBackfill || p.tree != nil
			return j == best || ranks && !started && j.request() == best.request()
		})
	}
}

// next returns the job whose turn it is.
func (p *refPass) next(left []refJob, backfill bool) refJob {
	bestRanked := func(jobs []refJob) refJob {
		best, seen := jobs[0], map[refJob]bool{}
		for _, j := range jobs {
			if !seen[j.request()] && p.strategy.rank(j, backfill) < p.strategy.rank(best, backfill) {
				best = j
			}
			seen[j.request()] = true
		}
		return best
	}
	if first := slices.DeleteFunc(slices.Clone(left), func(j refJob) bool { return !j.first }); len(first) > 0 {
		return bestRanked(first)
	}
	if p.tree == nil {
		return bestRanked(left)
	}
	return p.byShares(left, 0, bestRanked)
}

// isClaimed reports whether a reservation is short of hosts that the job may use, or of the pool.
func (p *refPass) isClaimed(j refJob, hosts, pool bool) bool {
	return slices.ContainsFunc(p.reservations, func(res *refReservation) bool {
		return hosts && res.onHosts && p.shareAHost(j, res.job) || pool && res.onPool
	})
}

func (p *refPass) try(j refJob, backfill bool) (started bool) {
	if !p.withinLimit(j) {
		return false
	}
	run, ok := p.place(j, p.reservations)
	switch {
	case !ok:
		p.wait(j)
		return false
	case p.strategy.shortestBackfill && !backfill && p.isClaimed(j, true, j.licences > 0):
		p.putOff[j.request()] = true
		return false
	}
	p.pending = slices.DeleteFunc(p.pending, func(other refJob) bool { return other == j })
	p.running = append(p.running, run)
	p.starts = append(p.starts, fmt.Sprint(j.id, run.placements(), run.gpus))
	for _, res := range p.reservations {
		if res.binds(run) {
			res.left = append(slices.Clip(res.left), run)
		}
	}
	return true
}

func (p *refPass) wait(j refJob) {
	if blocked := !p.fits(j, p.running, p.now) && p.fits(j, nil, p.now); !blocked || p.policy == sched.Greedy {
		return
	}
	p.stopped = p.policy == sched.FCFS
	res := p.reserve(j)
	res.onHosts, res.onPool = !p.fitsHosts(j, p.running, p.now), !p.fitsPool(j, p.running)
	if !p.isClaimed(j, res.onHosts, res.onPool) {
		p.reservations = append(p.reservations, res)
	}
}

func (j refJob) spec() sched.Job {
	spec := sched.Job{
		ID: j.id, User: j.user, Queue: "normal", Slots: j.slots, RunLimit: time.Duration(j.run) * time.Minute,
		Requirement: fmt.Sprintf("rusage[mem=%d,vcs=%d]", j.mem, j.licences), MinLevel: j.level,
		First: j.first, Affiliation: &sched.Affiliation{JobGroup: j.jobGroup},
	}
	spec.Requirement += j.devices.requirement()
	if j.urgent {
		spec.Queue = "urgent"
	}
	if j.oneHost {
		spec.Requirement += " span[hosts=1]"
	}
	if j.spread {
		spec.Requirement += " order[slots]"
	}
	if j.braces != (refBraces{}) {
		spec.Submitted, spec.Requirement = j.braces.submitted, j.bracesText()
	}
	return spec
}

func TestCoreAgreesWithThePlainPicker(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		ref := &reference{
			policy: pick(w, sched.Easy, sched.Easy, sched.FCFS, sched.Greedy), hosts: map[string]refHost{},
			licences: w.between(1, 4), userSlots: pick(w, 1000, 12), now: w.now, booked: map[string]refBooking{},
		}
		if w.oneIn(2) {
			ref.strategy = refStrategy{w.oneIn(2), w.oneIn(2), w.oneIn(2), w.oneIn(2)}
		}
		w.strategy = ref.strategy.forCore()
		w.core = w.newCore()
		cfg := sched.Config{
			Policy: ref.policy,
			Resources: []resmgr.Definition{
				{Name: "vcs", Kind: resmgr.KindNumber, Consumable: true, Shared: true}, {Name: "gpu", Kind: resmgr.KindNumber, Consumable: true},
			},
			Pools:  []sched.Pool{{Name: "vcs", Values: []resmgr.NameValue{number("vcs", ref.licences)}}},
			Queues: []sched.Queue{{Name: "normal"}, {Name: "urgent", Priority: 1}},
			Limits: []sched.Limit{{PerUser: true, Caps: []resmgr.NameValue{number("slots", ref.userSlots)}}},
		}
		ref.groupJobs = pick(w, 1000, 1, 3)
		if w.oneIn(2) {
			ref.tree = w.drawRefTree(&cfg)
		}
		changes := []sched.Change{cfg, sched.JobGroupLimit{Group: "/a", Jobs: ref.groupJobs}}
		var names []string
		setHost := func(name string) {
			h := refHost{slots: w.between(1, 5), mem: pick(w, 100, 200), load: w.between(0, 2), level: pick(w, 1, 1, 0)}
			ref.hosts[name] = h
			changes = append(changes,
				sched.Host{
					Name: name, Slots: h.slots, Level: h.level, Devices: refHostDevices(),
					Values: []resmgr.NameValue{number("maxmem", h.mem), number("gpu", len(refModels))},
				},
				sched.Load{Host: name, Values: []resmgr.NameValue{number("r15s", h.load)}})
		}
		for i := range w.between(1, 10) {
			names = append(names, fmt.Sprint("h", i))
			setHost(names[i])
		}
		for range 25 {
			for range w.between(0, 6) {
				w.lastID++
				j := refJob{
					id: w.lastID, user: pick(w, "ann", "bob", "cy", "di"), urgent: w.oneIn(6), oneHost: w.oneIn(3), spread: w.oneIn(5),
					slots: pick(w, 1, 1, 2, 3, 7), mem: pick(w, 0, 60, 110), licences: pick(w, 0, 0, 1, 2), run: pick(w, 2, 5, 20, 0),
					level: pick(w, 0, 0, 0, 1), first: w.oneIn(15), jobGroup: pick(w, "", "", "/a", "/a/b", "/ab"),
					devices: w.drawRefDevices(),
				}
				if j.slots <= 3 && w.oneIn(3) {
					j.devices = refDevices{}
					j.braces = w.refBraces(j, ref.now)
				}
				ref.pending, changes = append(ref.pending, j), append(changes, j.spec())
			}
			var starts []string
			for _, d := range w.round(sched.Input{Now: ref.now, Changes: changes}).Decisions {
				if d.Kind == sched.Dispatch {
					starts = append(starts, fmt.Sprint(d.Job.ID, d.Allocation.Hosts, gpusIn(d.Allocation)))
				}
			}
			if want := ref.pick(); !slices.Equal(starts, want) {
				t.Fatalf("the core starts %v, the plain picker %v", starts, want)
			}
			ref.now, changes = ref.now+int64(w.between(0, 3))*int64(time.Minute), nil
			ref.running = slices.DeleteFunc(ref.running, func(run refRun) bool {
				ends := w.oneIn(5)
				if ends {
					cpu := pick(w, 0, time.Hour, 9*time.Hour)
					changes = append(changes, sched.Finish{Job: sched.JobRef{ID: run.id}, Done: true, CPUTime: cpu})
					ref.tree.use(run.refJob, ref.now, cpu)
				}
				return ends
			})
			if w.booked && w.oneIn(2) {
				host, begin := pick(w, names...), ref.now+int64(w.between(0, 12))*int64(time.Minute)
				b := refBooking{begin: begin, end: begin + int64(w.between(1, 9))*int64(time.Minute), slots: w.between(1, 5)}
				ref.booked[host] = b
				changes = append(changes, sched.AdvanceReservation{
					Name: host, Users: []string{"cy"}, Hosts: []sched.Placement{{Host: host, Slots: b.slots}}, Begin: b.begin, End: b.end,
				})
			}
			if w.oneIn(3) {
				setHost(pick(w, names...))
			}
		}
	})
}
