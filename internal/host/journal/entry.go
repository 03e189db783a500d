package journal

import (
	"time"

	"github.com/myxce/xce/internal/host/jobfile"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/resmgr"
)

// Entry is a job or a task as it arrived, for a later supervisor to adopt. It lasts until nothing of the job is
// left, which may be after its attempt is forgotten. The built-in launcher cannot adopt, so it registers none.
type Entry struct {
	Name  string
	Start *agentproto.Start
	Task  bool

	Host, Cluster, ClusterDir string
	Grace                     time.Duration
	// DeviceCount is the host's number of GPUs, or 0 if that is not known.
	DeviceCount int
	Arrived     time.Time
	// GPUs are those that the host lists.
	GPUs []resmgr.GPU
}

// FoundGPUs reports whether the worker has identified the host's GPUs.
func (e *Entry) FoundGPUs() bool { return len(e.GPUs) > 0 && e.GPUs[0].UUID != "" }

// Progress is how far the job of an Entry has come. What it points to is replaced, never changed.
type Progress struct {
	Name    string
	Place   Place
	Setting jobfile.Setting
	Devices []int

	// Step counts the programs that are over. Launched says that the next one may have started.
	Step     int
	Launched bool
	// Started is when the command itself did.
	Started time.Time
	// End is set once the command has ended. PostExecEnds then replaces the limits.
	End          *agentproto.Finished
	PostExecEnds time.Time

	Limits agentproto.Limits
	Usage  agentproto.Usage
	// Spent is the CPU time of the programs that are over.
	Spent time.Duration
	// Suspended is what the controller wants, and Stopped what the program was last told.
	Suspended, Stopped bool
	// Controls are the latest, and Undo is the one that resumes the program once it is Stopped.
	Controls *agentproto.Controls
	Undo     agentproto.Control
	// ControlID names the program of a control's command that may be running.
	ControlID string
	// Ran is the run time before Since, when the job last started or resumed.
	Ran   time.Duration
	Since time.Time

	// Warned means that the warning of the present limits has been sent.
	Warned bool

	Verdict *Verdict
	// Signals are still to be sent, the first of them at NextSignal.
	Signals    []int
	NextSignal time.Time
	// SignalCode is the exit code of a job that was killed, and exited 0 or never ran.
	SignalCode int
}

// Place is where a job runs.
type Place struct {
	Home, WorkDir string
	// Notice says why, if that is not where it was submitted from.
	Notice string
}

// Verdict is why a job ends, if not simply by exiting.
type Verdict struct {
	Ending          agentproto.Ending
	Reason, Message string
}

// registered is an Entry with its latest Progress.
type registered struct {
	Entry    Entry
	Progress Progress
}

// Register records a job that may be adopted. If it fails, the job must not start.
func (j *Journal) Register(e Entry, p Progress) error {
	return j.add(record{Register: &registered{e, p}})
}

// Advance replaces the progress of a registered job.
func (j *Journal) Advance(p Progress) error { return j.add(record{Advance: &p}) }

// Unregister drops the entry of a job of which nothing is left.
func (j *Journal) Unregister(name string) error { return j.add(record{Unregister: name}) }

// Entries lists the registered jobs.
func (j *Journal) Entries() (entries []Entry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, r := range j.registered {
		entries = append(entries, r.Entry)
	}
	return entries
}

// Progress returns the latest of a registered job.
func (j *Journal) Progress(name string) Progress {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.registered[name].Progress
}
