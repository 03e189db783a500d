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
	hosts     map[string]refHost
	licences  int
	userSlots int
	pending   []refJob
	running   []refRun
	now       int64
}

type refHost struct{ slots, mem, load int }

type refJob struct {
	id                        int64
	user                      string
	urgent, oneHost, spread   bool
	slots, mem, licences, run int
}

type refRun struct {
	refJob
	started, end int64
	seats        []sched.Placement
}

type refReservation struct {
	job  refJob
	time int64
	// left is what still runs at that time.
	left []refRun
	// onHosts and onPool are what the job is short of.
	onHosts, onPool bool
}

const unknownEnd = math.MaxInt64

func (r *reference) free(runs []refRun, host string) (slots, mem int) {
	slots, mem = r.hosts[host].slots, r.hosts[host].mem
	for _, run := range runs {
		for _, seat := range run.seats {
			if seat.Host == host {
				slots, mem = slots-seat.Slots, mem-run.mem
			}
		}
	}
	return slots, mem
}

func (r *reference) capacity(j refJob, runs []refRun, host string) int {
	slots, mem := r.free(runs, host)
	if j.mem > 0 && mem < j.mem || j.oneHost && slots < j.slots {
		return 0
	}
	return max(slots, 0)
}

func (r *reference) fitsHosts(j refJob, runs []refRun) bool {
	sum := 0
	for host := range r.hosts {
		sum += r.capacity(j, runs, host)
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

func (r *reference) fits(j refJob, runs []refRun) bool {
	return r.fitsHosts(j, runs) && r.fitsPool(j, runs)
}

func (r *reference) withinLimit(j refJob) bool {
	used := j.slots
	for _, run := range r.running {
		if run.user == j.user {
			used += run.slots
		}
	}
	return used <= r.userSlots
}

func (r *reference) reserve(j refJob) *refReservation {
	res := &refReservation{job: j, time: r.now, left: slices.Clone(r.running)}
	unlimited := slices.DeleteFunc(slices.Clone(r.running), func(run refRun) bool { return run.end != unknownEnd })
	if !r.fits(j, unlimited) {
		slices.SortFunc(res.left, func(a, b refRun) int { return cmp.Or(cmp.Compare(a.started, b.started), cmp.Compare(a.id, b.id)) })
		for res.time = unknownEnd; !r.fits(j, res.left); {
			res.left = res.left[1:]
		}
		return res
	}
	slices.SortFunc(res.left, func(a, b refRun) int { return cmp.Compare(a.end, b.end) })
	for len(res.left) > 0 && (!r.fits(j, res.left) || res.left[0].end <= res.time) {
		res.time, res.left = max(res.time, res.left[0].end), res.left[1:]
	}
	return res
}

func (res *refReservation) binds(run refRun) bool {
	return run.end > res.time || res.time == unknownEnd
}

func (r *reference) place(j refJob, reservations []*refReservation) (refRun, bool) {
	run := refRun{refJob: j, started: r.now, end: unknownEnd}
	if j.run > 0 {
		run.end = r.now + int64(j.run)*int64(time.Minute)
	}
	spared := func(run refRun) bool {
		return !slices.ContainsFunc(reservations, func(res *refReservation) bool {
			return res.binds(run) && !r.fits(res.job, append(slices.Clip(res.left), run))
		})
	}
	hosts := slices.SortedFunc(maps.Keys(r.hosts), func(a, b string) int {
		if j.spread {
			freeA, _ := r.free(r.running, a)
			freeB, _ := r.free(r.running, b)
			return cmp.Or(cmp.Compare(freeB, freeA), cmp.Compare(a, b))
		}
		return cmp.Or(cmp.Compare(r.hosts[a].load, r.hosts[b].load), cmp.Compare(a, b))
	})
	need := j.slots
	for _, host := range hosts {
		for take := min(need, r.capacity(j, r.running, host)); take > 0 && (!j.oneHost || take == need); take-- {
			wider := run
			if wider.seats = append(slices.Clip(run.seats), sched.Placement{Host: host, Slots: take}); spared(wider) {
				run, need = wider, need-take
				break
			}
		}
	}
	return run, need == 0 && r.fitsPool(j, r.running)
}

func (r *reference) pick() (starts []string) {
	slices.SortFunc(r.pending, func(a, b refJob) int {
		if a.urgent != b.urgent {
			return map[bool]int{true: -1, false: 1}[a.urgent]
		}
		return cmp.Compare(a.id, b.id)
	})
	var reservations []*refReservation
	stopped := false
	r.pending = slices.DeleteFunc(r.pending, func(j refJob) bool {
		if stopped || !r.withinLimit(j) {
			return false
		}
		if run, ok := r.place(j, reservations); ok {
			r.running = append(r.running, run)
			starts = append(starts, fmt.Sprint(j.id, run.seats))
			for _, res := range reservations {
				if res.binds(run) {
					res.left = append(slices.Clip(res.left), run)
				}
			}
			return true
		}
		if blocked := !r.fits(j, r.running) && r.fits(j, nil); !blocked || r.policy == sched.Greedy {
			return false
		}
		stopped = r.policy == sched.FCFS
		res := r.reserve(j)
		res.onHosts, res.onPool = !r.fitsHosts(j, r.running), !r.fitsPool(j, r.running)
		if !slices.ContainsFunc(reservations, func(other *refReservation) bool {
			return other.onHosts && res.onHosts || other.onPool && res.onPool
		}) {
			reservations = append(reservations, res)
		}
		return false
	})
	return starts
}

func (j refJob) spec() sched.Job {
	spec := sched.Job{
		ID: j.id, User: j.user, Queue: "normal", Slots: j.slots, RunLimit: time.Duration(j.run) * time.Minute,
		Requirement: fmt.Sprintf("rusage[mem=%d,vcs=%d]", j.mem, j.licences),
	}
	if j.urgent {
		spec.Queue = "urgent"
	}
	if j.oneHost {
		spec.Requirement += " span[hosts=1]"
	}
	if j.spread {
		spec.Requirement += " order[slots]"
	}
	return spec
}

func TestCoreAgreesWithThePlainPicker(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		ref := &reference{
			policy: pick(w, sched.Easy, sched.Easy, sched.FCFS, sched.Greedy), hosts: map[string]refHost{},
			licences: w.between(1, 4), userSlots: pick(w, 1000, 12), now: w.now,
		}
		changes := []sched.Change{sched.Config{
			Policy:    ref.policy,
			Resources: []resmgr.Definition{{Name: "vcs", Kind: resmgr.KindNumber, Consumable: true, Shared: true}},
			Pools:     []sched.Pool{{Name: "vcs", Values: []resmgr.NameValue{number("vcs", ref.licences)}}},
			Queues:    []sched.Queue{{Name: "normal"}, {Name: "urgent", Priority: 1}},
			Limits:    []sched.Limit{{PerUser: true, Caps: []resmgr.NameValue{number("slots", ref.userSlots)}}},
		}}
		var names []string
		setHost := func(name string) {
			h := refHost{slots: w.between(1, 5), mem: pick(w, 100, 200), load: w.between(0, 2)}
			ref.hosts[name] = h
			changes = append(changes,
				sched.Host{Name: name, Slots: h.slots, Values: []resmgr.NameValue{number("maxmem", h.mem)}},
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
					id: w.lastID, user: pick(w, "ann", "bob"), urgent: w.oneIn(6), oneHost: w.oneIn(3), spread: w.oneIn(5),
					slots: pick(w, 1, 1, 2, 3, 7), mem: pick(w, 0, 60, 110), licences: pick(w, 0, 0, 1, 2), run: pick(w, 2, 5, 20, 0),
				}
				ref.pending, changes = append(ref.pending, j), append(changes, j.spec())
			}
			var starts []string
			for _, d := range w.round(sched.Input{Now: ref.now, Changes: changes}).Decisions {
				if d.Kind == sched.Dispatch {
					starts = append(starts, fmt.Sprint(d.Job.ID, d.Allocation.Hosts))
				}
			}
			if want := ref.pick(); !slices.Equal(starts, want) {
				t.Fatalf("the core starts %v, the plain picker %v", starts, want)
			}
			ref.now, changes = ref.now+int64(w.between(0, 3))*int64(time.Minute), nil
			ref.running = slices.DeleteFunc(ref.running, func(run refRun) bool {
				ends := w.oneIn(5)
				if ends {
					changes = append(changes, sched.Finish{Job: sched.JobRef{ID: run.id}, Done: true})
				}
				return ends
			})
			if w.oneIn(3) {
				setHost(pick(w, names...))
			}
		}
	})
}
