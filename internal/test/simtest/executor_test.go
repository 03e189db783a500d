//go:build linux

package simtest

import (
	"context"
	"errors"
	"slices"
	"syscall"
	"time"

	"github.com/myxce/xce/internal/host/supervisor"
	"github.com/myxce/xce/internal/proto/agentproto"
)

// An ending is what really became of a process.
type ending int

const (
	notYet ending = iota
	byItself
	bySignal
	byPowerCut
)

// A process is one program of a job, and the ledger's record of it. It outlives its daemon, as a container does.
type process struct {
	machine *machine
	attempt agentproto.Attempt
	stage   supervisor.Stage
	// serial is reported as the peak memory, so the end of a job says which process it came from.
	serial int64
	plan

	started, ended time.Time
	ending         ending
	signal         syscall.Signal
	exited         chan struct{}
	// timer is nil while the process is stopped.
	timer *time.Timer
	since time.Time
}

// A plan is what a process does if it is left alone.
type plan struct {
	work     time.Duration
	exitCode int
	// stubborn ignores every signal that can be ignored, and is slow to die.
	stubborn bool
}

func (p *process) proceed() {
	p.since = time.Now()
	p.timer = time.AfterFunc(p.work, func() {
		p.machine.w.mu.Lock()
		defer p.machine.w.mu.Unlock()
		p.end(byItself, 0)
	})
}

func (p *process) halt() {
	if p.timer != nil {
		p.timer.Stop()
		p.timer, p.work = nil, p.work-time.Since(p.since)
	}
}

func (p *process) end(how ending, signal syscall.Signal) {
	if p.ending == notYet {
		p.halt()
		p.ending, p.signal, p.ended = how, signal, time.Now()
		close(p.exited)
		p.machine.w.note("%s: %s ends: %s", p.machine.name, p.attempt, p)
	}
}

// executor is a daemon's supervisor.Executor.
type executor struct{ d *daemon }

func (e executor) Start(_ context.Context, c *supervisor.Command) (supervisor.Process, error) {
	d := e.d
	d.w.mu.Lock()
	defer d.w.mu.Unlock()
	if d.dead {
		return nil, errDead
	}
	p := &process{machine: d.machine, attempt: c.Job.Attempt, stage: c.Stage, started: time.Now(), exited: make(chan struct{})}
	d.w.ledger.begin(p, c.Job.Name)
	for _, variable := range d.w.ledger.tickets[c.Job.Name].Env {
		if !slices.Contains(c.Env, variable) {
			d.w.t.Errorf("attempt %s starts without %s", p.attempt, variable)
		}
	}
	d.w.note("%s: %s starts", d.name, p.attempt)
	d.processes[c.ID] = p
	p.proceed()
	d.reach(afterJobStart)
	d.pause(d.w.syncTime)
	return handle{d, p, c.ID}, nil
}

func (e executor) Adopt(_ context.Context, c *supervisor.Command) (supervisor.Process, error) {
	d := e.d
	d.w.mu.Lock()
	defer d.w.mu.Unlock()
	if p := d.processes[c.ID]; p != nil {
		return handle{d, p, c.ID}, nil
	}
	d.w.ledger.unadopted[c.Job.Attempt] = true
	return nil, errors.New("there is no such process")
}

// handle is a daemon's way to a process.
type handle struct {
	d  *daemon
	p  *process
	id string
}

func (h handle) Signal(signal syscall.Signal) error {
	h.d.w.mu.Lock()
	defer h.d.w.mu.Unlock()
	switch p := h.p; {
	case h.d.dead || p.ending != notYet || signal == syscall.SIGTSTP:
	case signal == syscall.SIGSTOP:
		p.halt()
	case signal == syscall.SIGCONT:
		p.halt()
		p.proceed()
	case !p.stubborn:
		p.end(bySignal, signal)
	case signal == syscall.SIGKILL:
		h.d.w.after(300*time.Millisecond, func() { p.end(bySignal, signal) })
	}
	return nil
}

func (h handle) Usage() (supervisor.Usage, error) {
	return supervisor.Usage{PeakMemory: h.p.serial}, nil
}

func (h handle) SetLimits(agentproto.Limits) error { return nil }
func (h handle) Exited() <-chan struct{}           { return h.p.exited }
func (h handle) Lingers() bool                     { return false }

func (h handle) Collect() supervisor.Exit {
	return supervisor.Exit{Code: h.p.exitCode, Signal: h.p.signal, Usage: supervisor.Usage{PeakMemory: h.p.serial}}
}

func (h handle) Release() {
	h.d.w.mu.Lock()
	defer h.d.w.mu.Unlock()
	if !h.d.dead {
		delete(h.d.processes, h.id)
	}
}
