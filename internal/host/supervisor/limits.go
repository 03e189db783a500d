//go:build linux

package supervisor

import (
	"fmt"
	"syscall"
	"time"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/textui"
)

const (
	// sampleInterval is how often a job is measured while it is young or has a limit on memory or CPU time.
	// Any other is measured every slowSampleInterval.
	sampleInterval     = 100 * time.Millisecond
	slowSampleInterval = time.Second
)

// limits is the part of a job that measures it and ends it.
type limits struct {
	alarm      *time.Timer
	nextSample time.Time
	usage      agentproto.Usage
	// reaped is the CPU time of the commands that have been waited for.
	reaped time.Duration

	suspended bool
	// ran is the run time before since, when the job last started or resumed.
	ran   time.Duration
	since time.Time
	// postExecEnds is set once the command has ended, and replaces the job's limits.
	postExecEnds time.Time

	verdict *verdict
	// signals are still to be sent, the first of them at nextSignal.
	signals    []syscall.Signal
	nextSignal time.Time
	// signalCode is the exit code of a job that was killed, and exited 0 or never ran.
	signalCode int
}

// enforce does whatever is due, and sets the alarm for the next thing that will be.
func (j *job) enforce() {
	now := time.Now()
	if !now.Before(j.nextSample) {
		j.sample(now)
	}
	next := j.nextSample
	due := func(t time.Time) bool {
		if !t.IsZero() && t.Before(next) {
			next = t
		}
		return !t.IsZero() && !now.Before(t)
	}
	switch {
	case j.verdict != nil:
		if len(j.signals) > 0 && due(j.nextSignal) {
			j.escalate()
		}
	case !j.postExecEnds.IsZero():
		if due(j.postExecEnds) {
			j.terminate(verdict{}, syscall.SIGKILL)
		}
	case j.RunLimit > 0 && !j.suspended && due(j.since.Add(j.RunLimit-j.ran)):
		j.exceed(agentproto.ReasonRunLimit, "its run limit of "+textui.Duration(j.RunLimit), syscall.SIGUSR2, syscall.SIGKILL)
	case due(j.Deadline):
		j.exceed(agentproto.ReasonDeadline, "its deadline of "+j.Deadline.Format(time.DateTime), syscall.SIGUSR2, syscall.SIGKILL)
	}
	j.alarm.Reset(next.Sub(now))
}

func (j *job) exceed(reason, limit string, signals ...syscall.Signal) {
	if j.verdict == nil && j.postExecEnds.IsZero() {
		j.terminate(verdict{agentproto.Killed, reason, "the job was killed on reaching " + limit}, signals...)
	}
}

func memoryMessage(limit, peak int64) string {
	return fmt.Sprintf("the job was killed on reaching its memory limit of %s, with a peak of %s", textui.Bytes(limit), textui.Bytes(peak))
}

func (j *job) sample(now time.Time) {
	j.nextSample = now.Add(sampleInterval)
	if j.pid == 0 {
		return
	}
	if j.MemoryLimit == 0 && j.CPULimit == 0 && now.Sub(j.arrived) > slowSampleInterval {
		j.nextSample = now.Add(slowSampleInterval)
	}
	j.usage.Memory = j.group.Memory()
	j.measure(j.group.Usage(), j.usage.Memory)
	if j.CPULimit > 0 && j.usage.CPUTime >= j.CPULimit {
		j.exceed(agentproto.ReasonCPULimit, "its CPU time limit of "+textui.Duration(j.CPULimit), syscall.SIGXCPU, syscall.SIGKILL)
	}
	usage := j.usage
	usage.Attempt = j.Attempt
	j.published.Store(&usage)
}

// measure takes in a reading of the group, and an amount of memory that the job surely held.
func (j *job) measure(group contain.Usage, held int64) {
	if group.OutOfMemory {
		held = max(held, group.Peak, j.MemoryLimit)
	}
	j.usage.CPUTime = max(j.usage.CPUTime, j.reaped, group.CPUTime)
	j.usage.PeakMemory = max(j.usage.PeakMemory, held)
	if j.MemoryLimit > 0 && (group.OutOfMemory || held > j.MemoryLimit) {
		j.exceed(agentproto.ReasonMemoryLimit, "its memory limit", killSequence...)
	}
}

// account takes in the use of a command that has ended, which catches the peaks that fell between samples.
// Its largest resident size may be the supervisor's own, from before the exec, and the cgroup's peak counts
// cached files, so neither is taken alone.
func (j *job) account(command syscall.Rusage) {
	j.reaped += time.Duration(command.Utime.Nano() + command.Stime.Nano())
	group, resident := j.group.Usage(), command.Maxrss<<10
	if group.Peak > 0 {
		j.measure(group, 0)
		j.usage.PeakMemory = max(j.usage.PeakMemory, min(resident, group.Peak))
		return
	}
	var own syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &own) != nil || command.Maxrss <= own.Maxrss+residentSlack {
		resident = 0
	}
	j.measure(group, resident)
}

// residentSlack, in KB, covers the error of the kernel's count of resident pages.
const residentSlack = 4 << 10
