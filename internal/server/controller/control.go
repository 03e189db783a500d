package controller

import (
	"context"
	"sync"
	"syscall"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

const (
	// actionsAtOnce is how many jobs of one request are acted on together, and so share a write to the disk.
	actionsAtOnce = 256
	maxSignal     = 64
)

func (t *term) control(ctx context.Context, c call) (rpc.Reply, error) {
	action, err := settle(given(c.Action))
	if err == nil {
		err = t.checkTrusted(c.who)
	}
	if err != nil {
		return rpc.Reply{}, err
	}
	targets, err := t.targets(c.who, given(c.Filter))
	if err != nil {
		return rpc.Reply{}, err
	}
	results := make([]wire.Result, len(targets))
	stride := min(len(targets), actionsAtOnce)
	if action.Verb == wire.Top || action.Verb == wire.Bottom {
		stride = min(stride, 1) // the order of these matters
	}
	var acting sync.WaitGroup
	for offset := range stride {
		acting.Go(func() {
			for i := offset; i < len(targets); i += stride {
				results[i].Job = targets[i]
				if err := t.act(ctx, c, targets[i], action); err != nil {
					results[i].Err = refusal(err)
				}
			}
		})
	}
	acting.Wait()
	for _, result := range results {
		if result.Err != nil && result.Err.Code == wire.ErrUnavailable {
			return rpc.Reply{}, result.Err // the client sends it all again, and the keys make that safe
		}
	}
	return rpc.Reply{Results: results}, nil
}

// settle checks an action, and turns signals that would stop or continue a job behind the scheduler's back into verbs.
func settle(action wire.Action) (wire.Action, error) {
	switch action.Verb {
	case wire.Kill, wire.Stop, wire.Resume, wire.Requeue, wire.Top, wire.Bottom:
		return action, nil
	case wire.Signal:
		switch signal := syscall.Signal(action.Signal); {
		case signal < 1 || signal > maxSignal:
			return action, wire.ErrInvalid.Errorf("%d is not a signal: they run from 1 to %d", action.Signal, maxSignal)
		case signal == syscall.SIGSTOP || signal == syscall.SIGTSTP:
			return wire.Action{Verb: wire.Stop}, nil
		case signal == syscall.SIGCONT:
			return wire.Action{Verb: wire.Resume}, nil
		}
		return action, nil
	}
	return action, wire.ErrInvalid.Errorf("%.40q is not something that can be done to a job", action.Verb)
}

// targets lists what an action applies to. An array counts once unless the filter tells its elements apart.
func (t *term) targets(who caller, filter wire.Filter) ([]sched.JobRef, error) {
	if filter.User == "" && !t.isAdmin(who) && !t.administers(who, filter.Queue) {
		filter.User = who.User
	}
	selected, err := newSelection(filter)
	if err != nil || len(filter.Jobs) > 0 {
		return filter.Jobs, err
	}
	var targets []sched.JobRef
	for job, err := range selected.candidates(t.store, sched.JobRef{}) {
		if err != nil {
			return nil, err
		}
		ref := job.Ref
		if len(filter.States) == 0 && filter.Host == "" {
			ref.Index = 0
		}
		if n := len(targets); (n == 0 || targets[n-1] != ref) && selected.matches(job) {
			targets = append(targets, ref)
		}
	}
	return targets, nil
}

func (t *term) act(ctx context.Context, c call, ref sched.JobRef, action wire.Action) error {
	return t.auditedOnJob(ctx, c.who, ref, describeAction(action), func(ctx context.Context) error {
		if action.Verb == wire.Signal {
			return t.signal(ctx, c.who, ref, action.Signal)
		}
		return t.store.Act(ctx, t.requestOn(c.who, c.Key, ref.ID), ref, action, t.gate.Refresh)
	})
}

// signal sends a signal to each element that runs. One that asks a process to end also ends those that wait.
func (t *term) signal(ctx context.Context, who caller, ref sched.JobRef, number int) error {
	var running, unstarted []state.Job
	job, err := first(t.store, ref, anyState)
	if err == nil && !t.administers(who, job.Queue()) {
		err = t.checkOwner(who, job)
	}
	if err != nil {
		return err
	}
	for job, err := range elements(t.store, ref, sched.JobRef{}) {
		switch {
		case err != nil:
			return err
		case waiting(job.State):
			unstarted = append(unstarted, job)
		case active(job.State):
			running = append(running, job)
		}
	}
	signal := syscall.Signal(number)
	fatal := signal == syscall.SIGKILL || signal == syscall.SIGTERM || signal == syscall.SIGINT
	switch {
	case len(running)+len(unstarted) == 0:
		return wire.ErrEnded.Errorf("Job has already finished")
	case len(unstarted) > 0 && fatal:
		return t.store.Act(ctx, t.requestOn(who, "", ref.ID), ref, wire.Action{Verb: wire.Kill}, nil)
	case len(running) == 0:
		return wire.ErrState.Errorf("Job has not started yet")
	}
	for _, job := range running {
		if !t.fleet.Broadcast(job, agentproto.Command{Signal: &agentproto.Signal{Attempt: job.Attempt(), Number: number}}) {
			err = wire.ErrState.Errorf("the signal was not sent: host %s is unavailable", job.Host())
		}
	}
	return err
}
