package state

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/sched"
)

// MaxPreExecFailures is how often a job's pre-exec command may fail before the job ends.
const MaxPreExecFailures = 5

// Decide carries out a round's decisions. Other commands may have come between the round and this one, so each
// is checked again, and the scheduler is corrected where the changes already on their way would not do it.
type Decide struct {
	Now       int64
	Decisions []sched.Decision
	// Heeded is how many of the state's Modifications the round knew of.
	Heeded int64
	// Overrides is as in Heard. It affects only what the leader's scheduler is told, so it needs no feature level.
	Overrides int64
}

func (c Decide) apply(s *State) Result {
	s.Clock = max(s.Clock, c.Now)
	s.unheard.forget(c.Overrides)
	for _, d := range c.Decisions {
		switch e := s.draft(d.Job); {
		case d.Kind == sched.Dispatch && e == nil:
			s.correctEnded(d.Job)
		case d.Kind == sched.Dispatch:
			e.dispatch(c, d.Allocation)
		case e != nil && e.Phase == active:
			e.obey(c.Now, d)
			e.confirm()
		}
	}
	return Result{}
}

// correctEnded is needed because the kill of a whole array spares the elements that the scheduler has started.
func (s *State) correctEnded(ref sched.JobRef) {
	if ref.Index != 0 {
		s.tell(sched.Finish{Job: ref, ExitCode: exitKilledWaiting})
	}
}

func (e *draft) dispatch(by Decide, allocation sched.Allocation) {
	s := e.s
	if e.Phase == active {
		s.tell(e.running(e.job))
		return
	}
	e.Allocation = allocation
	outdated := e.job.extra.Modification > by.Heeded
	overtaken := s.clashes(allocation, func(el *Element) bool { return el.Forced })
	if outdated || overtaken || e.Stopped || len(allocation.Hosts) == 0 || slices.ContainsFunc(allocation.Hosts, s.takesNoJobs) {
		s.tell(sched.Requeue{Job: e.Ref()})
		return
	}
	e.begin(by.Now)
	e.confirm()
	e.save(OrderStart, "dispatched to "+e.describeHosts())
}

// begin starts a new attempt on e.Allocation.
func (e *draft) begin(now int64) {
	e.openTab()
	e.Phase, e.Started, e.Since, e.Settings = active, now, now, len(e.job.extra.Earlier)
	e.Attempt++
}

func (el *Element) describeHosts() string {
	if others := len(el.Allocation.Hosts) - 1; others > 0 {
		return el.host() + " and " + strconv.Itoa(others) + " more"
	}
	return el.host()
}

func (s *State) takesNoJobs(p sched.Placement) bool {
	h := s.host(p.Host)
	return h == nil || h.Silent || h.Closed || h.Locked || s.isStopping(p.Host)
}

// confirm says how a decision came out, where the scheduler may have come to believe otherwise. It has forgotten
// one that dates from before a job ended and was requeued, and a stop and a resumption that overtook one have
// left it thinking that the job is suspended.
func (e *draft) confirm() {
	if e.job.extra.Revived || e.s.unheard.has(e.Ref()) {
		e.s.tell(e.running(e.job))
	}
}

func (e *draft) obey(now int64, d sched.Decision) {
	switch {
	case d.Kind == sched.Preempt && e.Forced:
		e.s.tell(e.running(e.job)) // The round took it for an attempt of its own.
	case d.Kind == sched.Preempt && d.Requeue:
		order := NoOrder
		e.Evicted = true
		if e.Fate == undecided {
			order = OrderKill
			e.Fate, e.Reason, e.Message = fateYield, "TERM_PREEMPT", "requeued to make way for job "+d.By.String()
		}
		e.setSuspension(now, sched.CausePreempted, e.Stopped)
		e.save(order, "preempted by job "+d.By.String())
	case d.Kind == sched.Preempt:
		e.save(e.setSuspension(now, sched.CausePreempted, e.Stopped), "preempted by job "+d.By.String())
	case d.Kind == sched.Suspend:
		e.save(e.setSuspension(now, d.Reason.Cause, e.Stopped), "suspended: "+d.Reason.String())
	case d.Kind == sched.Resume && e.Suspended != "":
		e.save(e.setSuspension(now, "", e.Stopped), "resumed")
	}
}

// Finish is a host's report that an attempt has ended.
type Finish struct {
	Host   string
	Report Report
}

func (c Finish) apply(s *State) Result {
	f := c.Report.Finished
	e := s.draft(f.Attempt.Job)
	if e == nil || e.Phase != active || e.Attempt != f.Attempt.Number || e.host() != c.Host {
		return Result{}
	}
	e.CPUTime, e.PeakMemory, e.run = f.CPUTime, f.PeakMemory, e.reportedRun(f)
	if !f.Ended.IsZero() {
		// The host's clock may be off.
		e.Ended = min(max(f.Ended.UnixNano(), e.Started), s.Clock)
	}
	e.conclude(c.Report)
	return Result{}
}

// conclude ends or requeues an element whose attempt is over.
func (e *draft) conclude(r Report) {
	f := r.Finished
	if f.Ending == agentproto.PreExecFailed && !f.Blameless {
		e.PreExecFailures++
	}
	switch {
	case e.Fate == fateDone:
		e.end(NoOrder, true, 0, e.Message)
	case e.Fate == fateExit:
		e.end(NoOrder, false, cmp.Or(f.ExitCode, exitKilled), e.Message)
	case e.Fate == fateRequeue, e.Fate == fateRequeueHeld, e.Fate == fateYield && f.Ending != agentproto.Exited:
		e.requeue(e.Message)
	case f.Ending == agentproto.PreExecFailed && (f.Blameless || e.PreExecFailures < MaxPreExecFailures):
		e.requeue("requeued: " + cmp.Or(f.Message, "its pre-exec command failed"))
	case f.Ending == agentproto.Lost && (r.Rerun || e.job.shared().Submission.Rerunnable):
		e.requeue("requeued: lost on " + e.host())
	case f.Ending == agentproto.Exited && r.Requeue:
		if r.AvoidHost {
			e.avoidHost()
		}
		e.requeueForExit(r)
	default:
		e.endAsReported(f)
	}
}

func (e *draft) endAsReported(f agentproto.Finished) {
	e.Reason, e.Message = f.Reason, f.Message
	if f.Ending == agentproto.Exited && f.ExitCode == 0 {
		e.end(NoOrder, true, 0, "done")
		return
	}
	code := cmp.Or(f.ExitCode, exitLost)
	text := fmt.Sprintf("exited with code %d", code)
	if f.Message != "" {
		text += ": " + f.Message
	}
	e.end(NoOrder, false, code, text)
}

func (e *draft) avoidHost() {
	if slices.Contains(e.job.extra.AvoidHosts, e.host()) {
		return
	}
	old := e.job
	e.job = e.s.noteCohort(old, old.edited(func(x *extra) {
		x.AvoidHosts = append(slices.Clip(x.AvoidHosts), e.host())
		x.Revision++
	}))
	e.s.putJob(old, e.job)
	e.s.tell(e.s.modifyChange(e.job))
}
