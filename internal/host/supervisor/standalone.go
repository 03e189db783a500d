//go:build linux

package supervisor

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/exp/slog"
	"golang.org/x/sys/unix"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/host/journal"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/statefile"
	"github.com/myxce/xce/internal/textui"
)

const (
	processName = "xce-supervisor"
	exitFailure = 1
	// killedCode is the exit code of a process that SIGKILL ended.
	killedCode = 128 + int(syscall.SIGKILL)
)

// errNoInit keeps a program that would not turn into a supervisor from starting a second copy of itself.
var errNoInit = errors.New("this program must call worker.Init first in main, or give the worker an Executor")

var initCalled atomic.Bool

// Init runs the supervisor and exits, if this process was started as one. Otherwise it lets Clients start them.
func Init() {
	if len(os.Args) > 3 && os.Args[0] == starterName {
		runStarter(os.Args[1], os.Args[2], os.Args[3:])
	}
	if len(os.Args) != 3 || os.Args[0] != processName {
		initCalled.Store(true)
		return
	}
	if err := run(os.Args[1], contain.Mode(os.Args[2])); err != nil {
		fmt.Fprintln(os.Stderr, err)
		syscall.Exit(exitFailure)
	}
	syscall.Exit(0)
}

func run(dir string, mode contain.Mode) error {
	terminated := prepareProcess()
	lock, err := awaitLock(context.Background(), dir)
	if err != nil {
		return err
	}
	defer statefile.Unlock(lock)
	s, err := newStandalone(dir, mode)
	if err != nil {
		return err
	}
	socket := filepath.Join(dir, socketName)
	listener, err := rpc.Listen(socket)
	if err != nil {
		return errors.Join(err, s.close())
	}
	go s.accept(listener)
	s.await(terminated)
	os.Remove(socket)
	listener.Close()
	if err := s.close(); err != nil {
		s.log.Error("cannot clean up", "error", err)
	}
	return nil
}

// prepareProcess sheds what jobs should not inherit from whoever started the agent.
func prepareProcess() (terminated <-chan os.Signal) {
	_ = os.WriteFile("/proc/self/comm", []byte(processName), 0)      // it only makes ps clearer
	_ = unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC) // kernels before 5.11 cannot
	// A signal that is caught here has its default action in a job. One that is ignored would stay ignored.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)
	sigterm := make(chan os.Signal, 1)
	signal.Notify(sigterm, syscall.SIGTERM)
	// A fork holds its processor until the exec, and the heap is so small that it would be collected all the time.
	runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0)+2, 16))
	debug.SetGCPercent(300)
	debug.SetMaxThreads(math.MaxInt32) // each job on a dead mount may hold some
	reserveThreads()
	return sigterm
}

// standalone is a supervisor with a process of its own, which runs jobs through the launcher.
type standalone struct {
	*supervisor
	groups *contain.Host
}

func newStandalone(dir string, mode contain.Mode) (*standalone, error) {
	j, notices, err := recoverJournal(dir, Rig{})
	if err != nil {
		return nil, err
	}
	if left := len(j.Entries()); left > 0 {
		return nil, fmt.Errorf("an Executor still has %s from %s: run this worker with it until none is left", textui.Count(left, "job"), dir)
	}
	groups, err := contain.Open(mode)
	if err != nil {
		return nil, err
	}
	notices = append(notices, groups.Notices...)
	log, threads := slog.New(slog.NewTextHandler(os.Stderr, nil)), newThreads(false)
	launcher, weakness := newLauncher(log, groups, threads) // before the journal opens a file that it will close
	if weakness != nil {
		notices = append(notices, fmt.Sprintf("a job on a hung file system can hold up others here (%v)", weakness))
	}
	holdings := journal.Holdings{Tag: groups.Site.Tag, Cgroups: groups.Site.Cgroups}
	if err := j.SetHoldings(holdings); err != nil {
		return nil, errors.Join(err, groups.Close(patience))
	}
	s := newSupervisor(j, log, threads, holdings)
	s.executor = launcher
	s.description.Containment, s.description.Notices = string(groups.Mode), notices
	return &standalone{s, groups}, nil
}

// await returns when the supervisor has nothing left to do.
func (s *standalone) await(terminated <-chan os.Signal) {
	var overdue <-chan time.Time
	unclaimed := time.After(patience / 3)
	housekeeping := time.NewTicker(5 * time.Second)
	defer housekeeping.Stop()
	for {
		select {
		case <-terminated:
			s.drain()
			s.shutDown()
		case <-overdue:
			return
		case <-housekeeping.C:
			s.groups.Trim()
			continue
		case <-unclaimed:
		case <-s.changed:
		}
		s.mu.Lock()
		idle := len(s.jobs)+len(s.unreported) == len(s.abandoned) && (s.holders+len(s.endpoints) == 0 || s.closing)
		s.closing = s.closing || idle
		if s.closing && overdue == nil {
			overdue = time.After(patience)
		}
		s.mu.Unlock()
		if idle {
			return
		}
	}
}

func (s *standalone) close() error {
	if err := errors.Join(s.groups.Close(stuckPatience), s.spool.remove()); err != nil {
		return errors.Join(err, s.journal.Close())
	}
	return errors.Join(s.journal.SetHoldings(journal.Holdings{}), s.journal.Close())
}

func (s *standalone) accept(listener *net.UnixListener) {
	for {
		conn, err := listener.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			s.log.Error("cannot accept a connection", "error", err)
			time.Sleep(time.Second)
			continue
		}
		if peer, err := rpc.PeerCaller(conn); err != nil || peer.UID != 0 && int(peer.UID) != ownUID {
			conn.Close()
			continue
		}
		go s.serve(conn)
	}
}
