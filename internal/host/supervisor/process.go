//go:build linux

package supervisor

import (
	"cmp"
	"context"
	"os"
	"syscall"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
)

// startPatience is how long the end of a killed job waits for a Start that has been cancelled.
const startPatience = time.Second

// begin sets j.process to the step's: the one that an earlier supervisor started, or else a new one.
func (j *job) begin(st step) (process Process, err error) {
	if j.Launched {
		process, err = j.adopt(st)
	} else {
		process, err = j.launch(st)
	}
	if err != nil {
		return nil, err
	}
	j.process = process
	if _, isLost := process.(lostProcess); st.stage == Main && j.Started.IsZero() && !isLost {
		j.Started = cmp.Or(j.launchTime, time.Now())
		j.save()
	}
	if st.stage == Main {
		for _, sig := range j.early {
			j.send(sig)
		}
	}
	j.enforce() // orders may have come meanwhile
	return process, nil
}

// launch starts a step's program, once the job is not suspended.
func (j *job) launch(st step) (Process, error) {
	if !j.prepare() || !j.until(func() bool { return !j.Suspended }) {
		return nil, errHalted
	}
	c, f := j.command(st), j.files.Load()
	c.Streams, c.Terminal = [3]*os.File{f.stdin, f.stdout, f.stderr}, f.terminal
	j.Launched, j.Stopped, j.limitsChanged = true, false, false
	var process Process
	err := j.recordLaunch()
	if err == nil {
		if !j.s.adopts { // another executor may first take minutes to fetch an image
			j.launchTime = time.Now()
		}
		process, err = j.awaitStart(c)
	}
	if err != nil {
		j.Launched = false
		j.save()
	}
	if err != nil && j.halted() {
		return nil, errHalted
	}
	return process, err
}

// recordLaunch must succeed, or the next supervisor would start the program again.
func (j *job) recordLaunch() error {
	if !j.s.adopts {
		return nil
	}
	if err := j.s.journal.Advance(j.Progress); err != nil {
		return journalFault(err)
	}
	return nil
}

// call is a Start or an Adopt in progress. Its results are set when returned closes.
type call struct {
	cancel   context.CancelFunc
	returned chan struct{}
	process  Process
	err      error
}

func newCall(method func(context.Context, *Command) (Process, error), command *Command) *call {
	ctx, cancel := context.WithCancel(context.Background())
	c := &call{cancel: cancel, returned: make(chan struct{})}
	go func() {
		c.process, c.err = method(ctx, command)
		close(c.returned)
	}()
	return c
}

// awaitStart goes on taking orders, however long the executor takes.
func (j *job) awaitStart(command *Command) (Process, error) {
	start := newCall(j.s.executor.Start, command)
	defer start.cancel()
	var cancelled time.Time
	for !j.handleEvent(start.returned) {
		switch {
		case !j.halted():
		case cancelled.IsZero():
			cancelled = time.Now()
			start.cancel()
		case j.Verdict != nil && !j.abandoned && time.Since(cancelled) > startPatience:
			j.abandon()
		}
	}
	return start.process, start.err
}

// abandon reports the end of a killed job whose start hangs. Should the program start after all, it is killed.
func (j *job) abandon() {
	j.s.log.Warn("a job was killed, but the call to start it has not returned", "attempt", j.Attempt)
	j.abandoned = true
	j.terminate(verdict{}, syscall.SIGKILL)
	j.s.abandon(j, j.outcome())
	go j.finishStream(j.stream, j.outcome())
}

// adopt is not cut short by a kill, which needs the process.
func (j *job) adopt(st step) (Process, error) {
	adoption := newCall(j.s.executor.Adopt, j.command(st))
	defer adoption.cancel()
	for !j.handleEvent(adoption.returned) {
		if j.detached {
			adoption.cancel()
		}
	}
	switch {
	case adoption.err == nil:
		j.limitsChanged, j.nextSample = true, time.Now() // the last supervisor may have stopped before it told the process
		return adoption.process, nil
	case j.detached:
		return nil, errHalted
	}
	return lostProcess{adoption.err}, nil
}

// lostProcess stands for a process that could not be adopted.
type lostProcess struct{ cause error }

func (lostProcess) Signal(syscall.Signal) error       { return nil }
func (lostProcess) Usage() (Usage, error)             { return Usage{}, nil }
func (lostProcess) SetLimits(agentproto.Limits) error { return nil }
func (lostProcess) Lingers() bool                     { return false }
func (p lostProcess) Collect() Exit                   { return Exit{Lost: p.cause} }
func (lostProcess) Release()                          {}

func (lostProcess) Exited() <-chan struct{} {
	exited := make(chan struct{})
	close(exited)
	return exited
}

// wait returns once the program and every other process of the step have gone.
func (j *job) wait() (Exit, error) {
	defer func() { j.process = nil }()
	for !j.detached && !j.handleEvent(j.process.Exited()) {
	}
	for !j.detached && j.control != nil { // it may have more to do, such as to hand a licence back
		j.handleEvent(nil)
	}
	if j.detached {
		return Exit{}, errHalted
	}
	if j.Task {
		j.keepDaemons()
	}
	// The others get what is left of their grace, as a shell often dies before the program that it waits for.
	if len(j.Signals) > 0 && j.Signals[0] == int(syscall.SIGTERM) && j.lingers() {
		j.escalate()
	}
	for len(j.Signals) > 0 && j.lingers() {
		j.pause()
	}
	j.cancelControl()
	exit := j.process.Collect()
	j.process = nil
	j.measure(exit.Usage)
	j.Usage.Memory = 0
	return exit, nil
}

func (j *job) lingers() bool { return j.hasTasks() || j.process.Lingers() }
