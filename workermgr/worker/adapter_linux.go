package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/host/supervisor"
	"github.com/myxce/xce/internal/proto/agentproto"
)

const (
	callTimeout = 10 * time.Second
	retryPause  = time.Second
)

// adapter makes a supervisor.Executor of an Executor.
type adapter struct {
	executor Executor
	log      *slog.Logger
	// lifetime ends once the supervisor has let go of the jobs.
	lifetime context.Context
}

func (a *adapter) Start(ctx context.Context, c *supervisor.Command) (supervisor.Process, error) {
	process, err := a.executor.Start(ctx, describe(c))
	switch {
	case errors.Is(err, ErrHostFault):
		return nil, supervisor.HostFault{Cause: err, Certain: true}
	case err != nil:
		return nil, err
	}
	return a.watch(c.ID, process)
}

func (a *adapter) Adopt(ctx context.Context, c *supervisor.Command) (supervisor.Process, error) {
	job := describe(c)
	var process Process
	err := a.retry(ctx, "cannot adopt a job; trying again", c.ID, func() (err error) {
		process, err = a.executor.Adopt(ctx, job)
		return err
	})
	if err != nil {
		return nil, err
	}
	return a.watch(c.ID, process)
}

// retry repeats call until it succeeds, the job is lost or ctx ends.
func (a *adapter) retry(ctx context.Context, warning, id string, call func() error) error {
	var logged string
	for {
		err := call()
		if err == nil || errors.Is(err, ErrLost) || ctx.Err() != nil {
			return err
		}
		if err.Error() != logged {
			logged = err.Error()
			a.log.Warn(warning, "id", id, "error", err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(retryPause):
		}
	}
}

var stages = map[supervisor.Stage]Stage{
	supervisor.PreExec: StagePreExec, supervisor.Main: StageCommand, supervisor.PostExec: StagePostExec, supervisor.Control: StageControl,
}

func describe(c *supervisor.Command) Job {
	j := c.Job
	job := Job{
		ID: c.ID, Ref: j.Attempt.Job, Attempt: j.Attempt.Number, Stage: stages[c.Stage],
		Name: j.Name, Queue: j.Queue, Project: j.Project, Labels: j.Labels, User: User(j.User),
		Path: c.Program.Path, Args: c.Program.Args, Command: c.Line, Env: c.Env, Dir: j.WorkDir, Umask: j.Umask, Nice: j.Nice,
		Stdin: c.Streams[0], Stdout: c.Streams[1], Stderr: c.Streams[2], StdoutPath: c.Setting.Stdout, StderrPath: c.Setting.Stderr,
		Host: j.Host, Allocation: j.Allocation, Limits: describeLimits(c.Limits), Rlimits: c.Rlimits(),
	}
	if c.Stage == supervisor.Main && j.JobStarter != "" {
		job.Command = j.StarterLine(c.Setting.ScriptFile)
	} else if c.Stage == supervisor.Main && j.Script != "" {
		job.Command, job.Script = "", j.ScriptText()
	}
	if c.Task {
		job.Stage = StageTask
	}
	if c.Terminal >= 0 {
		job.Terminal = c.Streams[c.Terminal]
	}
	return job
}

func describeLimits(l agentproto.Limits) Limits {
	return Limits{RunTime: l.RunLimit, CPUTime: l.CPULimit, Memory: l.MemoryLimit, Deadline: l.Deadline}
}

// watched makes a supervisor.Process of a Process.
type watched struct {
	*adapter
	id      string
	process Process
	// exit is set when exited closes.
	exit   supervisor.Exit
	exited chan struct{}
}

func (a *adapter) watch(id string, process Process) (supervisor.Process, error) {
	if process == nil {
		return nil, fmt.Errorf("the Executor %T returned neither a Process nor an error", a.executor)
	}
	w := &watched{adapter: a, id: id, process: process, exited: make(chan struct{})}
	go w.wait()
	return w, nil
}

func (w *watched) wait() {
	var exit Exit
	err := w.retry(w.lifetime, "cannot wait for a job; trying again", w.id, func() (err error) {
		exit, err = w.process.Wait(w.lifetime)
		return err
	})
	if w.lifetime.Err() == nil {
		w.exit = supervisor.Exit{Code: exit.Code, Signal: exit.Signal, Usage: supervisor.Usage(exit.Usage), Lost: err}
		close(w.exited)
	}
}

// call bounds a call of the Process. One that has just ended may rightly fail it.
func (w *watched) call(method func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(w.lifetime, callTimeout)
	defer cancel()
	if err := method(ctx); !errors.Is(err, os.ErrProcessDone) && !errors.Is(err, syscall.ESRCH) {
		return err
	}
	return nil
}

func (w *watched) Signal(sig syscall.Signal) error {
	return w.call(func(ctx context.Context) error { return w.process.Signal(ctx, sig) })
}

func (w *watched) Usage() (supervisor.Usage, error) {
	var usage Usage
	err := w.call(func(ctx context.Context) (err error) {
		usage, err = w.process.Usage(ctx)
		return err
	})
	return supervisor.Usage(usage), err
}

func (w *watched) SetLimits(limits agentproto.Limits) error {
	limiter, ok := w.process.(Limiter)
	if !ok {
		return nil
	}
	return w.call(func(ctx context.Context) error { return limiter.SetLimits(ctx, describeLimits(limits)) })
}

func (w *watched) PIDs() (pids []int) {
	lister, ok := w.process.(Lister)
	if !ok {
		return nil
	}
	err := w.call(func(ctx context.Context) (err error) {
		pids, err = lister.PIDs(ctx)
		return err
	})
	if err != nil {
		w.log.Warn("cannot list a job's processes", "id", w.id, "error", err)
	}
	return pids
}

func (w *watched) Exited() <-chan struct{} { return w.exited }

func (w *watched) Lingers() bool { return false }

func (w *watched) Collect() supervisor.Exit { return w.exit }

func (w *watched) Release() {
	if err := w.call(w.process.Release); err != nil {
		w.log.Warn("cannot release a job", "id", w.id, "error", err)
	}
}
