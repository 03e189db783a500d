//go:build linux

package supervisor

import (
	"context"
	"errors"
	"syscall"
	"time"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/proto/agentproto"
)

// residentSlack, in KB, covers the error of the kernel's count of resident pages.
const residentSlack = 4 << 10

// launcher is the built-in Executor. It forks each program into a group of its own. As it reaps every child and
// adopts orphans, it needs a process to itself.
type launcher struct {
	log      *slog.Logger
	groups   *contain.Host
	children *reaper
	threads  *threads
}

func (l *launcher) Start(_ context.Context, c *Command) (Process, error) {
	group, err := l.groups.New(c.Limits.MemoryLimit)
	if err != nil {
		return nil, HostFault{err}
	}
	attr := syscall.ProcAttr{
		Dir: c.Job.WorkDir, Env: c.Env, Files: []uintptr{c.Streams[0].Fd(), c.Streams[1].Fd(), c.Streams[2].Fd()},
		Sys: &syscall.SysProcAttr{Credential: credential(c.Job.User), Setctty: c.Terminal >= 0, Ctty: c.Terminal},
	}
	p := &forked{log: l.log, attempt: c.Job.Attempt, group: group}
	l.threads.do(c.Job.Umask, c.Job.Nice, func() {
		p.leader, err = l.children.start(func() (int, error) { return group.Fork(c.Program.Path, c.Program.Args, attr) })
	})
	if err == nil {
		return p, nil
	}
	group.Release()
	if errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.ENOMEM) {
		err = HostFault{err}
	}
	return nil, err
}

func (l *launcher) Adopt(context.Context, *Command) (Process, error) {
	return nil, errors.New("only its parent can wait for a process")
}

// forked is the launcher's Process.
type forked struct {
	log     *slog.Logger
	attempt agentproto.Attempt
	group   contain.Group
	leader  *child
	// newLimits means that a past peak may have been within the limit of its time.
	newLimits bool
}

func (p *forked) Signal(sig syscall.Signal) error {
	if sig == syscall.SIGSTOP {
		contain.Suspend(p.group)
	} else {
		contain.Signal(p.group, sig)
	}
	return nil
}

func (p *forked) Usage() (Usage, error) {
	memory := p.group.Memory()
	usage := fromGroup(p.group.Usage())
	usage.Memory = memory
	return usage, nil
}

// fromGroup takes the kernel's peak, which counts cached files, only where the kernel has acted on it.
func fromGroup(group contain.Usage) Usage {
	usage := Usage{CPUTime: group.CPUTime, OutOfMemory: group.OutOfMemory}
	if group.OutOfMemory {
		usage.PeakMemory = group.Peak
	}
	return usage
}

func (p *forked) SetLimits(limits agentproto.Limits) error {
	p.newLimits = true
	return p.group.LimitMemory(limits.MemoryLimit)
}

func (p *forked) Exited() <-chan struct{} { return p.leader.exited }

func (p *forked) Lingers() bool { return len(p.group.Processes()) > 0 }

func (p *forked) Collect() Exit {
	for err := contain.Empty(p.group, patience); err != nil; err = contain.Empty(p.group, time.Hour) {
		p.log.Error("a job keeps its slots until its processes end", "attempt", p.attempt, "error", err)
	}
	if p.leader.status.Signaled() {
		return Exit{Signal: p.leader.status.Signal(), Usage: p.finalUsage()}
	}
	return Exit{Code: p.leader.status.ExitStatus(), Usage: p.finalUsage()}
}

// finalUsage catches the peaks that fell between samples. The leader's largest resident size may be the
// supervisor's own, from before the exec, and the cgroup's peak counts cached files, so neither is taken alone.
func (p *forked) finalUsage() Usage {
	group, leader := p.group.Usage(), p.leader.usage
	usage, resident := fromGroup(group), leader.Maxrss<<10
	usage.CPUTime = max(usage.CPUTime, time.Duration(leader.Utime.Nano()+leader.Stime.Nano()))
	var own syscall.Rusage
	switch {
	case group.Peak > 0:
		usage.PeakMemory = max(usage.PeakMemory, min(resident, group.Peak))
	case syscall.Getrusage(syscall.RUSAGE_SELF, &own) != nil || leader.Maxrss <= own.Maxrss+residentSlack:
	case p.newLimits:
		usage.PeakMemory = resident
	default:
		usage.Memory = resident
	}
	return usage
}

func (p *forked) Release() { p.group.Release() }
