package state

import (
	"cmp"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/pki"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
)

// View is the replicated state at one moment. It never changes, so reading it holds nobody up.
type View struct {
	head
	receipts    []receipt
	jobs        tree[*job]
	elements    tree[*Element]
	hosts       tree[*Host]
	usage       tree[sched.Usage]
	credentials tree[credential]
	// outcomes are those of the ended jobs that live jobs depend on, or that sets hold.
	outcomes tree[outcome]
	sets     tree[keptSet]

	// byUser indexes the jobs, byName those that have a name, and byHost the active records.
	byUser tree[*job]
	byName tree[*job]
	byHost tree[*Element]

	// These are shared with the State, and move on with it.
	archive Archive
	blobs   *blobTable
	bases   *envBases
	matches *matchCache
}

// head is the part of the state that is small. Its slices are replaced, never altered.
type head struct {
	Clock, LastID int64
	// Revivals counts requeues of ended jobs, each of which may outdate what was read from the archive.
	Revivals int64
	InForce  *Config
	Queues   []sched.QueueState
	Secrets  []Secret
	// Modifications counts the changes to jobs that the scheduler has been told of.
	Modifications int64
	// Level is 0 for the first.
	Level version.Level
	// Learnt is the memory of the scheduler's strategy, as it was last saved.
	Learnt sched.StrategyState
	// Estimates are the outside use of reported pools, as it was last saved.
	Estimates []sched.PoolEstimate
	// JobGroups are in order of path.
	JobGroups  []JobGroup
	ShareRules ShareRules
	// Audited counts the entries of the audit.
	Audited int64
	// ReservationsNumbered counts the advance reservations that were given no name.
	Reservations         []sched.AdvanceReservation
	ReservationsNumbered int64
	// Leases are in order of name.
	Leases []Lease
}

// A Secret is a value that every controller must have.
type Secret struct {
	Name  string
	Value []byte
}

// A credential outlives its host, so that a host that was removed stays revoked.
type credential struct {
	Host   string
	Record pki.HostRecord
}

func sameUser(a, b *job) bool { return a.template == b.template || a.user() == b.user() }

func emptyView(archive Archive) View {
	byRef := func(a, b *Element) bool { return a.ID < b.ID || a.ID == b.ID && a.Index < b.Index }
	return View{
		archive: archive, blobs: &blobTable{byHash: map[Hash]countedBlob{}}, bases: newEnvBases(), matches: &matchCache{},
		jobs:        newTree(func(a, b *job) bool { return a.id < b.id }),
		elements:    newTree(byRef),
		hosts:       newTree(func(a, b *Host) bool { return a.Name < b.Name }),
		outcomes:    newTree(func(a, b outcome) bool { return a.ID < b.ID }),
		sets:        newTree(func(a, b keptSet) bool { return a.Set.ID < b.Set.ID }),
		credentials: newTree(func(a, b credential) bool { return a.Host < b.Host }),
		usage: newTree(func(a, b sched.Usage) bool {
			return cmp.Or(cmp.Compare(a.Queue, b.Queue), cmp.Compare(a.User, b.User), cmp.Compare(a.UserGroup, b.UserGroup)) < 0
		}),
		byUser: newTree(func(a, b *job) bool {
			if sameUser(a, b) {
				return a.id < b.id
			}
			return a.user() < b.user()
		}),
		byName: newTree(func(a, b *job) bool {
			switch {
			case !sameUser(a, b):
				return a.user() < b.user()
			case a.name != b.name:
				return a.name < b.name
			}
			return a.id < b.id
		}),
		byHost: newTree(func(a, b *Element) bool { return a.host() < b.host() || a.host() == b.host() && byRef(a, b) }),
	}
}

// Freeze returns a copy that later changes to v do not reach. The two share all that has not changed.
func (v *View) Freeze() *View {
	return &View{
		head: v.head, receipts: v.receipts, jobs: v.jobs.copy(), elements: v.elements.copy(), hosts: v.hosts.copy(),
		usage: v.usage.copy(), outcomes: v.outcomes.copy(), byName: v.byName.copy(), byHost: v.byHost.copy(),
		byUser: v.byUser.copy(), credentials: v.credentials.copy(), archive: v.archive, blobs: v.blobs, bases: v.bases,
		sets: v.sets.copy(), matches: v.matches,
	}
}

// Now is the cluster's time, in Unix nanoseconds, when this machine's clock shows local.
func (v *View) Now(local time.Time) int64 { return notBefore(v.Clock, local.UnixNano()) }

// FeatureLevel returns the level that every controller supports. No command may need more.
func (v *View) FeatureLevel() version.Level { return v.Level.OrFirst() }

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

// Size counts what a state holds in memory.
type Size struct{ Jobs, Records, Blobs int }

// Size leaves out the archive.
func (v *View) Size() Size { return Size{v.jobs.Len(), v.elements.Len(), v.blobs.len()} }

func (v *View) host(name string) *Host { return v.hosts.get(&Host{Name: name}) }

func (v *View) job(id int64) *job { return v.jobs.get(&job{id: id}) }

// jobsOf yields a user's jobs in the order of an index, from the given name and id on.
func jobsOf(index tree[*job], user, name string, id int64) iter.Seq[*job] {
	return func(yield func(*job) bool) {
		pivot := &job{id: id, name: name, common: &common{template: &Blob{spec: &Spec{User: agentproto.User{Name: user}}}}}
		index.Ascend(pivot, func(j *job) bool { return j.user() == user && yield(j) })
	}
}

// elementAt returns the record or tombstone that covers an element, or nil.
func (v *View) elementAt(ref sched.JobRef) *Element {
	if el := v.elementBefore(ref); el != nil && el.Through >= ref.Index {
		return el
	}
	return nil
}

// pivots holds the records that stand for a place in a search. A local one would move to the heap, and is large.
var pivots = sync.Pool{New: func() any { return new(Element) }}

func borrowPivot(ref sched.JobRef) *Element {
	pivot := pivots.Get().(*Element)
	pivot.ID, pivot.Index = ref.ID, ref.Index
	return pivot
}

// elementBefore returns the job's last record that starts at or before ref, or nil.
func (v *View) elementBefore(ref sched.JobRef) (found *Element) {
	pivot := borrowPivot(ref)
	defer pivots.Put(pivot)
	v.elements.Descend(pivot, func(el *Element) bool {
		if el.ID == ref.ID {
			found = el
		}
		return false
	})
	return found
}

// elementsFrom yields the job's records that start at or after ref.
func (v *View) elementsFrom(ref sched.JobRef) iter.Seq[*Element] {
	return func(yield func(*Element) bool) {
		pivot := borrowPivot(ref)
		defer pivots.Put(pivot)
		v.elements.Ascend(pivot, func(el *Element) bool { return el.ID == ref.ID && yield(el) })
	}
}

// liveElements lists a job's records that have not ended.
func (v *View) liveElements(j *job) []*Element {
	return slices.DeleteFunc(slices.Collect(v.elementsFrom(j.ref(0))), func(el *Element) bool { return el.Phase == ended })
}

func (v *View) elementsOn(host string) []*Element {
	var found []*Element
	pivot := &Element{Allocation: sched.Allocation{Hosts: []sched.Placement{{Host: host}}}}
	for el := range v.byHost.from(pivot) {
		if el.host() != host {
			break
		}
		found = append(found, el)
	}
	return found
}

// A span is a job's indices from first to last, which have the same record, or none.
type span struct {
	first, last int
	element     *Element
}

// spans yields, in order, spans that cover each of a job's indices from first on.
func (v *View) spans(j *job, first int) iter.Seq[span] {
	return func(yield func(span) bool) {
		next, start := first, j.ref(first)
		if el := v.elementAt(start); el != nil {
			start = el.Ref()
		}
		for el := range v.elementsFrom(start) {
			if j.indices().any(next, el.Index-1) && !yield(span{next, el.Index - 1, nil}) {
				return
			}
			if !yield(span{max(next, el.Index), el.Through, el}) {
				return
			}
			next = el.Through + 1
		}
		if j.indices().any(next, lastIndex) {
			yield(span{next, lastIndex, nil})
		}
	}
}

func (v *View) jobAt(j *job, index int, el *Element) Job {
	silent := false
	if el.Phase == active {
		h := v.host(el.host())
		silent = h == nil || h.Silent
	}
	return Job{Ref: j.ref(index), State: el.state(silent), job: j, element: el}
}
