//go:build linux

package supervisor

import (
	"syscall"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
)

const (
	// tasksPatience is how long the end of a job waits to hear that its tasks have died of SIGKILL.
	tasksPatience = stuckPatience + time.Second
	// leaveWait is how long a task outlasts its client. A kill ends blaunch first, and then reaches the task's host.
	leaveWait = 500 * time.Millisecond
)

// daemonKeeper is a Process whose program's exit can be read without killing what it has left.
type daemonKeeper interface{ Status() Exit }

// keepDaemons returns when nothing is left of a task whose program has exited, or when that is to be killed.
// Its client is told of the exit first.
func (j *job) keepDaemons() {
	process, ok := j.process.(daemonKeeper)
	if !ok || j.tally.Load() == nil || j.Verdict != nil || !j.process.Lingers() {
		return
	}
	j.sample(time.Now())
	if j.Verdict != nil {
		return
	}
	exit := process.Status()
	if exit.HostRanOut {
		j.tally.Load().noteOutOfMemory(j.Host)
	}
	j.unattended, j.stream.daemons = true, true
	j.files.Load().close()
	go j.finishStream(j.stream, agentproto.Finished{Attempt: j.Attempt, ExitCode: exit.code()})
	for !j.halted() && j.process.Lingers() {
		j.handleEvent(nil)
	}
}

// loseClient kills a task whose client has gone, unless its job's end will.
func (j *job) loseClient() {
	if !j.unattended {
		j.killTask(clientGone)
	}
}

// killTask measures the task first. Without cgroups, the CPU time of the processes that it kills is lost.
func (j *job) killTask(v verdict) {
	j.sample(time.Now())
	j.terminate(v, syscall.SIGKILL)
}

// leaveTally follows the last measure of a task.
func (j *job) leaveTally() {
	t := j.tally.Load()
	if t == nil || !j.Task {
		return
	}
	t.removeTask(j)
	j.s.mu.Lock()
	defer j.s.mu.Unlock()
	j.s.reportTally(t)
}

func (j *job) hasTasks() bool {
	t := j.tally.Load()
	return t != nil && !j.Task && t.total().Running > 0
}

// killTasks gives a job's tasks, on every host, a signal of the kill that it is about to get.
func (j *job) killTasks(sig syscall.Signal) {
	if j.Task || j.tally.Load() == nil {
		return
	}
	s, kill := j.s, agentproto.KillTasks{Attempt: j.Attempt, Signal: int(sig)}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.jobs[j.Attempt] != j { // it is stale, and the number may be another's by now
		return
	}
	s.killTasks(kill, "")
	if s.welcomed && s.config.TakesTasks && len(j.Allocation.Hosts) > 1 {
		s.session.Send(agentproto.Report{KillTasks: &kill})
	}
}

// killTasks acts on those of this host. reason is for their clients.
func (s *supervisor) killTasks(kill agentproto.KillTasks, reason string) {
	if len(s.unreported) == 0 {
		return
	}
	sig := syscall.Signal(kill.Signal)
	s.tellTasks(kill.Attempt, func(task *job) {
		if sig == syscall.SIGKILL || task.process == nil {
			task.killTask(verdict{agentproto.Killed, reason, "its job has ended"})
			return
		}
		task.unattended = true
		task.send(sig)
		task.forceResume()
	})
}

// collectTasks follows a job's command. It kills the tasks that are left, and waits to learn what they all have used.
func (j *job) collectTasks() {
	t := j.tally.Load()
	if t == nil || j.Task || j.detached {
		return
	}
	t.setClosed(true)
	defer t.setClosed(len(j.PostExec) == 0)
	if j.hasTasks() {
		j.killTasks(syscall.SIGKILL)
		for deadline := time.Now().Add(tasksPatience); j.hasTasks() && time.Now().Before(deadline); {
			j.pause()
		}
	}
	j.enforceTally()
}

// exhaustedHost names a host whose OOM killer may be why the command has failed, if there is one.
func (j *job) exhaustedHost(exit Exit) string {
	if exit.HostRanOut {
		return j.Host
	}
	if t := j.tally.Load(); t != nil && !j.Task && exit.code() != 0 {
		return t.total().OutOfMemory
	}
	return ""
}
