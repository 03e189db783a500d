//go:build linux

// Package agent joins a host to a cluster. It keeps a connection to the leading controller, reports the host's
// load, passes jobs to the supervisor, and serves the user socket on its machine. It holds no state about jobs.
package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/host/supervisor"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/statefile"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/workermgr"
)

// Options describe one worker. Dir and Join are required.
type Options struct {
	// Name is the host's name in the cluster. The default is the machine's.
	Name string
	// Dir holds the user socket, and under workers/NAME the worker's own state. Workers may share it.
	Dir string
	// Join lists the controllers: the path of one socket or its directory, or any number of HOST:PORT.
	Join []string
	// Token is needed over TCP until the worker has enrolled.
	Token       string
	Containment contain.Mode
	// Executor, if set, runs the jobs under a supervisor in this process, and Containment does not apply.
	Executor supervisor.Executor
	// KillOnExit makes Run kill and report the jobs, and wait for the supervisor. Otherwise jobs outlive it.
	KillOnExit bool
	Logger     *slog.Logger
	// Attributes may alter what the host reports of itself.
	Attributes func(*agentproto.Attributes)
	Rig        Rig
}

type agent struct {
	Options
	log        *slog.Logger
	link       *link
	supervisor supervisor.Client
	// outdated says that the supervisor is not held, so that it exits when it can.
	outdated  atomic.Bool
	machine   *machine
	probes    *probes
	health    *healthCheck
	relay     relay
	inventory inventory
	// background holds all that Run waits for.
	background sync.WaitGroup
}

// fatal marks an error that trying again will not cure.
type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }

func isFatal(err error) bool { return errors.As(err, new(fatal)) }

// errRemoved is the refusal of a host that the cluster does not list. Its jobs may already run elsewhere.
const errRemoved = wire.ErrNotFound

// Run serves until ctx ends, and then returns nil. It waits out any outage, and fails only for a lasting cause,
// such as a refused token.
func Run(ctx context.Context, options Options) (err error) {
	a, lock, err := newAgent(options)
	if err != nil {
		return err
	}
	defer statefile.Unlock(lock)
	leave, err := a.openSupervisor(ctx)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	defer func() {
		err = errors.Join(err, leave(a.KillOnExit || errors.Is(err, errRemoved)))
	}()
	defer a.probes.configure(agentproto.Config{})
	defer a.health.close()
	defer a.background.Wait()
	running, stop := a.lifetime(ctx)
	defer stop(nil)
	if err := a.serveUsers(running); err != nil {
		return err
	}
	a.findDevices(running)
	held := make(chan struct{})
	a.background.Go(func() { stop(a.holdSupervisor(running, sync.OnceFunc(func() { close(held) }))) })
	a.background.Go(func() { a.link.renew(running) })
	select {
	case <-held:
		stop(a.stayJoined(running))
	case <-running.Done():
	}
	return unlessStopped(ctx, context.Cause(running))
}

// lifetime ends with ctx, but only once the jobs that are to be killed have been reported.
func (a *agent) lifetime(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	if !a.KillOnExit {
		return context.WithCancelCause(ctx)
	}
	running, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	a.background.Go(func() {
		select {
		case <-running.Done():
		case <-ctx.Done():
			a.supervisor.Drain(running)
			stop(nil)
		}
	})
	return running, stop
}

func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func newAgent(options Options) (a *agent, lock *os.File, err error) {
	if options.Name == "" {
		if options.Name, err = os.Hostname(); err != nil {
			return nil, nil, err
		}
	}
	if options.Dir, err = filepath.Abs(options.Dir); err != nil {
		return nil, nil, err
	}
	if options.Logger == nil {
		options.Logger = slog.New(slog.NewTextHandler(io.Discard, nil))
	}
	a = &agent{Options: options, log: options.Logger.With("host", options.Name), machine: &machine{}}
	if err := workermgr.CheckName(a.Name); err != nil {
		return nil, nil, err
	}
	if a.link, err = newLink(options, a.log); err != nil {
		return nil, nil, err
	}
	a.probes, a.health = newProbes(a.log), newHealthCheck(a.Name, a.log)
	a.supervisor = supervisor.Client{Dir: filepath.Join(a.Dir, "workers", a.Name), Containment: a.Containment}
	lock, err = claim(a.supervisor.Dir)
	if errors.Is(err, statefile.ErrLocked) {
		err = fmt.Errorf("a worker named %s already runs in %s: give this one another --name", a.Name, a.Dir)
	}
	if err != nil {
		return nil, nil, err
	}
	a.link.dismissed.load(filepath.Join(a.supervisor.Dir, "dismissed"))
	if err := a.link.loadCredentials(filepath.Join(a.supervisor.Dir, "host.pem")); err != nil {
		statefile.Unlock(lock)
		return nil, nil, err
	}
	return a, lock, nil
}

// claim makes and locks a worker's private directory. Users must be able to pass through the ones above it.
func claim(dir string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	for _, path := range []string{filepath.Dir(dir), dir} {
		var stat syscall.Stat_t
		if err := syscall.Lstat(path, &stat); err != nil || stat.Uid != 0 && int(stat.Uid) != os.Geteuid() {
			return nil, fmt.Errorf("%s belongs to another user: choose another --dir", path)
		}
	}
	return statefile.Lock(filepath.Join(dir, "agent.lock"))
}

func (a *agent) stayJoined(ctx context.Context) error {
	return a.link.stayJoined(ctx, func(conn net.Conn) (joined bool, err error) {
		joined, err = a.runSession(ctx, conn)
		if !errors.Is(err, errSupervisorGone) {
			a.relay.disconnect()
		}
		return joined, err
	})
}

// stayJoined runs one session after another.
func (l *link) stayJoined(ctx context.Context, session func(net.Conn) (joined bool, err error)) error {
	var complaint, lost string
	for retry := new(backoff); ; retry.wait(ctx) {
		leader, err := l.connect(ctx, lost)
		if err != nil {
			return err
		}
		began := time.Now()
		conn, stopWatching := l.watch(ctx, leader)
		joined, err := session(conn)
		stopWatching()
		lost = leader.address
		switch {
		case ctx.Err() != nil || isFatal(err):
			return err
		case errors.Is(err, errSupervisorGone), errors.Is(err, errDevicesChanged): // the cause has been logged
		case joined:
			l.log.Warn("lost the controller; jobs go on, and the worker will rejoin", "error", err)
			complaint = ""
			if time.Since(began) > longestPause {
				retry = new(backoff)
			}
		case err.Error() != complaint:
			complaint = err.Error()
			l.log.Warn("cannot join; trying again", "error", err)
		}
	}
}

func closeWith(ctx context.Context, c io.Closer) (stop func() bool) {
	return context.AfterFunc(ctx, func() { c.Close() })
}
