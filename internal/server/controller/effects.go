package controller

import (
	"github.com/myxce/xce/internal/server/fleet"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
)

// observe carries out what follows from one entry of the log. Nothing here waits for a disk or a peer.
func (t *term) observe(effects state.Effects) {
	t.fleet.InOrder(func(hosts fleet.Locked) (changes []sched.Change) {
		for _, effect := range effects {
			switch {
			case effect.Change != nil:
				changes = append(changes, effect.Change)
			case effect.Job != nil:
				hosts.Order(effect.Job)
				t.tell(effect.Job)
			case effect.Host != nil && effect.Host.Leased:
				t.keeper.Changed(effect.Host.Host.Name)
			case effect.Host != nil:
				changes = append(changes, hosts.Apply(effect.Host)...)
			case effect.Config != nil:
				changes = append(changes, t.applyConfig(*effect.Config, hosts)...)
			}
		}
		return changes
	})
}

// tell passes an effect to those who wait for it.
func (t *term) tell(effect *state.JobEffect) {
	job := effect.Job
	t.waiters.each(job.Ref.ID, func(w waiter) { w.notice(effect) })
	t.tasks.each(job.Ref, func(k task) { k.endWith(job) })
	t.publish(change{time: effect.Time, job: job})
	t.outbox.Notice(effect)
	if effect.Last {
		t.deadlines.set(job.Ref.ID, nil)
	} else if waiting(job.State) {
		t.trackDeadline(job)
	}
}
