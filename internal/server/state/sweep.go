package state

import (
	"errors"
	"slices"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

const (
	// batchLoad bounds the work of one batch, for which all other commands wait. A job or a record counts as one, and
	// so do bytesPerLoad of what the batch carries.
	batchLoad    = 1000
	bytesPerLoad = 1 << 10
	// batchTime bounds the preparation of a batch, during which a site's scripts may run for each job.
	batchTime = 200 * time.Millisecond
)

// A Sweep does the same to any number of jobs, a batch at a time. It needs version.Second.
//
// Call Aim, and then Prepare and Settle in turn until IsOver. The outcomes are then in the targets.
type Sweep struct {
	// Key and User are as in Caller. IsAdmin says whether the user has an admin's powers over a queue.
	Key, User string
	IsAdmin   func(queue string) bool
	// Action is Kill, Stop, Resume or Requeue, as Store.Act has them. Resolve serves a Requeue.
	Action  wire.Action
	Resolve Resolver
	// IfEnded and IfStarted are as in wire.Action.
	IfEnded, IfStarted bool
	// Edit, if set, modifies each job in place of an action.
	Edit func(by Caller, id int64, e *Edit) error
	// Audit returns the entry for another user's job, but for the job's name and owner.
	Audit func(id int64) wire.AuditEntry

	// todo is what no batch has taken yet, and taken has the targets of each step of the batch under way.
	todo  []*Target
	taken [][]*Target
	// failure is why a batch was not applied.
	failure error
	// current holds the requests that resolve to what they have.
	current map[request]bool
}

// A Target is a job, an element or a whole array that a Sweep is to reach.
type Target struct {
	Ref sched.JobRef
	Err error
	// IsLeft means that no sweep has taken it. One leaves the requeue of a whole array to Store.Act.
	IsLeft bool
	// next is the index from which a whole array's records have yet to be reached.
	next int
}

// request tells apart the jobs that may resolve differently. id is 0 unless the template says it all.
type request struct {
	template Hash
	id       int64
}

// Aim gives the sweep its targets.
func (w *Sweep) Aim(targets []Target) {
	w.current, w.todo = map[request]bool{}, make([]*Target, len(targets))
	for i := range targets {
		targets[i].IsLeft = false
		w.todo[i] = &targets[i]
	}
	slices.SortStableFunc(w.todo, func(a, b *Target) int { return a.Ref.Compare(b.Ref) })
}

func (w *Sweep) key() Key {
	if w.Key == "" {
		return Key{}
	}
	return KeyOf("sweep "+w.Key, w.User, sched.JobRef{})
}

// Swept returns those of the sweep's next targets that an earlier try has carried out, for Prepare.
func (s *State) Swept(w *Sweep) (swept map[sched.JobRef]bool) {
	key := w.key()
	for _, t := range w.nextTargets() {
		if !s.hasSwept(key, t.Ref) {
			continue
		}
		if swept == nil {
			swept = map[sched.JobRef]bool{}
		}
		swept[t.Ref] = true
	}
	return swept
}

func (w *Sweep) nextTargets() []*Target { return w.todo[:min(len(w.todo), batchLoad)] }

// IsOver reports whether every target has its outcome.
func (w *Sweep) IsOver() bool { return len(w.todo) == 0 }

// Prepare returns the next batch, or nil if the next targets need none. swept must be no older than v.
func (w *Sweep) Prepare(v *View, swept map[sched.JobRef]bool, now func() time.Time) Command {
	p := preparation{Sweep: w, view: v, now: now(), swept: swept, carried: map[string]bool{}}
	w.taken = nil
	for next := w.nextTargets(); len(next) > 0 && p.load < batchLoad; {
		n := p.take(next)
		next, w.todo = next[n:], w.todo[n:]
		if w.Edit != nil && now().Sub(p.now) > batchTime {
			break
		}
	}
	if len(p.steps) == 0 {
		return nil
	}
	return batch{Key: w.key(), Steps: p.steps}
}

// Settle takes the result of a batch. Targets that it came too late for are prepared again. If it was not applied,
// that is the outcome of all that had none.
func (w *Sweep) Settle(res Result) {
	if res.Err != nil {
		// An earlier try may yet have reached some of them, so Prepare looks at each again.
		w.failure, w.todo = res.Err, append(slices.Concat(w.taken...), w.todo...)
		return
	}
	var again []*Target
	for i, err := range res.Steps {
		hasEnded := errors.Is(err, wire.ErrEnded)
		for _, t := range w.taken[i] {
			switch {
			case errors.Is(err, ErrStale), hasEnded && w.Action.Verb == wire.Requeue:
				again = append(again, t)
			default:
				t.fail(err)
			}
		}
	}
	if len(again) > 0 {
		w.todo = append(again, w.todo...)
	}
}

// fail does not tell of the end of an array that the sweep has begun on.
func (t *Target) fail(err error) {
	if t.next == 0 || !errors.Is(err, wire.ErrEnded) {
		t.Err = err
	}
}
