//go:build linux

package supervisor

import (
	"syscall"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
)

// stopNotice is the time between SIGTSTP and SIGSTOP.
const stopNotice = time.Second

// stopWarner is a Process that can tell whether any of it would act on SIGTSTP. It sends that only if so.
type stopWarner interface{ WarnOfStop() bool }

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
	switch {
	case j.process == nil || j.Verdict != nil:
		j.stopAt = time.Time{}
	case !j.stopAt.IsZero():
		j.stopIfDue()
	case j.control != nil || j.Stopped == j.Suspended:
	case j.Suspended:
		j.stop()
	default:
		j.undoStop()
	}
}

func (j *job) stop() {
	controls := j.controls()
	j.Undo = controls.Resume
	if controls.Suspend == (agentproto.Control{}) && j.warnOfStop() {
		j.stopAt = time.Now().Add(stopNotice)
		return
	}
	j.perform(controls.Suspend, syscall.SIGSTOP, func() { j.setStopped(true) })
}

// warnOfStop sends SIGTSTP to the command of a parallel or interactive job, so that a launcher can pass it on.
func (j *job) warnOfStop() bool {
	if j.Started.IsZero() || j.End != nil || !j.Interactive && j.Slots() < 2 {
		return false
	}
	if process, ok := j.process.(stopWarner); ok {
		return process.WarnOfStop()
	}
	return j.send(syscall.SIGTSTP)
}

// stopIfDue stops a job that has been warned even if it has been resumed since, as its launcher may be stopping
// the rest just now.
func (j *job) stopIfDue() {
	if time.Now().Before(j.stopAt) {
		return
	}
	if !j.send(syscall.SIGSTOP) {
		j.stopAt = time.Now().Add(killRetry)
		return
	}
	j.stopAt = time.Time{}
	j.setStopped(true)
	j.applySuspension()
}

// forceResume lets a task act on the signals of a kill, with no control.
func (j *job) forceResume() {
	j.send(syscall.SIGCONT)
	j.Stopped, j.stopAt = false, time.Time{}
	j.resume()
}

func (j *job) undoStop() {
	j.perform(j.Undo, syscall.SIGCONT, func() {
		// Whatever the control does, nothing may stay stopped.
		continued := j.Undo == agentproto.Control{} || j.Undo.Signal == int(syscall.SIGCONT)
		if continued || j.send(syscall.SIGCONT) {
			j.setStopped(false)
		}
	})
}

func (j *job) setStopped(stopped bool) {
	j.Stopped = stopped
	j.save()
}
