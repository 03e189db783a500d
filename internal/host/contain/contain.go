//go:build linux

// Package contain keeps track of all the processes of a job, so that they can be measured, limited and ended.
//
// A job is born in its cgroup and never moved there, because moving a process makes the kernel wait for every
// CPU. Under cgroup v2 clone does that. Under v1 the forking thread steps into the cgroup and out again, which
// takes no such wait. Without cgroups, a job is its session and the orphans that carry its tag.
package contain

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Mode is a means of containment.
type Mode string

// The modes. Auto takes the best that the machine allows, and Systemd does so in a scope unit of its own.
const (
	Auto          Mode = "auto"
	Systemd       Mode = "systemd"
	CgroupV2      Mode = "cgroup2"
	CgroupV1      Mode = "cgroup1"
	ProcessGroups Mode = "process-groups"
)

// ParseMode reads the name of a mode.
func ParseMode(name string) (Mode, error) {
	if !slices.Contains([]Mode{Auto, Systemd, CgroupV2, CgroupV1, ProcessGroups}, Mode(name)) {
		return "", fmt.Errorf("containment %q must be %s, %s, %s, %s or %s", name, Auto, Systemd, CgroupV2, CgroupV1, ProcessGroups)
	}
	return Mode(name), nil
}

// tagVariable marks the processes of a job in their environment.
const tagVariable = "XCE_JOB_TAG"

// Usage is what a group has used. Memory is in bytes.
type Usage struct {
	CPUTime time.Duration
	// Peak is the kernel's own high-water mark, which counts cached files too, or 0 if it keeps none.
	Peak int64
	// OutOfMemory says that the kernel has killed a process for the group's limit.
	OutOfMemory bool
}

// Group holds the processes of one job. It is for one goroutine at a time.
type Group interface {
	// Fork starts a process in the group and in a new session. Call it under OnOwnThread.
	Fork(path string, argv []string, attr syscall.ProcAttr) (pid int, err error)
	// Processes lists the live processes.
	Processes() []int
	Usage() Usage
	// Memory is the memory in use now, in bytes.
	Memory() int64
	// HostRanOut reports whether the OOM killer has ended a process for a shortage that was not the group's limit.
	// Only a cgroup with the memory controller can tell.
	HostRanOut() bool
	// LimitMemory replaces the limit that the group was made with.
	LimitMemory(bytes int64) error
	// Release gives up a group that has no processes.
	Release()
}

// OnOwnThread starts work on a thread that ends with it. That is never the main thread, which adopts the orphans
// and stands for the whole process in a v1 cgroup.
func OnOwnThread(work func()) {
	go func() {
		runtime.LockOSThread()
		if syscall.Gettid() != self {
			work()
			return
		}
		defer runtime.UnlockOSThread()
		elsewhere := make(chan struct{})
		OnOwnThread(func() {
			close(elsewhere)
			work()
		})
		<-elsewhere
	}()
}

// Site says where one Host keeps its groups, so that they can be swept up after it has crashed.
type Site struct {
	Tag     string
	Cgroups []string
}

// Sweep kills every process of the site and removes its cgroups.
func (s Site) Sweep(patience time.Duration) error {
	deadline := time.Now().Add(patience)
	var errs []error
	for _, root := range s.Cgroups {
		errs = append(errs, removeTree(root, deadline))
	}
	if s.Tag != "" {
		errs = append(errs, killAll(func() []int { return tagged(tagVariable + "=" + s.Tag + ".") }, deadline))
	}
	return errors.Join(errs...)
}

// Signal sends sig once to every process of g.
func Signal(g Group, sig syscall.Signal) { signalAll(g.Processes(), sig) }

// Suspend stops every process of g, and those that they fork meanwhile.
func Suspend(g Group) {
	var stopped []int
	for range 10 {
		pids := g.Processes()
		if slices.Equal(pids, stopped) {
			return
		}
		signalAll(pids, syscall.SIGSTOP)
		stopped = pids
	}
}

// AskToStop sends SIGTSTP to g, and stops the processes that neither catch nor ignore it. The kernel would not, as
// their process groups are orphans.
func AskToStop(g Group) {
	pids := g.Processes()
	heedless := slices.DeleteFunc(slices.Clone(pids), func(pid int) bool { return inSignalSet(pid, syscall.SIGTSTP, caught, ignored) })
	signalAll(pids, syscall.SIGTSTP)
	for _, pid := range heedless {
		_ = syscall.Kill(pid, syscall.SIGSTOP) // it may have ended
	}
}

// WarnOfStop sends SIGTSTP to g if one of its processes would act on it, and reports whether it did.
func WarnOfStop(g Group) bool {
	pids := g.Processes()
	if !slices.ContainsFunc(pids, func(pid int) bool { return inSignalSet(pid, syscall.SIGTSTP, caught, blocked) }) {
		return false
	}
	signalAll(pids, syscall.SIGTSTP)
	return true
}

// Empty kills the processes of g until none is left, or patience runs out.
func Empty(g Group, patience time.Duration) error {
	return killAll(g.Processes, time.Now().Add(patience))
}

// signalAll signals whole process groups, so that a child forked at that moment gets the signal too.
// No job shares a process group with anything else, as each has its own session.
func signalAll(pids []int, sig syscall.Signal) {
	own := syscall.Getpgrp()
	signalled := map[int]bool{}
	for _, pid := range pids {
		if group, err := syscall.Getpgid(pid); err == nil && group > 1 && group != own && !signalled[group] {
			signalled[group] = true
			_ = syscall.Kill(-group, sig) // it may have ended
		}
	}
}

func killAll(list func() []int, deadline time.Time) error {
	for pause := 200 * time.Microsecond; ; pause = min(2*pause, 100*time.Millisecond) {
		pids := list()
		if len(pids) == 0 {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("processes %v survive SIGKILL", pids[:min(len(pids), 10)])
		}
		signalAll(pids, syscall.SIGKILL)
		time.Sleep(pause)
	}
}

// forkTagged starts a process that leads a new session and carries tag.
func forkTagged(tag, path string, argv []string, attr syscall.ProcAttr) (int, error) {
	attr.Env = slices.DeleteFunc(slices.Clone(attr.Env), func(entry string) bool {
		return strings.HasPrefix(entry, tagVariable+"=")
	})
	attr.Env = append(attr.Env, tagVariable+"="+tag)
	attr.Sys.Setsid = true
	pid, err := syscall.ForkExec(path, argv, &attr)
	if err != nil {
		return 0, &os.PathError{Op: "cannot run", Path: path, Err: err}
	}
	return pid, nil
}
