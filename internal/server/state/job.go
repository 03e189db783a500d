package state

import (
	"cmp"
	"strings"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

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

// Labels returns the job's labels.
func (j Job) Labels() wire.Labels { return j.job.shared().Submission.Labels }

// Options returns nil for a job that has none.
func (j Job) Options() *wire.Options { return j.job.shared().Submission.Options }

// Reservation returns the name of the advance reservation that the job asks for, or "".
func (j Job) Reservation() string { return j.job.shared().Submission.Reservation }

// Started returns the time of the latest attempt's dispatch, or the zero time.
func (j Job) Started() time.Time { return timeOf(j.element.Started) }

// IsEnding reports whether the attempt is being killed for good.
func (j Job) IsEnding() bool { return j.element.killed() }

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

// Since returns the time of the dispatch, or of the latest suspension or resumption.
func (j Job) Since() time.Time { return timeOf(j.element.Since) }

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

// Spec returns the job as it applies to this element, without its environment. Its dependency names jobs by id.
func (j Job) Spec() Spec { return j.job.specOf(j.element) }

// NextSpec is Spec for an attempt that has yet to start.
func (j Job) NextSpec() Spec { return j.job.spec() }

// Limits returns the order that gives the attempt's host its limits.
func (j Job) Limits() agentproto.Limits {
	spec := j.Spec()
	sub := &spec.Submission
	return agentproto.Limits{
		Attempt: j.Attempt(), RunLimit: sub.RunLimit, CPULimit: sub.CPULimit, MemoryLimit: spec.MemoryLimit, Deadline: sub.Deadline,
	}
}

// MayRequeue reports whether the job might wait again after a report of its attempt's end.
func (j Job) MayRequeue(r Report) bool {
	el, ending := j.element, r.Finished.Ending
	return el.Phase == active && !el.killed() &&
		(el.Fate != undecided || r.Requeue || ending == agentproto.PreExecFailed || ending == agentproto.Lost)
}

// Env returns the job's environment. Like its script, it is freed some days after the job ends.
func (j Job) Env() []string { return j.job.environment() }

// Info returns the job as users see it, without PendReason. Command is filled, so clear it for strangers.
func (j Job) Info(withHistory bool) wire.Job {
	spec, el := j.Spec(), j.element
	sub := &spec.Submission
	info := wire.Job{
		ID: j.Ref.ID, Index: j.Ref.Index, State: j.State,
		Name: sub.Name, Description: sub.Description, User: spec.User.Name, Queue: sub.Queue, Project: sub.Project,
		SubmitHost: spec.SubmitHost, Dir: sub.Dir, SubmitDir: sub.SubmitDir,
		Stdin: sub.Stdin, Stdout: sub.Stdout, Stderr: sub.Stderr,
		Requirement: spec.Requirement, Dependency: sched.ShowDependency(sub.Dependency), Command: shownCommand(sub),
		UserGroup: sub.UserGroup, Labels: sub.Labels, AskedHosts: sub.Hosts, Begin: sub.Begin, Deadline: sub.Deadline,
		Exclusive: sub.Exclusive, Rerunnable: sub.Rerunnable, Interactive: sub.Interactive, Reservation: sub.Reservation,
		Slots: max(sub.Slots, 1), MaxSlots: sub.MaxSlots, Priority: sub.Priority,
		Allocation: el.Allocation, Attempt: el.Attempt,
		Submitted: timeOf(j.job.submitted), Started: timeOf(el.Started), Ended: timeOf(el.Ended),
		RunLimit: sub.RunLimit, CPULimit: sub.CPULimit, CPUTime: el.CPUTime,
		MemoryLimit: spec.MemoryLimit, PeakMemory: el.PeakMemory, Options: sub.Options,
	}
	if el.Phase == ended {
		info.ExitCode, info.ExitReason, info.ExitMessage = el.ExitCode, el.Reason, el.Message
		info.Total = j.job.totals(el, el.Ended)
	}
	if withHistory {
		info.History = j.history()
	}
	return info
}

// maxShownScript is the most of a script that stands in for a job's command.
const maxShownScript = 512

func shownCommand(sub *wire.Submission) string {
	script := sub.Script
	if sub.Command != "" || len(script) <= maxShownScript {
		return cmp.Or(sub.Command, script)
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

func nanosOf(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixNano()
}

func timeOf(nanos int64) time.Time {
	if nanos == 0 {
		return time.Time{}
	}
	return time.Unix(0, nanos)
}
