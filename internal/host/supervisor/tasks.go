//go:build linux

package supervisor

import (
	"syscall"

	"github.com/myxce/xce/internal/proto/agentproto"
)

func (s *supervisor) startTask(st *stream, open agentproto.Open) {
	t := open.Task
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing || s.jobs[open.Attempt] == nil && s.knows(open.Attempt) {
		go st.fail("job %s is no longer running", open.Attempt.Job)
		return
	}
	j := s.newJob(s.newEntry(&agentproto.Start{
		Attempt: open.Attempt, User: t.User, Command: t.Command, Interactive: true,
		Env: t.Env, Dir: t.Dir, SubmitDir: t.SubmitDir, Umask: t.Umask, Nice: t.Nice,
		Name: t.Name, Queue: t.Queue, Project: t.Project, Labels: t.Labels, SubmitHost: t.SubmitHost, Array: t.Array,
		Requirement: t.Requirement, EffectiveRequirement: t.EffectiveRequirement, Extras: t.Extras.ForTask(),
		Allocation: t.Allocation, CPULimit: t.CPULimit, MemoryLimit: t.MemoryLimit,
	}, true))
	j.journalErr, s.unreported[j] = j.register(), true
	st.task = true
	j.attach(st)
	s.run(j)
	s.reportTask(open.Attempt)
}

// reportTasks asks the controller for its wishes about every attempt that has tasks here, or their streams.
func (s *supervisor) reportTasks() {
	attempts := map[agentproto.Attempt]bool{}
	for j := range s.unreported {
		if j.entry.Task {
			attempts[j.Attempt] = true
		}
	}
	for _, e := range s.endpoints {
		attempts[e.taskOf] = true
	}
	delete(attempts, agentproto.Attempt{})
	for a := range attempts {
		s.reportTask(a)
	}
}

func (s *supervisor) reportTask(a agentproto.Attempt) {
	if s.welcomed {
		s.session.Send(agentproto.Report{Tasks: &a})
	}
}

func (s *supervisor) endTasks(a agentproto.Attempt) {
	s.holdTaskStreams(a, false)
	s.tellTasks(a, func(task *job) {
		task.terminate(verdict{agentproto.Killed, agentproto.ReasonZombie, "its job has ended"}, syscall.SIGKILL)
	})
}

// holdTaskStreams keeps the patience of an attempt's tasks from running out while blaunch is suspended with it.
func (s *supervisor) holdTaskStreams(a agentproto.Attempt, held bool) {
	for _, e := range s.endpoints {
		if e.taskOf == a {
			e.Hold(held)
		}
	}
}
