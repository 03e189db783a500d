//go:build linux

package contain

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// clockTick is the unit of the times in /proc, on every architecture that Go supports.
const clockTick = 10 * time.Millisecond

const readPatience = time.Second

var (
	self = os.Getpid()
	// Orphans are adopted by the main thread, and jobs are forked by others.
	orphanList = "/proc/self/task/" + strconv.Itoa(self) + "/children"
	// kernelListsChildren is false on some kernels, where every process must be read instead.
	kernelListsChildren = sync.OnceValue(func() bool { return syscall.Access(orphanList, 0) == nil })
)

type process struct {
	parent, session int
	// busy means running or in an uninterruptible wait.
	busy bool
	// inExec means that its new program is not yet in place.
	inExec bool
	// stuck means that only its session could be learnt.
	stuck bool
	// cpuTime includes the children that it has waited for.
	cpuTime time.Duration
	// resident counts each page that it shares in full.
	resident int64
}

// readProcess returns false for a process that has ended.
func readProcess(pid int) (process, bool) {
	stat, stuck := readLocked(pid, "stat")
	if stuck {
		session, err := unix.Getsid(pid)
		return process{session: session, stuck: true}, err == nil
	}
	// The second field is the program's name, which may hold anything. These are the third and onward.
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fields) < 24 {
		return process{}, false
	}
	field := func(n int) int64 { return number(fields[n-3]) }
	state, threads := fields[0], field(20)
	return process{
		parent: int(field(4)), session: int(field(6)), busy: state == "R" || state == "D", inExec: field(26) == 0,
		cpuTime:  time.Duration(field(14)+field(15)+field(16)+field(17)) * clockTick,
		resident: field(24) * int64(os.Getpagesize()),
	}, state != "Z" && state != "X" || threads > 1
}

func readEnvironment(pid int) string {
	environment, _ := readLocked(pid, "environ")
	return environment
}

// stuckReads holds the paths whose readers still wait.
var stuckReads sync.Map

// readLocked reads a file for which the kernel takes a lock of the process. One that waits for a dead file server
// may hold that lock.
func readLocked(pid int, name string) (text string, stuck bool) {
	if pid == 0 || errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
		return "", false
	}
	path := procPath(pid, name)
	if _, stuck := stuckReads.Load(path); stuck {
		return "", true
	}
	result := make(chan string, 1)
	go func() { result <- readFile(path) }()
	select {
	case text := <-result:
		return text, false
	case <-time.After(readPatience):
	}
	stuckReads.Store(path, true)
	go func() {
		<-result
		stuckReads.Delete(path)
	}()
	return "", true
}

// The sets of signals in a process's status file.
const (
	caught  = "SigCgt"
	ignored = "SigIgn"
	blocked = "SigBlk"
)

// inSignalSet reports whether a process has sig in one of the sets.
func inSignalSet(pid int, sig syscall.Signal, sets ...string) bool {
	for line := range strings.Lines(readFile(procPath(pid, "status"))) {
		key, value, _ := strings.Cut(line, ":")
		mask, _ := strconv.ParseUint(strings.TrimSpace(value), 16, 64)
		if slices.Contains(sets, key) && mask&(1<<(sig-1)) != 0 {
			return true
		}
	}
	return false
}

func total(pids []int) (sum process) {
	for _, pid := range pids {
		p, _ := readProcess(pid)
		sum.cpuTime += p.cpuTime
		sum.resident += p.resident
	}
	return sum
}

func orphans() []int {
	if !kernelListsChildren() {
		return children(self)
	}
	return numbers(readFile(orphanList))
}

func children(pid int) []int {
	if !kernelListsChildren() {
		return slices.DeleteFunc(listNumbered("/proc"), func(other int) bool {
			p, _ := readProcess(other)
			return p.parent != pid
		})
	}
	var pids []int
	for _, thread := range listNumbered(procPath(pid, "task")) {
		pids = append(pids, numbers(readFile(procPath(pid, "task/"+strconv.Itoa(thread)+"/children")))...)
	}
	return pids
}

// descendants lists the live processes among roots and below them.
func descendants(roots []int) []int {
	var pids []int
	for _, pid := range roots {
		if _, live := readProcess(pid); live {
			pids = append(append(pids, pid), descendants(children(pid))...)
		}
	}
	return pids
}

// tagged lists the processes whose environment holds mark, with their descendants. It leaves out this one.
func tagged(mark string) []int {
	return descendants(slices.DeleteFunc(listNumbered("/proc"), func(pid int) bool {
		return pid == self || !strings.Contains(readEnvironment(pid), mark)
	}))
}

func listNumbered(dir string) []int {
	entries, _ := os.ReadDir(dir) // a process that has gone has no threads
	var list []int
	for _, entry := range entries {
		if n, err := strconv.Atoi(entry.Name()); err == nil {
			list = append(list, n)
		}
	}
	return list
}

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }
