package agentproto

import (
	"strconv"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// Attempt names one dispatch of a job or of an element of an array.
type Attempt struct {
	Job    sched.JobRef
	Number int
}

// String returns "12[3].1".
func (a Attempt) String() string { return a.Job.String() + "." + strconv.Itoa(a.Number) }

// User is whom a job runs as: the submitter, as the kernel described them at submission.
type User struct {
	Name     string
	UID, GID int
	Groups   []int
}

// Start runs an attempt. It goes to the first host of the allocation only.
type Start struct {
	Attempt Attempt
	User    User
	// Command is a line for sh. Script, if it is set, is the text of a file.
	Command, Script string
	Env             []string
	Dir, SubmitDir  string
	Umask, Nice     int
	// Stdin, Stdout and Stderr are as submitted: the host expands %J, %I and ~, and supplies the default.
	Stdin, Stdout, Stderr          string
	TruncateStdout, TruncateStderr bool
	NoReport                       bool
	LoginShell                     string
	// PreExec and PostExec are lines for sh, run in order as the user. Empty ones are skipped.
	PreExec, PostExec []string
	// JobStarter, if set, is a line for sh that runs the job. It needs version.Second.
	JobStarter string
	// An Interactive job waits for an Open that attaches to it.
	Interactive, Terminal bool

	Name, Queue, Project, SubmitHost string
	Labels                           wire.Labels
	Submitted                        time.Time
	// Array is the range that holds this element's index.
	Array sched.Range
	// Allocation gives the hosts and the devices. If a charge of "gpu" names none, the host picks so many.
	Allocation sched.Allocation

	// The host enforces the limits, also while it has no controller. MemoryLimit is in bytes.
	RunLimit, CPULimit time.Duration
	MemoryLimit        int64
	Deadline           time.Time
	// Controls is nil unless the queue has some.
	Controls *Controls
	// Requirement is the job's own, and EffectiveRequirement has its queue's and profile's too. They are for it to read.
	Requirement, EffectiveRequirement string
	Extras                            *Extras
}

// Limits replaces those of an attempt's Start. It needs version.Second, and can be repeated.
// A run limit still counts from the dispatch, and a limit that is already passed ends the attempt. The host applies
// the limits on CPU time and memory to its tasks of the attempt too, and ignores an attempt that it does not run.
type Limits struct {
	Attempt            Attempt
	RunLimit, CPULimit time.Duration
	MemoryLimit        int64
	Deadline           time.Time
}

// Limits returns those that the attempt starts with.
func (s *Start) Limits() Limits {
	return Limits{Attempt: s.Attempt, RunLimit: s.RunLimit, CPULimit: s.CPULimit, MemoryLimit: s.MemoryLimit, Deadline: s.Deadline}
}

// Equal reports whether l and other are the same.
func (l Limits) Equal(other Limits) bool {
	l.Deadline, other.Deadline = l.Deadline.UTC(), other.Deadline.UTC()
	return l == other
}

// Ending is the way in which an attempt ended.
type Ending uint8

// The endings.
const (
	// Exited means that the command ended by itself. The job is DONE if and only if the exit code is 0.
	Exited Ending = iota
	// Killed means that a Kill or a limit ended it. The exit code is never 0.
	Killed
	// NotStarted means that the command could not be run, as when its output file cannot be opened.
	NotStarted
	// PreExecFailed means that a pre-exec command failed, so the job should wait again.
	PreExecFailed
	// Lost means that the host lost track of it. It may have run, so it reruns only if it is rerunnable.
	Lost
)

// Finished says that an attempt has ended and that none of its processes is left.
type Finished struct {
	Attempt Attempt
	Ending  Ending
	// ExitCode is 128 plus the signal for a command that a signal ended.
	ExitCode int
	// Reason is LSF's name for the cause, such as TERM_MEMLIMIT, or the Kill's. Message explains it.
	Reason, Message string
	// Started is zero if the command never ran.
	Started, Ended time.Time
	CPUTime        time.Duration
	// PeakMemory is in bytes.
	PeakMemory int64
	// Blameless means that a PreExecFailed was the host's fault, and is not counted. The log needs version.Second for it.
	Blameless bool
}

// The reasons that a host gives by itself.
const (
	ReasonRunLimit    = "TERM_RUNLIMIT"
	ReasonCPULimit    = "TERM_CPULIMIT"
	ReasonMemoryLimit = "TERM_MEMLIMIT"
	ReasonDeadline    = "TERM_DEADLINE"
	ReasonSignal      = "TERM_EXTERNAL_SIGNAL"
	ReasonZombie      = "TERM_ZOMBIE"
	ReasonPreExec     = "TERM_PRE_EXEC_FAIL"
	ReasonUnknown     = "TERM_UNKNOWN"
)

// Usage is what a running attempt has used so far. Memory is in bytes.
type Usage struct {
	Attempt            Attempt
	CPUTime            time.Duration
	Memory, PeakMemory int64
}

// Kill ends an attempt with SIGINT, SIGTERM and SIGKILL, Config.Grace apart, even if it is suspended.
type Kill struct {
	Attempt Attempt
	// Reason, such as TERM_OWNER, and Message come back in the Finished.
	Reason, Message string
	// Force sends SIGKILL at once.
	Force bool
}

// Signal sends one signal to every process of an attempt.
type Signal struct {
	Attempt Attempt
	// Number is Linux's.
	Number int
}
