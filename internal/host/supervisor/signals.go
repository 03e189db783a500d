//go:build linux

package supervisor

import (
	"cmp"
	"syscall"
	"time"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/proto/agentproto"
)

// killSequence is how LSF kills a job.
var killSequence = []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL}

// verdict is why a job ends, if not simply by exiting.
type verdict struct {
	ending          agentproto.Ending
	reason, message string
}

func (v verdict) stamp(end *agentproto.Finished) {
	end.Ending, end.Reason, end.Message = v.ending, v.reason, v.message
}

// terminate ends the job with signals, a grace apart. The first verdict stands, but SIGKILL overtakes a grace.
func (j *job) terminate(v verdict, signals ...syscall.Signal) {
	if j.verdict == nil {
		j.verdict = &v
	} else if len(signals) != 1 {
		return
	}
	if len(signals) > 0 {
		j.signals, j.signalCode = signals, cmp.Or(j.signalCode, 128+int(signals[0]))
		j.escalate()
	}
}

func (j *job) escalate() {
	if j.pid != 0 {
		contain.Signal(j.group, j.signals[0])
		contain.Signal(j.group, syscall.SIGCONT) // a stopped process would not act on it
	}
	j.signals, j.nextSignal = j.signals[1:], time.Now().Add(cmp.Or(j.config.Grace, agentproto.DefaultGrace))
}

func (j *job) signal(sig syscall.Signal) {
	switch {
	case !j.started.IsZero():
		contain.Signal(j.group, sig)
	case sig == syscall.SIGKILL || sig == syscall.SIGTERM || sig == syscall.SIGINT:
		j.terminate(verdict{agentproto.Killed, agentproto.ReasonSignal, "the job was signalled before it started"}, sig, syscall.SIGKILL)
	default:
		j.early = append(j.early, sig)
	}
}

func (j *job) suspend() {
	if j.suspended || j.verdict != nil {
		return
	}
	j.suspended = true
	j.ran += time.Since(j.since)
	if j.pid != 0 {
		contain.Suspend(j.group)
	}
	j.s.devices.lend(j, true)
}

func (j *job) resume() {
	if !j.suspended {
		return
	}
	j.suspended, j.since = false, time.Now()
	j.s.devices.lend(j, false)
	if j.pid != 0 {
		contain.Signal(j.group, syscall.SIGCONT)
	}
}
