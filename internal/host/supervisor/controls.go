//go:build linux

package supervisor

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/myxce/xce/internal/host/jobfile"
	"github.com/myxce/xce/internal/proto/agentproto"
)

// lister is a Process that knows the ids of its processes on this machine.
type lister interface{ PIDs() []int }

// runningControl is the command of a control, while its job waits for it. A job runs one at a time.
type runningControl struct{ cancel context.CancelFunc }

func (j *job) setControls(controls agentproto.Controls) {
	if j.Verdict != nil {
		return
	}
	if old := j.Controls; old != nil { // the command that resumes needs these, even in a queue that has none
		controls.Reasons = cmp.Or(controls.Reasons, old.Reasons)
		controls.Timeout = cmp.Or(controls.Timeout, old.Timeout)
	}
	j.Controls = &controls
	j.save()
}

// controls returns those in force. They are for the job's command, and not for what runs before or after it.
// A task gets only signals, since a control's command is to run once for a job. Those of a kill come from its job.
func (j *job) controls() (controls agentproto.Controls) {
	if j.Controls == nil || j.Started.IsZero() || j.End != nil {
		return controls
	}
	controls = *j.Controls
	if j.Task {
		controls.Terminate = agentproto.Control{}
		if controls.Suspend.Command != "" || controls.Resume.Command != "" {
			controls.Suspend, controls.Resume = agentproto.Control{}, agentproto.Control{}
		}
	}
	return controls
}

// perform carries out a control, or sends the usual signal if there is none or it fails. Then it calls done,
// unless the signal could not be sent.
func (j *job) perform(control agentproto.Control, usual syscall.Signal, done func()) {
	signal := func(sig syscall.Signal) {
		if j.send(sig) {
			done()
		}
	}
	switch {
	case control.Signal != 0:
		signal(syscall.Signal(control.Signal))
	case control.Command == "":
		signal(usual)
	default:
		j.runControl(control.Command, func(succeeded bool) {
			if succeeded {
				done()
			} else {
				signal(usual)
			}
		})
	}
}

// runControl starts a control's command. Unless that is cancelled, ended runs on the job's goroutine within the timeout.
func (j *job) runControl(line string, ended func(succeeded bool)) {
	timeout := j.controls().Timeout
	ctx, cancel := context.WithTimeoutCause(context.Background(), timeout, fmt.Errorf("it ran for more than %s", timeout))
	control := &runningControl{cancel}
	if j.s.adopts {
		j.ControlID = j.entry.Name + "-" + strings.ToLower(rand.Text()[:10])
	}
	j.control = control
	j.save()
	command, result := j.controlCommand(line), make(chan error, 1)
	j.s.running.Go(func() { result <- execute(ctx, j.s.executor, command) })
	go func() {
		var err error
		select {
		case err = <-result:
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		j.post(func() {
			if j.control != control {
				return
			}
			j.cancelControl()
			if err != nil {
				j.s.log.Warn("a job control has failed, so the usual signal is sent", "attempt", j.Attempt, "command", line, "error", err)
			}
			ended(err == nil)
		})
	}()
}

// cancelControl kills the control's command, if one runs.
func (j *job) cancelControl() {
	if j.control != nil {
		j.control.cancel()
		j.control, j.ControlID = nil, ""
	}
}

func (j *job) controlCommand(line string) *Command {
	c := j.command(step{Control, line})
	var pids, groups []int
	if process, ok := j.process.(lister); ok {
		pids = process.PIDs()
	}
	for _, pid := range pids {
		if group, err := syscall.Getpgid(pid); err == nil && !slices.Contains(groups, group) {
			groups = append(groups, group)
		}
	}
	c.Env = jobfile.ControlEnvironment(c.Env, jobfile.Target{PIDs: pids, Groups: groups, Reasons: j.controls().Reasons, ID: c.ID})
	c.ID, c.Limits = j.ControlID, agentproto.Limits{}
	return c
}

// execute runs a command that has no streams. The end of ctx kills it.
func execute(ctx context.Context, executor Executor, c *Command) error {
	null, err := openFile(os.DevNull, os.O_RDWR)
	if err != nil {
		return err
	}
	defer null.Close()
	c.Streams = [3]*os.File{null, null, null}
	process, err := executor.Start(ctx, c)
	if err != nil {
		return err
	}
	select {
	case <-process.Exited():
	case <-ctx.Done():
		dispose(process)
		return context.Cause(ctx)
	}
	defer process.Release()
	if code := process.Collect().code(); code != 0 {
		return fmt.Errorf("it exited with code %d", code)
	}
	return nil
}

// dispose kills a process whose outcome nobody wants.
func dispose(process Process) {
	_ = process.Signal(syscall.SIGKILL) // nothing depends on it
	select {
	case <-process.Exited():
		process.Collect()
		process.Release()
	case <-time.After(2 * stuckPatience):
	}
}

// dropOldControl kills the control's command that the last supervisor was waiting for. The control is then repeated.
func (j *job) dropOldControl() {
	if j.ControlID == "" {
		return
	}
	command := j.command(step{stage: Control})
	command.ID, j.ControlID, j.Stopped = j.ControlID, "", !j.Suspended
	j.s.running.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), stuckPatience)
		defer cancel()
		if process, err := j.s.executor.Adopt(ctx, command); err == nil {
			dispose(process)
		}
	})
}
