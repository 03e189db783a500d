//go:build linux

package contain

import (
	"slices"
	"strings"
	"syscall"
	"time"
)

// session is a Group made of a session leader's descendants, and of the adopted orphans that are in its
// session or carry its tag. Only a process that leaves all three escapes, until Host.Close.
type session struct {
	tag    string
	leader int
}

func (s *session) Fork(path string, argv []string, attr syscall.ProcAttr) (pid int, err error) {
	s.leader, err = forkTagged(s.tag, path, argv, attr)
	return s.leader, err
}

func (s *session) Processes() []int {
	adopted := orphans()
	for tries := 1; ; tries++ {
		roots := slices.DeleteFunc(slices.Clone(adopted), func(pid int) bool { return !s.owns(pid) })
		if p, ok := readProcess(s.leader); ok && p.parent == self && !slices.Contains(roots, s.leader) {
			roots = append(roots, s.leader)
		}
		pids := descendants(roots)
		// A process that forked and exited during the walk has left a new orphan.
		before := adopted
		if adopted = orphans(); len(pids) > 0 || slices.Equal(before, adopted) || tries == 10 {
			return pids
		}
	}
}

func (s *session) owns(pid int) bool {
	// The environment reads as empty for a moment during exec.
	for range 20 {
		p, ok := readProcess(pid)
		if !ok || p.session == s.leader {
			return ok
		}
		if environment := readEnvironment(pid); environment != "" || !p.busy {
			return strings.Contains(environment, tagVariable+"="+s.tag+"\x00")
		}
		time.Sleep(time.Millisecond)
	}
	return false
}

func (s *session) Usage() Usage { return Usage{CPUTime: total(s.Processes()).cpuTime} }

func (s *session) Memory() int64 { return total(s.Processes()).memory }

func (s *session) Release() {}
