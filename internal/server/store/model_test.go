package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/hashicorp/raft"
	"pgregory.net/rapid"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/server/archive"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

const slotsPerHost = 2

var (
	modelHosts  = []string{"h1", "h2"}
	modelQueues = []string{"normal", "cheap", "urgent"}
	modelConfig = sched.Config{Queues: []sched.Queue{
		{Name: "normal", Priority: 2, Shares: []sched.Share{{Holder: "default", Shares: 1}}},
		{Name: "cheap", Priority: 1, RequeuePreempted: true},
		{Name: "urgent", Priority: 3, Preempts: []string{"normal", "cheap"}},
	}}
)

// A model is a store without raft, joined to a real scheduler by queues that the test empties when it likes.
type model struct {
	*Store
	dir  string
	core *sched.Core
	now  int64

	changes []sched.Change
	rounds  []state.Decide
	starts  map[agentproto.Attempt]int
	// enforced is the run limit that each attempt's host was last sent.
	enforced map[agentproto.Attempt]time.Duration

	entries  [][]byte
	snapshot []byte
	// covered is the number of entries that the snapshot holds.
	covered int
}

func bareStore(t *rapid.T, dir, name string) *Store {
	ended, err := archive.Open(filepath.Join(dir, name))
	must(t, err)
	t.Cleanup(func() { must(t, ended.Close()) })
	return &Store{archive: ended, machine: newMachine(ended, func(err error) { panic(err) })}
}

func newModel(t *rapid.T, dir string) *model {
	m := &model{
		Store: bareStore(t, dir, "live"), dir: dir, core: sched.New(),
		changes: []sched.Change{modelConfig}, starts: map[agentproto.Attempt]int{},
		enforced: map[agentproto.Attempt]time.Duration{},
	}
	m.machine.observer, m.heard = m.observe, m.machine.state.Lead()
	leading := &proposer{level: m.featureLevel, now: time.Now, wake: make(chan struct{}, 1)}
	m.proposer.Store(leading)
	t.Cleanup(leading.end)
	go leading.run(func(entry []byte) []state.Result {
		m.entries = append(m.entries, entry)
		return m.machine.Apply(&raft.Log{Data: entry}).([]state.Result)
	})
	if rapid.Bool().Draw(t, "upgraded") {
		must(t, m.RaiseLevel(t.Context(), version.Supported))
	}
	for _, host := range modelHosts {
		must(t, <-m.Join(state.Join{Host: host}))
	}
	return m
}

func hostChange(h state.Host) sched.Change {
	return sched.Host{Name: h.Name, Slots: slotsPerHost, Down: h.Silent, Locked: h.Locked}
}

func (m *model) observe(effects state.Effects) {
	for _, e := range effects {
		if e.Job != nil && (e.Job.Order == state.OrderStart || e.Job.Order == state.OrderLimit) {
			m.enforced[e.Job.Job.Attempt()] = e.Job.Job.Limits().RunLimit
		}
		switch {
		case e.Change != nil:
			m.changes = append(m.changes, e.Change)
		case e.Host != nil:
			m.changes = append(m.changes, hostChange(e.Host.Host))
		case e.Job != nil && e.Job.Order == state.OrderStart:
			m.starts[e.Job.Job.Attempt()]++
		}
	}
}

// tolerate passes the refusals that a user may meet.
func tolerate(t *rapid.T, err error) {
	for _, code := range []error{wire.ErrEnded, wire.ErrState, wire.ErrNotFound, wire.ErrInvalid, state.ErrStale} {
		if errors.Is(err, code) {
			return
		}
	}
	must(t, err)
}

func (m *model) drawID(t *rapid.T) int64 {
	last := max(m.View().LastID, 1)
	return last - rapid.Int64Range(0, last-1).Draw(t, "age")
}

func (m *model) drawSpec(t *rapid.T) state.Spec {
	sub := wire.Submission{
		Name:       rapid.SampledFrom([]string{"", "a", "b"}).Draw(t, "name"),
		Queue:      rapid.SampledFrom(modelQueues).Draw(t, "queue"),
		Script:     rapid.SampledFrom([]string{"one", "two"}).Draw(t, "script"),
		Env:        rapid.SampledFrom([][]string{nil, {"A=1"}, {"A=1", "B=2"}}).Draw(t, "env"),
		Slots:      rapid.IntRange(1, 3).Draw(t, "slots"),
		Array:      rapid.SampledFrom([][]sched.Range{nil, nil, upTo(3), {{First: 1, Last: 6, Step: 2}, {First: 2, Last: 2, Step: 1}}}).Draw(t, "array"),
		Held:       rapid.IntRange(0, 7).Draw(t, "held") == 7,
		Rerunnable: rapid.Bool().Draw(t, "rerunnable"),
	}
	if condition := rapid.SampledFrom([]string{"", "", "", "done(%d)", "ended(%d)", "exit(%d,3)"}).Draw(t, "condition"); condition != "" {
		sub.Dependency = fmt.Sprintf(condition, m.drawID(t))
	}
	return specOf(rapid.SampledFrom([]string{"ann", "bob"}).Draw(t, "user"), sub)
}

// submit lets other commands come between preparing a job and applying it.
func (m *model) submit(t *rapid.T) {
	spec := m.drawSpec(t)
	c, err := m.View().PrepareSubmit(spec, 0, time.Now())
	tolerate(t, err)
	if err != nil {
		return
	}
	if rapid.Bool().Draw(t, "overtaken") {
		m.act(t)
	}
	tolerate(t, m.do(t.Context(), c))
}

func (m *model) act(t *rapid.T) {
	ref := sched.JobRef{ID: m.drawID(t), Index: rapid.SampledFrom([]int{0, 0, 0, 1, 2, 3}).Draw(t, "index")}
	tolerate(t, m.Act(t.Context(), root, ref, rapid.SampledFrom([]wire.Action{
		{Verb: wire.Kill}, {Verb: wire.Requeue}, {Verb: wire.Stop}, {Verb: wire.Resume},
		{Verb: wire.Kill, Force: true}, {Verb: wire.Requeue, Hold: true}, {Verb: wire.Top}, {Verb: wire.Bottom},
	}).Draw(t, "action"), nil))
}

// stopAndResume overtakes a round's decisions with two changes that cancel out in the store.
func (m *model) stopAndResume(t *rapid.T) {
	ref := sched.JobRef{ID: m.drawID(t)}
	m.round(t)
	tolerate(t, m.Act(t.Context(), root, ref, wire.Action{Verb: wire.Stop}, nil))
	tolerate(t, m.Act(t.Context(), root, ref, wire.Action{Verb: wire.Resume}, nil))
}

func (m *model) modify(t *rapid.T) {
	to := m.drawSpec(t).Submission
	limit, reach := time.Duration(rapid.IntRange(0, 3).Draw(t, "limit"))*time.Hour, rapid.Bool().Draw(t, "reach")
	tolerate(t, m.Modify(t.Context(), root, m.drawID(t), func(e *state.Edit) error {
		spec := &e.Spec
		spec.Submission.Queue, spec.Submission.Name, spec.Submission.Dependency = to.Queue, to.Name, to.Dependency
		spec.Submission.RunLimit = limit
		for _, started := range e.Started {
			started.Spec.TakeLimits(*spec, func(string) bool { return reach })
		}
		return nil
	}))
}

func (m *model) finish(t *rapid.T) {
	jobs := slices.Concat(m.View().OnHost("h1"), m.View().OnHost("h2"))
	if len(jobs) == 0 {
		return
	}
	job := jobs[rapid.IntRange(0, len(jobs)-1).Draw(t, "job")]
	r := rapid.SampledFrom([]state.Report{
		exited(0), exited(3), endedBy(agentproto.Killed, 130), endedBy(agentproto.Lost, 0),
		endedBy(agentproto.PreExecFailed, 1), {Requeue: true, AvoidHost: true}, {Requeue: true, BackOff: true, MaxRequeues: 2},
	}).Draw(t, "report")
	r.BackOff = r.BackOff && m.featureLevel() >= version.Second
	r.Finished.Attempt, r.Finished.CPUTime = job.Attempt(), time.Hour
	must(t, m.do(t.Context(), state.Finish{Host: job.Host(), Report: r}))
}

// force may overtake a round's own dispatch of the job.
func (m *model) force(t *rapid.T) {
	job, err := m.View().Job(sched.JobRef{ID: m.drawID(t), Index: rapid.IntRange(0, 1).Draw(t, "index")})
	if err != nil || m.featureLevel() < version.Second {
		return
	}
	seats := []sched.Placement{{Host: rapid.SampledFrom(modelHosts).Draw(t, "host"), Slots: 1}}
	tolerate(t, m.do(t.Context(), state.Force{Job: job.Ref, Allocation: sched.Allocation{Hosts: seats}, By: "root", Revision: job.Revision()}))
}

func (m *model) hostEvent(t *rapid.T) {
	host := rapid.SampledFrom(modelHosts).Draw(t, "host")
	must(t, m.do(t.Context(), rapid.SampledFrom([]state.Command{
		state.Join{Host: host}, state.ActOnHost{Host: host, Verb: wire.UnlockHost}, state.Silence{Host: host}, state.ActOnHost{Host: host, Verb: wire.LockHost},
	}).Draw(t, "event")))
}

func (m *model) round(t *rapid.T) {
	m.now = max(m.now, m.View().Clock)
	out, err := m.core.Round(sched.Input{Now: m.now, Changes: m.changes})
	must(t, err)
	t.Logf("round: %+v\ndecided: %v %v", m.changes, out.Decisions, out.Warnings)
	m.rounds = append(m.rounds, m.decisionCommands(sched.Input{Now: m.now, Changes: m.changes}, out.Decisions)...)
	m.changes = nil
}

func (m *model) deliver(t *rapid.T) {
	for _, round := range m.rounds {
		must(t, m.do(t.Context(), round))
	}
	m.rounds = nil
}

func (m *model) takeSnapshot(t *rapid.T) {
	var data bytes.Buffer
	must(t, m.Backup(&data))
	m.snapshot, m.covered = data.Bytes(), len(m.entries)
}

// settle runs rounds until neither side has anything more to say, and then checks that they agree.
func (m *model) settle(t *rapid.T) {
	m.round(t)
	for n := 0; len(m.rounds)+len(m.changes) > 0; n++ {
		if n > 100 {
			t.Fatalf("the store and the scheduler keep correcting each other")
		}
		m.deliver(t)
		m.round(t)
	}
	want := map[sched.JobRef]string{}
	for job, err := range m.View().Jobs(state.Query{Waiting: true, Active: true}) {
		must(t, err)
		want[job.Ref] = summary(job.StateOnHost(), job.Cause(), job.Queue(), job.Allocation())
	}
	same(t, "the scheduler's jobs", liveJobs(m.core), want)
	must(t, m.core.Audit())

	changes := []sched.Change{modelConfig}
	for _, h := range m.View().Hosts() {
		changes = append(changes, hostChange(h))
	}
	changes = slices.AppendSeq(changes, m.View().Changes())
	rebuilt, warnings := sched.Restore(sched.Checkpoint{Now: m.now, Changes: slices.Values(changes)})
	same(t, "warnings", warnings, nil)
	same(t, "a rebuilt scheduler's jobs", liveJobs(rebuilt), want)
	same(t, "a rebuilt scheduler's digest", rebuilt.Checkpoint().Digest, m.core.Checkpoint().Digest)
	for ref := range want {
		job, err := m.View().Job(ref)
		must(t, err)
		for _, core := range []*sched.Core{m.core, rebuilt} {
			same(t, "the scheduler's run limit of "+ref.String(), runLimitIn(core, ref), job.Limits().RunLimit)
		}
		was, _ := m.core.Reason(ref)
		is, _ := rebuilt.Reason(ref)
		same(t, "whether "+ref.String()+" waits for another", is.Cause == sched.CauseDependency, was.Cause == sched.CauseDependency)
	}
}

func summary(state wire.State, cause sched.Cause, queue string, allocation sched.Allocation) string {
	return fmt.Sprintln(state, cause, queue, allocation)
}

func runLimitIn(core *sched.Core, ref sched.JobRef) time.Duration {
	for change := range core.Checkpoint().Changes {
		if running, ok := change.(sched.Running); ok && running.Job == ref && running.Terms != nil {
			return running.Terms.RunLimit
		}
	}
	job, _ := core.Job(ref)
	return job.Job.RunLimit
}

func liveJobs(core *sched.Core) map[sched.JobRef]string {
	causes := map[sched.JobRef]sched.Cause{}
	for change := range core.Checkpoint().Changes {
		if running, ok := change.(sched.Running); ok {
			causes[running.Job] = running.Suspended
		}
	}
	jobs := map[sched.JobRef]string{}
	for job := range core.Jobs() {
		if state := wire.State(job.State); !state.Ended() {
			jobs[job.Ref] = summary(state, causes[job.Ref], job.Job.Queue, job.Allocation)
		}
	}
	return jobs
}

func (m *model) checkStarts(t *rapid.T) {
	for attempt, n := range m.starts {
		same(t, "starts of "+attempt.String(), n, 1)
	}
}

// checkLimits holds each attempt that runs, or that ended by itself, to the limit that its host was sent.
func (m *model) checkLimits(t *rapid.T) {
	if m.featureLevel() < version.Second {
		return // the controller refuses such changes
	}
	for job, err := range m.View().Jobs(state.Query{Active: true, Ended: true}) {
		must(t, err)
		if job.Host() != "" {
			same(t, "the run limit of "+job.Ref.String(), job.Info(false).RunLimit, m.enforced[job.Attempt()])
		}
	}
}

// checkRestart rebuilds a store from the snapshot, if there is one, and the rest of the log.
func (m *model) checkRestart(t *rapid.T) {
	restarted := bareStore(t, m.dir, "restarted")
	if m.snapshot != nil {
		must(t, restarted.machine.Restore(io.NopCloser(bytes.NewReader(m.snapshot))))
	}
	for _, entry := range m.entries[m.covered:] {
		restarted.machine.Apply(&raft.Log{Data: entry})
	}
	same(t, "jobs after a restart", infos(t, restarted, everything), infos(t, m.Store, everything), cmpopts.EquateEmpty())

	var want, got bytes.Buffer
	must(t, errors.Join(m.View().WriteSnapshot(&want), restarted.View().WriteSnapshot(&got)))
	same(t, "the snapshots are equal", bytes.Equal(got.Bytes(), want.Bytes()), true)
	must(t, m.machine.state.Audit())
}

// checkQuery ties the indices that narrow a listing to a filter over the whole of it.
func (m *model) checkQuery(t *rapid.T) {
	q := state.Query{
		After:   sched.JobRef{ID: m.drawID(t) - 1, Index: rapid.IntRange(0, 3).Draw(t, "index")},
		User:    rapid.SampledFrom([]string{"", "ann", "bob"}).Draw(t, "user"),
		Waiting: rapid.Bool().Draw(t, "waiting"), Active: rapid.Bool().Draw(t, "active"), Ended: rapid.Bool().Draw(t, "ended"),
	}
	all := infos(t, m.Store, everything)
	if len(all) > 0 {
		q.EndedSince = all[rapid.IntRange(0, len(all)-1).Draw(t, "since")].Ended
	}
	want := slices.DeleteFunc(all, func(job wire.Job) bool {
		wanted := q.Active
		if job.State.Ended() {
			wanted = q.Ended && !job.Ended.Before(q.EndedSince)
		} else if job.State == wire.Pending || job.State == wire.Held {
			wanted = q.Waiting
		}
		later := job.ID > q.After.ID || job.ID == q.After.ID && job.Index > q.After.Index
		return !wanted || !later || q.User != "" && q.User != job.User
	})
	same(t, "the listing", infos(t, m.Store, q), want, cmpopts.EquateEmpty())
}

func TestStoreAndSchedulerStayInStep(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		m := newModel(rt, t.TempDir())
		for range 3 {
			m.submit(rt)
		}
		rt.Repeat(map[string]func(*rapid.T){
			"submit": m.submit, "act": m.act, "stop and resume": m.stopAndResume, "act twice": func(t *rapid.T) { m.act(t); m.act(t) },
			"modify": m.modify, "finish": m.finish, "host": m.hostEvent, "force": m.force, "sweep": m.sweep,
			"round": m.round, "deliver": m.deliver, "settle": m.settle,
			"flush": func(t *rapid.T) { must(t, m.archive.Flush()) }, "snapshot": m.takeSnapshot,
			"": m.checkStarts,
		})
		m.settle(rt)
		m.checkLimits(rt)
		m.checkQuery(rt)
		for range 5 {
			m.checkTable(rt)
		}
		m.checkSweep(rt)
		m.checkRestart(rt)
	})
}
