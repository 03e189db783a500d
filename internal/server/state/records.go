package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// rankSpacing leaves room between the ranks of consecutive ids for jobs that are moved.
const rankSpacing = 1 << 16

// maxHistory bounds the events kept for one job. The oldest go first.
const maxHistory = 100

// A job is a submission. It holds only what tends to differ between jobs, and shares the rest.
// Once in the state it never changes: an update stores a copy. A million may wait, so it is kept to 64 bytes.
type job struct {
	id, submitted int64
	name          string
	// texts has the command, stdout and stderr, packed in the same memory as the name.
	texts string
	*common
	extra *extra
}

// extra is what most jobs lack. They all point to noExtra.
type extra struct {
	// Array is sorted, without overlaps.
	Array      []sched.Range
	Dependency string
	DependsOn  []int64
	AvoidHosts []string
	// Held and History are those of the elements that have no record.
	Held    bool
	History []event
	// Killed is the end of the elements that were killed before they had a record.
	Killed *Element
	// Shift is added to the rank.
	Shift    int64
	Revision int
	// Revived means that some of the job ended and was requeued.
	Revived bool
	// BacksOff means that some of it has had to wait after a requeue.
	BacksOff bool
	// Modification is the place of the user's latest change among the state's Modifications.
	Modification int64
	// Earlier holds the settings of elements that started before a modification. See Element.Settings.
	Earlier []settings
	// First means that an admin has moved the job to the top of the queue that it is in.
	First bool
	// Cohorts are those that the job was in before it was modified.
	Cohorts []membership
	// Sets are the job sets that Dependency names, beside the jobs of DependsOn. They need version.Second.
	Sets []int64
}

var noExtra = &extra{}

// jobRecord is a job as it is written down.
type jobRecord struct {
	ID, Submitted                 int64
	Name, Command, Stdout, Stderr string
	Template, Script, Env         Hash
	Extra                         *extra
	// EnvPatch applies to Env. It and Particulars need version.Second.
	EnvPatch    envPatch
	Particulars particulars
}

func (j *job) record() jobRecord {
	r := jobRecord{
		ID: j.id, Submitted: j.submitted, Name: j.name,
		Template: j.template.Hash(), Script: j.script.Hash(), Env: j.env.Hash(), EnvPatch: j.envPatch, Particulars: j.particulars,
	}
	r.Command, r.Stdout, r.Stderr = j.unpackTexts()
	if j.extra != noExtra {
		r.Extra = j.extra
	}
	return r
}

// link finds a record's blobs. The result is complete if find knew them all, and has no template unless that is sound.
func (r *jobRecord) link(find func(Hash) *Blob) (c common, complete bool) {
	complete = true
	link := func(h Hash) *Blob {
		if h == (Hash{}) {
			return nil
		}
		b := find(h)
		complete = complete && b != nil
		return b
	}
	c = common{template: link(r.Template), script: link(r.Script), env: link(r.Env), envPatch: r.EnvPatch, particulars: r.Particulars}
	if c.template == nil || !c.template.IsTemplate() {
		return common{}, false
	}
	if !c.envPatch.fits(c.env.text()) {
		c.env, complete = nil, false
	}
	return c, complete
}

// job takes what link has found.
func (r *jobRecord) job(c *common) *job {
	packed := append(make([]byte, 0, 256), r.Name...)
	packed = append(appendText(appendText(packed, r.Command), r.Stdout), r.Stderr...)
	own := string(packed)
	return &job{id: r.ID, submitted: r.Submitted, name: own[:len(r.Name)], texts: own[len(r.Name):], common: c, extra: cmp.Or(r.Extra, noExtra)}
}

func (j *job) unpackTexts() (command, stdout, stderr string) {
	command, rest := cutText(j.texts)
	stdout, stderr = cutText(rest)
	return command, stdout, stderr
}

func (j *job) blobs() [3]*Blob { return [3]*Blob{j.template, j.script, j.env} }

func (j *job) shared() *Spec { return j.template.spec }

func (j *job) user() string { return j.shared().User.Name }

func (j *job) queue() string { return j.shared().Submission.Queue }

func (j *job) rank() int64 { return j.id*rankSpacing + j.extra.Shift }

func (j *job) isArray() bool { return len(j.extra.Array) > 0 }

var onlyIndexZero = indexSet{{Step: 1}}

func (j *job) indices() indexSet {
	if j.isArray() {
		return j.extra.Array
	}
	return onlyIndexZero
}

func (j *job) ref(index int) sched.JobRef { return sched.JobRef{ID: j.id, Index: index} }

// edited returns a copy of j whose extra has been through edit.
func (j *job) edited(edit func(*extra)) *job {
	next, more := *j, *j.extra
	edit(&more)
	next.extra = &more
	return &next
}

func (j *job) spec() Spec {
	spec := *j.shared()
	sub := &spec.Submission
	j.particulars.restore(&spec)
	sub.Name = j.name
	sub.Command, sub.Stdout, sub.Stderr = j.unpackTexts()
	sub.Script, sub.Array, sub.Dependency, sub.Held = j.script.text(), j.extra.Array, j.extra.Dependency, j.extra.Held
	spec.AvoidHosts = j.extra.AvoidHosts
	return spec
}

func (j *job) sched() sched.Job {
	spec := j.spec()
	change := spec.Sched()
	change.ID, change.Submitted, change.Rank = j.id, j.submitted, j.rank()
	change.First = j.extra.First
	return change
}

var noElement = &Element{}

// untouched describes the elements that have no record.
func (j *job) untouched() *Element {
	if j.extra == noExtra {
		return noElement
	}
	return &Element{Stopped: j.extra.Held, History: j.extra.History}
}

type phase uint8

const (
	waiting phase = iota
	active
	ended
)

// A fate is what becomes of an attempt that has been told to end.
type fate uint8

const (
	undecided fate = iota
	fateExit
	fateDone
	fateRequeue
	fateRequeueHeld
	// fateYield is a requeue, unless the command got to its end first.
	fateYield
)

// An Element is the record of a job, or of one element of an array, that has been dispatched or acted on by itself.
// Once in the state it never changes: an update stores a copy.
//
// The whole of an ended record is in the archive. While the rest of its array lives, the state keeps a
// tombstone: a record with only Done and ExitCode, which stands for every element from Index to Through.
type Element struct {
	ID             int64
	Index, Through int
	Phase          phase
	Attempt        int
	Allocation     sched.Allocation
	// Started, Since, Ran, Suspended, Stopped, Evicted, Forced and Unsuspendable are as in sched.Running.
	Started, Since        int64
	Ran                   time.Duration
	Suspended             sched.Cause
	Stopped, Evicted      bool
	Forced, Unsuspendable bool
	Fate                  fate
	Reason, Message       string
	PreExecFailures       int
	Ended                 int64
	Done                  bool
	ExitCode              int
	CPUTime               time.Duration
	PeakMemory            int64
	History               []event
	// Settings is a place in the job's extra.Earlier. The place after the last means the job's own, as does waiting.
	Settings int
	// Booked is the time up to which the element is in the ledger, and so when its latest wait began.
	// It is 0 until a dispatch at version.Second. Tab is nil for most.
	Booked int64
	Tab    *tab
	// Backoff is nil until a requeue by exit code.
	Backoff *backoff
}

// Ref names the job or element.
func (el *Element) Ref() sched.JobRef { return sched.JobRef{ID: el.ID, Index: el.Index} }

func (el *Element) host() string {
	if len(el.Allocation.Hosts) == 0 {
		return ""
	}
	return el.Allocation.Hosts[0].Host
}

func (el *Element) suspended() bool { return el.Suspended != "" }

func (el *Element) killed() bool { return el.Fate == fateExit || el.Fate == fateDone }

func (el *Element) state(hostSilent bool) wire.State {
	switch {
	case el.Phase == ended && el.Done:
		return wire.Done
	case el.Phase == ended:
		return wire.Exited
	case el.Phase == waiting && el.Stopped:
		return wire.Held
	case el.Phase == waiting:
		return wire.Pending
	case hostSilent && el.killed():
		return wire.Zombie
	case hostSilent:
		return wire.Unknown
	case el.Stopped:
		return wire.UserSuspended
	case el.Suspended != "":
		return wire.SystemSuspended
	}
	return wire.Running
}

func (el *Element) running(j *job) sched.Running {
	return sched.Running{
		Job: el.Ref(), Allocation: el.Allocation, Started: el.Started, Ran: el.Ran, Since: el.Since,
		Suspended: el.Suspended, Stopped: el.Stopped, Evicted: el.Evicted, Terms: j.termsOf(el),
		Forced: el.Forced, Unsuspendable: el.Unsuspendable,
	}
}

// setSuspension changes why an active record is suspended, and returns the order that follows.
func (el *Element) setSuspension(now int64, cause sched.Cause, stopped bool) Order {
	was := el.suspended()
	if stopped && cause == "" {
		// Once released, it goes on when the scheduler says so.
		cause = sched.CauseHeld
	}
	el.Suspended, el.Stopped = cause, stopped
	if was == el.suspended() {
		return NoOrder
	}
	order := OrderResume
	if !was {
		el.Ran += time.Duration(max(now-el.Since, 0))
		order = OrderSuspend
	}
	el.Since = now
	if el.Fate != undecided {
		return NoOrder
	}
	return order
}

type event struct {
	Time  int64
	State wire.State
	Text  string
}

// withEvent never writes to history, which older copies of the record share.
func withEvent(history []event, e event) []event {
	return append(slices.Clip(history[max(len(history)+1-maxHistory, 0):]), e)
}

// An outcome is how each element of a job ended.
type outcome struct {
	ID    int64
	Parts []sched.Ended
}
