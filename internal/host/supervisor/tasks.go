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
	tally, admitted := s.admitTask(open)
	if !admitted {
		go st.fail("job %s is no longer running", open.Attempt.Job)
		return
	}
	j := s.newJob(s.newEntry(&agentproto.Start{
		Attempt: open.Attempt, User: t.User, Command: t.Command, Interactive: true,
		Env: t.Env, Dir: t.Dir, SubmitDir: t.SubmitDir, Umask: t.Umask, Nice: t.Nice,
		Name: t.Name, Queue: t.Queue, Project: t.Project, Labels: t.Labels, SubmitHost: t.SubmitHost, Array: t.Array,
		Requirement: t.Requirement, EffectiveRequirement: t.EffectiveRequirement, Extras: t.Extras.ForTask(),
		Allocation: t.Allocation, CPULimit: t.CPULimit, MemoryLimit: t.MemoryLimit, Controls: t.Controls,
	}, true))
	j.journalErr, s.unreported[j] = j.register(), true
	j.tally.Store(tally)
	st.task = true
	j.attach(st)
	s.run(j)
	s.reportTask(open.Attempt)
}

// admitTask counts a task in its attempt's tally, unless the attempt is over. There is no tally, and so no daemon is
// kept, where a controller of the first release would not say when a job on another host is over.
func (s *supervisor) admitTask(open agentproto.Open) (t *tally, admitted bool) {
	here := s.jobs[open.Attempt] != nil
	switch {
	case s.closing || !here && s.knows(open.Attempt):
		return nil, false
	case !here && !s.config.TakesTasks:
		return nil, true
	}
	hosts := open.Task.Allocation.Hosts
	t = s.tallyOf(open.Attempt, len(hosts) > 0 && hosts[0].Host == s.place.Host)
	return t, t.addTask()
}

// reportTasks asks the controller for its wishes about every attempt that has tasks here, their streams or a tally.
func (s *supervisor) reportTasks() {
	attempts := map[agentproto.Attempt]bool{}
	for j := range s.unreported {
		if j.Task {
			attempts[j.Attempt] = true
		}
	}
	for _, e := range s.endpoints {
		attempts[e.taskOf] = true
	}
	for a := range s.tallies {
		attempts[a] = true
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
	if t := s.tallies[a]; t != nil {
		s.reportTally(t)
	}
}

func (s *supervisor) endTasks(a agentproto.Attempt) {
	s.holdTaskStreams(a, false)
	s.killTasks(agentproto.KillTasks{Attempt: a, Signal: int(syscall.SIGKILL)}, agentproto.ReasonZombie)
	delete(s.tallies, a)
}

// holdTaskStreams keeps the patience of an attempt's tasks from running out while blaunch is suspended with it.
func (s *supervisor) holdTaskStreams(a agentproto.Attempt, held bool) {
	for _, e := range s.endpoints {
		if e.taskOf == a {
			e.Hold(held)
		}
	}
}
