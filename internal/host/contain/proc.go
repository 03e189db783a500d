//go:build linux

package contain

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// clockTick is the unit of the times in /proc, on every architecture that Go supports.
const clockTick = 10 * time.Millisecond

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
	// cpuTime includes the children that it has waited for.
	cpuTime time.Duration
	memory  int64
}

// readProcess returns false for a process that has ended.
func readProcess(pid int) (process, bool) {
	stat := readFile(procPath(pid, "stat"))
	// The second field is the program's name, which may hold anything. These are the third and onward.
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fields) < 22 {
		return process{}, false
	}
	field := func(n int) int64 { return number(fields[n-3]) }
	state, threads := fields[0], field(20)
	return process{
		parent: int(field(4)), session: int(field(6)), busy: state == "R" || state == "D",
		cpuTime: time.Duration(field(14)+field(15)+field(16)+field(17)) * clockTick,
		memory:  field(24) * int64(os.Getpagesize()),
	}, state != "Z" && state != "X" || threads > 1
}

func readEnvironment(pid int) string { return readFile(procPath(pid, "environ")) }

func total(pids []int) (sum process) {
	for _, pid := range pids {
		p, _ := readProcess(pid)
		sum.cpuTime += p.cpuTime
		sum.memory += p.memory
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
