//go:build linux

package supervisor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/host/jobfile"
	"github.com/myxce/xce/internal/proto/agentproto"
)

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
