package controller

import (
	"context"
	"slices"
	"time"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// waitFor answers once a condition in the language of dependencies holds.
func (t *term) waitFor(ctx context.Context, c call) (rpc.Reply, error) {
	condition, ids, err := sched.ResolveDependency(c.Text, func(name string) ([]int64, error) { return t.findJobs(c.who, name) })
	if err != nil {
		return rpc.Reply{}, wire.ErrInvalid.Errorf("%v", err)
	}
	if len(ids) == 0 {
		return rpc.Reply{}, wire.ErrInvalid.Errorf("the condition is empty")
	}
	var cost time.Duration
	return rpc.Reply{}, t.until(ctx, ids, anyEffect, func() (bool, error) {
		sleep(ctx, 10*cost) // a condition on a large, busy array may take only a little of a processor
		defer func(began time.Time) { cost = time.Since(began) }(time.Now())
		return t.holds(condition, ids)
	})
}

// findJobs returns the ids of the user's jobs that a name stands for, as in state.NameRule.
func (t *term) findJobs(who caller, name string) (ids []int64, err error) {
	settings := t.config()
	refs, err := t.targets(who, wire.Filter{User: who.User, Name: name, Ended: true, EndedSince: time.Now().Add(-settings.CleanPeriod)})
	for _, ref := range refs {
		ids = append(ids, ref.ID)
	}
	if err != nil || !settings.Jobs.NewestOfName {
		return ids, err
	}
	slices.Sort(ids)
	return t.store.View().NewestOfEachName(ids)
}

// holds judges a condition as the scheduler would: it asks a scratch core that knows only the jobs named, ids,
// about a job that depends on them.
func (t *term) holds(condition string, ids []int64) (bool, error) {
	probe := sched.Job{ID: slices.Max(ids) + 1, Queue: "normal", Slots: 1, Dependency: condition}
	var changes []sched.Change
	for _, id := range ids {
		states, err := t.statesOf(id)
		if err != nil {
			return false, err
		}
		changes = append(changes, states...)
	}
	core, _ := sched.Restore(sched.Checkpoint{Changes: slices.Values(append(changes, probe))})
	reason, _ := core.Reason(sched.JobRef{ID: probe.ID})
	if reason.Cause == sched.CauseDependency && reason.Subject == "impossible" {
		return false, wire.ErrState.Errorf("the condition %s can never be met", condition)
	}
	return reason.Cause != sched.CauseDependency, nil
}

// statesOf returns the changes that give a core a job with each element in its present state.
func (t *term) statesOf(id int64) ([]sched.Change, error) {
	var changes []sched.Change
	for job, err := range t.store.View().Elements(id, 0) {
		if err != nil {
			return nil, err
		}
		if changes == nil {
			changes = append(changes, sched.Job{ID: id, Queue: "normal", Slots: 1, Array: job.Spec().Submission.Array})
		}
		switch {
		case job.State == wire.Held:
			changes = append(changes, sched.Hold{Job: job.Ref})
		case active(job.State):
			changes = append(changes, sched.Running{Job: job.Ref, Allocation: sched.Allocation{Hosts: job.Allocation().Hosts}})
		case job.State.Ended():
			changes = append(changes, sched.Finish{Job: job.Ref, Done: job.State == wire.Done, ExitCode: job.Info(false).ExitCode})
		}
	}
	return changes, nil
}
