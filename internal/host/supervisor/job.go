//go:build linux

package supervisor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/host/jobfile"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/resmgr"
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

func (j *job) runPreExec() bool {
	for _, line := range j.PreExec {
		if line == "" {
			continue
		}
		child, err := j.fork(jobfile.Shell(line))
		if err == nil {
			if code := j.wait(child); code != 0 {
				err = fmt.Errorf("it exited with code %d", code)
			}
		}
		if err != nil {
			j.terminate(verdict{agentproto.PreExecFailed, agentproto.ReasonPreExec, "the pre-exec command failed: " + err.Error()})
		}
	}
	return j.verdict == nil
}

func (j *job) runCommand() int {
	program := jobfile.Shell(j.CommandLine())
	if path := j.setting.ScriptFile; path != "" {
		program = jobfile.Interpreter(j.ScriptText(), path)
	}
	if j.LoginShell != "" {
		program = j.UnderLoginShell(program)
	}
	child, err := j.fork(program)
	switch {
	case errors.Is(err, errEnding):
		return 0
	case errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.ENOMEM):
		j.hostFault(err)
		return 0
	case errors.Is(err, fs.ErrNotExist):
		j.refuse("", err)
		return 127
	case err != nil:
		j.refuse("", err)
		return 126
	}
	j.started = time.Now()
	for _, sig := range j.early {
		j.signal(sig)
	}
	code := j.wait(child)
	if sig := child.status.Signal(); j.verdict == nil && child.status.Signaled() {
		j.verdict = &verdict{agentproto.Exited, agentproto.ReasonSignal, "the job was ended by " + cmp.Or(unix.SignalName(sig), sig.String())}
		if slices.Contains([]syscall.Signal{syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGFPE, syscall.SIGILL, syscall.SIGABRT}, sig) {
			j.verdict.reason = "" // the program did that itself
		}
	}
	return code
}

var errEnding = errors.New("the job is ending")

// fork starts a program as the user, once the job is not suspended.
func (j *job) fork(program jobfile.Program, extraEnv ...string) (c *child, err error) {
	if !j.until(func() bool { return !j.suspended }) {
		return nil, errEnding
	}
	f := j.files.Load()
	attr := syscall.ProcAttr{
		Dir: j.WorkDir, Env: append(j.Environment(j.setting), extraEnv...),
		Files: []uintptr{f.stdin.Fd(), f.stdout.Fd(), f.stderr.Fd()},
		Sys:   &syscall.SysProcAttr{Credential: credential(j.User), Setctty: f.terminal >= 0, Ctty: f.terminal},
	}
	j.s.threads.do(j.Umask, j.Nice, func() {
		c, err = j.s.children.start(func() (int, error) { return j.group.Fork(program.Path, program.Args, attr) })
	})
	return c, err
}

// wait returns the exit code of c, once it and every other process of the job have gone.
func (j *job) wait(c *child) int {
	j.pid = c.pid
	for !j.step(c.exited) {
	}
	// The others get what is left of their grace, as a shell often dies before the program that it waits for.
	if j.verdict != nil && len(j.signals) > 0 {
		if j.signals[0] == syscall.SIGTERM {
			j.escalate()
		}
		for len(j.signals) > 0 && len(j.group.Processes()) > 0 {
			j.alarm.Reset(10 * time.Millisecond)
			j.step(nil)
		}
	}
	for err := contain.Empty(j.group, patience); err != nil; err = contain.Empty(j.group, time.Hour) {
		j.s.log.Error("a job keeps its slots until its processes end", "attempt", j.Attempt, "error", err)
	}
	j.pid = 0
	j.account(c.usage)
	if c.status.Signaled() {
		return 128 + int(c.status.Signal())
	}
	return c.status.ExitStatus()
}

func (j *job) conclude(end *agentproto.Finished) {
	j.runOrders()
	end.Started, end.Ended = j.started, time.Now()
	end.CPUTime, end.PeakMemory = j.usage.CPUTime, j.usage.PeakMemory
	if f := j.files.Load(); f != nil {
		end.Message = f.notice
	}
	j.applyVerdict(end)
}

func (j *job) applyVerdict(end *agentproto.Finished) {
	if j.verdict == nil {
		return
	}
	j.verdict.stamp(end)
	if end.Reason == agentproto.ReasonMemoryLimit {
		end.Message = memoryMessage(j.MemoryLimit, end.PeakMemory)
	}
	if end.ExitCode == 0 {
		end.ExitCode = cmp.Or(j.signalCode, 1)
	}
}

// runPostExec ignores how the commands end. Only a Kill can still change the job's outcome.
func (j *job) runPostExec(end *agentproto.Finished) {
	j.verdict, j.signals, j.postExecEnds = nil, nil, time.Now().Add(postExecLimit)
	if end.Ending != agentproto.Exited {
		j.resume()
	}
	for _, line := range j.PostExec {
		if line == "" || end.Ending == agentproto.Lost {
			continue
		}
		// LSF gives the wait status here, not the exit code.
		if child, err := j.fork(jobfile.Shell(line), fmt.Sprintf("LSB_JOBEXIT_STAT=%d", end.ExitCode<<8)); err == nil {
			j.wait(child)
		}
	}
	if end.Ending == agentproto.Exited && j.verdict != nil && j.verdict.ending == agentproto.Killed {
		j.applyVerdict(end)
	}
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

// reserved returns how much of a resource the job has reserved on this host, as of now.
func (j *job) reserved(resource string) (amount resmgr.Amount) {
	elapsed := int64(time.Since(j.arrived).Seconds())
	for _, c := range j.Allocation.Charges {
		switch {
		case c.Resource != resource || c.Host != j.Host || c.Seconds > 0 && elapsed >= c.Seconds:
		case c.Seconds > 0 && c.Decay:
			amount += c.Amount / resmgr.Amount(c.Seconds) * resmgr.Amount(c.Seconds-elapsed)
		default:
			amount += c.Amount
		}
	}
	return amount
}
