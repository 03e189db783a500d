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

// terminateCommand stands among a job's Signals for that control. If it succeeds, the signal after it is left out.
const terminateCommand = 0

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
		j.cancelControl()
		signals = j.withTerminateControl(signals)
		j.Signals, j.NextSignal, j.SignalCode = nil, time.Now(), cmp.Or(j.SignalCode, 128+int(cmp.Or(signals...)))
		for _, sig := range signals {
			j.Signals = append(j.Signals, int(sig))
		}
	}
	j.save()
	if len(signals) > 0 && j.process != nil {
		j.escalate()
	}
}

// withTerminateControl puts the queue's control in place of the first of several signals. SIGKILL alone stays.
func (j *job) withTerminateControl(signals []syscall.Signal) []syscall.Signal {
	switch control := j.controls().Terminate; {
	case len(signals) == 1:
	case control.Signal != 0:
		return append([]syscall.Signal{syscall.Signal(control.Signal)}, signals[1:]...)
	case control.Command != "":
		return append([]syscall.Signal{terminateCommand}, signals...)
	}
	return signals
}

func (j *job) runTerminateCommand() {
	j.killTasks(syscall.SIGCONT)
	j.send(syscall.SIGCONT)
	j.Stopped = false
	j.runControl(j.controls().Terminate.Command, func(succeeded bool) {
		j.Signals = j.Signals[1:]
		if succeeded {
			j.Signals, j.NextSignal = j.Signals[1:], time.Now().Add(j.entry.Grace)
		}
		j.save()
	})
}

// escalate sends the next signal to the process.
func (j *job) escalate() {
	if j.Signals[0] == terminateCommand {
		j.runTerminateCommand()
		return
	}
	sig := syscall.Signal(j.Signals[0])
	j.killTasks(sig)
	if !j.send(sig) && len(j.Signals) == 1 {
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
