package state

import (
	"fmt"
	"time"

	"github.com/myxce/xce/sched"
)

// The least time between the starts of two attempts doubles with each requeue by exit code after the first.
const (
	firstBackoff = time.Second
	maxBackoff   = 5 * time.Minute
)

// A backoff is what an element keeps of its requeues by exit code.
type backoff struct {
	Requeues int
	// Until and Capped are as in sched.Backoff.
	Until  int64
	Capped bool
}

// requeueForExit makes an element wait again: for longer each time, and at the cap until it is resumed.
func (e *draft) requeueForExit(r Report) {
	text := fmt.Sprintf("requeued: exited with code %d", r.Finished.ExitCode)
	if !r.BackOff {
		e.requeue(text)
		return
	}
	var next backoff
	if was := e.Backoff; was != nil && !was.Capped {
		next.Requeues = was.Requeues
	}
	if r.MaxRequeues > 0 && next.Requeues >= r.MaxRequeues {
		next.Capped, e.Fate = true, fateRequeueHeld
		text = fmt.Sprintf("held: exited with code %d, and its queue allows no more than %d requeues", r.Finished.ExitCode, r.MaxRequeues)
	} else if next.Requeues > 0 {
		next.Until = e.Started + int64(min(firstBackoff<<min(next.Requeues-1, 16), maxBackoff))
	}
	if old := e.job; next.Until > e.s.Clock && !old.extra.BacksOff {
		e.job = e.s.noteCohort(old, old.edited(func(x *extra) { x.BacksOff = true }))
		e.s.putJob(old, e.job)
	}
	next.Requeues++
	e.Backoff = &next
	e.requeue(text)
	if change, holdsBack := e.backoffChange(e.s.Clock); holdsBack {
		e.s.tell(change)
	}
}

// backoffChange returns what the scheduler must know of a waiting element's backoff, if anything.
func (el *Element) backoffChange(now int64) (sched.Backoff, bool) {
	b := el.Backoff
	if b == nil || el.Phase != waiting {
		return sched.Backoff{}, false
	}
	capped := b.Capped && el.Stopped
	return sched.Backoff{Job: el.Ref(), Until: b.Until, Capped: capped}, capped || b.Until > now
}
