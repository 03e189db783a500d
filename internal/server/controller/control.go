package controller

import (
	"context"
	"syscall"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

const maxSignal = 64

func (t *term) control(ctx context.Context, c call) (rpc.Reply, error) {
	action, err := settle(given(c.Action))
	if err == nil {
		err = t.checkTrusted(c.who)
	}
	if err != nil {
		return rpc.Reply{}, err
	}
	refs, err := t.targets(c.who, given(c.Filter))
	if err != nil {
		return rpc.Reply{}, err
	}
	entry := describeAction(action)
	sweep := t.newSweep(c, func(int64) wire.AuditEntry { return entry })
	sweep.IfEnded, sweep.IfStarted = action.IfEnded, action.IfStarted
	action.IfEnded, action.IfStarted = false, false // they are not for the log
	sweep.Action, sweep.Resolve = action, t.gate.Refresh
	targets, atOnce := targetsOf(refs), actionsAtOnce
	switch action.Verb {
	case wire.Top, wire.Bottom:
		atOnce = 1 // the order of these matters
	case wire.Signal:
		t.killBySignal(ctx, sweep, targets)
	default:
		t.store.Sweep(ctx, sweep, targets)
	}
	actSingly(targets, atOnce, func(ref sched.JobRef) error { return t.act(ctx, c, ref, action) })
	return resultsOf(targets)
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

// isFatal reports whether a signal asks a process to end. Such a one also ends the jobs that wait.
func isFatal(number int) bool {
	signal := syscall.Signal(number)
	return signal == syscall.SIGKILL || signal == syscall.SIGTERM || signal == syscall.SIGINT
}

// killBySignal sweeps away the targets that signal would kill, and leaves the rest.
func (t *term) killBySignal(ctx context.Context, sweep state.Sweep, targets []state.Target) {
	if !isFatal(sweep.Action.Signal) {
		return
	}
	var places []int
	var doomed []state.Target
	for i, target := range targets {
		if job, err := first(t.store, target.Ref, waiting); err == nil && waiting(job.State) {
			places, doomed = append(places, i), append(doomed, target)
		}
	}
	sweep.Action = wire.Action{Verb: wire.Kill}
	t.store.Sweep(ctx, sweep, doomed)
	for i, place := range places {
		targets[place] = doomed[i]
	}
}

// signal sends a signal to each element that runs. A fatal one kills them all if some wait.
func (t *term) signal(ctx context.Context, who caller, ref sched.JobRef, number int) error {
	job, err := first(t.store, ref, anyState)
	if err == nil && !t.administers(who, job.Queue()) {
		err = t.checkOwner(who, job)
	}
	if err != nil {
		return err
	}
	var running []state.Job
	someWait := false
	for job, err := range elements(t.store, ref, sched.JobRef{}) {
		switch {
		case err != nil:
			return err
		case waiting(job.State):
			someWait = true
		case active(job.State):
			running = append(running, job)
		}
	}
	switch {
	case len(running) == 0 && !someWait:
		return wire.ErrEnded.Errorf("Job has already finished")
	case someWait && isFatal(number):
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
