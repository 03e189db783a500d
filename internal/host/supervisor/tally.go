//go:build linux

package supervisor

import (
	"cmp"
	"sync"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
)

// tally adds up what an attempt with tasks uses, as far as this host knows. It lasts until the attempt is over.
type tally struct {
	// first says that this is the attempt's first host, which also counts the command and the other hosts.
	first bool

	mu sync.Mutex
	// parts are the latest of the tasks and the command that are still here.
	parts map[*job]agentproto.Usage
	// here is the sum on this host, and elsewhere the controller's sum of the others.
	here, elsewhere agentproto.TaskUsage
	peak            int64
	// closed means that the job's command has ended, and that no post-exec command runs.
	closed bool
}

func newTally(a agentproto.Attempt, first bool) *tally {
	here := agentproto.TaskUsage{Usage: agentproto.Usage{Attempt: a}, Since: time.Now()}
	return &tally{first: first, parts: map[*job]agentproto.Usage{}, here: here}
}

// addTask reports whether the attempt takes another.
func (t *tally) addTask() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.closed {
		t.here.Running++
	}
	return !t.closed
}

func (t *tally) setClosed(closed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = closed
}

// removeTask keeps the task's CPU time.
func (t *tally) removeTask(task *job) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.here.Usage.Memory -= t.parts[task].Memory
	t.here.Running--
	delete(t.parts, task)
}

// update replaces one part.
func (t *tally) update(j *job, usage agentproto.Usage) {
	t.mu.Lock()
	defer t.mu.Unlock()
	last, sum := t.parts[j], &t.here.Usage
	t.parts[j] = usage
	sum.CPUTime += usage.CPUTime - last.CPUTime
	sum.Memory += usage.Memory - last.Memory
	sum.PeakMemory = max(sum.PeakMemory, sum.Memory, usage.PeakMemory)
	t.notePeak()
}

// setElsewhere allows for a new leader, whose sum lacks the hosts that have yet to join it.
func (t *tally) setElsewhere(sum agentproto.TaskUsage) {
	t.mu.Lock()
	defer t.mu.Unlock()
	sum.Usage.CPUTime = max(sum.Usage.CPUTime, t.elsewhere.Usage.CPUTime)
	t.elsewhere = sum
	t.notePeak()
}

// forgetElsewhere is for a host that has lost its controller, and cannot know what the others hold now.
func (t *tally) forgetElsewhere() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.elsewhere.Usage.Memory, t.elsewhere.Running = 0, 0
}

func (t *tally) notePeak() {
	here, elsewhere := t.here.Usage, t.elsewhere.Usage
	t.peak = max(t.peak, here.PeakMemory, elsewhere.PeakMemory, here.Memory+elsewhere.Memory)
}

// noteOverrun records that a task is being killed for a limit.
func (t *tally) noteOverrun(reason string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.here.Overrun = cmp.Or(t.here.Overrun, reason)
}

// noteOutOfMemory records that the host's OOM killer has ended a task.
func (t *tally) noteOutOfMemory(host string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.here.OutOfMemory = host
}

// total is, on any host but the first, that of its own tasks.
func (t *tally) total() agentproto.TaskUsage {
	t.mu.Lock()
	defer t.mu.Unlock()
	sum := t.here
	sum.Usage.CPUTime += t.elsewhere.Usage.CPUTime
	sum.Usage.Memory += t.elsewhere.Usage.Memory
	sum.Usage.PeakMemory = t.peak
	sum.Running += t.elsewhere.Running
	sum.Overrun, sum.OutOfMemory = cmp.Or(sum.Overrun, t.elsewhere.Overrun), cmp.Or(sum.OutOfMemory, t.elsewhere.OutOfMemory)
	return sum
}

// tallyOf makes the attempt's tally if it has none.
func (s *supervisor) tallyOf(a agentproto.Attempt, first bool) *tally {
	t := s.tallies[a]
	if t == nil {
		t = newTally(a, first)
		s.tallies[a] = t
		if j := s.jobs[a]; j != nil {
			j.tally.Store(t)
		}
	}
	return t
}

func (s *supervisor) takeTaskUsage(sum agentproto.TaskUsage) {
	if a := sum.Usage.Attempt; s.jobs[a] != nil {
		s.tallyOf(a, true).setElsewhere(sum)
	}
}

func (s *supervisor) reportTally(t *tally) {
	if s.welcomed && s.config.TakesTasks && !t.first {
		s.session.Send(agentproto.Report{TaskUsage: new(t.total())})
	}
}

// whole returns the use of the whole attempt, as far as this host knows it.
func (j *job) whole() agentproto.Usage {
	t := j.tally.Load()
	if t == nil {
		return j.Usage
	}
	t.update(j, j.Usage)
	return t.total().Usage
}

// enforceTally holds the whole attempt to its limits. That is for its job to do, but a host that does not have the
// job guards its own memory.
func (j *job) enforceTally() {
	t := j.tally.Load()
	if t == nil {
		return
	}
	t.update(j, j.Usage)
	total, limits := t.total(), j.Limits
	overMemory := limits.MemoryLimit > 0 && total.Usage.Memory > limits.MemoryLimit
	overCPU := limits.CPULimit > 0 && total.Usage.CPUTime >= limits.CPULimit
	switch {
	case j.Task:
		if overMemory && !t.first {
			j.exceedMemoryLimit()
		}
	case overMemory || total.Overrun == agentproto.ReasonMemoryLimit:
		j.exceedMemoryLimit()
	case overCPU || total.Overrun == agentproto.ReasonCPULimit:
		j.exceedCPULimit()
	}
}
