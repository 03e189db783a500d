//go:build linux

package bench

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/tidwall/btree"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/sched/adaptive"
	"github.com/myxce/xce/sched/driver"
)

const (
	trialSlots, trialUsers, trialJobsPerHost = 8, 8, 32
	// Jobs come for trialArrivals, at more than the rate at which the farm ends them. It goes on until trialLength.
	trialArrivals, trialLength = time.Hour, 2 * time.Hour
	trialLongestJob            = 40 * time.Minute
)

// trial is one run of a farm with some features. It plays the controller, and does a round for each event.
type trial struct {
	b        *testing.B
	size     int
	features []feature
	// random draws the same plain jobs whatever the features, which draw from extra.
	random, extra *rand.Rand
	config        sched.Config

	core       *sched.Core
	start, now int64
	events     *btree.BTreeG[trialEvent]
	serial     int
	// running has the serial of each dispatch that is still in force.
	running map[sched.JobRef]int
	// ended has the jobs outside arrays that have ended, and plain the ids of all such jobs.
	ended map[int64]bool
	plain []int64
}

type trialEvent struct {
	at      int64
	serial  int
	changes func() []sched.Change
}

func newTrial(b *testing.B, seed uint64, size int, names []string) *trial {
	monday := time.Date(2026, time.January, 5, 8, 0, 0, 0, time.UTC).UnixNano()
	t := &trial{
		b: b, size: size, random: rand.New(rand.NewPCG(seed, 1)), extra: rand.New(rand.NewPCG(seed, 2)),
		core: sched.New(sched.WithAdaptive(adaptive.Strategy())), start: monday, now: monday,
		running: map[sched.JobRef]int{}, ended: map[int64]bool{},
		features: slices.DeleteFunc(slices.Clone(features), func(f feature) bool { return !slices.Contains(names, f.name) }),
		events:   btree.NewBTreeG(func(a, b trialEvent) bool { return cmp.Or(cmp.Compare(a.at, b.at), a.serial-b.serial) < 0 }),
		config: sched.Config{
			Queues:     []sched.Queue{{Name: "normal", Priority: 30}, {Name: "urgent", Priority: 70}, {Name: "night", Priority: 20}},
			Resources:  []resmgr.Definition{{Name: "rack", Kind: resmgr.KindString}, {Name: "big", Kind: resmgr.KindBool}},
			HostGroups: []sched.Group{{Name: "even", Members: []string{"node*[02468]"}}},
		},
	}
	t.after(0, t.cluster)
	for _, f := range t.features {
		if f.setup != nil {
			f.setup(t)
		}
	}
	jobs := size * trialJobsPerHost
	for i := range jobs {
		t.after(time.Second+trialArrivals*time.Duration(i)/time.Duration(jobs), func() []sched.Change { return t.job(int64(i + 1)) })
	}
	return t
}

func trialHostName(i int) string { return fmt.Sprintf("node%05d", i) }

func (t *trial) after(d time.Duration, changes func() []sched.Change) {
	t.serial++
	t.events.Set(trialEvent{t.now + int64(d), t.serial, changes})
}

func (t *trial) send(d time.Duration, changes ...sched.Change) {
	t.after(d, func() []sched.Change { return changes })
}

func (t *trial) every(first, interval time.Duration, change func() sched.Change) {
	t.after(first, func() []sched.Change {
		t.every(interval, interval, change)
		return []sched.Change{change()}
	})
}

func (t *trial) cluster() []sched.Change {
	changes := []sched.Change{t.config}
	for i := range t.size {
		changes = append(changes, t.host(i))
	}
	return changes
}

func (t *trial) host(i int) sched.Host {
	h := sched.Host{Name: trialHostName(i), Slots: trialSlots, Values: []resmgr.NameValue{
		number("maxmem", 64_000), {Name: "rack", Value: resmgr.String(fmt.Sprint("r", i/10))}, {Name: "big", Value: resmgr.Bool(i%4 == 0)},
	}}
	for _, f := range t.features {
		if f.host != nil {
			f.host(i, &h)
		}
	}
	return h
}

// job gives each job the mark of one feature at most, so that the classes are as many at either size.
func (t *trial) job(id int64) (changes []sched.Change) {
	j := sched.Job{ID: id, User: fmt.Sprint("user", t.random.IntN(trialUsers)), Submitted: t.now, RunLimit: trialLongestJob}
	j.Slots = []int{1, 1, 1, 2}[t.random.IntN(4)]
	marks := slices.DeleteFunc(slices.Clone(t.features), func(f feature) bool { return f.job == nil })
	if i := t.extra.IntN(len(marks) + 2); i < len(marks) {
		changes = marks[i].job(t, &j)
	}
	for _, f := range t.features {
		if f.queue != "" && t.extra.IntN(6) == 0 {
			j.Queue = f.queue
		}
	}
	if j.Array == nil {
		t.plain = append(t.plain, id)
	}
	return append(changes, j)
}

// run returns the CPU time that the trial takes. Past a limit it stops, and scales that by the time left to simulate.
func (t *trial) run(limit time.Duration) time.Duration {
	runtime.GC()
	began, wake := cpuTime(t.b), int64(0)
	for rounds := 1; t.now < t.start+int64(trialLength); rounds++ {
		var changes []sched.Change
		next, ok := t.events.Min()
		switch {
		case wake != 0 && (!ok || wake < next.at):
			t.now = wake
		case ok:
			t.events.Delete(next)
			t.now = next.at
			changes = next.changes()
		default:
			return cpuTime(t.b) - began
		}
		wake = t.round(changes)
		if rounds%256 == 0 && cpuTime(t.b)-began > limit {
			return time.Duration(float64(cpuTime(t.b)-began) * float64(trialLength) / float64(max(t.now-t.start, int64(time.Minute))))
		}
	}
	return cpuTime(t.b) - began
}

func (t *trial) round(changes []sched.Change) (wake int64) {
	out, err := t.core.Round(sched.Input{Now: t.now, Budget: driver.DefaultBudget, Changes: changes})
	check(t.b, err)
	if len(out.Warnings) > 0 {
		t.b.Fatal(out.Warnings)
	}
	for _, d := range out.Decisions {
		switch {
		case d.Kind == sched.Dispatch, d.Kind == sched.Resume:
			t.runJob(d.Job)
		case d.Kind == sched.Pend && (d.Reason.Cause == sched.CauseInvalid || d.Reason.Cause == sched.CauseNever):
			status, _ := t.core.Job(d.Job)
			t.b.Fatalf("%s: %+v", d, status.Job)
		case d.Kind != sched.Pend:
			delete(t.running, d.Job)
		}
		if d.Requeue {
			t.send(time.Second, sched.Requeue{Job: d.Job})
		}
	}
	for _, e := range out.Elastic {
		t.obey(e)
	}
	return out.Wake
}

// runJob gives a job that resumes its whole time again.
func (t *trial) runJob(ref sched.JobRef) {
	length := time.Minute + time.Duration(t.random.Int64N(int64(trialLongestJob-time.Minute)))
	serial := t.serial + 1
	t.running[ref] = serial
	t.after(length, func() []sched.Change {
		if t.running[ref] != serial {
			return nil
		}
		delete(t.running, ref)
		t.ended[ref.ID] = ref.Index == 0
		return []sched.Change{sched.Finish{Job: ref, Done: true, CPUTime: length}}
	})
}

func (t *trial) obey(e sched.ElasticHost) {
	switch e.State {
	case sched.ElasticStarting:
		h := t.config.Elastic[0].Host
		h.Name = e.Name
		t.send(time.Minute, h)
	case sched.ElasticStopping:
		t.after(time.Minute, func() (changes []sched.Change) {
			if _, joined := t.core.Host(e.Name); joined {
				changes = append(changes, sched.RemoveHost{Name: e.Name})
			}
			return append(changes, sched.ElasticHost{Name: e.Name, Pool: e.Pool})
		})
	}
}
