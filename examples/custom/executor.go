//go:build linux

package main

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"github.com/myxce/xce/workermgr/worker"
)

// executor runs each job as a child of this process, with one more variable. One for containers would start a
// container named job.ID here, and look for it in Adopt.
type executor struct{}

func (*executor) Start(_ context.Context, job worker.Job) (worker.Process, error) {
	cmd := &exec.Cmd{
		Path: job.Path, Args: job.Args, Env: slices.Concat(job.Env, []string{"STARTED_BY=custom"}), Dir: job.Dir,
		Stdin: job.Stdin, Stdout: job.Stdout, Stderr: job.Stderr,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true, Setctty: job.Terminal == job.Stdin},
	}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(job.User.UID), Gid: uint32(job.User.GID)}
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, ended: make(chan struct{})}
	go func() {
		defer close(p.ended)
		_ = cmd.Wait()                                      // ProcessState has the outcome
		_ = p.Signal(context.Background(), syscall.SIGKILL) // whatever it has left behind
	}()
	return p, nil
}

// Adopt finds nothing, because these workers kill their jobs as they stop.
func (*executor) Adopt(context.Context, worker.Job) (worker.Process, error) {
	return nil, worker.ErrLost
}

type process struct {
	cmd   *exec.Cmd
	ended chan struct{}
}

func (p *process) Signal(_ context.Context, sig syscall.Signal) error {
	return syscall.Kill(-p.cmd.Process.Pid, sig)
}

// Usage measures nothing, so of the limits only the run limit and the deadline hold.
func (*process) Usage(context.Context) (worker.Usage, error) { return worker.Usage{}, nil }

func (p *process) Wait(ctx context.Context) (worker.Exit, error) {
	select {
	case <-ctx.Done():
		return worker.Exit{}, ctx.Err()
	case <-p.ended:
	}
	if status := p.cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return worker.Exit{Signal: status.Signal()}, nil
	}
	return worker.Exit{Code: p.cmd.ProcessState.ExitCode()}, nil
}

func (*process) Release(context.Context) error { return nil }
