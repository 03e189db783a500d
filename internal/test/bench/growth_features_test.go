//go:build linux

package bench

import (
	"fmt"
	"time"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

// feature is what a trial may turn on. Its amounts grow with the farm, so that it binds alike at each size.
type feature struct {
	name string
	// setup alters the configuration, and sets events.
	setup func(*trial)
	host  func(i int, h *sched.Host)
	// job marks some of the jobs, and returns the changes that must come before one.
	job func(*trial, *sched.Job) []sched.Change
	// queue gets some of the jobs.
	queue string
}

func featureNames() (names []string) {
	for _, f := range features {
		names = append(names, f.name)
	}
	return names
}

func marked(mark func(*trial, *sched.Job)) func(*trial, *sched.Job) []sched.Change {
	return func(t *trial, j *sched.Job) []sched.Change {
		mark(t, j)
		return nil
	}
}

// asking gives a job one of the requirements and, unless that is 0, so many slots.
func asking(slots int, requirements ...string) func(*trial, *sched.Job) []sched.Change {
	return marked(func(t *trial, j *sched.Job) {
		j.Slots, j.Requirement = max(j.Slots, slots), requirements[t.extra.IntN(len(requirements))]
	})
}

func withPolicy(policy sched.Policy) func(*trial) { return func(t *trial) { t.config.Policy = policy } }

func withLimit(limit func(size int64) sched.Limit) func(*trial) {
	return func(t *trial) { t.config.Limits = append(t.config.Limits, limit(int64(t.size))) }
}

func (t *trial) addLicence(name string) {
	t.config.Resources = append(t.config.Resources,
		resmgr.Definition{Name: name, Kind: resmgr.KindNumber, Consumable: true, Shared: true, Dynamic: true, Preemptable: true})
	t.config.Pools = append(t.config.Pools, sched.Pool{Name: name, Values: []resmgr.NameValue{number(name, int64(t.size))}})
}

func (t *trial) everyNthHost(n, first, slots int) (places []sched.Placement) {
	for i := first; i < t.size; i += n {
		places = append(places, sched.Placement{Host: trialHostName(i), Slots: slots})
	}
	return places
}

// features are in the order in which they apply, so that of two policies the later holds.
var features = []feature{
	{name: "fcfs", setup: withPolicy(sched.FCFS)},
	{name: "greedy", setup: withPolicy(sched.Greedy)},
	{name: "adaptive", setup: withPolicy(sched.Adaptive)},
	{name: "run-limits", job: marked(func(t *trial, j *sched.Job) { j.RunLimit *= time.Duration(t.extra.IntN(4)) })},
	{name: "memory", job: asking(0, "rusage[mem=12000]", "rusage[mem=30000]", "select[mem>20000] rusage[mem=8000] order[mem]")},
	{name: "select", job: asking(0, "select[big]", "select[!big]")},
	{name: "span", job: asking(6, "span[hosts=1]", "span[ptile=2]", "span[block=3]")},
	{name: "same", job: asking(12, "same[rack]")},
	{name: "wide", job: marked(func(_ *trial, j *sched.Job) { j.Slots, j.MaxSlots = 12, 20 })},
	{name: "exclusive", job: marked(func(_ *trial, j *sched.Job) { j.Exclusive = true })},
	{name: "compound", job: asking(5, "1*{select[big] rusage[mem=8000]} + 4*{span[ptile=2]}")},
	{name: "alternatives", job: asking(0, "{select[big]} || {rusage[mem=20000]}", "{select[big]} || {select[!big]}@10")},
	{name: "arrays", job: marked(func(_ *trial, j *sched.Job) { j.Array, j.Throttle = []sched.Range{{First: 1, Last: 4, Step: 1}}, 2 })},
	{name: "dependencies", job: func(t *trial, j *sched.Job) (changes []sched.Change) {
		if len(t.plain) == 0 {
			return nil
		}
		target := t.plain[t.extra.IntN(len(t.plain))]
		j.Dependency = fmt.Sprintf("done(%d)", target)
		if t.ended[target] {
			changes = append(changes, sched.Ended{ID: target, Done: true})
		}
		return changes
	}},
	{name: "user-limit", setup: withLimit(func(size int64) sched.Limit { return sched.Limit{PerUser: true, Caps: caps("slots", size)} })},
	{name: "host-limit", setup: withLimit(func(int64) sched.Limit { return sched.Limit{PerHost: true, Caps: caps("jobs", 5)} })},
	{name: "user-host-limit", setup: withLimit(func(int64) sched.Limit {
		return sched.Limit{PerHost: true, PerUser: true, Caps: caps("jobs", 1)}
	})},
	{name: "group-limit", setup: withLimit(func(size int64) sched.Limit {
		return sched.Limit{Hosts: []string{"even"}, PerQueue: true, Caps: caps("slots", 3*size)}
	})},
	{
		name: "project-limit", job: marked(func(t *trial, j *sched.Job) { j.Project = fmt.Sprint("p", t.extra.IntN(2)) }),
		setup: withLimit(func(size int64) sched.Limit {
			return sched.Limit{Projects: []string{"p0", "p1"}, PerProject: true, Caps: caps("jobs", size/2)}
		}),
	},
	{
		name: "job-groups", job: marked(func(t *trial, j *sched.Job) {
			j.Affiliation = &sched.Affiliation{JobGroup: fmt.Sprint("/chip/", t.extra.IntN(2))}
		}),
		setup: func(t *trial) {
			t.send(0, sched.JobGroupLimit{Group: "/chip", Jobs: t.size}, sched.JobGroupLimit{Group: "/chip/0", Jobs: t.size / 4})
		},
	},
	{name: "share-tree", setup: func(t *trial) {
		each := []sched.Share{{Holder: "default", Shares: 1}}
		t.config.UserGroups = []sched.Group{
			{Name: "chips", Members: []string{"user[0-3]"}, Shares: each}, {Name: "boards", Members: []string{"user[4-7]"}, Shares: each},
		}
		t.config.Queues[0].Shares = []sched.Share{{Holder: "chips", Shares: 3}, {Holder: "boards", Shares: 1}}
	}},
	{
		name: "applications", job: marked(func(_ *trial, j *sched.Job) { j.Application = "sim" }),
		setup: func(t *trial) {
			t.config.Applications = []sched.Application{{Name: "sim", Requirement: "rusage[mem=10000]"}}
		},
	},
	{name: "preemption", queue: "urgent", setup: func(t *trial) { t.config.Queues[1].Preempts = []string{"normal", "night"} }},
	{name: "requeue", queue: "urgent", setup: func(t *trial) {
		t.config.Queues[1].Preempts, t.config.Queues[0].RequeuePreempted = []string{"normal", "night"}, true
	}},
	{name: "windows", queue: "night", setup: func(t *trial) {
		t.config.Queues[2].RunWindow, t.config.Queues[2].DispatchWindow = "8:00-8:40 9:00-12:00", "8:00-9:30"
	}},
	{name: "reservations", job: marked(func(_ *trial, j *sched.Job) { j.Reservation = "team" }), setup: func(t *trial) {
		at := func(minutes int) int64 { return t.start + int64(time.Duration(minutes)*time.Minute) }
		t.send(0,
			sched.AdvanceReservation{Name: "team", Users: []string{"user[0-3]"}, Hosts: t.everyNthHost(10, 1, 0), Begin: at(30), End: at(100)},
			sched.AdvanceReservation{Name: "repair", Hosts: t.everyNthHost(10, 2, 4), Window: "9:10-9:25"})
	}},
	{
		name: "gpus", job: asking(0, "rusage[gpu=1]", "rusage[gpu=0.5]", "rusage[gpu=2] gpu[gmodel=B]"),
		host: func(i int, h *sched.Host) {
			if i%2 == 0 {
				model := []string{"A", "B"}[i/2%2]
				h.Values = append(h.Values, number("gpu", 2))
				h.Devices = &resmgr.Devices{ListsGPUs: true, GPUs: []resmgr.GPU{{ID: "0", Model: model}, {ID: "1", Model: model}}}
			}
		},
		setup: func(t *trial) {
			t.config.Resources = append(t.config.Resources, resmgr.Definition{Name: "gpu", Kind: resmgr.KindNumber, Consumable: true, Preemptable: true})
		},
	},
	{name: "affinity", job: asking(0, "affinity[core]", "affinity[thread(2)]"), host: func(_ int, h *sched.Host) {
		if h.Devices == nil {
			h.Devices = &resmgr.Devices{}
		}
		h.Devices.CPUs = []string{"0,4 1,5", "2,6 3,7"}
	}},
	{name: "licences", job: asking(0, "rusage[vcs=1]", "rusage[vcs=2:duration=10]"), setup: func(t *trial) { t.addLicence("vcs") }},
	{name: "reported-licences", job: asking(0, "rusage[mti=1]"), setup: func(t *trial) {
		t.addLicence("mti")
		t.every(0, 30*time.Second, func() sched.Change {
			return sched.PoolReport{Pool: "mti", Resource: "mti", Free: resmgr.Amount(t.extra.IntN(t.size/10+1)) * resmgr.One}
		})
	}},
	{name: "thresholds", setup: func(t *trial) {
		const interval = 10 * time.Minute
		t.config.Queues[0].Thresholds = []resmgr.Threshold{{Resource: "r1m", Sched: resmgr.Int(16), Stop: resmgr.Int(18)}}
		for i := range t.size {
			t.every(interval*time.Duration(i)/time.Duration(t.size), interval, func() sched.Change {
				load := t.extra.Int64N(20)
				return sched.Load{Host: trialHostName(i), Values: []resmgr.NameValue{number("r1m", load), number("r15s", load)}}
			})
		}
	}},
	{name: "elastic", setup: func(t *trial) {
		t.config.Elastic = []sched.ElasticPool{{Name: "cloud", Max: t.size / 2, Idle: 5 * time.Minute, Host: t.host(1)}}
	}},
}
