//go:build linux

package supervisor

import (
	"syscall"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
)

var clientGone = verdict{agentproto.Killed, agentproto.ReasonSignal, "the job's client went away"}

func (s *supervisor) openStream(st *stream, open agentproto.Open) {
	if open.Task != nil {
		s.startTask(st, open)
		return
	}
	j := s.awaitJob(open.Attempt)
	switch {
	case j != nil && open.Peek != nil:
		j.peek(st, open.Peek.Follow)
	case j != nil && !j.Interactive:
		st.fail("job %s is not interactive", open.Attempt.Job)
	case j == nil || !j.post(func() { j.attach(st) }):
		st.fail("job %s is no longer running", open.Attempt.Job)
	}
}

// awaitJob allows for a Start that is still on its way, by the session.
func (s *supervisor) awaitJob(a agentproto.Attempt) *job {
	for deadline := time.Now().Add(patience); ; time.Sleep(2 * time.Millisecond) {
		s.mu.Lock()
		j, settled := s.jobs[a], s.knows(a) || s.closing
		s.mu.Unlock()
		if settled || time.Now().After(deadline) {
			return j
		}
	}
}

func (j *job) attach(st *stream) {
	if j.stream != nil {
		go st.fail("job %s already has a client", j.Attempt.Job)
		return
	}
	j.stream = st
	go func() {
		<-st.gone
		if j.Task {
			time.AfterFunc(leaveWait, func() { j.post(j.loseClient) })
			return
		}
		signals := killSequence
		if j.Terminal {
			signals = []syscall.Signal{syscall.SIGHUP, syscall.SIGTERM, syscall.SIGKILL}
		}
		j.post(func() { j.terminate(clientGone, signals...) })
	}()
}
