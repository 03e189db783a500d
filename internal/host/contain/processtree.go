//go:build linux

package contain

import (
	"slices"
	"strings"
	"syscall"
	"time"
)

// processTree is a Group made of a session leader's descendants, and of the adopted orphans that are in its
// session or carry its tag. Only a process that leaves all three escapes, until Host.Close.
type processTree struct {
	tag    string
	leader int
}

func (t *processTree) Fork(path string, argv []string, attr syscall.ProcAttr) (pid int, err error) {
	t.leader, err = forkTagged(t.tag, path, argv, attr)
	return t.leader, err
}

func (t *processTree) Processes() []int {
	adopted := orphans()
	for tries := 1; ; tries++ {
		roots := slices.DeleteFunc(slices.Clone(adopted), func(pid int) bool { return !t.owns(pid) })
		if p, ok := readProcess(t.leader); ok && (p.parent == self || p.stuck) && !slices.Contains(roots, t.leader) {
			roots = append(roots, t.leader)
		}
		pids := descendants(roots)
		// A process that forked and exited during the walk has left a new orphan.
		before := adopted
		adopted = orphans()
		if len(pids) > 0 || slices.Equal(before, adopted) || tries == 10 {
			return pids
		}
	}
}

func (t *processTree) owns(pid int) bool {
	// The environment reads as empty for a moment during exec.
	for range 20 {
		p, ok := readProcess(pid)
		if !ok || p.session == t.leader {
			return ok
		}
		if environment := readEnvironment(pid); environment != "" || !p.busy {
			return strings.Contains(environment, tagVariable+"="+t.tag+"\x00")
		}
		time.Sleep(time.Millisecond)
	}
	return false
}

func (t *processTree) Usage() Usage { return Usage{CPUTime: total(t.Processes()).cpuTime} }

func (t *processTree) Memory() int64 { return total(t.Processes()).memory }

func (t *processTree) LimitMemory(int64) error { return nil }

func (t *processTree) Release() {}
