package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

const patience = time.Minute

var (
	ann  = state.Caller{User: "ann"}
	root = state.Caller{User: "root", Admin: true}
)

// A fixture is an open store, with a goroutine that leads whenever it can.
type fixture struct {
	*Store
	t    testing.TB
	opts Options
	stop func()

	mu      sync.Mutex
	leading bool
	effects state.Effects
}

func start(t testing.TB, opts Options) *fixture {
	t.Helper()
	if opts.Dir == "" {
		opts.Dir = t.TempDir()
	}
	s, err := Open(opts)
	must(t, err)
	f := &fixture{Store: s, t: t, opts: opts}
	ctx, cancel := context.WithCancel(context.Background())
	var leader sync.WaitGroup
	leader.Go(func() {
		for s.Lead(ctx, func(*state.View) (Observer, error) { f.setLeading(true); return f.observe, nil }) == nil {
			f.setLeading(false)
		}
		f.setLeading(false)
	})
	f.stop = sync.OnceFunc(func() {
		cancel()
		leader.Wait()
		must(t, s.Close())
	})
	t.Cleanup(f.stop)
	return f
}

// open starts a store and waits until it leads.
func open(t testing.TB, opts Options) *fixture {
	t.Helper()
	f := start(t, opts)
	eventually(t, "the store leads", f.leads)
	return f
}

// openWithHost also joins the host h1.
func openWithHost(t testing.TB, opts Options) *fixture {
	t.Helper()
	f := open(t, opts)
	f.join("h1")
	return f
}

func (f *fixture) reopen() *fixture {
	f.t.Helper()
	f.stop()
	return open(f.t, f.opts)
}

func (f *fixture) setLeading(leading bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.leading = leading
}

func (f *fixture) leads() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.leading
}

func (f *fixture) observe(effects state.Effects) {
	if _, keeps := f.t.(*testing.T); keeps {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.effects = append(f.effects, effects...)
	}
}

// orders lists the orders given since the last call.
func (f *fixture) orders() (orders []state.Order) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, e := range f.effects {
		if e.Job != nil && e.Job.Order != state.NoOrder {
			orders = append(orders, e.Job.Order)
		}
	}
	f.effects = nil
	return orders
}

// settle waits until all that was queued has been applied.
func (f *fixture) settle() {
	f.t.Helper()
	must(f.t, f.do(f.t.Context(), state.Decide{}))
}

func (f *fixture) join(host string) {
	f.t.Helper()
	must(f.t, <-f.Join(state.Join{Host: host, Instance: "instance", Attributes: agentproto.Attributes{CPUs: 2}}))
}

func specOf(user string, sub wire.Submission) state.Spec {
	if sub.Queue == "" {
		sub.Queue = "normal"
	}
	if sub.Command == "" && sub.Script == "" {
		sub.Command = "true"
	}
	return state.Spec{Submission: sub, User: agentproto.User{Name: user, UID: 1000, GID: 1000}, SubmitHost: "login", Names: state.NameRule{Life: time.Hour}}
}

func (f *fixture) submit(sub wire.Submission) sched.JobRef {
	f.t.Helper()
	id, err := f.Submit(f.t.Context(), "", specOf("ann", sub), 0)
	must(f.t, err)
	return sched.JobRef{ID: id}
}

func dispatchTo(host string, ref sched.JobRef) sched.Decision {
	return sched.Decision{Kind: sched.Dispatch, Job: ref, Allocation: sched.Allocation{Hosts: []sched.Placement{{Host: host, Slots: 1}}}}
}

func (f *fixture) decide(decisions ...sched.Decision) {
	f.t.Helper()
	f.heard.Modifications = f.View().Modifications
	f.Decide(sched.Input{Now: time.Now().UnixNano()}, decisions)
	f.settle()
}

func (f *fixture) running(sub wire.Submission) sched.JobRef {
	f.t.Helper()
	ref := f.submit(sub)
	f.decide(dispatchTo("h1", ref))
	return ref
}

// report ends the current attempt.
func (f *fixture) report(ref sched.JobRef, r state.Report) {
	f.t.Helper()
	job := f.get(ref)
	r.Finished.Attempt = job.Attempt()
	f.Finish(job.Host(), r, nil)
	f.settle()
}

func exited(code int) state.Report {
	return state.Report{Finished: agentproto.Finished{ExitCode: code}}
}

func endedBy(ending agentproto.Ending, code int) state.Report {
	return state.Report{Finished: agentproto.Finished{Ending: ending, ExitCode: code}}
}

func (f *fixture) act(ref sched.JobRef, verb wire.Verb) {
	f.t.Helper()
	must(f.t, f.Act(f.t.Context(), ann, ref, wire.Action{Verb: verb}, nil))
}

func (f *fixture) get(ref sched.JobRef) state.Job {
	f.t.Helper()
	job, err := f.View().Job(ref)
	must(f.t, err)
	return job
}

func (f *fixture) expect(ref sched.JobRef, state wire.State) wire.Job {
	f.t.Helper()
	info := f.get(ref).Info(true)
	if info.State != state {
		f.t.Fatalf("job %s is %s, want %s; its history: %v", ref, info.State, state, info.History)
	}
	return info
}

var everything = state.Query{Waiting: true, Active: true, Ended: true}

func infos(t failer, s *Store, q state.Query) (jobs []wire.Job) {
	t.Helper()
	for job, err := range s.View().Jobs(q) {
		must(t, err)
		jobs = append(jobs, job.Info(true))
	}
	return jobs
}

// list returns lines such as "2[1] RUN".
func (f *fixture) list(q state.Query) (lines []string) {
	f.t.Helper()
	for _, info := range infos(f.t, f.Store, q) {
		lines = append(lines, fmt.Sprint(info.Ref(), " ", info.State))
	}
	return lines
}

func (f *fixture) compact() {
	f.t.Helper()
	f.settle()
	must(f.t, f.raft.Snapshot().Error())
}

func at(ref sched.JobRef, index int) sched.JobRef { return sched.JobRef{ID: ref.ID, Index: index} }

func upTo(last int) []sched.Range { return []sched.Range{{First: 1, Last: last, Step: 1}} }

// failer is what testing.TB and rapid.T have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func refused(t failer, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func same[T any](t failer, what string, got, want T, opts ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, opts...); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func eventually(t failer, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}
