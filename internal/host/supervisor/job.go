//go:build linux

package supervisor

import (
	"fmt"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/host/jobfile"
	"github.com/myxce/xce/internal/proto/agentproto"
)

const (
	// attachWait is how long an interactive job waits for its client.
	attachWait = time.Minute
	// postExecLimit is how long the post-exec commands of a job may take together.
	postExecLimit = 10 * time.Minute
	// faultPause keeps a host that can start nothing from racing through the queue.
	faultPause = 5 * time.Second
)

// job is an attempt or one of its tasks. It has a goroutine of its own, so nothing that blocks it, such as a
// dead file server, holds up another job. Other goroutines reach it by post.
type job struct {
	jobfile.Job
	s       *supervisor
	task    bool
	config  agentproto.Config
	place   Place
	arrived time.Time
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

	// The rest belongs to the job's goroutine.
	stream  *stream
	group   contain.Group
	setting jobfile.Setting
	spooled []*spooled
	// pid is that of the command that runs now, or 0.
	pid     int
	started time.Time
	// early holds the signals that came before the command started.
	early []syscall.Signal
	limits
}

func (s *supervisor) newJob(spec *agentproto.Start) *job {
	now := time.Now()
	j := &job{
		Job: jobfile.Job{Start: spec, Host: s.place.Host, Cluster: s.config.Cluster},
		s:   s, config: s.config, place: s.place, arrived: now,
		wake: make(chan struct{}, 1), done: make(chan struct{}),
	}
	j.limits = limits{since: now, nextSample: now.Add(sampleInterval), alarm: time.NewTimer(sampleInterval)}
	return j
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

// step waits for one event and handles it. It returns true if that was the closing of ready.
func (j *job) step(ready <-chan struct{}) bool {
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

// until handles events until the condition holds. It returns false once the job is to end.
func (j *job) until(condition func() bool) bool {
	j.runOrders()
	for j.verdict == nil && !condition() {
		j.step(nil)
	}
	return j.verdict == nil
}

func (j *job) run() {
	end := agentproto.Finished{Attempt: j.Attempt}
	if j.prepare() && j.runPreExec() {
		end.ExitCode = j.runCommand()
	}
	j.conclude(&end)
	if !j.started.IsZero() {
		j.runPostExec(&end)
	}
	j.release(end)
	j.s.finished(j, end)
	close(j.done)

	j.mu.Lock()
	j.over = true
	j.mu.Unlock()
	j.runOrders() // a client may have attached at the last moment
	j.alarm.Stop()
	if j.stream != nil {
		j.stream.finish(end)
	}
}

// prepare gets all that the job needs, and returns false if it will not run.
func (j *job) prepare() bool {
	if j.journalErr != nil {
		return j.hostFault(fmt.Errorf("cannot write the journal: %w", j.journalErr))
	}
	if ownUID != 0 && j.User.UID != ownUID {
		j.refuse("", fmt.Errorf("worker %s does not run as root, so it cannot run the jobs of user %s", j.Host, j.User.Name))
		return false
	}
	if j.Interactive && !j.awaitClient() || !j.openFiles() || !j.takeDevices() {
		return false
	}
	err := j.spoolFiles()
	if err == nil {
		j.group, err = j.s.groups.New(j.MemoryLimit)
	}
	if err != nil {
		return j.hostFault(err)
	}
	// A job from another machine carries that machine's directory.
	if j.Getenv("XCE_DIR") == "" || j.SubmitHost != machineName() {
		j.setting.ClusterDir = j.place.ClusterDir
	}
	return true
}

func (j *job) awaitClient() bool {
	deadline := time.Now().Add(attachWait)
	if j.until(func() bool { return j.stream != nil || time.Now().After(deadline) }) && j.stream == nil {
		j.refuse("", fmt.Errorf("no client attached to the interactive job within %s", attachWait))
	}
	return j.verdict == nil
}

// refuse ends a job whose command cannot be run.
func (j *job) refuse(reason string, cause error) {
	j.terminate(verdict{agentproto.NotStarted, reason, cause.Error()})
}

// hostFault sends a job back to wait, as the fault is not its own.
func (j *job) hostFault(cause error) bool {
	j.s.log.Error("cannot start a job", "attempt", j.Attempt, "error", cause)
	retry := time.Now().Add(faultPause)
	if j.until(func() bool { return j.task || time.Now().After(retry) }) {
		j.terminate(verdict{agentproto.PreExecFailed, agentproto.ReasonPreExec, fmt.Sprintf("host %s: %v", j.Host, cause)})
	}
	return false
}

func (j *job) release(end agentproto.Finished) {
	if j.group != nil {
		j.group.Release()
	}
	j.s.devices.release(j)
	j.s.spool.release(j.spooled)
	if f := j.files.Load(); f != nil {
		j.closeFiles(f, end)
	}
}
