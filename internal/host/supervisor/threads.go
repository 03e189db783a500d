//go:build linux

package supervisor

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/proto/agentproto"
)

// maxIdleThreads is how many threads wait for work. More are made whenever all are busy.
const maxIdleThreads = 64

var (
	ownUID      = os.Geteuid()
	machineName = sync.OnceValue(func() string {
		name, _ := os.Hostname() // without one, every job counts as another machine's
		return name
	})
)

// threads runs work on threads that have their own umask and priority, and may take on a user's identity.
// Linux keeps all three per thread, which saves a helper process for each job.
type threads struct {
	idle        chan chan<- threadCall
	sharedUmask sync.Mutex
	// keepUmask says that the umask is the whole process's, and that the process is an importer's.
	keepUmask bool
	// prepare, if set, runs on each new thread.
	prepare func()
}

type threadCall struct {
	umask, nice int
	work        func()
	done        chan<- struct{}
}

func newThreads(embedded bool) *threads {
	return &threads{idle: make(chan chan<- threadCall, maxIdleThreads), keepUmask: embedded && !mayUnshare()}
}

// mayUnshare reports whether a thread can have its own umask and working directory.
func mayUnshare() bool {
	result := make(chan error)
	contain.OnOwnThread(func() { result <- unix.Unshare(unix.CLONE_FS) })
	return <-result == nil
}

// unapplied returns the part of a umask that work must apply by itself.
func (t *threads) unapplied(umask int) int {
	if t.keepUmask {
		return umask
	}
	return 0
}

// close ends the idle threads.
func (t *threads) close() {
	for {
		select {
		case inbox := <-t.idle:
			close(inbox)
		default:
			return
		}
	}
}

// do returns once work has run. Nice is added to the supervisor's own niceness.
func (t *threads) do(umask, nice int, work func()) { <-t.begin(umask, nice, work) }

// begin returns a channel that closes once work has run.
func (t *threads) begin(umask, nice int, work func()) <-chan struct{} {
	var inbox chan<- threadCall
	select {
	case inbox = <-t.idle:
	default:
		fresh := make(chan threadCall, 1)
		contain.OnOwnThread(func() { t.serve(fresh) })
		inbox = fresh
	}
	done := make(chan struct{})
	inbox <- threadCall{umask, nice, work, done}
	return done
}

func (t *threads) serve(inbox chan threadCall) {
	// Some containers forbid this. The umask is then the whole process's, so calls take turns.
	var turn sync.Locker = &t.sharedUmask
	if t.keepUmask || unix.Unshare(unix.CLONE_FS) == nil {
		turn = new(sync.Mutex)
	}
	if t.prepare != nil {
		t.prepare()
	}
	for c := range inbox {
		turn.Lock()
		if !t.keepUmask {
			syscall.Umask(c.umask & 0o777)
		}
		reusable := c.run() && t.rest(inbox)
		turn.Unlock()
		close(c.done)
		if !reusable {
			return
		}
	}
}

func (t *threads) rest(inbox chan threadCall) bool {
	select {
	case t.idle <- inbox:
		return true
	default:
		return false
	}
}

// run reports whether the thread is as it was. Only root may lower a niceness again.
func (c threadCall) run() bool {
	if c.nice == 0 {
		c.work()
		return true
	}
	raw, _ := unix.Getpriority(unix.PRIO_PROCESS, 0) // it cannot fail for the caller
	own := 20 - raw
	_ = unix.Setpriority(unix.PRIO_PROCESS, 0, own+c.nice) // a worker that may not raise a priority runs the job at its own
	c.work()
	return unix.Setpriority(unix.PRIO_PROCESS, 0, own) == nil
}

// credential is nil where the supervisor cannot change identity, and so runs only its own user's jobs.
func credential(user agentproto.User) *syscall.Credential {
	if ownUID != 0 {
		return nil
	}
	c := &syscall.Credential{Uid: uint32(user.UID), Gid: uint32(user.GID), NoSetGroups: !maySetGroups()}
	for _, gid := range user.Groups {
		c.Groups = append(c.Groups, uint32(gid))
	}
	return c
}

// maySetGroups is false for the root of a user namespace that has no other ids.
var maySetGroups = sync.OnceValue(func() bool {
	policy, _ := os.ReadFile("/proc/self/setgroups") // a kernel without the file has no such rule
	return string(policy) != "deny\n"
})

// asUser runs work with the user's rights and no others. It is for the work of a call.
// The raw calls change this thread alone, where package syscall's would change all.
func asUser(user agentproto.User, work func() error) error {
	if ownUID != 0 || user.UID == 0 && !maySetGroups() {
		return work()
	}
	const unchanged = ^uintptr(0)
	// To the kernel, this id means "stay root".
	if uint32(user.UID) == ^uint32(0) || uint32(user.GID) == ^uint32(0) {
		return fmt.Errorf("user %s has no valid id", user.Name)
	}
	setEffective := func(call uintptr, id int) error {
		if _, _, errno := syscall.RawSyscall(call, unchanged, uintptr(id), unchanged); errno != 0 {
			return errno
		}
		return nil
	}
	gid := os.Getegid()
	defer func() {
		if setEffective(unix.SYS_SETRESUID, 0) != nil || setEffective(unix.SYS_SETRESGID, gid) != nil {
			panic("a thread cannot return to root")
		}
	}()
	// The groups are left in place: they add nothing to root's rights, and each fork sets its own.
	err := unix.Setgroups(user.Groups)
	if err == nil {
		err = setEffective(unix.SYS_SETRESGID, user.GID)
	}
	if err == nil {
		err = setEffective(unix.SYS_SETRESUID, user.UID)
	}
	if err != nil {
		return fmt.Errorf("cannot act as user %s: %w", user.Name, err)
	}
	return work()
}

// reserveThreads leaves the runtime some idle threads. It would die for want of one on a host that has no pids left.
func reserveThreads() {
	const spare = 24
	var locked sync.WaitGroup
	locked.Add(spare)
	for range spare {
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			locked.Wait()
		}()
	}
	locked.Wait()
}
