package sched_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

// stateOf is all that the core shows of itself, as text.
func stateOf(c *sched.Core) []string {
	lines := []string{fmt.Sprint(c.Hosts()), fmt.Sprint(c.Pools()), fmt.Sprint(c.Queues()), fmt.Sprint(c.Limits()), fmt.Sprint(c.Waits())}
	for job := range c.Jobs() {
		e, _ := c.Explain(job.Ref)
		e.Place = c.Place(job.Ref)
		_, summary := c.Reason(job.Ref)
		lines = append(lines, fmt.Sprint(job), e.String(), summary)
	}
	lines = append(lines, fmt.Sprint(c.PoolHolders("vcs", "vcs")), describeShares(c), fmt.Sprint(c.AdvanceReservations()))
	return append(lines, fmt.Sprint(c.Standing()), fmt.Sprint(c.StrategyState()), fmt.Sprint(c.Demand()))
}

func requireSameState(t fataler, who string, want, got *sched.Core) {
	t.Helper()
	if diff := cmp.Diff(stateOf(want), stateOf(got)); diff != "" {
		t.Fatalf("%s has another state (-want +got):\n%s", who, diff)
	}
}

func TestNothingIsOversubscribed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		for in := range w.history {
			// Hosts, pools and limits may shrink under running jobs, so only use that grows is held to them.
			before, _ := w.restore(w.core.Checkpoint())
			if _, err := before.Follow(in, sched.Outcome{}); err != nil {
				t.Fatal(err)
			}
			out := w.round(in)
			was := excesses(before)
			for account, excess := range excesses(w.core) {
				resumed := slices.ContainsFunc(out.Decisions, func(d sched.Decision) bool { return d.Kind == sched.Resume })
				if excess > was[account] && (!resumed || !isLoneJobOnShrunkHost(w.core, account)) {
					t.Fatalf("%s is over by %s after %v", account, excess, out.Decisions)
				}
			}
		}
	})
}

func excesses(c *sched.Core) map[string]resmgr.Amount {
	over := map[string]resmgr.Amount{}
	for _, h := range c.Hosts() {
		over[h.Host.Name] = max(0, resmgr.Amount(h.SlotsUsed-h.Host.Slots)*resmgr.One)
		for _, r := range h.Resources {
			if r.Resource != "gpu" || h.Host.Devices == nil { // those are held to account one by one
				over[h.Host.Name+" "+r.Resource] = max(0, -r.Available)
			}
		}
	}
	for _, p := range c.Pools() {
		for _, r := range p.Resources {
			room := r.Total.Amount - r.Outside.Amount
			if r.Stale != "" {
				room = 0
			} else if r.Reported.IsSet() && !r.Outside.IsSet() {
				room = min(room, r.Reported.Amount)
			}
			over["pool "+p.Name+" "+r.Resource] = max(0, r.Used-room)
		}
	}
	for _, l := range c.Limits() {
		over[fmt.Sprint(l.Limit, l.User, l.Queue, l.Host, l.Project, l.Resource)] = max(0, l.Used-l.Cap)
	}
	maps.Copy(over, jobGroupExcesses(c))
	return over
}

// A victim resumes on a host that has become too small for it, once it has the host to itself.
func isLoneJobOnShrunkHost(c *sched.Core, name string) bool {
	h, _ := c.Host(name)
	holders := 0
	for _, ref := range h.Jobs {
		if job, _ := c.Job(ref); len(job.Holding.Hosts) > 0 {
			holders++
		}
	}
	return holders == 1
}

func TestNoJobStartsOnAHostThatItMayNotUse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		for in := range w.history {
			for _, d := range w.round(in).Decisions {
				job, _ := w.core.Job(d.Job)
				for _, p := range d.Allocation.Hosts {
					h, _ := w.core.Host(p.Host)
					if h.Host.Level < job.Job.MinLevel || w.strategy.Filter != nil && !w.strategy.Filter(job.Job, h.Host) {
						t.Fatalf("%v puts %+v on %+v", d, job.Job, h.Host)
					}
				}
			}
		}
	})
}

func TestEveryJobIsDecidedInItsFirstRound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		seen := map[sched.JobRef]bool{}
		for in := range w.history {
			firsts := map[sched.JobRef]int{}
			for _, d := range w.round(in).Decisions {
				indices := must(sched.ExpandRanges(d.Indices))
				if len(indices) == 0 {
					indices = []int{d.Job.Index}
				}
				for _, index := range indices {
					firsts[sched.JobRef{ID: d.Job.ID, Index: index}]++
				}
			}
			for job := range w.core.Jobs() {
				if !seen[job.Ref] && firsts[job.Ref] != 1 {
					t.Fatalf("job %s got %d decisions in its first round", job.Ref, firsts[job.Ref])
				}
				seen[job.Ref] = true
			}
		}
	})
}

// A restored core also has cold caches, so this ties every cache to its absence.
func TestRestoredCoreContinuesIdentically(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		var earlier *sched.Core
		for in := range w.history {
			cp := w.core.Checkpoint()
			restored, warnings := w.restore(cp)
			if len(warnings) > 0 || restored.Checkpoint().Digest != cp.Digest {
				t.Fatalf("restore: warnings %q, digest %x, want %x", warnings, restored.Checkpoint().Digest, cp.Digest)
			}
			if earlier == nil || w.oneIn(8) {
				earlier, _ = w.restore(cp)
			}
			out := w.round(in)
			requireSameOutcome(t, "the core just restored", out, mustRound(t, restored, in))
			requireSameOutcome(t, "the core restored earlier", out, mustRound(t, earlier, in))
		}
		requireSameState(t, "the core restored earlier", w.core, earlier)
	})
}

// shuffled gives every resource, built-in ones too, another index, and sends values in another order.
func shuffled(t *rapid.T, in sched.Input) sched.Input {
	in.Changes = slices.Clone(in.Changes)
	for i, change := range in.Changes {
		switch change := change.(type) {
		case sched.Config:
			catalog := must(resmgr.NewCatalog(change.Resources...))
			change.Resources = nil
			for i := range resmgr.Index(catalog.Len()) {
				change.Resources = append(change.Resources, catalog.Definition(i))
			}
			change.Resources = rapid.Permutation(change.Resources).Draw(t, "resources")
			in.Changes[i] = change
		case sched.Host:
			change.Values = rapid.Permutation(change.Values).Draw(t, "values")
			in.Changes[i] = change
		}
	}
	return in
}

func TestIndicesNeverReachADecision(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		other := w.newCore()
		for in := range w.history {
			requireSameOutcome(t, "the core with shuffled indices", w.round(in), mustRound(t, other, shuffled(t, in)))
		}
		requireSameState(t, "the core with shuffled indices", w.core, other)
	})
}

func TestInspectionChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		inspected := w.newCore()
		for in := range w.history {
			requireSameOutcome(t, "the inspected core", w.round(in), mustRound(t, inspected, in))
			stateOf(inspected)
			waiting := 0
			for job := range inspected.Jobs() {
				if _, _, err := inspected.Admit(job.Job); err == nil && (job.State == "PEND" || job.State == "PSUSP") {
					if reason, summary := inspected.Reason(job.Ref); reason.Cause == "" || summary == "" {
						t.Fatalf("job %s waits without a reason", job.Ref)
					}
				}
				if job.State == "PEND" || job.State == "PSUSP" {
					waiting++
				}
			}
			for _, count := range inspected.Waits() {
				waiting -= count.Jobs
			}
			if waiting != 0 {
				t.Fatalf("Waits misses %d jobs", waiting)
			}
			requireHoldupsOfEachJob(t, inspected)
		}
	})
}

func TestFollowReproducesAccountsWhateverThePicker(t *testing.T) {
	lastFirst := func(p *sched.Pass) {
		for _, ref := range slices.Backward(slices.Collect(p.Waiting())) {
			p.Start(ref)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		same := w.newCore()
		others := []*sched.Core{sched.New(sched.WithPicker(func(*sched.Pass) {})), sched.New(sched.WithPicker(lastFirst))}
		for in := range w.history {
			live := w.round(in)
			requireSameOutcome(t, "the replay", live, must(same.Follow(in, live)))
			for _, c := range others {
				if out := must(c.Follow(in, live)); out.Digest != live.Digest || c.Audit() != nil {
					t.Fatalf("digest %x, want %x; audit: %v", out.Digest, live.Digest, c.Audit())
				}
				if describeAccounts(c) != describeAccounts(w.core) {
					t.Fatalf("accounts:\n%s\nwant:\n%s", describeAccounts(c), describeAccounts(w.core))
				}
			}
		}
	})
}

func TestConfigurationAndUpdateGiveTheSameState(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		pushed := w.first()
		cfg := pushed.Changes[0].(sched.Config)
		updated := sched.Input{Now: pushed.Now, Changes: slices.Clone(pushed.Changes)}
		var updates []sched.Change
		cfg.Pools = slices.Clone(cfg.Pools)
		for i, p := range cfg.Pools {
			cfg.Pools[i].Values = nil
			updates = append(updates, sched.SetValues{Pool: p.Name, Values: p.Values})
		}
		updated.Changes[0] = cfg
		for i, change := range updated.Changes {
			if h, ok := change.(sched.Host); ok {
				updates = append(updates, sched.SetValues{Host: h.Name, Values: h.Values})
				h.Values = nil
				updated.Changes[i] = h
			}
		}
		updated.Changes = append(updated.Changes, updates...)

		other := w.newCore()
		requireSameOutcome(t, "the updated core", w.round(pushed), mustRound(t, other, updated))
		requireSameState(t, "the updated core", w.core, other)
		if diff := cmp.Diff(w.core.Config(), other.Config(), cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("configuration (-pushed +updated):\n%s", diff)
		}
	})
}

func TestEveryJobThatCanRunDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		for in := range w.history {
			w.round(in)
		}
		// From noon on every window is open. Every host comes back, and nothing is held or loaded any more.
		in := sched.Input{Now: monday.Add(12 * time.Hour).UnixNano(), Budget: pick(w, 0, 2), Changes: []sched.Change{
			sched.SetValues{Pool: "vcs", Values: []resmgr.NameValue{number("vcs", 3)}},
			sched.QueueState{Queue: "normal"}, sched.Load{Pool: "west"}, sched.Load{Pool: "vcs"},
		}}
		for _, name := range reservationNames {
			in.Changes = append(in.Changes, sched.RemoveAdvanceReservation{Name: name})
		}
		for _, name := range w.hosts {
			in.Changes = append(in.Changes, w.host(name), sched.Load{Host: name, Values: []resmgr.NameValue{number("r1m", 0)}},
				sched.SetValues{Host: name, Values: []resmgr.NameValue{number("gpu", 2)}})
		}
		for _, group := range jobGroups {
			in.Changes = append(in.Changes, sched.JobGroupLimit{Group: group, Jobs: 1})
		}
		for job := range w.core.Jobs() {
			in.Changes = append(in.Changes, sched.Hold{Job: job.Ref, Release: true})
		}
		for rounds := 0; ; rounds++ {
			if rounds > 2000 {
				t.Fatal("the cluster never comes to rest")
			}
			out := w.round(in)
			in.Changes = nil
			for job := range w.core.Jobs() {
				if w.evicted[job.Ref] {
					delete(w.evicted, job.Ref)
					in.Changes = append(in.Changes, sched.Requeue{Job: job.Ref})
				} else if job.State == "RUN" {
					in.Changes = append(in.Changes, sched.Finish{Job: job.Ref, Done: true})
				}
			}
			if len(in.Changes) == 0 && out.Wake != in.Now {
				break
			}
		}
		requireNoneCouldRunAlone(t, w)
	})
}

// requireNoneCouldRunAlone gives each job that is left the cluster to itself.
func requireNoneCouldRunAlone(t *rapid.T, w *world) {
	c := w.core
	var cluster []sched.Change
	for change := range c.Checkpoint().Changes {
		switch change.(type) {
		case sched.Config, sched.Host, sched.Load:
			cluster = append(cluster, change)
		}
	}
	for job := range c.Jobs() {
		reason, summary := c.Reason(job.Ref)
		if reason.Cause == sched.CauseDependency {
			continue
		}
		if job.State != "PEND" {
			t.Fatalf("job %s is left %s: %s", job.Ref, job.State, summary)
		}
		job.Job.Dependency = ""
		out := mustRound(t, w.newCore(), sched.Input{Now: c.Now(), Changes: append(slices.Clip(cluster), job.Job)})
		if out.Decisions[0].Kind == sched.Dispatch {
			t.Fatalf("job %s could run, but waits: %s", job.Ref, summary)
		}
	}
}

func TestBackfillNeverDelaysTheReservedJob(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		w.strategy.Rank = nil // It could put a new job ahead of the reserved one.
		w.core = w.newCore()
		cfg := w.config()
		cfg.Policy, cfg.Limits, cfg.Queues = sched.Easy, nil, []sched.Queue{{Name: "normal"}}
		in := sched.Input{Now: w.now, Changes: []sched.Change{cfg}}
		for _, name := range w.hosts {
			h := w.host(name)
			h.DispatchWindow = ""
			in.Changes = append(in.Changes, h)
		}
		promised := map[sched.JobRef]int64{}
		for range 25 {
			for range w.between(1, 3) {
				w.lastID++
				j := sched.Job{
					ID: w.lastID, Slots: pick(w, 1, 1, 2, 4, 7), RunLimit: time.Duration(w.between(1, 9)) * time.Minute,
					Requirement: pick(w, "", "span[hosts=1]", "span[ptile=2]", "same[rack]") + " " +
						pick(w, "", "rusage[vcs=1]", "rusage[mem=60]", "rusage[mem=20/task,mti=1]", "rusage[gpu=1||vcs=2]"),
					Exclusive: w.oneIn(10),
				}
				if w.oneIn(3) { // Without a time of submission, no alternative is delayed.
					j.Requirement = w.braces(j.Slots, j.Requirement)
				}
				in.Changes = append(in.Changes, j)
			}
			w.round(in)
			in.Now, in.Changes = in.Now+int64(3*time.Minute), nil
			first := true
			for job := range w.core.Jobs() {
				if job.State == "RUN" {
					in.Now = min(in.Now, job.EstimatedEnd)
					continue
				}
				e, _ := w.core.Explain(job.Ref)
				if was, ok := promised[job.Ref]; ok && (w.core.Now() >= was || !e.Reserved || e.ReservedStart > was) {
					t.Fatalf("job %s was promised %s, and at %s:\n%s", job.Ref, time.Unix(0, was), time.Unix(0, w.core.Now()), e)
				}
				// Only the first is sure of its time, for a job ahead may start and take what a later one counted on.
				if first && e.Reserved {
					promised[job.Ref] = e.ReservedStart
				}
				first = first && e.Reason.Cause == sched.CauseNever
			}
			for job := range w.core.Jobs() {
				if job.State == "RUN" && (job.EstimatedEnd == in.Now || w.oneIn(6)) {
					in.Changes = append(in.Changes, sched.Finish{Job: job.Ref, Done: true})
				}
			}
		}
	})
}

func TestPreemptionTakesTheFewestVictims(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		cfg := w.config()
		cfg.Policy, cfg.Limits = sched.Greedy, nil
		cfg.Queues = []sched.Queue{{Name: "normal"}, {Name: "urgent", Priority: 1, Preempts: []string{"normal"}}}
		in := sched.Input{Now: w.now, Changes: []sched.Change{cfg}}
		for _, name := range w.hosts[:min(3, len(w.hosts))] {
			in.Changes = append(in.Changes, sched.Host{Name: name, Slots: w.between(2, 4)})
		}
		draw := func(id int64, queue string, most int) sched.Job {
			return sched.Job{ID: id, Queue: queue, Slots: w.between(1, most),
				Requirement: pick(w, "", "span[hosts=1]", "span[ptile=2]") + pick(w, "", " rusage[vcs=1/job]", " rusage[vcs=2/job]")}
		}
		for id := range int64(8) {
			in.Changes = append(in.Changes, draw(id+1, "normal", 3))
		}
		var running []sched.JobRef
		for _, d := range w.round(in).Decisions {
			if d.Kind == sched.Dispatch {
				running = append(running, d.Job)
			}
		}
		urgent, cp := draw(9, "urgent", 6), w.core.Checkpoint()
		if w.oneIn(3) {
			urgent.Requirement = "{1*{select[hname!=h1]} + {" + urgent.Requirement + "}}" + pick(w, "", " || {select[hname==h1]}")
		}
		victims, started := 0, false
		for _, d := range w.round(sched.Input{Now: w.now, Changes: []sched.Change{urgent}}).Decisions {
			started = started || d.Kind == sched.Dispatch && d.Job.ID == urgent.ID
			if d.Kind == sched.Preempt {
				victims++
			}
		}
		fewest, helps := w.fewestVictims(cp, running, urgent)
		if started != helps || victims != fewest {
			t.Fatalf("started %v with %d victims; trying every set gives %v with %d", started, victims, helps, fewest)
		}
	})
}

// fewestVictims tries every set of victims.
func (w *world) fewestVictims(cp sched.Checkpoint, running []sched.JobRef, urgent sched.Job) (fewest int, helps bool) {
	for set := range 1 << len(running) {
		var preempts []sched.Decision
		for i, ref := range running {
			if set>>i&1 == 1 {
				preempts = append(preempts, sched.Decision{Kind: sched.Preempt, Job: ref, Requeue: true})
			}
		}
		if helps && len(preempts) >= fewest {
			continue
		}
		fits := false
		c, _ := w.restore(cp, sched.WithPicker(func(p *sched.Pass) { fits = p.Start(sched.JobRef{ID: urgent.ID}) }))
		must(c.Follow(sched.Input{Now: cp.Now}, sched.Outcome{Decisions: preempts}))
		must(c.Round(sched.Input{Now: cp.Now, Changes: []sched.Change{urgent}}))
		if fits {
			fewest, helps = len(preempts), true
		}
	}
	return fewest, helps
}

// The live driver does not poll, so a decision that no round asks to be woken for would never be made.
func TestNothingIsDecidedBeforeTheWake(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		for in := range w.history {
			w.now++ // As on a live cluster, no two rounds start jobs at the same time.
			in.Now, in.Budget = w.now, 0
			wake := w.round(in).Wake
			if wake == in.Now {
				continue
			}
			idle, _ := w.restore(w.core.Checkpoint())
			for _, now := range []int64{in.Now, lastQuietInstant(w.core, wake)} {
				if out := mustRound(t, idle, sched.Input{Now: now}); len(out.Decisions) > 0 {
					t.Fatalf("with a wake at %d, a round without changes at %d decides %v", wake, now, out.Decisions)
				}
			}
		}
	})
}

// lastQuietInstant returns the latest time, up to two hours ahead, at which the core must still decide nothing.
// Four things move reservations with no wake, and are left to the next round: a job that outlives its run limit,
// an advance reservation that draws near, the drift of fair share, and that of adaptive's order as jobs wait.
func lastQuietInstant(c *sched.Core, wake int64) int64 {
	until := c.Now() + int64(2*time.Hour)
	if wake != 0 {
		until = min(until, wake)
	}
	cfg := c.Config()
	if cfg.Policy == sched.Adaptive || cfg.Policy != sched.Greedy && len(cfg.Queues[0].Shares) > 0 {
		return c.Now()
	}
	if cfg.Policy != sched.Greedy && len(c.AdvanceReservations()) > 0 {
		return c.Now()
	}
	for job := range c.Jobs() {
		if cfg.Policy != sched.Greedy && job.EstimatedEnd > c.Now() {
			until = min(until, job.EstimatedEnd)
		}
	}
	return until - 1
}
