//go:build linux

package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/myxce/xce/internal/host/jobfile"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/wire"
)

// Executor runs the programs of jobs. The built-in one is the launcher. Its methods may block, and are called
// from many goroutines.
type Executor interface {
	// Start leaves nothing running if it fails. Ctx ends when the job no longer wants the program, or on return.
	Start(ctx context.Context, c *Command) (Process, error)
	// Adopt finds what an earlier supervisor started. Unless ctx has ended, an error means that it is lost.
	Adopt(ctx context.Context, c *Command) (Process, error)
}

// Process is a program and all that it has started. It is for one goroutine at a time.
type Process interface {
	// Signal reaches all of it.
	Signal(syscall.Signal) error
	Usage() (Usage, error)
	// SetLimits updates whatever backs up the supervisor's own enforcement.
	SetLimits(agentproto.Limits) error
	// Exited closes when the program itself has ended, and Lingers then reports whether anything else is left.
	Exited() <-chan struct{}
	Lingers() bool
	// Collect kills what is left after the exit, and waits until it has gone.
	Collect() Exit
	// Release follows Collect, once no supervisor will adopt the process again.
	Release()
}

// Stage is the part that a program has in its job.
type Stage uint8

// The stages, in their order. A Control runs beside Main.
const (
	PreExec Stage = iota
	Main
	PostExec
	Control
)

// Command is one program of a job, with all that the supervisor has prepared for it.
type Command struct {
	// ID is unique, and the same for Start and Adopt. The launcher gets none.
	ID    string
	Job   jobfile.Job
	Stage Stage
	// Task is true for a command of blaunch.
	Task bool
	// Line is the pre-exec, post-exec or control command, or else the job's.
	Line    string
	Program jobfile.Program
	Env     []string
	Setting jobfile.Setting
	Limits  agentproto.Limits
	// Streams are the standard ones, and are nil for Adopt. Terminal is the number of one that is a terminal, or -1.
	Streams  [3]*os.File
	Terminal int

	// With fencesGPUs, the launcher keeps the program from all GPUs but gpus.
	fencesGPUs bool
	gpus       []resmgr.GPU
}

// Rlimits returns those that the program is to start with. Only a job's command and its tasks have any.
func (c *Command) Rlimits() []wire.Rlimit {
	if c.Stage != Main {
		return nil
	}
	return c.Job.Extra().Rlimits
}

// Usage is what a Process has used. Memory is in bytes.
type Usage struct {
	CPUTime time.Duration
	// Memory is surely held, and counts against the limit. PeakMemory is only reported.
	Memory, PeakMemory int64
	// OutOfMemory says that something was killed for the memory limit.
	OutOfMemory bool
}

// Exit is how a Process ended.
type Exit struct {
	// Code is ignored if a Signal ended the program.
	Code   int
	Signal syscall.Signal
	Usage  Usage
	// HostRanOut says that the program failed, and that the host's OOM killer had ended some of it.
	HostRanOut bool
	// Lost, if set, is why the outcome is not known.
	Lost error
}

func (e Exit) code() int {
	switch {
	case e.Lost != nil:
		return killedCode
	case e.Signal != 0:
		return 128 + int(e.Signal)
	}
	return e.Code
}

// HostFault is an error of Start that is not the job's fault, so the job waits again.
type HostFault struct {
	Cause error
	// Certain means that the host is to close without first trying itself.
	Certain bool
}

func journalFault(err error) error {
	return HostFault{Cause: fmt.Errorf("cannot write the journal: %w", err), Certain: true}
}

func (f HostFault) Error() string { return f.Cause.Error() }

func isHostFault(err error) bool { return errors.As(err, new(HostFault)) }
