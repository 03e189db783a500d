package worker

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// An Executor runs jobs in its own way, such as in containers. It starts one program at a time for a job: each
// pre-exec command, the command, each post-exec command. A task of blaunch is one more, and so is the command
// of a queue's job control, which runs beside the job's.
//
// The worker does the rest, as it does without an Executor. It opens the job's files as the job's user, journals,
// enforces the limits, kills, suspends, writes the report, and serves bpeek and interactive jobs. So the files that
// jobs name must be on the worker's machine, and a worker that is not root's runs only its own user's jobs.
//
// Methods are called from many goroutines. One that blocks holds up only its own job, but must return when its
// context ends.
type Executor interface {
	// Start starts the program as job.User. Its context ends if the job is killed or the worker stops, and also
	// once Start returns, so the program must not depend on it.
	//
	// If Start fails it must leave nothing running. The job then ends as EXIT with the error's text, or waits
	// again if the error wraps [ErrHostFault]. The end of a killed job waits a second for Start to return;
	// a program that starts later than that gets SIGKILL.
	Start(ctx context.Context, job Job) (Process, error)

	// Adopt finds the program that an earlier Run began to start under job.ID, running or ended. If there is none,
	// as when that Run crashed before the program started, the error wraps [ErrLost]. After any other error the job
	// keeps its slots, and Adopt is called again in a second.
	Adopt(ctx context.Context, job Job) (Process, error)
}

// A Process is a program that an Executor has started, with everything that the program starts in turn.
//
// Wait runs beside the other methods, which are called one at a time and have ten seconds each.
// Their errors are logged.
type Process interface {
	// Signal sends sig to all of it. SIGSTOP suspends it, a second after SIGTSTP if it is parallel or interactive,
	// and SIGCONT resumes it. SIGCONT also follows each signal of a kill, suspended or not. A suspension, a resumption
	// or a last SIGKILL that fails is tried again.
	Signal(ctx context.Context, sig syscall.Signal) error

	// Usage measures it. It is called every 100 ms while the job is young or has a limit on memory or CPU time,
	// and otherwise every second. What it leaves at zero is not limited.
	Usage(ctx context.Context) (Usage, error)

	// Wait returns once the program has ended and nothing of it is left. Its context ends when the worker stops,
	// which must leave the program running. An error that wraps [ErrLost] ends the job as lost. After any other,
	// Wait is called again in a second.
	Wait(ctx context.Context) (Exit, error)

	// Release says that the worker has journalled the exit. Until then the Executor should keep it for Adopt.
	Release(ctx context.Context) error
}

// A Limiter is a Process whose Executor enforces Job.Limits too, and so must hear when they change.
type Limiter interface {
	// SetLimits replaces them. It is also called after Adopt, and again after it fails.
	SetLimits(ctx context.Context, limits Limits) error
}

// A Lister is a Process that runs on the worker's machine, and can name its processes. The commands of job controls
// need that, and so do the limits on a job's processes, threads and swap.
type Lister interface {
	PIDs(ctx context.Context) ([]int, error)
}

var (
	// ErrLost says that an Executor cannot tell what became of a program. Its job ends as EXIT with TERM_ZOMBIE,
	// or runs again if it is rerunnable.
	ErrLost = errors.New("the job is lost")
	// ErrHostFault says that a program could not start through no fault of its own. The job waits again, however
	// often that happens. The host closes with the error's text, and after five seconds opens for another try.
	ErrHostFault = errors.New("the host cannot start jobs")
)

// Job is one program of a job, and all that is needed to run it. It will gain fields. Its slices are read-only.
type Job struct {
	// ID names this program, and no other on any worker. It has only lower-case letters, digits and dashes.
	ID string
	// Ref is the job, and Attempt counts its dispatches.
	Ref     sched.JobRef
	Attempt int
	Stage   Stage

	Name, Queue, Project string
	Labels               wire.Labels
	User                 User

	// Path and Args, which start with the program's name, are what to run: a shell with the command line, or the
	// interpreter of the script. They name the script by a file on this machine, which is $LSB_JOBFILENAME.
	Path string
	Args []string
	// Command or Script is the text behind them, for an Executor that cannot reach that file.
	// With a job starter, Command is the starter's line, which does name the file.
	Command, Script string
	// Env is the whole environment, with the LSB_ variables and the job's GPUs.
	Env         []string
	Dir         string
	Umask, Nice int

	// Stdin, Stdout and Stderr were opened with the user's rights, which is why they are safer than the paths.
	// The worker closes them, after Release or when it stops. They are nil for Adopt.
	Stdin, Stdout, Stderr *os.File
	// Terminal is one of those three that is the job's terminal, or nil.
	Terminal *os.File
	// StdoutPath and StderrPath are absolute and expanded, and are for appending. They are empty for a stream that
	// has no file of its own: errors that go with the output, and the streams of interactive jobs and tasks.
	StdoutPath, StderrPath string

	// Host is this worker's name among the hosts of the Allocation.
	Host       string
	Allocation sched.Allocation
	Limits     Limits
	// Rlimits are for the Executor to set in the program's process. The worker cannot enforce them.
	Rlimits []wire.Rlimit
}

// Stage is the part that a program has in its job.
type Stage string

// The stages.
const (
	StagePreExec  Stage = "pre-exec"
	StageCommand  Stage = "command"
	StagePostExec Stage = "post-exec"
	StageTask     Stage = "task"
	// StageControl suspends, resumes or ends the program whose Job.ID is in $XCE_PROGRAM_ID.
	StageControl Stage = "control"
)

// User is whom a job runs as.
type User struct {
	Name     string
	UID, GID int
	Groups   []int
}

// Limits are a job's. Zero is no limit. The worker enforces them all, through Process.Usage and Process.Signal.
type Limits struct {
	// RunTime leaves out time in suspension.
	RunTime, CPUTime time.Duration
	// Memory is in bytes.
	Memory   int64
	Deadline time.Time
}

// Usage is what a Process has used. Memory is in bytes.
type Usage struct {
	CPUTime time.Duration
	// Memory is in use now, and counts against the limit. PeakMemory may be left out.
	Memory, PeakMemory int64
	// OutOfMemory says that the Executor has killed some of it for Limits.Memory.
	OutOfMemory bool
}

// Exit is how a program ended.
type Exit struct {
	// Code is ignored if a Signal ended it.
	Code   int
	Signal syscall.Signal
	// Usage is the final one, and may be left out.
	Usage Usage
}
