//go:build linux

package supervisor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"
	"time"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/host/journal"
	"github.com/myxce/xce/internal/statefile"
)

// stopWait is how long an embedded supervisor that closes waits for killed jobs, and then for its Executor's calls.
const stopWait = 10 * time.Second

// Embedded is a supervisor inside its agent's process, which runs jobs through an importer's Executor.
// It journals enough of each job for the next one to adopt it, and changes nothing in the process.
type Embedded struct {
	s    *supervisor
	dir  string
	lock *os.File
}

// Embed takes over the supervisor's directory, and the jobs that the last Embedded left there.
func Embed(ctx context.Context, dir string, executor Executor, log *slog.Logger, rig Rig) (*Embedded, error) {
	lock, err := awaitLock(ctx, dir)
	if errors.Is(err, statefile.ErrLocked) {
		return nil, fmt.Errorf("a supervisor still runs jobs in %s: let them end before you give this worker an Executor", dir)
	}
	if err != nil {
		return nil, err
	}
	j, notices, err := recoverJournal(dir, rig)
	if err != nil {
		return nil, errors.Join(err, statefile.Unlock(lock))
	}
	s := newSupervisor(j, log, newThreads(!rig.NoFiles), journal.Holdings{})
	s.executor, s.adopts, s.rig = executor, true, rig
	s.description.Containment, s.description.Notices = "executor", notices
	s.adoptJobs()
	return &Embedded{s, dir, lock}, nil
}

// Client returns the way to reach e.
func (e *Embedded) Client() Client { return Client{Dir: e.dir, embedded: e.s} }

// Close leaves the jobs running, unless kill is set. Those that need a client are killed either way.
func (e *Embedded) Close(kill bool) (err error) {
	s := e.s
	if kill {
		s.shutDown()
	} else {
		s.detach(func(j *job) bool { return !j.Interactive && !s.unreported[j] })
	}
	if !s.awaitJobs() {
		s.detach(func(*job) bool { return true })
		s.awaitJobs()
		err = fmt.Errorf("the Executor has not ended or let go of every job within %s; the next worker in %s takes them over", stopWait, e.dir)
	}
	s.closeEndpoints()
	s.threads.close()
	if len(s.journal.Entries()) == 0 {
		err = errors.Join(err, s.spool.remove(), s.journal.SetHoldings(journal.Holdings{}))
	}
	return errors.Join(err, s.journal.Close(), statefile.Unlock(e.lock))
}

// detach leaves the chosen jobs to the next supervisor, and kills the others.
func (s *supervisor) detach(chosen func(*job) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closing = true
	for j := range s.everyJob {
		if chosen(j) {
			j.post(func() { j.detached = true })
		} else {
			j.post(func() { j.terminate(clientGone, syscall.SIGKILL) })
		}
	}
}

// awaitJobs reports whether every job's goroutine has ended in time.
func (s *supervisor) awaitJobs() bool {
	ended := make(chan struct{})
	go func() {
		s.running.Wait()
		close(ended)
	}()
	select {
	case <-ended:
		return true
	case <-time.After(stopWait):
		return false
	}
}

// pipe connects to an embedded supervisor.
func (s *supervisor) pipe() net.Conn {
	near, far := net.Pipe()
	go s.serve(far)
	return near
}
