package clustertest

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Process is a daemon that a test may stop, kill and start again. It ends with the test.
type Process struct {
	// Args is the command line of the next Start, and Env adds to its environment.
	Args, Env []string

	t       testing.TB
	logFile string
	cmd     *exec.Cmd
	exited  chan struct{}
}

// StartProcess runs a command line with its output kept, and shown if the test fails.
func StartProcess(t testing.TB, args ...string) *Process {
	t.Helper()
	p := &Process{Args: args, t: t, logFile: filepath.Join(TempDir(t), "log")}
	t.Cleanup(p.cleanUp)
	p.Start()
	return p
}

// Start runs the process again after it has ended.
func (p *Process) Start() {
	p.t.Helper()
	log, err := os.OpenFile(p.logFile, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		p.t.Fatal(err)
	}
	defer log.Close()
	cmd := exec.Command(p.Args[0], p.Args[1:]...)
	cmd.Env = append(baseEnv(), p.Env...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // a test that times out runs no clean-up
	started, exited := make(chan error), make(chan struct{})
	go func() {
		defer close(exited)
		// That signal also comes when the forking thread ends, and a worker in this process ends threads.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		started <- cmd.Start()
		_ = cmd.Wait() // Wait reports the exit code
	}()
	if err := <-started; err != nil {
		p.t.Fatal(err)
	}
	p.cmd, p.exited = cmd, exited
}

// baseEnv keeps a program that is built with the race detector from pausing for a second as it exits.
func baseEnv() []string { return append(os.Environ(), "GORACE=atexit_sleep_ms=0") }

// PID returns the process id of the latest Start.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Running reports whether the process has yet to exit.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.cmd != nil
	}
}

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal syscall.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		p.t.Fatal(err)
	}
}

// Wait waits for the process to exit and returns its code, which is -1 if a signal ended it.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		p.t.Fatalf("%s did not exit within %s", p.name(), Patience)
	}
	return p.cmd.ProcessState.ExitCode()
}

// Stop asks the process to shut down, waits, and returns its exit code.
func (p *Process) Stop() int {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	return p.Wait()
}

// Kill ends the process with SIGKILL and waits.
func (p *Process) Kill() {
	p.t.Helper()
	p.Signal(syscall.SIGKILL)
	p.Wait()
}

// Log returns all that the process has written, over all its starts.
func (p *Process) Log() string {
	data, _ := os.ReadFile(p.logFile) // a missing log reads as empty
	return string(data)
}

// AwaitLog waits until the process has written text.
func (p *Process) AwaitLog(text string) {
	p.t.Helper()
	Eventually(p.t, p.name()+" to log "+text, func() bool { return strings.Contains(p.Log(), text) })
}

// Logged waits for the process to log a key, such as "address", and returns its first value.
func (p *Process) Logged(key string) string {
	p.t.Helper()
	p.AwaitLog(" " + key + "=")
	return regexp.MustCompile(" " + key + `=(\S+)`).FindStringSubmatch(p.Log())[1]
}

func (p *Process) name() string { return filepath.Base(p.Args[0]) }

func (p *Process) cleanUp() {
	if p.Running() {
		p.Kill()
	}
	log := p.Log()
	if strings.Contains(log, "WARNING: DATA RACE") || strings.Contains(log, "\npanic: ") {
		p.t.Errorf("%s met a data race or panicked", p.name())
	}
	if p.t.Failed() {
		const most = 12 << 10
		p.t.Logf("output of %s:\n%s", strings.Join(p.Args, " "), log[max(0, len(log)-most):])
	}
}
