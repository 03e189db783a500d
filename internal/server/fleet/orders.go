package fleet

import (
	"cmp"
	"slices"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
)

// Order passes an effect's order to the agents. One that is away hears it when it joins again.
func (l Locked) Order(effect *state.JobEffect) {
	f, job := l.f, effect.Job
	f.endTasks(job.Ref)
	if effect.Order != state.OrderStart {
		f.sendControls(job)
	}
	switch effect.Order {
	case state.OrderStart:
		f.sendTo(effect.Host, agentproto.Command{Start: f.Start(job)})
	case state.OrderSuspend, state.OrderResume:
		f.broadcast(job, suspendCommand(job, effect.Order == state.OrderSuspend))
	case state.OrderLimit:
		f.broadcast(job, agentproto.Command{Limits: new(job.Limits())})
	case state.OrderKill, state.OrderAbort:
		kill, _ := job.Kill()
		kill.Force = kill.Force || effect.Order == state.OrderAbort
		f.sendTo(effect.Host, agentproto.Command{Kill: &kill})
	}
}

// SendTo queues a command for a host, and reports whether that is connected.
func (f *Fleet) SendTo(host string, command agentproto.Command) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.sendTo(host, command)
}

// Broadcast sends to each host of a job, for the sake of its tasks, and reports whether the first is connected.
func (f *Fleet) Broadcast(job state.Job, command agentproto.Command) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.broadcast(job, command)
}

func (f *Fleet) sendTo(host string, command agentproto.Command) bool {
	l := f.links[host]
	if l != nil {
		l.conn.Send(command)
	}
	return l != nil
}

func (f *Fleet) broadcast(job state.Job, command agentproto.Command) bool {
	for _, placement := range job.Allocation().Hosts {
		f.sendTo(placement.Host, command)
	}
	return f.links[job.Host()] != nil
}

// repeatOrders tells a host that has joined what it should be doing about one of its jobs.
func (f *Fleet) repeatOrders(l *link, job state.Job) {
	f.sendControls(job)
	if kill, doomed := job.Kill(); doomed {
		l.conn.Send(agentproto.Command{Kill: &kill})
		return
	}
	if !l.known[job.Attempt()] {
		l.conn.Send(agentproto.Command{Start: f.Start(job)})
	} else if l.level >= version.Second {
		l.conn.Send(agentproto.Command{Limits: new(job.Limits())})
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

// Start returns the order that runs a job's current attempt.
func (f *Fleet) Start(job state.Job) *agentproto.Start {
	spec := job.Spec()
	sub := &spec.Submission
	settings := f.opts.Config()
	queue := settings.Queues[sub.Queue]
	start := &agentproto.Start{
		Attempt: job.Attempt(), User: spec.User, Command: sub.Command, Script: sub.Script, Env: job.Env(),
		Dir: sub.Dir, SubmitDir: sub.SubmitDir, Umask: max(cmp.Or(sub.Umask, defaultUmask), 0), Nice: queue.Nice,
		Stdin: sub.Stdin, Stdout: sub.Stdout, Stderr: sub.Stderr,
		TruncateStdout: sub.TruncateStdout, TruncateStderr: sub.TruncateStderr, NoReport: sub.NoReport || settings.Jobs.NoReport,
		LoginShell: sub.LoginShell, Interactive: sub.Interactive, Terminal: sub.Terminal,
		PreExec: nonEmpty(queue.PreExec, sub.PreExec), PostExec: nonEmpty(sub.PostExec, queue.PostExec),
		Name: sub.Name, Queue: sub.Queue, Project: sub.Project, Labels: sub.Labels, SubmitHost: spec.SubmitHost,
		Submitted: job.Info(false).Submitted, Allocation: job.Allocation(),
		RunLimit: sub.RunLimit, CPULimit: sub.CPULimit, MemoryLimit: spec.MemoryLimit, Deadline: sub.Deadline,
		Requirement: spec.Requirement, EffectiveRequirement: f.requirements.effective(&spec, settings),
		Extras: extrasOf(&spec, job.Host(), settings, &queue),
	}
	start.JobStarter = cmp.Or(settings.Applications[sub.Labels.Application].JobStarter, queue.JobStarter)
	if queue.Controls.IsSet() {
		start.Controls = f.controlsOf(job)
	}
	for _, r := range sub.Array {
		if index := job.Ref.Index; r.First <= index && index <= r.Last && (index-r.First)%max(r.Step, 1) == 0 {
			start.Array = r
			break
		}
	}
	return start
}

func nonEmpty(commands ...string) []string {
	return slices.DeleteFunc(commands, func(command string) bool { return command == "" })
}

// finish logs the end of an attempt, with what the job's queue says about it. The store ignores a stale one.
func (f *Fleet) finish(host string, finished agentproto.Finished, durable func()) {
	finished.Blameless = finished.Blameless && f.opts.Store.View().FeatureLevel() >= version.Second
	report := state.Report{Finished: finished}
	if job, err := f.opts.Store.View().Job(finished.Attempt.Job); err == nil {
		queue := f.opts.Config().Queues[job.Queue()]
		if finished.Ending != agentproto.Exited || finished.ExitCode != 0 {
			codes := requeueCodesOf(job.Options(), &queue)
			report.AvoidHost = slices.Contains(codes.Elsewhere, finished.ExitCode)
			report.Requeue = report.AvoidHost || slices.Contains(codes.Anywhere, finished.ExitCode)
			report.Rerun = queue.Rerunnable
			if report.Requeue && f.opts.Store.View().FeatureLevel() >= version.Second {
				report.BackOff, report.MaxRequeues = true, queue.MaxRequeues
			}
		}
		if job.MayRequeue(report) {
			f.opts.Store.Refresh(job.Ref.ID, f.opts.Resolve)
		}
	}
	f.opts.Store.Finish(host, report, durable)
}

// RefreshJobsOn comes before a command that gives up a host, and so may requeue its jobs.
func (f *Fleet) RefreshJobsOn(host string) {
	sameJob := func(a, b state.Job) bool { return a.Ref.ID == b.Ref.ID }
	for _, job := range slices.CompactFunc(f.opts.Store.View().OnHost(host), sameJob) {
		f.opts.Store.Refresh(job.Ref.ID, f.opts.Resolve)
	}
}
