//go:build linux

package supervisor

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/myxce/xce/internal/host/jobfile"
	"github.com/myxce/xce/internal/host/journal"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/resmgr"
)

// job is an attempt or one of its tasks. It has a goroutine of its own, so nothing that blocks it, such as a
// dead file server, holds up another job. Other goroutines reach it by post.
type job struct {
	jobfile.Job
	s     *supervisor
	entry journal.Entry
	// journalErr is why the journal did not take the start.
	journalErr error

	mu     sync.Mutex
	orders []func()
	// over means that orders are no longer read.
	over bool
	wake chan struct{}

	// published is the latest sample, and files is set once they are open.
	published atomic.Pointer[agentproto.Usage]
	files     atomic.Pointer[files]
	done      chan struct{}
	// tally is nil until the attempt has tasks.
	tally atomic.Pointer[tally]
	// peeks counts the readers of its output.
	peeks          atomic.Int32
	streamFinished sync.Once

	// The rest belongs to the job's goroutine. Progress is the part that outlasts a restart, if the supervisor
	// can adopt. Its Limits are those in force, not the Start's.
	journal.Progress
	prepared bool
	gpus     []resmgr.GPU
	stream   *stream
	spooled  []*spooled
	// process is nil unless a program runs.
	process Process
	control *runningControl
	// early holds the signals that came before the command started, or was adopted.
	early      []syscall.Signal
	alarm      *time.Timer
	nextSample time.Time
	// stopAt is when SIGSTOP is to follow SIGTSTP, or zero.
	stopAt time.Time
	// unattended means that a task goes on without its client: only its daemons are left, or its job is being killed.
	unattended bool
	// limitsChanged means that the process has yet to be told.
	limitsChanged bool
	// launchTime is taken before the latest fork, as a program may be well under way by the time that returns.
	launchTime time.Time
	// complaint is the last fault logged, so that a lasting one is logged once.
	complaint string
	// blameless means that the host has a fault, which has kept the job from starting.
	blameless bool
	// abandoned means that the end has been reported already, and it only remains to kill what runs.
	abandoned bool
	// detached means that the job is left as it is, for the next supervisor to adopt.
	detached bool
}

// newEntry describes a job that has just arrived.
func (s *supervisor) newEntry(spec *agentproto.Start, task bool) journal.Entry {
	entry := journal.Entry{
		Start: spec, Task: task, Host: s.place.Host, Cluster: s.config.Cluster, ClusterDir: s.place.ClusterDir,
		Grace: cmp.Or(s.config.Grace, agentproto.DefaultGrace), DeviceCount: deviceCount(s.config), Arrived: time.Now(),
		GPUs: s.config.GPUs,
	}
	if s.adopts {
		// The attempt alone would not do: it has tasks, and a controller that was restored gives it out again.
		a := spec.Attempt
		entry.Name = fmt.Sprintf("xce-%d-%d-%d-%s", a.Job.ID, a.Job.Index, a.Number, strings.ToLower(rand.Text()[:10]))
	}
	return entry
}

func (s *supervisor) newJob(entry journal.Entry) *job {
	return &job{
		Job: jobfile.Job{Start: entry.Start, Host: entry.Host, Cluster: entry.Cluster, Task: entry.Task},
		s:   s, entry: entry, wake: make(chan struct{}, 1), done: make(chan struct{}),
		Progress: journal.Progress{Name: entry.Name, Since: entry.Arrived, Limits: entry.Start.Limits(), Controls: entry.Start.Controls},
		alarm:    time.NewTimer(sampleInterval), nextSample: time.Now().Add(sampleInterval),
	}
}

// register journals what a later supervisor needs to adopt the job.
func (j *job) register() error {
	if !j.s.adopts {
		return nil
	}
	return j.s.journal.Register(j.entry, j.Progress)
}

// save journals the job's progress.
func (j *job) save() {
	if j.s.adopts {
		j.s.check(j.s.journal.Advance(j.Progress))
	}
}

// post runs order on the job's goroutine. It never blocks, and returns false if the job is over.
func (j *job) post(order func()) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.orders = append(j.orders, order)
	notify(j.wake)
	return !j.over
}

func (j *job) runOrders() {
	j.mu.Lock()
	orders := j.orders
	j.orders = nil
	j.mu.Unlock()
	for _, order := range orders {
		order()
	}
}

// handleEvent waits for one event and handles it. It returns true if that was the closing of ready.
func (j *job) handleEvent(ready <-chan struct{}) bool {
	select {
	case <-ready:
		return true
	case <-j.wake:
		j.runOrders()
	case <-j.alarm.C:
	}
	j.enforce()
	return false
}

// pause handles events for a moment, between looks at something that sends none.
func (j *job) pause() {
	j.alarm.Reset(10 * time.Millisecond)
	j.handleEvent(nil)
}

// halted reports whether nothing more is to be started for the job.
func (j *job) halted() bool { return j.Verdict != nil || j.detached }

// until handles events until the condition holds. It returns false once the job has halted.
func (j *job) until(condition func() bool) bool {
	j.runOrders()
	for !j.halted() && !condition() {
		j.handleEvent(nil)
	}
	return !j.halted()
}

func (j *job) run() {
	j.runSteps()
	if j.detached {
		j.leave()
		return
	}
	end := j.outcome()
	j.leaveTally()
	j.releaseOrAbandon(end)
	j.s.finished(j, end)
	j.stopListening()
	j.finishStream(j.stream, end)
}

// finishStream tells the job's client, if it has one, of the end.
func (j *job) finishStream(st *stream, end agentproto.Finished) {
	if st != nil {
		j.streamFinished.Do(func() { st.finish(end) })
	}
}

// releaseOrAbandon reports the end itself if the job's files are slow to close.
func (j *job) releaseOrAbandon(end agentproto.Finished) {
	st, reported := j.stream, make(chan struct{})
	overdue := time.AfterFunc(stuckPatience, func() {
		j.s.log.Warn("a job has ended, but its files have not closed", "attempt", j.Attempt)
		j.s.abandon(j, end)
		close(reported)
		j.finishStream(st, end)
	})
	j.release(end)
	if !overdue.Stop() {
		<-reported
	}
}

func (j *job) stopListening() {
	close(j.done)
	j.s.running.Done()
	j.mu.Lock()
	j.over = true
	j.mu.Unlock()
	if !j.detached {
		j.runOrders() // a client may have attached at the last moment
	}
	j.alarm.Stop()
}

func (j *job) release(end agentproto.Finished) {
	j.s.devices.release(j)
	j.s.spool.release(j.spooled)
	if f := j.files.Load(); f != nil {
		j.closeFiles(f, end)
	}
}

// leave gives up a detached job, with its script and its processes in place.
func (j *job) leave() {
	j.save()
	j.cancelControl()
	if f := j.files.Load(); f != nil {
		f.close()
	}
	j.stopListening()
}

// complain logs a fault that will be met again, once. It reports whether there is one.
func (j *job) complain(what string, err error) bool {
	if err != nil && what+err.Error() != j.complaint {
		j.complaint = what + err.Error()
		j.s.log.Error(what, "attempt", j.Attempt, "error", err)
	}
	return err != nil
}
