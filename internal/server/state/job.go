package state

import (
	"cmp"
	"strings"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// Spec is a job as it was accepted.
type Spec struct {
	// Submission has its queue, slots and run limit settled. Its Requirements and MemoryLimit are not read.
	Submission wire.Submission
	User       agentproto.User
	SubmitHost string
	// Requirement is the merged requirement, with memory in MB. MemoryLimit is in bytes.
	Requirement string
	MemoryLimit int64
	// AvoidHosts grows as attempts end with Report.AvoidHost.
	AvoidHosts []string
}

// Sched returns what the scheduler needs to know of s, but for the id, the time of submission and the rank.
func (s *Spec) Sched() sched.Job {
	sub := &s.Submission
	job := sched.Job{
		Name: sub.Name, User: s.User.Name, Queue: sub.Queue, Project: sub.Project,
		Slots: max(sub.Slots, 1), MaxSlots: sub.MaxSlots,
		Requirement: s.Requirement, Hosts: sub.Hosts, AvoidHosts: s.AvoidHosts,
		RunLimit: sub.RunLimit, Exclusive: sub.Exclusive, Held: sub.Held, Priority: sub.Priority,
		Dependency: sub.Dependency, Array: sub.Array, Throttle: sub.Throttle,
	}
	if !sub.Begin.IsZero() {
		job.Begin = sub.Begin.UnixNano()
	}
	return job
}

// Job is one job or array element, at one moment. It never changes, and is cheap to copy and to keep.
// Do not alter the slices that its methods return.
type Job struct {
	Ref   sched.JobRef
	State wire.State

	job     *job
	element *Element
}

// User returns the submitter's name.
func (j Job) User() string { return j.job.user() }

// Name returns the job's name, without an index.
func (j Job) Name() string { return j.job.name }

// Queue returns the job's queue.
func (j Job) Queue() string { return j.job.queue() }

// Project returns the job's project.
func (j Job) Project() string { return j.job.shared().Submission.Project }

// Allocation returns what the job holds, or held when it ended.
func (j Job) Allocation() sched.Allocation { return j.element.Allocation }

// Host returns the host on which the latest attempt's command runs or ran, or "" while the job waits.
func (j Job) Host() string { return j.element.host() }

// Attempt returns the latest dispatch. Its number is 0 before the first.
func (j Job) Attempt() agentproto.Attempt {
	return agentproto.Attempt{Job: j.Ref, Number: j.element.Attempt}
}

// Ended returns when the job ended, or the zero time.
func (j Job) Ended() time.Time { return timeOf(j.element.Ended) }

// Suspended reports whether the job's processes should be stopped.
func (j Job) Suspended() bool { return j.element.suspended() }

// Cause returns why the job is suspended, or "".
func (j Job) Cause() sched.Cause { return j.element.Suspended }

// StateOnHost returns the state that the job would have if its host were not silent.
func (j Job) StateOnHost() wire.State { return j.element.state(false) }

// Rank returns the job's place in its queue, as in sched.Job.
func (j Job) Rank() int64 { return j.job.rank() }

// Kill returns the order that ends the attempt, if it is being killed, requeued or evicted.
func (j Job) Kill() (agentproto.Kill, bool) {
	el := j.element
	return agentproto.Kill{Attempt: j.Attempt(), Reason: el.Reason, Message: el.Message}, el.Phase == active && el.Fate != undecided
}

// Spec returns the job's description, without its environment. Its dependency names jobs by id.
func (j Job) Spec() Spec { return j.job.spec() }

// Env returns the job's environment. Like its script, it is freed some days after the job ends.
func (j Job) Env() []string { return splitEnv(j.job.env.text()) }

// Info returns the job as users see it, without PendReason. Command is filled, so clear it for strangers.
func (j Job) Info(withHistory bool) wire.Job {
	shared, sub, el := j.job.shared(), &j.job.shared().Submission, j.element
	info := wire.Job{
		ID: j.Ref.ID, Index: j.Ref.Index, State: j.State,
		Name: j.job.name, Description: sub.Description, User: shared.User.Name, Queue: sub.Queue, Project: sub.Project,
		SubmitHost: shared.SubmitHost, Dir: sub.Dir, SubmitDir: sub.SubmitDir,
		Stdin: sub.Stdin, Stdout: j.job.stdout, Stderr: j.job.stderr,
		Requirement: shared.Requirement, Dependency: j.job.extra.Dependency, Command: j.command(),
		UserGroup: sub.UserGroup, AskedHosts: sub.Hosts, Begin: sub.Begin, Deadline: sub.Deadline,
		Exclusive: sub.Exclusive, Rerunnable: sub.Rerunnable, Interactive: sub.Interactive,
		Slots: max(sub.Slots, 1), MaxSlots: sub.MaxSlots, Priority: sub.Priority,
		Allocation: el.Allocation, Attempt: el.Attempt,
		Submitted: timeOf(j.job.submitted), Started: timeOf(el.Started), Ended: timeOf(el.Ended),
		RunLimit: sub.RunLimit, CPULimit: sub.CPULimit, CPUTime: el.CPUTime,
		MemoryLimit: shared.MemoryLimit, PeakMemory: el.PeakMemory,
	}
	if el.Phase == ended {
		info.ExitCode, info.ExitReason, info.ExitMessage = el.ExitCode, el.Reason, el.Message
	}
	if withHistory {
		info.History = j.history()
	}
	return info
}

// maxShownScript is the most of a script that stands in for a job's command.
const maxShownScript = 512

func (j Job) command() string {
	script := j.job.script.text()
	if j.job.command != "" || len(script) <= maxShownScript {
		return cmp.Or(j.job.command, script)
	}
	script = script[:maxShownScript]
	if end := strings.LastIndexByte(script, '\n'); end > 0 {
		return script[:end]
	}
	return strings.ToValidUTF8(script, "")
}

func (j Job) history() []wire.JobEvent {
	text := "submitted"
	if host := j.job.shared().SubmitHost; host != "" {
		text += " from " + host
	}
	history := []wire.JobEvent{{Time: timeOf(j.job.submitted), State: wire.Pending, Text: text}}
	for _, e := range j.element.History {
		history = append(history, wire.JobEvent{Time: timeOf(e.Time), State: e.State, Text: e.Text})
	}
	return history
}

func timeOf(nanos int64) time.Time {
	if nanos == 0 {
		return time.Time{}
	}
	return time.Unix(0, nanos)
}
