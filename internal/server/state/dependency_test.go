package state

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// namesArchive keeps what dependencies read, and counts the searches by name.
type namesArchive struct {
	Archive
	jobs     map[int64]*EndedJob
	sets     map[int64]sched.JobSet
	searches int
}

func (a *namesArchive) AddElement(*Element)                    {}
func (a *namesArchive) AddUse(*Use)                            {}
func (a *namesArchive) AddJob(j *EndedJob)                     { a.jobs[j.ID()] = j }
func (a *namesArchive) AddJobSet(set sched.JobSet, _ int64)    { a.sets[set.ID] = set }
func (a *namesArchive) Job(id int64) (*EndedJob, error)        { return a.jobs[id], nil }
func (a *namesArchive) JobSet(id int64) (sched.JobSet, error)  { return a.sets[id], nil }
func (a *namesArchive) Element(sched.JobRef) (*Element, error) { return nil, nil }

func (a *namesArchive) Elements(_ int64, indices []int) ([]*Element, error) {
	return make([]*Element, len(indices)), nil
}

func (a *namesArchive) Named(_, name string, isPrefix bool, since time.Time) (ids []int64, _ error) {
	a.searches++
	for id, j := range a.jobs {
		if NameMatches(j.Name(), name, isPrefix) && j.Ended >= since.UnixNano() {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

type fataler interface{ Fatalf(string, ...any) }

// pipeline is a state, with a core that hears of its changes and has no host.
type pipeline struct {
	*State
	t       fataler
	kept    *namesArchive
	core    *sched.Core
	now     time.Time
	rule    NameRule
	logged  int
	changes int
}

func newPipeline(t fataler) *pipeline {
	kept := &namesArchive{jobs: map[int64]*EndedJob{}, sets: map[int64]sched.JobSet{}}
	p := &pipeline{State: New(kept), t: t, kept: kept, core: sched.New(), now: time.Unix(1e9, 0), rule: NameRule{Life: time.Hour}}
	p.Level = version.Second
	return p
}

// do applies a command as the store does: through its written form, and again if it is stale.
func (p *pipeline) do(prepare func() (Command, error)) error {
	for {
		c, err := prepare()
		if err != nil {
			return err
		}
		data, _ := EncodeRequest(Request{Command: c})
		entry, err := DecodeEntry(EncodeEntry(p.Level, 1, p.now.UnixNano(), [][]byte{data}))
		if err != nil {
			return err
		}
		results, effects := p.Apply(entry)
		in := sched.Input{Now: p.Clock}
		for _, e := range effects {
			if e.Change != nil {
				in.Changes = append(in.Changes, e.Change)
			}
		}
		p.logged, p.changes = p.logged+len(data), p.changes+len(in.Changes)
		if out, err := p.core.Round(in); err != nil || len(out.Warnings) > 0 {
			p.t.Fatalf("the core says %v, %v", out.Warnings, err)
		}
		if !errors.Is(results[0].Err, ErrStale) {
			return results[0].Err
		}
	}
}

func (p *pipeline) must(err error) {
	if err != nil {
		p.t.Fatalf("%v", err)
	}
}

func (p *pipeline) submit(name, dependency string) error {
	return p.do(func() (Command, error) {
		return p.PrepareSubmit(Spec{Submission: wire.Submission{Name: name, Queue: "normal", Dependency: dependency}, Names: p.rule}, 0, p.now)
	})
}

func (p *pipeline) modify(id int64, edit func(*wire.Submission)) error {
	return p.do(func() (Command, error) {
		return p.PrepareModify(Caller{}, id, p.now, func(e *Edit) error {
			edit(&e.Spec.Submission)
			e.Spec.Names = p.rule
			return nil
		})
	})
}

func (p *pipeline) kill(id int64) error {
	return p.do(func() (Command, error) {
		return Act{Job: sched.JobRef{ID: id}, Action: wire.Action{Verb: wire.Kill}}, nil
	})
}

func (p *pipeline) revive(id int64) error {
	return p.do(func() (Command, error) { return p.PrepareRevive(Caller{}, id, []int{0}, false, p.now, nil) })
}

// wait lets time pass, with an entry at its end.
func (p *pipeline) wait(d time.Duration) {
	p.now = p.now.Add(d)
	p.must(p.do(func() (Command, error) { return RaiseLevel{Level: p.Level}, nil }))
}

func (p *pipeline) restart() {
	var snapshot bytes.Buffer
	p.must(p.WriteSnapshot(&snapshot))
	s, err := Read(bufio.NewReader(&snapshot), p.kept)
	p.must(err)
	core, warnings := sched.Restore(sched.Checkpoint{Now: s.Clock, Changes: s.Changes()})
	if len(warnings) > 0 {
		p.t.Fatalf("the new core says %v", warnings)
	}
	p.State, p.core = s, core
}

func (p *pipeline) parentsOf(id int64) []int64 {
	x := p.job(id).extra
	ids := slices.Clone(x.DependsOn)
	for _, set := range p.setsUnder(x.Sets) {
		ids = append(ids, set.Jobs...)
	}
	slices.Sort(ids)
	return ids
}

// matchPlainly is the plain twin of View.named.
func (p *pipeline) matchPlainly(pattern string) []int64 {
	name, isPrefix := strings.CutSuffix(pattern, "*")
	found := map[string]int64{}
	for id := int64(1); id <= p.LastID; id++ {
		j, ended, _ := p.find(id)
		if NameMatches(j.name, name, isPrefix) && (ended == nil || ended.Ended >= p.now.Add(-p.rule.Life).UnixNano()) {
			key := fmt.Sprint(id)
			if p.rule.Newest {
				key = j.name
			}
			found[key] = id
		}
	}
	return slices.Sorted(maps.Values(found))
}

func TestANameStandsForTheJobsThatItMatched(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, want := newPipeline(t), map[int64][]int64{}
		p.rule.Newest = rapid.Bool().Draw(t, "newest")
		for i := range 20 {
			p.must(p.submit(fmt.Sprint("prep", i), ""))
		}
		for range 50 {
			id := rapid.Int64Range(1, p.LastID).Draw(t, "job")
			name := fmt.Sprint("prep", rapid.IntRange(0, 30).Draw(t, "name"))
			matched, isLive := p.matchPlainly("prep*"), p.job(id) != nil
			switch step := rapid.IntRange(0, 11).Draw(t, "step"); {
			case step < 4 && len(matched) > 0:
				p.must(p.submit([]string{"", name}[step%2], "ended(prep*)"))
				want[p.LastID] = matched
			case step < 6:
				p.must(p.submit(name, ""))
			case step == 6:
				p.wait(rapid.SampledFrom([]time.Duration{15 * time.Minute, 50 * time.Minute}).Draw(t, "wait"))
			case step == 7:
				p.restart()
			case step == 8 && isLive && p.kept.jobs[id] == nil:
				p.must(p.modify(id, func(sub *wire.Submission) { sub.Name = cmp.Or(strings.TrimPrefix(sub.Name, "p"), name) }))
			case step == 9:
				for ; id > 0; id-- {
					_ = p.kill(id) // some have ended
				}
			case isLive:
				p.must(p.kill(id))
			default:
				p.must(p.revive(id))
			}
			p.must(p.Audit())
			for id, parents := range want {
				p.expectToWaitFor(id, parents)
			}
		}
	})
}

func (p *pipeline) expectToWaitFor(id int64, parents []int64) {
	if p.job(id) == nil {
		return
	}
	if got := p.parentsOf(id); !slices.Equal(got, parents) {
		p.t.Fatalf("job %d depends on %v; want %v", id, got, parents)
	}
	reason, _ := p.core.Reason(sched.JobRef{ID: id})
	if waits := slices.ContainsFunc(parents, p.Live); waits != (reason.Cause == sched.CauseDependency) {
		p.t.Fatalf("job %d has the reason %s, and that a parent lives is %t", id, reason, waits)
	}
}

func TestWaitersCostTheirSumWithTheJobsNamed(t *testing.T) {
	fanIn := func(p *pipeline, n int) {
		for i := range 2 * n {
			p.must(p.submit([]string{fmt.Sprint("prep", i), ""}[i/n], []string{"", "done(prep*)"}[i/n]))
		}
	}
	chain := func(p *pipeline, n int, endsAtOnce bool) {
		p.must(p.submit("step", ""))
		for range n {
			p.must(p.submit("step", "ended(step)"))
			if endsAtOnce {
				p.must(cmp.Or(p.kill(p.LastID), p.submit("other", "")))
			}
		}
	}
	for name, run := range map[string]func(*pipeline, int){
		"fan-in":               fanIn,
		"chain":                func(p *pipeline, n int) { chain(p, n, false) },
		"chain that has ended": func(p *pipeline, n int) { chain(p, n, true) },
	} {
		small, large := newPipeline(t), newPipeline(t)
		run(small, 100)
		run(large, 1000)
		if large.logged > 15*small.logged || large.changes > 15*small.changes || large.kept.searches != small.kept.searches {
			t.Errorf("%s: ten times the jobs take %d bytes for %d, %d changes for %d and %d searches for %d", name,
				large.logged, small.logged, large.changes, small.changes, large.kept.searches, small.kept.searches)
		}
	}
}

func TestAJobIsInNoSetOfItsOwn(t *testing.T) {
	p := newPipeline(t)
	for range 40 {
		p.must(p.submit("step", ""))
	}
	p.must(p.submit("last", "done(step)"))
	err := p.modify(3, func(sub *wire.Submission) { sub.Dependency = "done(step)" })
	if err == nil || !strings.Contains(err.Error(), "cannot depend on itself") {
		t.Errorf("the error is %v", err)
	}
}

func TestIdleSetsLeaveTheState(t *testing.T) {
	p := newPipeline(t)
	for range 41 {
		p.must(p.submit("step", ""))
	}
	p.must(p.submit("last", "done(step)"))
	for id := range p.LastID {
		p.must(p.kill(id + 1))
	}
	p.wait(20 * time.Minute)
	if p.sets.Len()+p.outcomes.Len()+len(p.dependents)+len(p.setUsers) > 0 || len(p.kept.sets) == 0 {
		t.Errorf("the state has %d sets and %d outcomes, and the archive %d sets", p.sets.Len(), p.outcomes.Len(), len(p.kept.sets))
	}
}

func TestAHugeSetComesInSeveralCommands(t *testing.T) {
	const jobs = 70_000
	p := newPipeline(t)
	for id := int64(1); id <= jobs; id++ {
		p.kept.AddJob(&EndedJob{Ended: p.now.UnixNano(), job: &job{id: id, name: "prep"}, outcome: outcome{ID: id, Parts: []sched.Ended{{ID: id, Done: true}}}})
	}
	p.LastID = jobs
	p.must(p.submit("", "done(prep)"))
	reason, _ := p.core.Reason(sched.JobRef{ID: p.LastID})
	if parents := len(p.parentsOf(p.LastID)); parents != jobs || p.sets.Len() <= maxSetsPerCommand || reason.Cause == sched.CauseDependency {
		t.Errorf("it has %d parents in %d sets, and the reason %s", parents, p.sets.Len(), reason)
	}
}

func TestNamesAreSpelledOutBelowTheSecondLevel(t *testing.T) {
	p := newPipeline(t)
	p.Level = version.First
	for range 40 {
		p.must(p.submit("step", ""))
	}
	p.must(p.submit("last", "done(step)"))
	if x := p.job(41).extra; len(x.DependsOn) != 40 || p.sets.Len() > 0 {
		t.Errorf("the dependency is %s", x.Dependency)
	}
}
