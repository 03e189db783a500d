package sched_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

// cloud is a core with one elastic pool of two-slot hosts, whose provider the test plays.
type cloud struct {
	*testing.T
	core   *sched.Core
	config sched.Config
	now    time.Duration
}

func newCloud(t *testing.T, edit func(*sched.Config)) *cloud {
	c := &cloud{T: t, core: sched.New(), config: sched.Config{
		Resources: []resmgr.Definition{{Name: "vcs", Kind: resmgr.KindNumber, Consumable: true, Shared: true}},
		Pools:     []sched.Pool{{Name: "vcs", Values: []resmgr.NameValue{number("vcs", 3)}}},
		Elastic: []sched.ElasticPool{{
			Name: "c", Max: 12, Idle: time.Minute, StartTimeout: 5 * time.Minute,
			Host: sched.Host{Slots: 2, Values: []resmgr.NameValue{number("maxmem", 100)}},
		}},
	}}
	if edit != nil {
		edit(&c.config)
	}
	return c
}

// after runs a round, and compares its decisions about hosts, such as "+c1 -c2".
func (c *cloud) after(wait time.Duration, want string, changes ...sched.Change) sched.Outcome {
	c.Helper()
	if c.now == 0 {
		changes = append([]sched.Change{c.config}, changes...)
	}
	c.now += wait
	out := mustRound(c, c.core, sched.Input{Now: int64(c.now), Changes: changes})
	var got []string
	for _, host := range out.Elastic {
		got = append(got, map[sched.ElasticState]string{sched.ElasticStarting: "+", sched.ElasticStopping: "-"}[host.State]+host.Name)
	}
	if strings.Join(got, " ") != want || len(out.Warnings) > 0 {
		c.Fatalf("at %s the decisions are %q, want %q; warnings: %q", c.now, got, want, out.Warnings)
	}
	return out
}

func (c *cloud) joins(names ...string) (changes []sched.Change) {
	for _, name := range names {
		host, load := c.config.Elastic[0].Expected(name)
		changes = append(changes, host, load)
	}
	return changes
}

func (c *cloud) wantWhy(id int64, parts ...string) {
	c.Helper()
	e, _ := c.core.Explain(sched.JobRef{ID: id})
	for _, part := range parts {
		if !strings.Contains(e.String(), part) {
			c.Errorf("the explanation lacks %q:\n%s", part, e)
		}
	}
}

func elements(n int) []sched.Range { return []sched.Range{{First: 1, Last: n, Step: 1}} }

func failed(name string) []sched.Change {
	return []sched.Change{sched.ElasticHost{Name: name, Pool: "c", State: sched.ElasticStopping, Failure: "no quota"}, sched.ElasticHost{Name: name}}
}

func TestOnlyJobsThatCouldStartStartHosts(t *testing.T) {
	limit := func(l sched.Limit, most string, n int) func(*sched.Config) {
		l.Caps = []resmgr.NameValue{number(most, n)}
		return func(cfg *sched.Config) { cfg.Limits = []sched.Limit{l} }
	}
	many := elements(20)
	for name, test := range map[string]struct {
		edit  func(*sched.Config)
		other sched.Change
		job   sched.Job
		want  string
	}{
		"packed":          {job: sched.Job{Array: elements(5), Requirement: "order[slots]"}, want: "+c1 +c2 +c3"},
		"up to max":       {job: sched.Job{Array: elements(99)}, want: "+c1 +c2 +c3 +c4 +c5 +c6 +c7 +c8 +c9 +c10 +c11 +c12"},
		"held":            {job: sched.Job{Array: many, Held: true}},
		"not begun":       {job: sched.Job{Begin: int64(time.Hour)}},
		"dependent":       {other: sched.Job{ID: 1, Held: true}, job: sched.Job{Dependency: "done(1)"}},
		"throttled":       {job: sched.Job{Array: many, Throttle: 3}, want: "+c1 +c2"},
		"user's limit":    {edit: limit(sched.Limit{PerUser: true}, "slots", 4), job: sched.Job{Array: many}, want: "+c1 +c2"},
		"limit of 0":      {edit: limit(sched.Limit{Queues: []string{"normal"}}, "jobs", 0), job: sched.Job{}},
		"limit on a host": {edit: limit(sched.Limit{PerHost: true}, "jobs", 1), job: sched.Job{Array: elements(2)}, want: "+c1 +c2"},
		"job group": {
			other: sched.JobGroupLimit{Group: "/g", Jobs: 1},
			job:   sched.Job{Array: many, Affiliation: &sched.Affiliation{JobGroup: "/g"}}, want: "+c1",
		},
		"licences":       {job: sched.Job{Array: many, Requirement: "rusage[vcs=1]"}, want: "+c1 +c2"},
		"inactive queue": {other: sched.QueueState{Queue: "normal", Inactive: true}},
		"memory":         {job: sched.Job{Array: elements(2), Requirement: "rusage[mem=60]"}, want: "+c1 +c2"},
		"too large":      {job: sched.Job{Requirement: "rusage[mem=101]"}},
		"too wide":       {job: sched.Job{Slots: 25}},
		"one host":       {job: sched.Job{Slots: 3, Requirement: "span[hosts=1]"}},
		"parallel":       {job: sched.Job{Slots: 3, Requirement: "span[ptile=1]"}, want: "+c1 +c2 +c3"},
		"flexible":       {job: sched.Job{Slots: 3, MaxSlots: 20}, want: "+c1 +c2"},
		"compound":       {job: sched.Job{Slots: 3, Requirement: "1*{rusage[mem=90]} + 2*{rusage[mem=20] span[ptile=1]}"}, want: "+c1 +c2 +c3"},
		"exclusive":      {job: sched.Job{Array: elements(2), Exclusive: true}, want: "+c1 +c2"},
		"named":          {job: sched.Job{Hosts: []string{"c7"}}, want: "+c7"},
		"fixed first":    {other: sched.Host{Name: "z", Slots: 3}, job: sched.Job{Slots: 5}, want: "+c1"},
		"min":            {edit: func(cfg *sched.Config) { cfg.Elastic[0].Min = 2 }, want: "+c1 +c2"},
		"another's pool": {edit: func(cfg *sched.Config) { cfg.Elastic[0].Users = []string{"ann"} }, job: sched.Job{User: "bob"}},
		"second pool": {
			edit: func(cfg *sched.Config) {
				cfg.Elastic = append(cfg.Elastic, sched.ElasticPool{Name: "big", Max: 2, Host: sched.Host{Slots: 8}})
			},
			other: sched.Job{ID: 1}, job: sched.Job{Slots: 4, Requirement: "span[hosts=1]"}, want: "+c1 +big1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCloud(t, test.edit)
			test.job.ID = 2
			changes := []sched.Change{test.job}
			if test.other != nil {
				changes = []sched.Change{test.other, test.job}
			}
			c.after(time.Second, test.want, changes...)
			c.after(time.Second, "") // Those on their way count.
		})
	}
}

func TestAParallelJobGathersHostsThatThenIdleOut(t *testing.T) {
	c := newCloud(t, func(cfg *sched.Config) { cfg.Elastic[0].Min = 1 })
	c.after(time.Second, "+c1 +c2 +c3", sched.Job{ID: 1, Slots: 6})
	c.wantWhy(1, "hosts of elastic pool c, which has 3 starting", "9 hosts not started")
	c.after(time.Second, "", c.joins("c1", "c2")...)
	c.after(4*time.Minute, "")
	if out := c.after(time.Second, "", c.joins("c3")...); len(out.Decisions) != 1 {
		t.Fatalf("the decisions are %v", out.Decisions)
	}
	out := c.after(time.Hour, "", sched.Finish{Job: sched.JobRef{ID: 1}})
	c.after(time.Duration(out.Wake)-c.now-1, "")
	c.after(1, "-c3 -c2")
	c.after(time.Second, "+c4", sched.Job{ID: 2, Slots: 4})
	c.after(time.Second, "+c2", sched.RemoveHost{Name: "c2"}, sched.ElasticHost{Name: "c2"}, sched.Job{ID: 3})
}

func TestFailedStartsBackOff(t *testing.T) {
	c := newCloud(t, nil)
	c.after(time.Second, "+c1 +c2 +c3", sched.Job{ID: 1, Array: elements(6)})
	c.after(time.Second, "", slices.Concat(failed("c1"), failed("c2"), failed("c3"))...)
	c.wantWhy(1, "the start of c3 failed: no quota", "backs off until")
	c.after(4*time.Second, "")
	c.after(time.Second, "+c4")
	c.after(5*time.Minute, "-c4")
	c.wantWhy(1, "did not join within 5m0s (2 failures in a row)")
	c.after(9*time.Second, "", sched.ElasticHost{Name: "c4"})
	c.after(time.Second, "+c5")
	c.after(time.Second, "+c1 +c2", c.joins("c5")...)
}

func TestAHostThatFallsShortStartsNoOthers(t *testing.T) {
	c := newCloud(t, nil)
	c.after(time.Second, "+c1", sched.Job{ID: 1, Requirement: "rusage[mem=100]"})
	c.after(time.Second, "", append(c.joins("c1"), sched.Load{Host: "c1", Values: []resmgr.NameValue{number("mem", 90)}})...)
	c.wantWhy(1, "1 host short of mem")
}

func TestAPoolGrowsForTheModelOfGPUThatItHas(t *testing.T) {
	c := newCloud(t, func(cfg *sched.Config) {
		cfg.Resources = append(cfg.Resources, resmgr.Definition{Name: "gpu", Kind: resmgr.KindNumber, Consumable: true})
		cfg.Elastic[0].Host.Values = []resmgr.NameValue{number("gpu", 1)}
	})
	wants := func(id int64, model string) sched.Job {
		return sched.Job{ID: id, Requirement: "rusage[gpu=1] gpu[gmodel=" + model + "]"}
	}
	c.after(time.Second, "+c1", wants(1, "A"))
	joined, load := c.config.Elastic[0].Expected("c1")
	joined.Devices = listedGPUs("A")
	fixed := sched.Host{Name: "z", Slots: 2, Values: joined.Values, Devices: listedGPUs("B")}
	c.after(time.Second, "", joined, load, fixed, wants(2, "B"), wants(3, "B"))
	c.after(time.Second, "+c2", wants(4, "A"))
	c.after(time.Second, "")
}

func TestAPoolThatChangesDrainsItsHosts(t *testing.T) {
	c := newCloud(t, nil)
	c.after(time.Second, "+c1 +c2 +c3", sched.Job{ID: 1, Array: elements(5)})
	c.after(time.Second, "", c.joins("c1", "c2")...)
	smaller := c.config
	smaller.Elastic = slices.Clone(smaller.Elastic)
	smaller.Elastic[0].Max = 1
	c.after(time.Second, "-c3", smaller)
	done := func(index int) sched.Change { return sched.Finish{Job: sched.JobRef{ID: 1, Index: index}} }
	if out := c.after(time.Second, "", done(3)); len(out.Decisions) > 0 {
		t.Errorf("a draining host gets %v", out.Decisions)
	}
	c.after(time.Second, "-c2", done(4))
	c.after(time.Second, "-c1", sched.Config{}, done(1), done(2))
}

func TestAVictimKeepsItsHost(t *testing.T) {
	c := newCloud(t, nil)
	c.after(time.Second, "+c1", sched.Job{ID: 1})
	on := sched.Allocation{Hosts: []sched.Placement{{Host: "c1", Slots: 1}}}
	victim := sched.Running{Job: sched.JobRef{ID: 1}, Allocation: on, Suspended: sched.CausePreempted, Stopped: true}
	c.after(time.Second, "", append(c.joins("c1"), victim)...)
	c.after(time.Hour, "")
}

func TestAWideJobIsNotStarvedOfFixedHosts(t *testing.T) {
	c := newCloud(t, func(cfg *sched.Config) { cfg.Elastic[0].Max = 1 })
	c.after(time.Second, "", sched.Host{Name: "z", Slots: 2}, sched.Job{ID: 1, RunLimit: time.Minute})
	out := c.after(time.Second, "", sched.Job{ID: 2, Slots: 4}, sched.Job{ID: 3, RunLimit: time.Hour})
	if got := fmt.Sprint(out.Decisions); strings.Contains(got, "DISPATCH") {
		t.Errorf("the decisions are %s", got)
	}
	c.after(time.Minute, "+c1", sched.Finish{Job: sched.JobRef{ID: 1}})
}

func TestPlansAreSpacedOut(t *testing.T) {
	c := newCloud(t, nil)
	c.after(time.Second+time.Millisecond, "+c1", sched.Job{ID: 1, Slots: 2})
	out := c.after(time.Millisecond, "", sched.Job{ID: 2})
	c.after(time.Duration(out.Wake)-c.now, "+c2")
}

// provided is a world with elastic pools, whose provider fails now and then.
type provided struct{ *world }

func (w provided) pools() []sched.ElasticPool {
	kind := func() sched.Host {
		host := w.host("")
		host.Thresholds = nil
		return host
	}
	return []sched.ElasticPool{
		{Name: "c", Min: w.between(0, 1), Max: w.between(1, 4), Idle: time.Minute, StartTimeout: 5 * time.Minute, Host: kind()},
		{Name: "own", Max: w.between(0, 3), Users: pick(w.world, []string{"chips"}, []string{"cy"}), Host: kind()},
	}
}

// provide adds pools to each configuration, and the provider's answers.
func (w provided) provide(in sched.Input) sched.Input {
	var answers []sched.Change
	for _, pool := range w.core.Elastic() {
		for _, host := range pool.Hosts {
			_, hasJoined := w.core.Host(host.Name)
			switch {
			case w.oneIn(3):
			case host.State == sched.ElasticStarting && w.oneIn(4):
				host.State, host.Failure = sched.ElasticStopping, "no quota"
				answers = append(answers, host)
			case host.State == sched.ElasticStarting:
				answers = append(answers, joinsOf(w.core, host)...)
			case host.State == sched.ElasticStopping && hasJoined:
				answers = append(answers, sched.RemoveHost{Name: host.Name}, sched.ElasticHost{Name: host.Name})
			case host.State == sched.ElasticStopping:
				answers = append(answers, sched.ElasticHost{Name: host.Name})
			}
		}
	}
	for i, change := range in.Changes {
		if cfg, isConfig := change.(sched.Config); isConfig {
			cfg.Elastic = w.pools()
			in.Changes[i] = cfg
		}
	}
	in.Changes = append(answers, in.Changes...)
	return in
}

func joinsOf(c *sched.Core, host sched.ElasticHost) []sched.Change {
	for _, pool := range c.Config().Elastic {
		if pool.Name == host.Pool {
			spec, load := pool.Expected(host.Name)
			return []sched.Change{spec, load}
		}
	}
	return nil
}

func TestElasticHostsRestoreReplayAndKeepTheirRules(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := provided{newWorld(t)}
		replay, plain := w.newCore(), w.newCore(sched.WithoutShortcuts())
		for in := range w.history {
			in = w.provide(in)
			restored, _ := w.restore(w.core.Checkpoint())
			out := w.round(in)
			requireSameOutcome(t, "the restored core", out, mustRound(t, restored, in))
			requireSameOutcome(t, "the core without shortcuts", out, mustRound(t, plain, in))
			requireSameOutcome(t, "the replay", out, must(replay.Follow(in, out)))
			if diff := cmp.Diff(w.core.Elastic(), restored.Elastic()); diff != "" {
				t.Fatalf("the restored pools differ (-want +got):\n%s", diff)
			}
			requirePoolRules(t, w.core, out)
		}
		requireSameState(t, "the replay", w.core, replay)
	})
}

func requirePoolRules(t fataler, c *sched.Core, out sched.Outcome) {
	for _, pool := range c.Elastic() {
		if live := len(pool.Hosts) - pool.Count(sched.ElasticStopping) - len(pool.Draining); live > pool.Max {
			t.Fatalf("pool %s has %d hosts", pool.Name, live)
		}
		for _, host := range pool.Hosts {
			for _, d := range out.Decisions {
				job, _ := c.Job(d.Job)
				isOn := slices.ContainsFunc(d.Allocation.Hosts, func(p sched.Placement) bool { return p.Host == host.Name })
				if isOn && (host.State != sched.ElasticUp || slices.Contains(pool.Draining, host.Name) || !c.Config().UsersMatch(host.Users, job.Job.User)) {
					t.Fatalf("%v puts a job of %s on %+v", d, job.Job.User, host)
				}
			}
		}
	}
	for _, decided := range out.Elastic {
		if status, _ := c.Host(decided.Name); len(status.Jobs) > 0 {
			t.Fatalf("%v with the jobs %v", decided, status.Jobs)
		}
	}
}

var orderSection = regexp.MustCompile(`order\[.*?\]`)

// The plain twin of a plan is a cluster that has all those hosts already.
func TestHostsAreStartedJustForJobsThatThenStart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := provided{newWorld(t)}
		w.strategy, w.booked, w.hosts = sched.Strategy{}, false, nil
		in := w.first()
		cfg := in.Changes[0].(sched.Config)
		cfg.Policy, cfg.Elastic = sched.Greedy, w.pools()[:1]
		cfg.Elastic[0].Min = 0
		// Hosts that are alike in every way can be used in any order.
		cfg.Elastic[0].Host.DispatchWindow, cfg.Queues[2].Requirement, cfg.Queues[2].Preempts = "", "", nil
		in.Changes[0] = cfg
		for i, change := range in.Changes {
			if job, isJob := change.(sched.Job); isJob {
				job.MaxSlots, job.Requirement = 0, orderSection.ReplaceAllString(job.Requirement, "")
				in.Changes[i] = job
			}
		}

		elastic, fixed := w.newCore(), w.newCore()
		starts := mustRound(t, elastic, in).Elastic
		cfg.Elastic = nil
		in.Changes[0] = cfg
		for n := range elastic.Config().Elastic[0].Max {
			in.Changes = append(in.Changes, joinsOf(elastic, sched.ElasticHost{Name: fmt.Sprint("c", n+1), Pool: "c"})...)
		}
		var want, got []string
		for _, d := range mustRound(t, fixed, in).Decisions {
			for _, p := range d.Allocation.Hosts {
				want = append(want, p.Host)
			}
		}
		for _, host := range starts {
			got = append(got, host.Name)
		}
		slices.Sort(want)
		want = slices.Compact(want)
		if !slices.Equal(want, got) {
			t.Fatalf("started %q, and the jobs would use %q", got, want)
		}
	})
}
