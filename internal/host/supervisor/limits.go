//go:build linux

package supervisor

import (
	"fmt"
	"syscall"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/textui"
)

const (
	// sampleInterval is how often a job is measured while it is young or has a limit on memory or CPU time.
	// Any other is measured every slowSampleInterval.
	sampleInterval     = 100 * time.Millisecond
	slowSampleInterval = time.Second
)

// setLimits replaces the limits of a job that is not yet being killed. A task has no limits on time but its job's.
func (j *job) setLimits(limits agentproto.Limits) {
	if j.Task {
		limits.RunLimit, limits.Deadline = 0, time.Time{}
	}
	if j.Verdict != nil || limits.Equal(j.Limits) {
		return
	}
	j.Warned = j.Warned && limits.RunLimit == j.Limits.RunLimit && limits.Deadline.Equal(j.Limits.Deadline)
	j.Limits, j.limitsChanged, j.nextSample = limits, true, time.Now()
	j.save()
}

// enforce does whatever is due, and sets the alarm for the next thing that will be.
func (j *job) enforce() {
	now := time.Now()
	if !now.Before(j.nextSample) {
		j.sample(now)
	}
	j.applySuspension()
	if j.limitsChanged && j.process != nil && j.Verdict == nil {
		j.limitsChanged = j.complain("cannot change a job's limits", j.process.SetLimits(j.Limits))
	}
	next := j.nextSample
	if !j.stopAt.IsZero() && j.stopAt.Before(next) {
		next = j.stopAt
	}
	due := func(t time.Time) bool {
		if !t.IsZero() && t.Before(next) {
			next = t
		}
		return !t.IsZero() && !now.Before(t)
	}
	switch {
	case j.Verdict != nil:
		if len(j.Signals) > 0 && j.process != nil && j.control == nil && due(j.NextSignal) {
			j.escalate()
		}
	case j.End != nil:
		if due(j.PostExecEnds) {
			j.terminate(verdict{}, syscall.SIGKILL)
		}
	case due(j.runLimitEnds()):
		j.exceed(agentproto.ReasonRunLimit, "its run limit of "+textui.Duration(j.Limits.RunLimit), syscall.SIGUSR2, syscall.SIGKILL)
	case due(j.Limits.Deadline):
		j.exceed(agentproto.ReasonDeadline, "its deadline of "+j.Limits.Deadline.Format(time.DateTime), syscall.SIGUSR2, syscall.SIGKILL)
	case due(j.warningDue()):
		j.warn()
	}
	j.alarm.Reset(next.Sub(now))
}

// runLimitEnds is zero if the job is not nearing a run limit.
func (j *job) runLimitEnds() time.Time {
	left := j.Limits.RunLimit - j.Ran
	if j.Limits.RunLimit <= 0 || j.Suspended && left > 0 {
		return time.Time{}
	}
	return j.Since.Add(left)
}

func (j *job) exceed(reason, limit string, signals ...syscall.Signal) {
	if j.Verdict != nil || j.End != nil {
		return
	}
	if t := j.tally.Load(); t != nil && j.Task {
		t.noteOverrun(reason)
	}
	j.terminate(verdict{agentproto.Killed, reason, "the job was killed on reaching " + limit}, signals...)
}

func (j *job) exceedCPULimit() {
	j.exceed(agentproto.ReasonCPULimit, "its CPU time limit of "+textui.Duration(j.Limits.CPULimit), syscall.SIGXCPU, syscall.SIGKILL)
}

func (j *job) exceedMemoryLimit() {
	j.exceed(agentproto.ReasonMemoryLimit, "its memory limit", killSequence...)
}

func memoryMessage(limit, peak int64) string {
	return fmt.Sprintf("the job was killed on reaching its memory limit of %s, with a peak of %s", textui.Bytes(limit), textui.Bytes(peak))
}

// blameHost gives the verdict on a job that failed after a host's OOM killer had ended one of its processes.
func (j *job) blameHost(host string) {
	if t := j.tally.Load(); t != nil {
		t.noteOutOfMemory(host)
	}
	j.terminate(verdict{agentproto.Exited, agentproto.ReasonSignal, "host " + host + " ran out of memory, and its OOM killer ended a process of the job"})
}

func (j *job) sample(now time.Time) {
	j.nextSample = now.Add(sampleInterval)
	if j.process == nil {
		return
	}
	if j.Limits.MemoryLimit == 0 && j.Limits.CPULimit == 0 && now.Sub(j.entry.Arrived) > slowSampleInterval {
		j.nextSample = now.Add(slowSampleInterval)
	}
	reading, err := j.process.Usage()
	if j.complain("cannot measure a job", err) {
		return
	}
	j.Usage.Memory = reading.Memory
	j.measure(reading)
	if j.needsCensus() {
		j.enforceCensus(reading.Memory)
	}
	if limit := j.Limits.CPULimit; limit > 0 && j.Usage.CPUTime >= limit {
		j.exceedCPULimit()
	}
	j.enforceTally()
	usage := j.Usage
	usage.Attempt = j.Attempt
	j.published.Store(&usage)
}

// measure takes in a reading of the present step.
func (j *job) measure(reading Usage) {
	limit := j.Limits.MemoryLimit
	j.Usage.CPUTime = max(j.Usage.CPUTime, j.Spent+reading.CPUTime)
	j.Usage.PeakMemory = max(j.Usage.PeakMemory, reading.Memory, reading.PeakMemory)
	if limit > 0 && (reading.OutOfMemory || reading.Memory > limit) {
		j.Usage.PeakMemory = max(j.Usage.PeakMemory, limit)
		j.exceedMemoryLimit()
	}
}
