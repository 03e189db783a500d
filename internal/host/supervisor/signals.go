//go:build linux

package supervisor

import (
	"cmp"
	"syscall"
	"time"

	"github.com/myxce/xce/internal/host/journal"
	"github.com/myxce/xce/internal/proto/agentproto"
)

// killRetry is the pause before a SIGKILL that could not be sent is tried again.
const killRetry = time.Second

// killSequence is how LSF kills a job.
var killSequence = []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL}

type verdict journal.Verdict

func (v verdict) stamp(end *agentproto.Finished) {
	end.Ending, end.Reason, end.Message = v.Ending, v.Reason, v.Message
}

// terminate ends the job with signals, a grace apart. The first verdict stands, but SIGKILL overtakes a grace.
func (j *job) terminate(v verdict, signals ...syscall.Signal) {
	if j.Verdict == nil {
		j.Verdict = (*journal.Verdict)(&v)
	} else if len(signals) != 1 {
		return
	}
	if len(signals) > 0 {
		j.Signals, j.NextSignal, j.SignalCode = nil, time.Now(), cmp.Or(j.SignalCode, 128+int(signals[0]))
		for _, sig := range signals {
			j.Signals = append(j.Signals, int(sig))
		}
	}
	j.save()
	if len(signals) > 0 && j.process != nil {
		j.escalate()
	}
}

// escalate sends the next signal to the process.
func (j *job) escalate() {
	if !j.send(syscall.Signal(j.Signals[0])) && len(j.Signals) == 1 {
		j.NextSignal = time.Now().Add(killRetry)
		return
	}
	j.send(syscall.SIGCONT) // a stopped process would not act on it
	j.Signals, j.NextSignal, j.Stopped = j.Signals[1:], time.Now().Add(j.entry.Grace), false
	j.save()
}

// send reports whether the process got the signal.
func (j *job) send(sig syscall.Signal) bool {
	return !j.complain("cannot signal a job", j.process.Signal(sig))
}

// signal passes on a user's signal.
func (j *job) signal(sig syscall.Signal) {
	switch {
	case !j.Started.IsZero() && j.process != nil:
		j.send(sig)
	case j.Started.IsZero() && (sig == syscall.SIGKILL || sig == syscall.SIGTERM || sig == syscall.SIGINT):
		j.terminate(verdict{agentproto.Killed, agentproto.ReasonSignal, "the job was signalled before it started"}, sig, syscall.SIGKILL)
	default:
		j.early = append(j.early, sig)
	}
}

func (j *job) suspend() {
	if j.Suspended || j.Verdict != nil {
		return
	}
	j.Suspended = true
	j.Ran += time.Since(j.Since)
	j.save()
	j.applySuspension()
	j.s.devices.lend(j, true)
}

func (j *job) resume() {
	if !j.Suspended {
		return
	}
	j.Suspended, j.Since = false, time.Now()
	j.save()
	j.s.devices.lend(j, false)
	j.applySuspension()
}

// applySuspension stops or continues the process, if it is not as it should be. A killed one is left to run.
func (j *job) applySuspension() {
	if j.process == nil || j.Verdict != nil || j.Stopped == j.Suspended {
		return
	}
	sig := syscall.SIGCONT
	if j.Suspended {
		sig = syscall.SIGSTOP
	}
	if j.send(sig) {
		j.Stopped = j.Suspended
		j.save()
	}
}
