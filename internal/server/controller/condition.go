package controller

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// waitFor answers once a condition in the language of dependencies holds.
func (t *term) waitFor(ctx context.Context, c call) (rpc.Reply, error) {
	asked, err := t.resolveCondition(c.who, c.Text)
	if err != nil {
		return rpc.Reply{}, err
	}
	if len(asked.ids) == 0 {
		return rpc.Reply{}, wire.ErrInvalid.Errorf("the condition is empty")
	}
	var cost time.Duration
	return rpc.Reply{}, t.until(ctx, asked.ids, anyEffect, func() (bool, error) {
		sleep(ctx, 10*cost) // a condition on a large, busy array may take only a little of a processor
		defer func(began time.Time) { cost = time.Since(began) }(time.Now())
		return t.holds(asked)
	})
}

// A condition is a dependency that is only asked about, and not stored.
type condition struct {
	text string
	// sets are the job sets that text names, and ids all the jobs that it does.
	sets []sched.Change
	ids  []int64
}

// maxSpelledOut is the most jobs that a condition lists for one name, where an error may quote it.
const maxSpelledOut = 16

func (t *term) resolveCondition(who caller, text string) (c condition, err error) {
	resolved := map[string]sched.JobSet{}
	var inSets []int64
	c.text, c.ids, err = sched.RewriteDependency(text, func(name string, set int64) (found sched.JobSet, err error) {
		if set != 0 {
			return found, errors.New("expected a name without a set")
		}
		if earlier, isRepeat := resolved[name]; isRepeat {
			return earlier, nil
		}
		found.Jobs, err = t.findJobs(who, name)
		if len(found.Jobs) > maxSpelledOut {
			found.ID = int64(len(c.sets) + 1) // the ids of stored sets are hashes, far above these
			c.sets, inSets = append(c.sets, found), append(inSets, found.Jobs...)
		}
		resolved[name] = found
		return found, err
	})
	if err != nil {
		return c, wire.ErrInvalid.Errorf("%v", err)
	}
	c.ids = append(c.ids, inSets...)
	slices.Sort(c.ids)
	c.ids = slices.Compact(c.ids)
	return c, nil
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

// holds judges a condition as the scheduler would: it asks a scratch core that knows only the jobs named
// about a job that depends on them.
func (t *term) holds(c condition) (bool, error) {
	probe := sched.Job{ID: slices.Max(c.ids) + 1, Queue: "normal", Slots: 1, Dependency: c.text}
	changes := slices.Clone(c.sets)
	for _, id := range c.ids {
		states, err := t.statesOf(id)
		if err != nil {
			return false, err
		}
		changes = append(changes, states...)
	}
	core, _ := sched.Restore(sched.Checkpoint{Changes: slices.Values(append(changes, probe))})
	reason, _ := core.Reason(sched.JobRef{ID: probe.ID})
	if reason.Cause == sched.CauseDependency && reason.Subject == "impossible" {
		return false, wire.ErrState.Errorf("the condition %s can never be met", sched.ShowDependency(c.text))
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
