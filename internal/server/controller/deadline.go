package controller

import (
	"errors"
	"sync"
	"time"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// deadlines holds a timer for each job that has a deadline and may be waiting. Hosts watch those that run.
type deadlines struct {
	mu     sync.Mutex
	timers map[int64]*time.Timer
}

// trackDeadline sets, moves or drops the timer of a job that waits.
func (t *term) trackDeadline(job state.Job) {
	id, deadline := job.Ref.ID, job.NextSpec().Submission.Deadline
	if deadline.IsZero() {
		t.deadlines.set(id, nil)
		return
	}
	t.deadlines.set(id, time.AfterFunc(time.Until(deadline), func() { t.expire(job.Ref) }))
}

func (t *term) expire(ref sched.JobRef) {
	job, err := t.store.View().Job(ref)
	if t.ctx.Err() != nil || err != nil || !t.store.View().Live(ref.ID) {
		return
	}
	if deadline := job.NextSpec().Submission.Deadline; deadline.IsZero() || time.Now().Before(deadline) {
		t.trackDeadline(job) // it was modified, or the clock was set back
		return
	}
	if err := t.store.Expire(t.ctx, ref.ID); errors.Is(err, wire.ErrStorage) {
		t.deadlines.set(ref.ID, time.AfterFunc(time.Second, func() { t.expire(ref) }))
	}
}

func (d *deadlines) set(id int64, timer *time.Timer) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if old := d.timers[id]; old != nil {
		old.Stop()
		delete(d.timers, id)
	}
	if timer == nil {
		return
	}
	if d.timers == nil {
		d.timers = map[int64]*time.Timer{}
	}
	d.timers[id] = timer
}

func (d *deadlines) stop() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, timer := range d.timers {
		timer.Stop()
	}
}

// findDeadlines sets the timers of the jobs that a term begins with.
func (t *term) findDeadlines() {
	var last int64
	for job, err := range t.store.View().Jobs(state.Query{Waiting: true}) {
		if err != nil || t.ctx.Err() != nil {
			return
		}
		if job.Ref.ID != last && !job.NextSpec().Submission.Deadline.IsZero() {
			t.expire(job.Ref) // which reads the job afresh, and sets a timer if it is early
		}
		last = job.Ref.ID
	}
}
