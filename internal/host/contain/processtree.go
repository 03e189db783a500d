//go:build linux

package contain

import (
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// processTree is a Group made of a session leader's descendants, and of the adopted orphans that are in its
// session or carry its tag. Only a process that leaves all three escapes, until Host.Close.
type processTree struct {
	tag string
	// leader is 0 once its session is empty, as the number may then go to another job's process.
	leader  int
	sampler sampler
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
			t.forgetEmptySession(pids)
			return pids
		}
	}
}

// forgetEmptySession is for the daemons of a task, which may outlast its leader by days.
func (t *processTree) forgetEmptySession(pids []int) {
	// A process that has just ended may have left a child in the session.
	mayBeInSession := func(pid int) bool {
		session, err := unix.Getsid(pid)
		return err != nil || session == t.leader
	}
	if len(pids) > 0 && !slices.Contains(pids, t.leader) && !slices.ContainsFunc(pids, mayBeInSession) {
		t.leader = 0
	}
}

func (t *processTree) owns(pid int) bool {
	// The environment reads as empty during exec, which on a busy host may last long.
	for tries, began := 1, time.Now(); ; tries++ {
		p, ok := readProcess(pid)
		if !ok || p.session == t.leader {
			return ok
		}
		if environment := readEnvironment(pid); environment != "" || !p.busy {
			return strings.Contains(environment, tagVariable+"="+t.tag+"\x00")
		}
		if tries >= 20 && (!p.inExec || time.Since(began) > readPatience) {
			return false
		}
		time.Sleep(time.Millisecond)
	}
}

func (t *processTree) Usage() Usage { return Usage{CPUTime: total(t.Processes()).cpuTime} }

func (t *processTree) Memory() int64 { return t.sampler.memory(t.Processes()) }

func (t *processTree) HostRanOut() bool { return false }

func (t *processTree) LimitMemory(int64) error { return nil }

func (t *processTree) Release() {}
