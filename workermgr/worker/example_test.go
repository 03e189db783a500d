//go:build unix

package worker_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"

	"github.com/myxce/xce/workermgr/worker"
)

// children runs each program as a child of this process. It can adopt them for as long as this process lives.
// An Executor for containers would name each by job.ID, and ask the container engine instead.
type children struct{ byID sync.Map }

func (c *children) Start(_ context.Context, job worker.Job) (worker.Process, error) {
	cmd := &exec.Cmd{
		Path: job.Path, Args: job.Args, Env: job.Env, Dir: job.Dir, Stdin: job.Stdin, Stdout: job.Stdout, Stderr: job.Stderr,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true, Setctty: job.Terminal == job.Stdin},
	}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(job.User.UID), Gid: uint32(job.User.GID)}
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &child{cmd: cmd, ended: make(chan struct{}), forget: func() { c.byID.Delete(job.ID) }}
	c.byID.Store(job.ID, p)
	go func() {
		_ = cmd.Wait()                                      // ProcessState has the outcome
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // whatever it has left
		close(p.ended)
	}()
	return p, nil
}

func (c *children) Adopt(_ context.Context, job worker.Job) (worker.Process, error) {
	if p, ok := c.byID.Load(job.ID); ok {
		return p.(*child), nil
	}
	return nil, fmt.Errorf("%w: another process started it", worker.ErrLost)
}

type child struct {
	cmd    *exec.Cmd
	ended  chan struct{}
	forget func()
}

func (p *child) Signal(_ context.Context, sig syscall.Signal) error {
	return syscall.Kill(-p.cmd.Process.Pid, sig)
}

// Usage measures nothing, so only the run limit and the deadline hold.
func (p *child) Usage(context.Context) (worker.Usage, error) { return worker.Usage{}, nil }

func (p *child) Wait(ctx context.Context) (worker.Exit, error) {
	select {
	case <-ctx.Done():
		return worker.Exit{}, ctx.Err()
	case <-p.ended:
	}
	state := p.cmd.ProcessState
	exit := worker.Exit{Code: state.ExitCode(), Usage: worker.Usage{CPUTime: state.UserTime() + state.SystemTime()}}
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		exit.Signal = status.Signal()
	}
	return exit, nil
}

func (p *child) Release(context.Context) error {
	p.forget()
	return nil
}

// This worker joins the controller that serves $XCE_DIR, and runs jobs through os/exec until it is interrupted.
func ExampleExecutor() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	err := worker.Run(ctx, worker.Options{Join: os.Getenv("XCE_DIR"), Name: "n1", Executor: &children{}, KillOnExit: true})
	if err != nil {
		log.Print(err)
	}
}
