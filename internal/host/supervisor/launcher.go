//go:build linux

package supervisor

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/host/jobfile"
)

const (
	forkTries = 3
	forkPause = 50 * time.Millisecond
)

// launcher is the built-in Executor. It forks each program into a group of its own. As it reaps every child and
// adopts orphans, it needs a process to itself.
type launcher struct {
	log      *slog.Logger
	groups   *contain.Host
	children *reaper
	// threads only fork. ownDirs says that each has a working directory of its own.
	threads *threads
	ownDirs bool

	gpuFiles                gpuFiles
	unknownNodes, weakFence sync.Once
}

// newLauncher also returns why a dead mount can hold up any job on this machine, if it can.
func newLauncher(log *slog.Logger, groups *contain.Host, shared *threads) (l *launcher, weakness error) {
	l = &launcher{log: log, groups: groups, children: newReaper(), threads: shared, ownDirs: mayUnshare(), gpuFiles: "/"}
	if !l.ownDirs {
		return l, errors.New("unshare is forbidden")
	}
	groups.Files, weakness = contain.OpenFileTable()
	l.threads = newThreads(false)
	l.threads.prepare = func() { _ = groups.Files.Isolate() } // a thread that shares its table still forks
	return l, weakness
}

// Start tries again after a shortage, which may be over by the time that the host tries itself.
func (l *launcher) Start(ctx context.Context, c *Command) (Process, error) {
	for tries := 1; ; tries++ {
		p, err := l.start(ctx, c)
		switch {
		case err == nil:
			return p, nil
		case !isHostFault(err) && !isShortage(err) && l.tryFork() == nil:
			return nil, err
		case tries == forkTries:
			return nil, HostFault{Cause: err}
		}
		time.Sleep(forkPause)
	}
}

func (l *launcher) start(ctx context.Context, c *Command) (*forked, error) {
	program, suffices := withoutStarter(c)
	if suffices && (program.Path == c.Job.Bash || isLocal(program.Path)) {
		return l.fork(ctx, c, program)
	}
	return l.forkStarter(ctx, c)
}

// tryFork starts a process that runs nothing.
func (l *launcher) tryFork() error {
	group, err := l.groups.New(0)
	if err != nil {
		return err
	}
	defer group.Release()
	l.threads.do(0, 0, func() { err = contain.TryFork(group) })
	return err
}

func (l *launcher) Adopt(context.Context, *Command) (Process, error) {
	return nil, errors.New("only its parent can wait for a process")
}

func (l *launcher) forkStarter(ctx context.Context, c *Command) (*forked, error) {
	ours, theirs, err := os.Pipe()
	if err != nil {
		return nil, HostFault{Cause: err}
	}
	defer ours.Close()
	limits := c.Rlimits()
	p, err := l.fork(ctx, c, throughStarter(c.Program, limits), theirs)
	theirs.Close()
	if errors.Is(err, syscall.EACCES) && len(limits) == 0 { // the site keeps its users from running this binary
		return l.fork(ctx, c, c.Program)
	}
	if err != nil {
		return nil, err
	}
	if err := awaitExec(ctx, ours, c.Program.Path); err != nil {
		go dispose(p)
		return nil, err
	}
	return p, nil
}

// fork runs program with c's streams, and then the extra files.
func (l *launcher) fork(ctx context.Context, c *Command, program jobfile.Program, extra ...*os.File) (*forked, error) {
	group, err := l.groups.New(c.Limits.MemoryLimit)
	if err != nil {
		return nil, HostFault{Cause: err}
	}
	group = l.confine(group, c)
	p := &forked{l: l, attempt: c.Job.Attempt, group: group}
	// An os.File means nothing to a thread with its own table.
	var fds []int
	for _, file := range append(c.Streams[:], extra...) {
		fds = append(fds, int(file.Fd()))
	}
	result := make(chan error, 1)
	l.threads.begin(c.Job.Umask, c.Job.Nice, func() {
		attr, err := l.furnish(ctx, c, fds)
		if err == nil {
			p.leader, err = l.children.start(func() (int, error) { return group.Fork(program.Path, program.Args, attr) })
		}
		result <- err
		l.vacate(attr) // the job must be within reach while this waits
	})
	if err := <-result; err != nil {
		group.Release()
		return nil, err
	}
	return p, nil
}

// furnish gives the calling thread the directory and files that its child is to inherit. Should their server be dead,
// a thread can wait for it at no cost to others, and a child that has yet to exec cannot.
func (l *launcher) furnish(ctx context.Context, c *Command, fds []int) (attr syscall.ProcAttr, err error) {
	attr.Env, attr.Sys = c.Env, &syscall.SysProcAttr{Credential: credential(c.Job.User), Setctty: c.Terminal >= 0, Ctty: c.Terminal}
	enter := func() error { return os.Chdir(c.Job.WorkDir) }
	switch {
	case !l.ownDirs:
		attr.Dir = c.Job.WorkDir
	case c.Job.User.UID == ownUID:
		err = enter()
	default:
		err = asUser(c.Job.User, enter)
	}
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return attr, err
	}
	for i, fd := range fds {
		if i > 0 && fd == fds[i-1] { // errors go with the output
			attr.Files = append(attr.Files, attr.Files[i-1])
			continue
		}
		own, err := l.groups.Files.Borrow(fd)
		if err != nil {
			return attr, HostFault{Cause: err}
		}
		attr.Files = append(attr.Files, uintptr(own))
	}
	return attr, nil
}

// vacate undoes furnish. The starter's pipe goes first, as the closing of the others may hang.
func (l *launcher) vacate(attr syscall.ProcAttr) {
	for _, fd := range slices.Backward(slices.Compact(attr.Files)) {
		l.groups.Files.Return(int(fd))
	}
	if l.ownDirs {
		_ = syscall.Chdir("/") // at worst the thread keeps a mount busy
	}
}
