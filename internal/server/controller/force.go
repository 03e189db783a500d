package controller

import (
	"context"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// force starts a job on the hosts that an admin names.
func (t *term) force(ctx context.Context, c call) (rpc.Reply, error) {
	if err := t.needsSecondLevel("forcing a job to run"); err != nil {
		return rpc.Reply{}, err
	}
	if _, done := t.store.Submitted(c.Key, c.who.User); done {
		return rpc.Reply{}, nil
	}
	start, by := given(c.Force), t.request(c.who, c.Key)
	job, err := t.jobToForce(c.Job, start)
	if err != nil {
		return rpc.Reply{}, err
	}
	if job.State.Ended() {
		if err := t.checkForce(ctx, job, start.Hosts); err != nil {
			return rpc.Reply{}, err
		}
		if err := t.act(ctx, c, c.Job, wire.Action{Verb: wire.Requeue, Hold: true}); err != nil {
			return rpc.Reply{}, err
		}
	}
	entry := did("force", "job", c.Job.String(), "on "+describePlacements(start.Hosts))
	entry.Owner = job.User()
	err = t.audited(ctx, c.who, entry, func(ctx context.Context) error {
		return t.store.Force(ctx, by, func(view *state.View) (state.Command, error) {
			job, err := view.Job(c.Job)
			if err != nil {
				return nil, err
			}
			allocation, err := t.forcedAllocation(ctx, c.Job, start.Hosts)
			return state.Force{Job: c.Job, Allocation: allocation, Unsuspendable: start.Unsuspendable, By: by.User, Revision: job.Revision()}, err
		})
	})
	if err != nil {
		return rpc.Reply{}, err
	}
	t.log.Info("an admin forced a job to run", "job", c.Job, "user", c.who.User)
	return rpc.Reply{}, t.driver.Sync(ctx)
}

// jobToForce checks what the scheduler does not know.
func (t *term) jobToForce(ref sched.JobRef, start wire.ForcedStart) (state.Job, error) {
	job, err := first(t.store, ref, anyState)
	switch {
	case err != nil:
		return job, err
	case job.Ref != ref:
		return job, wire.ErrInvalid.Errorf("it is an array: name one of its elements")
	case active(job.State):
		return job, wire.ErrState.Errorf("Job has already started")
	case len(start.Hosts) == 0:
		return job, wire.ErrInvalid.Errorf("no host is named")
	}
	named := map[string]bool{}
	for _, place := range start.Hosts {
		host, _ := t.store.View().Host(place.Host)
		switch _, connected := t.fleet.Level(place.Host); {
		case !connected:
			return job, wire.ErrState.Errorf("host %.80q is unknown or unavailable", place.Host)
		case host.Locked:
			return job, wire.ErrState.Errorf("host %s is locked", place.Host)
		case !t.servesUser(place.Host, job.User()):
			return job, wire.ErrDenied.Errorf("host %s runs only the jobs of its elastic pool's users", place.Host)
		case named[place.Host]:
			return job, wire.ErrInvalid.Errorf("host %s is named twice", place.Host)
		}
		named[place.Host] = true
	}
	return job, nil
}

// checkForce asks the scheduler about a job that has ended, which a refusal must not bring back.
func (t *term) checkForce(ctx context.Context, job state.Job, hosts []sched.Placement) error {
	spec := t.gate.Refresh(job.Ref.ID, job.NextSpec())
	var refusal error
	if err := t.inspect(ctx, func(core *sched.Core) { refusal = core.CheckForce(spec.Sched(), hosts) }); err != nil {
		return err
	}
	if refusal != nil {
		return wire.ErrInvalid.Errorf("%v", refusal)
	}
	return nil
}

func (t *term) forcedAllocation(ctx context.Context, ref sched.JobRef, hosts []sched.Placement) (allocation sched.Allocation, err error) {
	var refusal error
	err = t.inspect(ctx, func(core *sched.Core) {
		if allocation, refusal = core.ForceAllocation(ref, hosts); refusal != nil {
			refusal = wire.ErrState.Errorf("%v", refusal)
		}
	})
	if err != nil {
		return allocation, err
	}
	return allocation, refusal
}
