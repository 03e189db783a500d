package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/hashicorp/raft"
	"pgregory.net/rapid"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func sweepBy(by state.Caller, action wire.Action) state.Sweep {
	return state.Sweep{
		Key: by.Key, User: by.User, Action: action, IsAdmin: func(string) bool { return by.Admin },
		Audit: func(int64) wire.AuditEntry { return wire.AuditEntry{Action: string(action.Verb)} },
	}
}

// actOnAll returns each job's refusal, or "". It sweeps if isSwept, as a controller does.
func actOnAll(s *Store, by state.Caller, action wire.Action, refs []sched.JobRef, isSwept bool) (refusals []string) {
	targets := make([]state.Target, len(refs))
	for i, ref := range refs {
		targets[i] = state.Target{Ref: ref, IsLeft: true}
	}
	if isSwept {
		s.Sweep(context.Background(), sweepBy(by, action), targets)
	}
	for _, target := range targets {
		if target.IsLeft {
			target.Err = s.Act(context.Background(), by, target.Ref, action, nil)
		}
		refusals = append(refusals, fmt.Sprint(cmp.Or(target.Err, errNone)))
	}
	return refusals
}

var errNone = errors.New("")

// drawSweep names each job either whole or by some of its elements, in order.
func (m *model) drawSweep(t *rapid.T) (state.Caller, wire.Action, []sched.JobRef) {
	var refs []sched.JobRef
	for id := range m.View().LastID + 1 {
		for _, index := range rapid.SampledFrom([][]int{nil, {0}, {0}, {1, 2, 3}, {2, 5}}).Draw(t, "indices") {
			refs = append(refs, sched.JobRef{ID: id + 1, Index: index})
		}
	}
	action := rapid.SampledFrom([]wire.Action{
		{Verb: wire.Kill}, {Verb: wire.Requeue}, {Verb: wire.Stop}, {Verb: wire.Resume}, {Verb: wire.Kill, Force: true}, {Verb: wire.Requeue, Hold: true},
	}).Draw(t, "action")
	return rapid.SampledFrom([]state.Caller{root, ann}).Draw(t, "caller"), action, refs
}

func (m *model) sweep(t *rapid.T) {
	by, action, refs := m.drawSweep(t)
	by.Key = fmt.Sprint("sweep ", len(m.entries))
	actOnAll(m.Store, by, action, refs, true)
}

// fork returns a copy of the model's store, whose clock stands still.
func (m *model) fork(t *rapid.T, name string) *Store {
	var backup bytes.Buffer
	must(t, m.Backup(&backup))
	s := bareStore(t, m.dir, name)
	must(t, s.machine.Restore(io.NopCloser(&backup)))
	now := time.Unix(0, m.View().Clock+1)
	leading := &proposer{level: s.featureLevel, now: func() time.Time { return now }, wake: make(chan struct{}, 1)}
	s.proposer.Store(leading)
	t.Cleanup(leading.end)
	go leading.run(func(entry []byte) []state.Result { return s.machine.Apply(&raft.Log{Data: entry}).([]state.Result) })
	return s
}

// checkSweep ties a sweep to the same action on one job at a time.
func (m *model) checkSweep(t *rapid.T) {
	by, action, refs := m.drawSweep(t)
	swept, plain := m.fork(t, "swept"), m.fork(t, "plain")
	same(t, "the refusals of a sweep", actOnAll(swept, by, action, refs, true), actOnAll(plain, by, action, refs, false))
	same(t, "the jobs after a sweep", infos(t, swept, everything), infos(t, plain, everything), cmpopts.EquateEmpty())
	must(t, swept.machine.state.Audit())
}

// crowd returns the elements of a new array and as many jobs, more of each than one batch takes.
func (f *fixture) crowd() (array sched.JobRef, elements, jobs []sched.JobRef) {
	const size = 2100
	must(f.t, f.RaiseLevel(f.t.Context(), version.Second))
	array = f.submit(wire.Submission{Array: upTo(size)})
	var submitters sync.WaitGroup
	for i := range size {
		elements, jobs = append(elements, at(array, i+1)), append(jobs, sched.JobRef{ID: array.ID + int64(i) + 1})
		submitters.Go(func() {
			job := wire.Submission{Name: fmt.Sprint("sample", i), Command: fmt.Sprint("work ", i), Env: []string{"A=" + strings.Repeat("x", 4000)}}
			if _, err := f.Submit(f.t.Context(), "", specOf("ann", job), 0); err != nil {
				f.t.Error(err)
			}
		})
	}
	submitters.Wait()
	return array, elements, jobs
}

func (f *fixture) sweep(by state.Caller, verb wire.Verb, refs ...sched.JobRef) {
	f.t.Helper()
	same(f.t, "refusals", slices.Compact(actOnAll(f.Store, by, wire.Action{Verb: verb}, refs, true)), []string{""})
}

func (f *fixture) states() map[wire.State]int {
	counts := map[wire.State]int{}
	for job, err := range f.View().Jobs(everything) {
		must(f.t, err)
		counts[job.State]++
	}
	return counts
}

func TestASweepLogsLittleForEachJob(t *testing.T) {
	f := open(t, Options{})
	array, elements, jobs := f.crowd()
	count := len(elements) + len(jobs)
	whole, each := append([]sched.JobRef{array}, jobs...), slices.Concat(elements, jobs)
	for i, turn := range []struct {
		verb wire.Verb
		refs []sched.JobRef
		want wire.State
	}{
		{wire.Kill, whole, wire.Exited}, {wire.Requeue, each, wire.Pending}, {wire.Stop, whole, wire.Held},
		{wire.Resume, whole, wire.Pending}, {wire.Kill, whole, wire.Exited}, {wire.Requeue, whole, wire.Pending},
	} {
		before := f.machine.logBytes.Load()
		f.sweep(state.Caller{Key: fmt.Sprint(i), User: "root", Admin: true}, turn.verb, turn.refs...)
		same(t, "the states after a "+string(turn.verb), f.states(), map[wire.State]int{turn.want: count})
		if size := (f.machine.logBytes.Load() - before) / int64(count); size > 100 {
			t.Errorf("a %s logs %d bytes for each job", turn.verb, size)
		}
	}
	same(t, "events of an element", len(f.get(elements[len(elements)-1]).Info(true).History), 1+6)
	same(t, "entries of the audit", f.View().Audited, int64(len(each)+4*len(whole)+len(jobs)))
	f = f.reopen()
	same(t, "the states after a restart", f.states(), map[wire.State]int{wire.Pending: count})
}

func TestASweepThatIsSentAgainRequeuesNoJobTwice(t *testing.T) {
	f := open(t, Options{})
	array, elements, jobs := f.crowd()
	f.sweep(ann, wire.Kill, append([]sched.JobRef{array}, jobs...)...)
	once := state.Caller{Key: "once", User: "ann"}
	reached := slices.Concat(elements[:1030], jobs[100:130])
	f.sweep(once, wire.Requeue, reached...)
	f.sweep(ann, wire.Kill, reached...)
	f.compact()
	f = f.reopen()
	f.sweep(once, wire.Requeue, slices.Concat(elements, jobs)...)
	same(t, "the states", f.states(), map[wire.State]int{wire.Exited: len(reached), wire.Pending: len(elements) + len(jobs) - len(reached)})
}

func TestARequeueThatSpansAnUpgradeIsDoneOnce(t *testing.T) {
	f := open(t, Options{})
	first, second := f.submit(wire.Submission{}), f.submit(wire.Submission{})
	once := state.Caller{Key: "once", User: "ann"}
	f.sweep(ann, wire.Kill, first, second)
	f.sweep(once, wire.Requeue, first)
	f.sweep(ann, wire.Kill, first)
	must(t, f.RaiseLevel(t.Context(), version.Second))
	f.sweep(once, wire.Requeue, first, second)
	same(t, "the jobs", f.list(everything), []string{"1 EXIT", "2 PEND"})
}

func TestARequeueCanInsistOnTheStateThatItChose(t *testing.T) {
	f := openWithHost(t, Options{})
	must(t, f.RaiseLevel(t.Context(), version.Second))
	running, ended := f.running(wire.Submission{}), f.submit(wire.Submission{})
	f.act(ended, wire.Kill)
	try := func(ref sched.JobRef, ifEnded bool) error {
		w, targets := sweepBy(ann, wire.Action{Verb: wire.Requeue}), []state.Target{{Ref: ref}}
		w.IfEnded, w.IfStarted = ifEnded, !ifEnded
		f.Sweep(t.Context(), w, targets)
		return targets[0].Err
	}
	refused(t, try(running, true), wire.ErrState)
	refused(t, try(ended, false), wire.ErrEnded)
	must(t, try(running, false))
	must(t, try(ended, true))
}
