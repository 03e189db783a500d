//go:build linux

package supervisor

import (
	"context"
	"io"
	"syscall"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
)

// drainPatience is how long a host that stops waits for the ends of its jobs to be stored.
const drainPatience = 10 * time.Second

// Drain closes the host, kills its jobs, and waits until the controller has stored their ends. It does nothing without
// a session, or where the supervisor or the controller is of the first release. Shutdown must follow.
func (c Client) Drain(ctx context.Context) {
	conn, err := c.dial(ctx, greeting{Purpose: forDrain})
	if err != nil {
		return
	}
	defer conn.Close()
	_ = conn.SetReadDeadline(time.Now().Add(drainPatience + time.Second)) // an ended connection needs none
	_, _ = io.Copy(io.Discard, conn)                                      // the supervisor closes it when it is done
}

func (s *supervisor) drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.welcomed || !s.config.TakesHealth {
		return
	}
	s.stopping, s.draining = true, true
	s.reportHealth()
	s.killJobs()
	for deadline := time.Now().Add(drainPatience); s.welcomed && len(s.journal.Attempts()) > 0 && time.Now().Before(deadline); {
		s.mu.Unlock()
		time.Sleep(5 * time.Millisecond)
		s.mu.Lock()
	}
	s.draining = false
}

func (s *supervisor) killJobs() {
	for j := range s.everyJob {
		j.post(func() {
			j.terminate(verdict{agentproto.Lost, agentproto.ReasonZombie, "the job was killed when its host shut down"}, syscall.SIGKILL)
		})
	}
}

// turnAway hands back an attempt that was on its way when the host began to stop.
func (s *supervisor) turnAway(a agentproto.Attempt) {
	end := agentproto.Finished{Attempt: a, ExitCode: 1, Ended: s.rig.now(), Blameless: true}
	handedBack(s.place.Host, s.describeHealth().Fault).stamp(&end)
	s.record(end)
}
