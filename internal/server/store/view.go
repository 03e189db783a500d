package store

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/tidwall/btree"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/pki"
	"github.com/myxce/xce/sched"
)

// View is the replicated state at one moment. It never changes, so reading it holds nobody up.
type View struct {
	head
	receipts    []receipt
	jobs        tree[*job]
	tasks       tree[*task]
	hosts       tree[*Host]
	usage       tree[sched.Usage]
	credentials tree[credential]
	// outcomes are those of the ended jobs that live jobs depend on.
	outcomes tree[outcome]

	// byUser indexes the jobs, byName those that have a name, and byHost the active tasks.
	byUser tree[*job]
	byName tree[*job]
	byHost tree[*task]
}

// head is the part of the state that is small. Its slices are replaced, never altered.
type head struct {
	Clock, LastID int64
	// Revivals counts requeues of ended jobs, each of which may outdate what was read from the archive.
	Revivals int64
	InForce  *Config
	Queues   []sched.QueueState
	Secrets  []secret
	// Modifications counts the changes to jobs that the scheduler has been told of.
	Modifications int64
}

type secret struct {
	Name  string
	Value []byte
}

// A credential outlives its host, so that a host that was removed stays revoked.
type credential struct {
	Host   string
	Record pki.HostRecord
}

func emptyView() View {
	byRef := func(a, b *task) bool { return a.ID < b.ID || a.ID == b.ID && a.Index < b.Index }
	return View{
		jobs:        newTree(func(a, b *job) bool { return a.id < b.id }),
		tasks:       newTree(byRef),
		hosts:       newTree(func(a, b *Host) bool { return a.Name < b.Name }),
		outcomes:    newTree(func(a, b outcome) bool { return a.ID < b.ID }),
		credentials: newTree(func(a, b credential) bool { return a.Host < b.Host }),
		usage: newTree(func(a, b sched.Usage) bool {
			return cmp.Or(cmp.Compare(a.Queue, b.Queue), cmp.Compare(a.User, b.User)) < 0
		}),
		byUser: newTree(func(a, b *job) bool {
			if a.template == b.template || a.user() == b.user() {
				return a.id < b.id
			}
			return a.user() < b.user()
		}),
		byName: newTree(func(a, b *job) bool {
			return cmp.Or(cmp.Compare(a.user(), b.user()), cmp.Compare(a.name, b.name), cmp.Compare(a.id, b.id)) < 0
		}),
		byHost: newTree(func(a, b *task) bool { return a.host() < b.host() || a.host() == b.host() && byRef(a, b) }),
	}
}

// frozen returns a copy that later changes to v do not reach. The two share all that has not changed.
func (v *View) frozen() *View {
	return &View{
		head: v.head, receipts: v.receipts, jobs: v.jobs.copy(), tasks: v.tasks.copy(), hosts: v.hosts.copy(),
		usage: v.usage.copy(), outcomes: v.outcomes.copy(), byName: v.byName.copy(), byHost: v.byHost.copy(),
		byUser: v.byUser.copy(), credentials: v.credentials.copy(),
	}
}

// Now is the cluster's time, in Unix nanoseconds, when this machine's clock shows local.
func (v *View) Now(local time.Time) int64 { return notBefore(v.Clock, local.UnixNano()) }

// Config returns the configuration in force, if one was ever set.
func (v *View) Config() (Config, bool) {
	if v.InForce == nil {
		return Config{}, false
	}
	return *v.InForce, true
}

// Hosts lists the hosts in order of name.
func (v *View) Hosts() []Host {
	var hosts []Host
	for h := range v.hosts.all() {
		hosts = append(hosts, *h)
	}
	return hosts
}

func (v *View) host(name string) *Host { return v.hosts.get(&Host{Name: name}) }

func (v *View) job(id int64) *job { return v.jobs.get(&job{id: id}) }

// jobsOf yields a user's jobs in the order of an index, from the given name and id on.
func jobsOf(index tree[*job], user, name string, id int64) iter.Seq[*job] {
	return func(yield func(*job) bool) {
		pivot := &job{id: id, name: name, template: &blob{spec: &Spec{User: agentproto.User{Name: user}}}}
		index.Ascend(pivot, func(j *job) bool { return j.user() == user && yield(j) })
	}
}

// taskAt returns the task or tombstone that covers an element, or nil.
func (v *View) taskAt(ref sched.JobRef) *task {
	if t := v.taskBefore(ref); t != nil && t.Through >= ref.Index {
		return t
	}
	return nil
}

// taskBefore returns the job's last task that starts at or before ref, or nil.
func (v *View) taskBefore(ref sched.JobRef) (found *task) {
	v.tasks.Descend(&task{ID: ref.ID, Index: ref.Index}, func(t *task) bool {
		if t.ID == ref.ID {
			found = t
		}
		return false
	})
	return found
}

// tasksFrom yields the job's tasks that start at or after ref.
func (v *View) tasksFrom(ref sched.JobRef) iter.Seq[*task] {
	return func(yield func(*task) bool) {
		v.tasks.Ascend(&task{ID: ref.ID, Index: ref.Index}, func(t *task) bool { return t.ID == ref.ID && yield(t) })
	}
}

// liveTasks lists a job's tasks that have not ended.
func (v *View) liveTasks(j *job) []*task {
	return slices.DeleteFunc(slices.Collect(v.tasksFrom(j.ref(0))), func(t *task) bool { return t.Phase == ended })
}

func (v *View) tasksOn(host string) []*task {
	var found []*task
	pivot := &task{Allocation: sched.Allocation{Hosts: []sched.Placement{{Host: host}}}}
	for t := range v.byHost.from(pivot) {
		if t.host() != host {
			break
		}
		found = append(found, t)
	}
	return found
}

// A span is a job's indices from first to last, which have the same task, or none.
type span struct {
	first, last int
	task        *task
}

// spans yields, in order, spans that cover each of a job's indices from first on.
func (v *View) spans(j *job, first int) iter.Seq[span] {
	return func(yield func(span) bool) {
		next, start := first, j.ref(first)
		if t := v.taskAt(start); t != nil {
			start = t.ref()
		}
		for t := range v.tasksFrom(start) {
			if j.indices().any(next, t.Index-1) && !yield(span{next, t.Index - 1, nil}) {
				return
			}
			if !yield(span{max(next, t.Index), t.Through, t}) {
				return
			}
			next = t.Through + 1
		}
		if j.indices().any(next, lastIndex) {
			yield(span{next, lastIndex, nil})
		}
	}
}

func (v *View) describe(j *job, index int, t *task) Job {
	silent := false
	if t.Phase == active {
		h := v.host(t.host())
		silent = h == nil || h.Silent
	}
	return Job{Ref: j.ref(index), State: t.state(silent), job: j, task: t}
}

// endedParts says how a job's ended elements ended, grouped by result.
func (v *View) endedParts(j *job) []sched.Ended {
	var parts []sched.Ended
	for t := range v.tasksFrom(j.ref(0)) {
		if t.Phase != ended {
			continue
		}
		i := slices.IndexFunc(parts, func(p sched.Ended) bool { return p.Done == t.Done && p.ExitCode == t.ExitCode })
		if i < 0 {
			i, parts = len(parts), append(parts, sched.Ended{ID: j.id, Done: t.Done, ExitCode: t.ExitCode})
		}
		if j.isArray() {
			parts[i].Indices = append(parts[i].Indices, j.indices().between(t.Index, t.Through)...)
		}
	}
	return parts
}

// Changes lists the queue states, usage and jobs. After the configuration and the hosts, they are a checkpoint.
func (v *View) Changes() iter.Seq[sched.Change] {
	return func(yield func(sched.Change) bool) {
		if !yieldAll(yield, slices.Values(v.Queues)) || !yieldAll(yield, v.usage.all()) {
			return
		}
		for o := range v.outcomes.all() {
			if !yieldAll(yield, slices.Values(o.Parts)) {
				return
			}
		}
		for j := range v.jobs.all() {
			if !v.yieldJob(j, yield) {
				return
			}
		}
	}
}

// yieldJob yields the changes that bring a job into a core that lacks it.
func (v *View) yieldJob(j *job, yield func(sched.Change) bool) bool {
	if !yield(j.sched()) || j.isArray() && !yieldAll(yield, slices.Values(v.endedParts(j))) {
		return false
	}
	for t := range v.tasksFrom(j.ref(0)) {
		switch {
		case t.Phase == active && !yield(t.running()):
			return false
		case t.Phase == waiting && t.Stopped != j.extra.Held && !yield(sched.Hold{Job: t.ref(), Release: !t.Stopped}):
			return false
		}
	}
	return true
}

func yieldAll[C sched.Change](yield func(sched.Change) bool, changes iter.Seq[C]) bool {
	for c := range changes {
		if !yield(c) {
			return false
		}
	}
	return true
}

// A tree is an ordered set that is copied in constant time.
type tree[T any] struct{ *btree.BTreeG[T] }

func newTree[T any](less func(a, b T) bool) tree[T] {
	return tree[T]{btree.NewBTreeGOptions(less, btree.Options{NoLocks: true})}
}

func (t tree[T]) copy() tree[T] { return tree[T]{t.Copy()} }

func (t tree[T]) all() iter.Seq[T] { return t.Scan }

func (t tree[T]) from(pivot T) iter.Seq[T] {
	return func(yield func(T) bool) { t.Ascend(pivot, yield) }
}

func (t tree[T]) get(key T) T {
	found, _ := t.Get(key)
	return found
}
