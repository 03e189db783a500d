package sched_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

var (
	jobGroups    = []string{"/a", "/a/b"}
	affiliations = []*sched.Affiliation{nil, nil, nil, {JobGroup: "/a"}, {JobGroup: "/a/b/c", UserGroup: "staff"}, {UserGroup: "chips"}}
)

// drawTree may make a tree of the first queue's shares, and apply it to the others.
func (w *world) drawTree(cfg *sched.Config) {
	cfg.MaxPriority = pick(w, 0, 0, 4)
	q := &cfg.Queues[0]
	if len(q.Shares) == 0 || !w.oneIn(2) {
		return
	}
	cfg.UserGroups[0].Shares = pick(w, nil, []sched.Share{{Holder: "ann", Shares: 2}})
	cfg.UserGroups = append(cfg.UserGroups,
		sched.Group{Name: "staff", Unix: true, Members: pick(w, []string{"bob", "cy"}, []string{"cy"}, nil)},
		sched.Group{Name: "eng", Members: []string{"chips", "staff"}, Shares: []sched.Share{{Holder: "chips", Shares: 2}, {Holder: "staff", Shares: 1}}})
	q.Shares = []sched.Share{{Holder: "eng", Shares: 3}, {Holder: "others", Shares: 1}}
	q.ShareQueues = pick(w, nil, []string{"night"}, []string{"night", "urgent"})
	q.SharesFirst = w.oneIn(2) && (len(q.ShareQueues) < 2 || len(cfg.Queues[2].Preempts) == 0)
	q.ShareFactors = pick(w, nil, &sched.ShareFactors{CPUTime: resmgr.One, History: 10 * time.Minute})
}

// jobGroupExcesses counts from the jobs themselves.
func jobGroupExcesses(c *sched.Core) map[string]resmgr.Amount {
	over := map[string]resmgr.Amount{}
	for change := range c.Checkpoint().Changes {
		limit, ok := change.(sched.JobGroupLimit)
		if !ok {
			continue
		}
		running := 0
		for job := range c.Jobs() {
			if a := job.Job.Affiliation; a != nil && len(job.Allocation.Hosts) > 0 && strings.HasPrefix(a.JobGroup+"/", limit.Group+"/") {
				running++
			}
		}
		over["job group "+limit.Group] = resmgr.Amount(max(0, running-limit.Jobs)) * resmgr.One
	}
	return over
}

func (f fields) shares() (list []sched.Share) {
	for _, share := range f.values("shares") {
		list = append(list, sched.Share{Holder: share.Name, Shares: int(share.Value.Amount / resmgr.One)})
	}
	return list
}

func (f fields) factors() *sched.ShareFactors {
	if !f.has("history") {
		return nil
	}
	return &sched.ShareFactors{
		CPUTime: parseValue(f["cpu-factor"]).Amount, RunTime: parseValue(f["run-factor"]).Amount, RunJob: parseValue(f["job-factor"]).Amount,
		History: f.duration("history"),
	}
}

func describeShares(c *sched.Core) string {
	var out strings.Builder
	for _, tree := range c.Shares() {
		fmt.Fprintln(&out, strings.Join(tree.Queues, " "))
		for _, h := range tree.Holders {
			fmt.Fprintf(&out, "  %s shares=%d priority=%.3f slots=%d pending=%d cpu=%s run=%s\n",
				strings.Join(h.Path, "/"), h.Shares, h.Priority, h.Slots, h.Pending, h.CPUTime.Round(time.Minute), h.RunTime)
		}
	}
	return out.String()
}

func describePlace(c *sched.Core, ref sched.JobRef) string {
	reason, summary := c.Reason(ref)
	return sched.Explanation{Reason: reason, Summary: summary, Place: c.Place(ref)}.String()
}

// threeLevels returns a tree, and the part of the farm that it gives each user.
func threeLevels() (sched.Config, map[string]float64) {
	group := func(name, a string, sharesOfA int, b string, sharesOfB int) sched.Group {
		return sched.Group{Name: name, Members: []string{a, b}, Shares: []sched.Share{{Holder: a, Shares: sharesOfA}, {Holder: b, Shares: sharesOfB}}}
	}
	cfg := sched.Config{
		UserGroups: []sched.Group{
			group("eng", "chips", 2, "soft", 1), group("chips", "ann", 3, "bob", 1), group("soft", "cy", 1, "di", 1),
			group("labs", "test", 1, "gil", 1), group("test", "ed", 1, "flo", 2),
		},
		Queues: []sched.Queue{
			{Name: "normal", Shares: []sched.Share{{Holder: "eng", Shares: 3}, {Holder: "labs", Shares: 2}}, ShareQueues: []string{"long"}},
			{Name: "long"},
		},
	}
	return cfg, map[string]float64{"ann": 0.3, "bob": 0.1, "cy": 0.1, "di": 0.1, "ed": 0.2 / 3, "flo": 0.4 / 3, "gil": 0.2}
}

func TestEachLeafGetsItsShareOfASaturatedFarm(t *testing.T) {
	for name, farm := range map[string]saturatedFarm{
		"small": {slots: 30, longest: func(int) int { return 60 }},
		"large": {slots: 128, longest: func(int) int { return 60 }},
		// LSF's factors weigh against long jobs, by the time for which they have run.
		"slots alone, with jobs of each user's own length": {
			slots: 120, longest: func(user int) int { return 20 << user }, factors: &sched.ShareFactors{RunJob: resmgr.One, History: time.Hour},
		},
	} {
		t.Run(name, func(t *testing.T) {
			cfg, want := threeLevels()
			got := farm.run(cfg)
			for user, share := range want {
				t.Logf("%s gets %.4f of %.4f", user, got[user], share)
				if math.Abs(got[user]/share-1) > 0.05 {
					t.Errorf("%s is more than 5%% off", user)
				}
			}
		})
	}
}

type saturatedFarm struct {
	slots int
	// longest is the most minutes that a user's jobs take.
	longest func(user int) int
	factors *sched.ShareFactors
}

// run returns each user's part of the slot time of two days.
func (farm saturatedFarm) run(cfg sched.Config) map[string]float64 {
	const minutes = 2 * 24 * 60
	cfg.ShareFactors = farm.factors
	c, random := sched.New(), rand.New(rand.NewPCG(1, 2))
	in := sched.Input{Now: monday.UnixNano(), Changes: []sched.Change{cfg, sched.Host{Name: "h1", Slots: farm.slots}}}
	users := []string{"bob", "ann", "cy", "di", "ed", "flo", "gil"}
	for i, user := range users {
		array := []sched.Range{{First: 1, Last: 10_000, Step: 1}}
		in.Changes = append(in.Changes, sched.Job{ID: int64(i + 1), User: user, Queue: cfg.Queues[i%2].Name, Array: array})
	}
	ends, got := map[int][]sched.Change{}, map[string]float64{}
	for minute := range minutes {
		for _, d := range must(c.Round(in)).Decisions {
			if user := int(d.Job.ID - 1); d.Kind == sched.Dispatch {
				length := 1 + random.IntN(farm.longest(user))
				ends[minute+length] = append(ends[minute+length], sched.Finish{Job: d.Job, Done: true, CPUTime: time.Duration(length) * time.Minute})
				got[users[user]] += float64(min(length, minutes-minute)) / float64(farm.slots*minutes)
			}
		}
		in = sched.Input{Now: in.Now + int64(time.Minute), Changes: ends[minute+1]}
	}
	return got
}

// With room for all, the jobs start in just the order that their places foretell.
func TestPlaceIsTheOrderOfStarts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		w.strategy.Filter = nil
		w.core = w.newCore()
		cfg := w.config()
		cfg.Limits = nil
		in := sched.Input{Now: w.now, Changes: []sched.Change{cfg}}
		for id := range int64(w.between(1, 10)) {
			in.Changes = append(in.Changes, sched.Job{
				ID: id + 1, User: pick(w, "ann", "bob", "cy"), Queue: pick(w, "normal", "night", "urgent"), Slots: w.between(1, 3),
				Priority: pick(w, 0, 0, 5), First: w.oneIn(8), Affiliation: pick(w, affiliations...),
				Array: pick(w, nil, []sched.Range{{First: 1, Last: 3, Step: 1}}),
			})
		}
		w.round(in)
		places := map[sched.JobRef]int{}
		for job := range w.core.Jobs() {
			places[job.Ref] = w.core.Place(job.Ref).Ahead
		}
		starts := w.round(sched.Input{Now: w.now, Changes: []sched.Change{sched.Host{Name: "big", Slots: 100}}}).Decisions
		for ref, ahead := range places {
			if at := slices.IndexFunc(starts, func(d sched.Decision) bool { return d.Job == ref }); at != ahead {
				t.Fatalf("job %s was told of %d ahead, but the starts are %v", ref, ahead, starts)
			}
		}
	})
}

// One job ends and another starts in each round. The time must not depend on the jobs that wait.
func BenchmarkRoundUnderATree(b *testing.B) {
	for _, pending := range []int{1000, 1_000_000} {
		b.Run(fmt.Sprint(pending), func(b *testing.B) {
			cfg, _ := threeLevels()
			users := []string{"ann", "bob", "cy", "di", "ed", "flo", "gil"}
			job := func(id int) sched.Change {
				return sched.Job{ID: int64(id), User: users[id%len(users)], Affiliation: affiliations[3]}
			}
			c, in := sched.New(), sched.Input{Changes: []sched.Change{cfg, sched.Host{Name: "h1", Slots: 1}}}
			for id := range pending {
				in.Changes = append(in.Changes, job(id+1))
			}
			out := must(c.Round(in))
			for next := 1; b.Loop(); next++ {
				ended := out.Decisions[0].Job
				again := job(int(ended.ID)).(sched.Job)
				again.ID = ended.ID%int64(len(users)) + int64((pending+next)*len(users))
				in = sched.Input{Now: in.Now + int64(time.Second), Changes: []sched.Change{sched.Finish{Job: ended, CPUTime: time.Second}, again}}
				out = must(c.Round(in))
			}
		})
	}
}
