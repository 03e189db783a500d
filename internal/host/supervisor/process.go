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
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/exp/slog"
	"golang.org/x/sys/unix"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/host/journal"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/rpc"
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
	defer lock.Close()
	s, err := newSupervisor(dir, mode)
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
	return sigterm
}

func newSupervisor(dir string, mode contain.Mode) (*supervisor, error) {
	j, notices, err := recoverJournal(dir)
	if err != nil {
		return nil, err
	}
	groups, err := contain.Open(mode)
	if err != nil {
		return nil, err
	}
	if groups.Notice != "" {
		notices = append(notices, groups.Notice)
	}
	s := &supervisor{
		log:         slog.New(slog.NewTextHandler(os.Stderr, nil)),
		description: Description{PID: os.Getpid(), Containment: string(groups.Mode), Notices: notices},
		journal:     j, groups: groups, children: newReaper(), threads: newThreads(), devices: newDevices(),
		jobs: map[agentproto.Attempt]*job{}, unreported: map[*job]bool{}, changed: make(chan struct{}, 1),
	}
	hold := func(spool string) error {
		return j.SetHoldings(journal.Holdings{Tag: groups.Site.Tag, Cgroups: groups.Site.Cgroups, Spool: spool})
	}
	s.spool = &spool{created: hold}
	if err := hold(""); err != nil {
		return nil, errors.Join(err, groups.Close(patience))
	}
	return s, nil
}

// recoverJournal kills what an earlier supervisor left running, and ends its attempts as lost.
func recoverJournal(dir string) (j *journal.Journal, notices []string, err error) {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // without it, every start counts as a reboot
	if j, err = journal.Open(filepath.Join(dir, journalName), strings.TrimSpace(string(boot))); err != nil {
		return nil, nil, err
	}
	if j.Damage != nil {
		notices = append(notices, j.Damage.Error()+"; jobs that it no longer lists will end as lost")
	}
	left := j.Holdings()
	if err := errors.Join(contain.Site{Tag: left.Tag, Cgroups: left.Cgroups}.Sweep(patience), removeSpool(left.Spool)); err != nil {
		notices = append(notices, "cannot clean up after the last supervisor: "+err.Error())
	}
	count := 0
	for _, a := range j.Attempts() {
		if end, _ := j.Find(a); end == nil {
			count++
			if err := j.End(lost(a)); err != nil {
				return nil, nil, err
			}
		}
	}
	if count > 0 {
		notices = append(notices, "the last supervisor, or the machine, went down with "+textui.Count(count, "job"))
	}
	return j, notices, nil
}

func lost(a agentproto.Attempt) agentproto.Finished {
	return agentproto.Finished{
		Attempt: a, Ending: agentproto.Lost, ExitCode: killedCode, Ended: time.Now(),
		Reason: agentproto.ReasonZombie, Message: "the job was lost when its host or supervisor went down",
	}
}

// await returns when the supervisor has nothing left to do.
func (s *supervisor) await(terminated <-chan os.Signal) {
	var overdue <-chan time.Time
	unclaimed := time.After(patience / 3)
	housekeeping := time.NewTicker(5 * time.Second)
	defer housekeeping.Stop()
	for {
		select {
		case <-terminated:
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
		idle := len(s.jobs)+len(s.unreported) == 0 && (s.holders == 0 || s.closing)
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

func (s *supervisor) close() error {
	if err := errors.Join(s.groups.Close(patience), s.spool.remove()); err != nil {
		return errors.Join(err, s.journal.Close())
	}
	return errors.Join(s.journal.SetHoldings(journal.Holdings{}), s.journal.Close())
}

func (s *supervisor) accept(listener *net.UnixListener) {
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
		go s.serve(conn)
	}
}

func (s *supervisor) serve(conn *net.UnixConn) {
	if peer, err := rpc.PeerCaller(conn); err != nil || peer.UID != 0 && int(peer.UID) != ownUID {
		conn.Close()
		return
	}
	g, _ := greetingCodec.ReadFrame(conn, maxGreeting) // a bad one has no purpose
	switch g.Purpose {
	case forHold:
		s.hold(conn)
	case forSession:
		s.runSession(agentproto.ToController(conn), g.Place)
	case forStream:
		s.openStream(newStream(conn), g.Open)
	case forShutdown:
		s.shutDown()
		_, _ = conn.Read(make([]byte, 1)) // the caller waits for the exit to close it
		conn.Close()
	default:
		conn.Close()
	}
}

func (s *supervisor) hold(conn net.Conn) {
	defer conn.Close()
	s.mu.Lock()
	s.holders++
	closing := s.closing
	s.mu.Unlock()
	if !closing && descriptionCodec.WriteFrame(conn, &s.description) == nil {
		_, _ = conn.Read(make([]byte, 1)) // it returns when the agent has gone
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.holders--
	notify(s.changed)
}

// shutDown kills every job and lets the supervisor exit.
func (s *supervisor) shutDown() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closing = true
	for j := range s.everyJob {
		j.post(func() {
			j.terminate(verdict{agentproto.Lost, agentproto.ReasonZombie, "the job was killed when its host shut down"}, syscall.SIGKILL)
		})
	}
	notify(s.changed)
}

func notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
