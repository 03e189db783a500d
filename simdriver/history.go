package simdriver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/myxce/xce/sched"
)

// CauseUnrecorded stands for waiting that no round saw: before the recording began, in a gap, or across a restart.
const CauseUnrecorded sched.Cause = "unrecorded"

// ErrNoJob is wrapped by errors about a job that a recording never mentions.
var ErrNoJob = errors.New("not in the recording")

// History is what happened to one job or array element. Times are in Unix nanoseconds.
type History struct {
	Job sched.Job
	Ref sched.JobRef
	// Events are its changes of state, in order. There is at least one.
	Events []Event
	// Waits splits its time pending or suspended by reason, longest first.
	Waits []Wait
	// Until is the time of the recording's last round.
	Until int64
	// Warnings tell of gaps and torn frames.
	Warnings []string
}

// Event is a job's change of state.
type Event struct {
	Round, Now int64
	// State is LSF's, or UNKWN for a job that ended while nothing was recorded.
	State string
	// Detail is the allocation, the reason or the exit code.
	Detail string
}

// Wait is all the time that a job spent pending, or else suspended, for one reason.
type Wait struct {
	Reason    sched.Reason
	Suspended bool
	Duration  time.Duration
	// Holdup is all that kept the job waiting, of which Reason is the first. It is zero for CauseUnrecorded.
	// One Reason has a Wait for each set of hindrances that came with it.
	Holdup sched.Holdup
	// Summary is the explanation that held longest without a change.
	Summary string
	// Blockers held what the job needed, longest first. Where many did at once, only those that the
	// explanation names are counted.
	Blockers []Blocker

	summaryHeld time.Duration
}

// Blocker is a job that held what another needed.
type Blocker struct {
	sched.Holder
	// Duration is the part of the wait in which it did.
	Duration time.Duration
}

// JobHistory follows a whole recording to tell one job's history.
// For an array, index 0 stands for the last element, which waits longest.
func JobHistory(ctx context.Context, path string, job sched.JobRef, opts Options) (History, error) {
	r, err := OpenReplay(path, opts)
	if err != nil {
		return History{}, err
	}
	defer r.Close()
	h := historian{History: History{Ref: job}, blockers: map[blockerKey]int{}}
	for {
		step, err := r.Next()
		h.Warnings = append(h.Warnings, step.Warnings...)
		if errors.Is(err, io.EOF) {
			return h.finish()
		} else if err = cmp.Or(err, ctx.Err()); err != nil {
			return History{}, err
		}
		h.observe(r.core, step)
	}
}

// historian builds a History, one step at a time.
type historian struct {
	History
	// state is the job's after the latest step. If it waits, why has been the explanation from whySince on.
	state    string
	why      sched.Explanation
	holdup   sched.Holdup
	whySince int64
	// blockers maps to a place in a Wait's Blockers.
	blockers map[blockerKey]int
}

type blockerKey struct {
	wait int
	job  sched.JobRef
}

func isPending(state string) bool   { return state == "PEND" || state == "PSUSP" }
func isSuspended(state string) bool { return state == "SSUSP" || state == "USUSP" }
func isOver(state string) bool      { return state == "DONE" || state == "EXIT" || state == "UNKWN" }

func (h *historian) observe(core *sched.Core, step Step) {
	now := step.Input.Now
	if step.Restart {
		h.why = sched.Explanation{Reason: sched.Reason{Cause: CauseUnrecorded}}
	}
	h.spend(h.Until, now)
	h.Until = now
	status, present := h.find(core)
	if !present || isOver(status.State) {
		h.end(step, status.State)
		return
	}
	why := sched.Explanation{}
	if status.State != "RUN" {
		why, _ = core.Explain(h.Ref)
	}
	if why.Summary != h.why.Summary {
		h.whySince = now
	}
	first := h.state == ""
	h.Job, h.why, h.holdup = status.Job, why, core.Holdup(h.Ref)
	if first {
		h.arrive(step, status)
	}
	if status.State != h.state || first {
		h.enter(step, status)
	}
}

func (h *historian) find(core *sched.Core) (sched.JobStatus, bool) {
	status, present := core.Job(h.Ref)
	if present && h.Ref.Index == 0 && len(status.Job.Array) > 0 {
		for _, r := range status.Job.Array {
			h.Ref.Index = max(h.Ref.Index, r.Last-(r.Last-r.First)%r.Step)
		}
		return core.Job(h.Ref)
	}
	return status, present
}

// arrive accounts for the time from a job's submission to the step that first shows it.
func (h *historian) arrive(step Step, status sched.JobStatus) {
	if status.Job.Submitted == 0 {
		return
	}
	why, until := h.why, step.Input.Now
	if step.Checkpoint {
		h.why = sched.Explanation{Reason: sched.Reason{Cause: CauseUnrecorded}}
		until = cmp.Or(status.Started, until)
	}
	if step.Checkpoint || isPending(status.State) {
		h.state = "PEND"
		h.spend(status.Job.Submitted, until)
	}
	h.why = why
}

func (h *historian) enter(step Step, status sched.JobStatus) {
	event := Event{Round: step.Round, Now: step.Input.Now, State: status.State, Detail: h.why.Reason.String()}
	if status.State == "RUN" {
		event.Detail = status.Allocation.String()
		if step.Checkpoint {
			event.Now = status.Started
		}
	}
	for _, d := range step.Decisions {
		if d.Kind == sched.Preempt && d.Job == h.Ref && d.By.ID != 0 {
			event.Detail = "preempted by job " + d.By.String()
		}
	}
	h.state = status.State
	h.Events = append(h.Events, event)
}

// end notes the end of a job that is over or that the core has forgotten, unless that is known already.
func (h *historian) end(step Step, state string) {
	if h.state == "" {
		h.noteBriefJob(step)
	}
	if h.state == "" || isOver(h.state) {
		return
	}
	event := Event{Round: step.Round, Now: step.Input.Now, State: cmp.Or(state, "UNKWN"), Detail: "it ended while nothing was recorded"}
	for _, change := range step.Input.Changes {
		if f, ok := change.(sched.Finish); ok && (f.Job == h.Ref || f.Job == sched.JobRef{ID: h.Ref.ID}) {
			event.State, event.Detail = "EXIT", fmt.Sprintf("exit code %d", f.ExitCode)
			if f.Done {
				event.State, event.Detail = "DONE", ""
			}
		}
	}
	h.state = event.State
	h.Events = append(h.Events, event)
}

// noteBriefJob catches a job that was submitted and killed within one round.
func (h *historian) noteBriefJob(step Step) {
	for _, change := range step.Input.Changes {
		if job, ok := change.(sched.Job); ok && job.ID == h.Ref.ID && h.Ref.Index == 0 {
			h.Job, h.state = job, "PEND"
		}
	}
}

// spend adds the time between two instants to the present reason, if the job waits.
func (h *historian) spend(from, to int64) {
	d, suspended := time.Duration(to-from), isSuspended(h.state)
	if d <= 0 || !suspended && !isPending(h.state) {
		return
	}
	holdup := h.holdup
	if h.why.Reason.Cause == CauseUnrecorded {
		holdup = sched.Holdup{}
	}
	i := slices.IndexFunc(h.Waits, func(w Wait) bool {
		return w.Reason == h.why.Reason && w.Suspended == suspended && w.Holdup.String() == holdup.String()
	})
	if i < 0 {
		i = len(h.Waits)
		h.Waits = append(h.Waits, Wait{Reason: h.why.Reason, Suspended: suspended, Holdup: holdup})
	}
	w := &h.Waits[i]
	w.Duration += d
	if held := time.Duration(to - h.whySince); held >= w.summaryHeld {
		w.Summary, w.summaryHeld = h.why.Summary, held
	}
	for _, holder := range h.why.Holders {
		key := blockerKey{i, holder.Job}
		if _, known := h.blockers[key]; !known {
			h.blockers[key] = len(w.Blockers)
			w.Blockers = append(w.Blockers, Blocker{Holder: holder})
		}
		w.Blockers[h.blockers[key]].Duration += d
	}
}

func (h *historian) finish() (History, error) {
	if len(h.Events) == 0 {
		return History{}, fmt.Errorf("job %s is %w", h.Ref, ErrNoJob)
	}
	slices.SortStableFunc(h.Waits, func(a, b Wait) int { return cmp.Compare(b.Duration, a.Duration) })
	for i, w := range h.Waits {
		h.Waits[i].summaryHeld = 0
		slices.SortStableFunc(w.Blockers, func(a, b Blocker) int { return cmp.Compare(b.Duration, a.Duration) })
	}
	return h.History, nil
}
