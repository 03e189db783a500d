package controller

import (
	"cmp"
	"slices"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
)

// observe carries out what follows from one entry of the log. Nothing here waits for a disk or a peer.
func (t *term) observe(effects state.Effects) {
	// Under this lock, changes to a host reach the scheduler in the order in which they reached the table.
	t.fleet.mu.Lock()
	defer t.fleet.mu.Unlock()
	var changes []sched.Change
	for _, effect := range effects {
		switch {
		case effect.Change != nil:
			changes = append(changes, effect.Change)
		case effect.Job != nil:
			t.order(effect.Job)
			t.tell(effect.Job)
		case effect.Host != nil:
			changes = append(changes, t.fleet.apply(effect.Host)...)
		case effect.Config != nil:
			changes = append(changes, t.applyConfig(*effect.Config)...)
		}
	}
	if len(changes) > 0 {
		t.driver.Send(changes...)
	}
}

// order passes an effect's order to the agents. One that is away hears it when it joins again.
func (t *term) order(effect *state.JobEffect) {
	job, links := effect.Job, t.fleet.links
	switch effect.Order {
	case state.OrderStart:
		links.send(effect.Host, t.startCommand(job))
	case state.OrderSuspend, state.OrderResume:
		links.broadcast(job, suspendCommand(job, effect.Order == state.OrderSuspend))
	case state.OrderKill, state.OrderAbort:
		kill, _ := job.Kill()
		kill.Force = kill.Force || effect.Order == state.OrderAbort
		links.send(effect.Host, agentproto.Command{Kill: &kill})
	}
}

// tell passes an effect to those who wait for it.
func (t *term) tell(effect *state.JobEffect) {
	job := effect.Job
	t.waiters.each(job.Ref.ID, func(w waiter) { w.notice(effect) })
	t.tasks.each(job.Ref, func(k task) { k.endWith(job) })
	t.publish(change{time: effect.Time, job: job})
	if effect.Last {
		t.deadlines.set(job.Ref.ID, nil)
	} else if waiting(job.State) {
		t.trackDeadline(job)
	}
}

// repeatOrders tells a host that has joined what it should be doing about one of its jobs.
func (t *term) repeatOrders(l *link, job state.Job, known bool) {
	if kill, doomed := job.Kill(); doomed {
		l.conn.Send(agentproto.Command{Kill: &kill})
		return
	}
	if !known {
		l.conn.Send(t.startCommand(job))
	}
	l.conn.Send(suspendCommand(job, job.Suspended()))
}

func suspendCommand(job state.Job, suspend bool) agentproto.Command {
	if suspend {
		return agentproto.Command{Suspend: new(job.Attempt())}
	}
	return agentproto.Command{Resume: new(job.Attempt())}
}

const defaultUmask = 0o022

func (t *term) startCommand(job state.Job) agentproto.Command {
	spec := job.Spec()
	sub := &spec.Submission
	queue := t.config().Queues[sub.Queue]
	start := &agentproto.Start{
		Attempt: job.Attempt(), User: spec.User, Command: sub.Command, Script: sub.Script, Env: job.Env(),
		Dir: sub.Dir, SubmitDir: sub.SubmitDir, Umask: max(cmp.Or(sub.Umask, defaultUmask), 0), Nice: queue.Nice,
		Stdin: sub.Stdin, Stdout: sub.Stdout, Stderr: sub.Stderr,
		TruncateStdout: sub.TruncateStdout, TruncateStderr: sub.TruncateStderr, NoReport: sub.NoReport,
		LoginShell: sub.LoginShell, Interactive: sub.Interactive, Terminal: sub.Terminal,
		PreExec: nonEmpty(queue.PreExec, sub.PreExec), PostExec: nonEmpty(sub.PostExec, queue.PostExec),
		Name: sub.Name, Queue: sub.Queue, Project: sub.Project, SubmitHost: spec.SubmitHost,
		Submitted: job.Info(false).Submitted, Allocation: job.Allocation(),
		RunLimit: sub.RunLimit, CPULimit: sub.CPULimit, MemoryLimit: spec.MemoryLimit, Deadline: sub.Deadline,
	}
	for _, r := range sub.Array {
		if index := job.Ref.Index; r.First <= index && index <= r.Last && (index-r.First)%max(r.Step, 1) == 0 {
			start.Array = r
			break
		}
	}
	return agentproto.Command{Start: start}
}

func nonEmpty(commands ...string) []string {
	return slices.DeleteFunc(commands, func(command string) bool { return command == "" })
}

// report adds to the end of an attempt what the job's queue says about it. The store ignores a stale one.
func (t *term) report(finished agentproto.Finished) state.Report {
	report := state.Report{Finished: finished}
	if finished.Ending == agentproto.Exited && finished.ExitCode == 0 {
		return report
	}
	job, err := t.store.View().Job(finished.Attempt.Job)
	if err != nil {
		return report
	}
	queue := t.config().Queues[job.Queue()]
	report.AvoidHost = slices.Contains(queue.RequeueElsewhereExitCodes, finished.ExitCode)
	report.Requeue = report.AvoidHost || slices.Contains(queue.RequeueExitCodes, finished.ExitCode)
	report.Rerun = queue.Rerunnable
	return report
}
