package wire

import (
	"time"

	"github.com/myxce/xce/sched"
)

// State is a job's state, in LSF's words.
type State string

// The states of a job.
const (
	Pending         State = "PEND"
	Held            State = "PSUSP"
	Running         State = "RUN"
	SystemSuspended State = "SSUSP"
	UserSuspended   State = "USUSP"
	Unknown         State = "UNKWN" // its host is silent
	Zombie          State = "ZOMBI" // killed while its host is silent
	Done            State = "DONE"
	Exited          State = "EXIT"
)

// Ended reports whether s is DONE or EXIT.
func (s State) Ended() bool { return s == Done || s == Exited }

// Submission asks for a job or an array. Only Command or Script is required.
// It inherits nothing from the calling process, so set Dir and Env.
type Submission struct {
	// Command is a line for sh. Script is the text of a file, run by its #! line or else by sh.
	Command, Script string
	// Env holds NAME=value entries. Dir is the working directory, and SubmitDir the one submitted from.
	Env            []string
	Dir, SubmitDir string
	// Umask is 022 if it is 0. For a mask of 0, give EmptyUmask.
	Umask int
	// Stdout and Stderr may hold %J and %I. They are appended to, unless the Truncate fields say otherwise.
	Stdin, Stdout, Stderr          string
	TruncateStdout, TruncateStderr bool
	// NoReport leaves the job report out of Stdout.
	NoReport          bool
	LoginShell        string
	PreExec, PostExec string
	// Interactive joins the job's streams to the client's, and Terminal does so through a terminal.
	Interactive, Terminal bool

	Name, Description, Queue, Project, UserGroup string
	Array                                        []sched.Range
	Throttle                                     int
	// Slots is the least number of slots, 1 if it is 0. MaxSlots, if greater, is the most.
	Slots, MaxSlots int
	// Requirements are merged. Their bare memory numbers are in the cluster's memory unit.
	Requirements []string
	Hosts        []string
	Exclusive    bool
	Held         bool
	Rerunnable   bool
	Priority     int
	Dependency   string
	// Begin is the earliest start. At Deadline the job is killed.
	Begin, Deadline    time.Time
	RunLimit, CPULimit time.Duration
	// MemoryLimit is for the whole job: "4GB", or a bare number in the cluster's memory unit.
	MemoryLimit string

	// Nodes asks for this many whole hosts, and GPUs for devices. Requirements win where they speak of the same.
	Nodes int
	GPUs  GPUs

	// Hooks names esub scripts to run after the site's mandatory ones, as in "fluent mpi(intel,4)". It is not kept.
	Hooks string

	Labels Labels
	// Options may be nil.
	Options *Options
	// Reservation names the advance reservation to run in.
	Reservation string
}

// GPUs asks for Count devices on each host or, with PerSlot, for each slot.
type GPUs struct {
	Count   int
	PerSlot bool
	// Settings are as in a requirement's gpu[], such as "gmodel=A100:gmem=10G:mode=shared".
	Settings string
}

// Labels are attributes that XCE keeps, shows and passes to the job. Later releases may add more.
type Labels struct {
	// JobGroup is a path such as "/chip/regress".
	JobGroup string
	// Application names an application profile. A cluster that has none drops it, with a warning.
	Application string
}

// EmptyUmask is the Submission.Umask that lets a job make files which anyone may write.
const EmptyUmask = -1

// Receipt says that a submission is on disk.
type Receipt struct {
	ID    int64
	Queue string
	// Warnings name what was ignored, or why the job may never start.
	Warnings []string
	// Forecast is filled only on request.
	Forecast *Forecast
}

// Job is the state of a job, or of one element of an array.
type Job struct {
	ID                                             int64
	Index                                          int
	Name, Description, User, Queue, Project        string
	State                                          State
	SubmitHost, Dir, SubmitDir                     string
	Stdin, Stdout, Stderr, Requirement, Dependency string
	// Command is empty unless the owner or an admin asks. They also see its first line as the Name of a job that has none.
	Command         string
	UserGroup       string
	Labels          Labels
	Slots, MaxSlots int
	Priority        int
	// EffectiveRequirement is Requirement merged with what the queue and the application profile now require.
	// It is empty where they add nothing, and in events.
	EffectiveRequirement string
	// Reservation is the advance reservation that the job names.
	Reservation string
	// AskedHosts are the hosts and groups that the submission named.
	AskedHosts                         []string
	Exclusive, Rerunnable, Interactive bool
	Begin, Deadline                    time.Time
	Allocation                         sched.Allocation
	// Attempt counts dispatches.
	Attempt int
	// PendReason is one line for people, and Reason the same for programs, for a job that waits or is suspended.
	PendReason string
	Reason     sched.Reason
	// ExitCode is 128 plus the signal for a job that a signal ended.
	ExitCode int
	// ExitReason is LSF's name for why XCE ended the job, such as TERM_MEMLIMIT, and ExitMessage explains it.
	ExitReason, ExitMessage     string
	Submitted, Started, Ended   time.Time
	RunLimit, CPULimit, CPUTime time.Duration
	// MemoryLimit and PeakMemory are in bytes.
	MemoryLimit, PeakMemory int64
	// Memory is what a job that has started holds now, in bytes, with its tasks. It is 0 if that is not known.
	Memory int64
	// Total is for all the attempts of a job that has ended, where Started, CPUTime and PeakMemory are the last one's.
	Total Totals
	// Options is nil for most jobs. Its sizes have units.
	Options *Options
	// History is filled only on request.
	History []JobEvent
	// Forecast is filled only on request, for a job that waits.
	Forecast *Forecast
	// JobSets is filled only on request. It has the sets that Dependency names, and their parts, but for those that an
	// earlier job of the same page has.
	JobSets []sched.JobSet `json:",omitempty"`
}

// Ref returns the job's id and index.
func (j Job) Ref() sched.JobRef { return sched.JobRef{ID: j.ID, Index: j.Index} }

// JobEvent is one step in a job's history.
type JobEvent struct {
	Time time.Time
	// State is the job's state after the event.
	State State
	// Text says what happened, such as "dispatched to h1".
	Text string
}

// Filter selects jobs and array elements. An empty field selects all.
type Filter struct {
	// Jobs are found by id, however long ago they ended. Index 0 of an array means each element.
	Jobs                 []sched.JobRef
	User, Queue, Project string
	// Host is one of the hosts that the job holds or held.
	Host string
	// Name may hold *, which stands for any text.
	Name string
	// Search is text to find in the id, name, user, queue or project, in either case.
	Search string
	States []State
	// Ended admits DONE and EXIT jobs, which are otherwise left out unless Jobs or States names them.
	Ended bool
	// EndedSince leaves out jobs that ended earlier, and EndedBefore, if set, those that ended then or later.
	// An older controller ignores EndedBefore.
	EndedSince, EndedBefore time.Time
	// SubmittedSince and SubmittedBefore do the same by the time of submission, and StartedSince and StartedBefore by
	// that of the latest dispatch, without which they leave a job out. An older controller ignores all four.
	SubmittedSince, SubmittedBefore time.Time
	StartedSince, StartedBefore     time.Time
	// Brief makes a listing much faster, and fills only ID, Index, State, User, Allocation.Hosts, Labels.JobGroup and
	// Labels.Application. An older controller fills all.
	Brief bool
	// History fills Job.History.
	History bool
	// Public leaves out what only a job's owner and the admins may see, whoever asks.
	Public bool
	// Forecast fills Job.Forecast, which may take some seconds. An older controller leaves it nil.
	Forecast bool
	// JobSets fills Job.JobSets, and has Job.Dependency refer to them where it would show only a name.
	JobSets bool
}

// Page is part of a listing, in order of id and index.
type Page struct {
	Jobs []Job
	// Next is where the next page starts after, or zero on the last page. A page before the last may be short.
	Next sched.JobRef
}

// Verb is something that can be done to a job.
type Verb string

// The verbs.
const (
	Kill    Verb = "kill"
	Signal  Verb = "signal"
	Stop    Verb = "stop"
	Resume  Verb = "resume"
	Requeue Verb = "requeue"
	// Top and Bottom move a job among the waiting jobs of its queue.
	Top    Verb = "top"
	Bottom Verb = "bottom"
)

// Action is a Verb with its options.
type Action struct {
	Verb Verb
	// Signal is the signal's number on Linux, for the verb Signal.
	Signal int
	// Force makes Kill end the job at once, without waiting for its host.
	Force bool
	// AsDone makes Kill end a running job as DONE.
	AsDone bool
	// Hold makes Requeue leave the job in PSUSP.
	Hold bool
	// IfEnded makes Requeue refuse a job or an element that has not ended, and IfStarted one that has, should that have
	// changed since it was chosen. A cluster below feature level 2 ignores both.
	IfEnded, IfStarted bool
}

// Result is the outcome of an Action for one job.
type Result struct {
	Job sched.JobRef
	// Err is nil if the action was taken.
	Err *Error
}

// Modification changes a job that has not ended.
type Modification struct {
	// Fields names the fields of To that replace the job's, such as "Queue", "RunLimit" and "Labels.JobGroup".
	// A zero value in To clears the setting, so that any default applies. The manual's page on jobs says who may change what.
	Fields []string
	To     Submission
}
