//go:build linux

package supervisor

import (
	"syscall"
	"time"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/proto/agentproto"
)

// residentSlack, in KB, covers the error of the kernel's count of resident pages.
const residentSlack = 4 << 10

// forked is the launcher's Process.
type forked struct {
	l       *launcher
	attempt agentproto.Attempt
	group   contain.Group
	leader  *child
	// newLimits means that a past peak may have been within the limit of its time.
	newLimits bool
	// survivors means that some processes have not died of SIGKILL. They will, before they run again.
	survivors bool
}

func (p *forked) Signal(sig syscall.Signal) error {
	switch sig {
	case syscall.SIGSTOP:
		contain.Suspend(p.group)
	case syscall.SIGTSTP:
		contain.AskToStop(p.group)
	case syscall.SIGKILL:
		contain.Signal(p.group, sig)
		time.AfterFunc(stuckPatience, func() { p.l.children.giveUp(p.leader) })
	default:
		contain.Signal(p.group, sig)
	}
	return nil
}

func (p *forked) WarnOfStop() bool { return contain.WarnOfStop(p.group) }

func (p *forked) PIDs() []int { return p.group.Processes() }

func (p *forked) Usage() (Usage, error) {
	memory := p.group.Memory()
	usage := fromGroup(p.group.Usage())
	usage.Memory = memory
	select {
	case <-p.leader.exited:
		if p.l.groups.Mode == contain.ProcessGroups { // only the living are measured
			usage.CPUTime += p.leader.cpuTime()
		}
	default:
	}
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
	wait := stuckPatience
	if p.leader.stuck {
		wait = 0
	}
	if err := contain.Empty(p.group, wait); err != nil {
		p.l.log.Warn("a job ends before its processes, which may be waiting for a file server", "attempt", p.attempt, "error", err)
		p.survivors = true
	}
	exit := p.Status()
	exit.Usage = p.finalUsage()
	return exit
}

func (p *forked) Status() Exit {
	exit := Exit{Code: p.leader.status.ExitStatus()}
	if p.leader.status.Signaled() {
		exit = Exit{Signal: p.leader.status.Signal()}
	}
	exit.HostRanOut = exit.code() != 0 && p.group.HostRanOut()
	return exit
}

// finalUsage catches the peaks that fell between samples. The leader's largest resident size may be the
// supervisor's own, from before the exec, and the cgroup's peak counts cached files, so neither is taken alone.
func (p *forked) finalUsage() Usage {
	group, leader := p.group.Usage(), p.leader.usage
	usage, resident := fromGroup(group), leader.Maxrss<<10
	usage.CPUTime = max(usage.CPUTime, p.leader.cpuTime())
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

func (p *forked) Release() {
	if !p.survivors {
		p.group.Release()
		return
	}
	go func() {
		for len(p.group.Processes()) > 0 {
			contain.Signal(p.group, syscall.SIGKILL)
			time.Sleep(stuckPatience)
		}
		p.group.Release()
	}()
}
