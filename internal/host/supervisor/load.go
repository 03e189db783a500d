//go:build linux

package supervisor

import (
	"cmp"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/resmgr"
)

// reportLoad drives the agent's heartbeat, so that a host whose supervisor hangs falls silent.
func (s *supervisor) reportLoad(conn *agentproto.ControllerConn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.session == conn {
		s.awaitInterval()
		s.tryIfDue()
		load := s.load()
		conn.Send(agentproto.Report{Load: &load})
		for _, t := range s.tallies {
			s.reportTally(t)
		}
	}
}

// awaitInterval lets go of the lock for one interval. It sleeps in steps, since a reload that shortens host_timeout
// shortens the interval too, and the rest of a long one would look like silence.
func (s *supervisor) awaitInterval() {
	began := time.Now()
	for {
		left := cmp.Or(s.config.Interval, agentproto.DefaultInterval) - time.Since(began)
		if left <= 0 {
			return
		}
		s.mu.Unlock()
		time.Sleep(min(left, agentproto.DefaultInterval))
		s.mu.Lock()
	}
}

func (s *supervisor) load() (load agentproto.Load) {
	unspent := map[agentproto.Attempt]resmgr.Amount{}
	var measured resmgr.Amount
	for j := range s.everyJob {
		usage := j.published.Load()
		if usage == nil {
			continue
		}
		if !j.Task {
			load.Jobs = append(load.Jobs, j.withTasks(*usage))
		}
		reserved, seen := unspent[j.Attempt]
		if !seen {
			reserved = j.reserved("mem")
		}
		used := min(resmgr.Amount(usage.Memory>>20)*resmgr.One, reserved)
		unspent[j.Attempt] = reserved - used
		measured += used
	}
	if measured > 0 {
		load.Measured = []resmgr.NameValue{{Name: "mem", Value: resmgr.Number(measured)}}
	}
	return load
}

func (j *job) withTasks(own agentproto.Usage) agentproto.Usage {
	if t := j.tally.Load(); t != nil {
		return t.total().Usage
	}
	return own
}

// reserved returns how much of a resource the job has reserved on this host, as of now.
func (j *job) reserved(resource string) (amount resmgr.Amount) {
	elapsed := int64(time.Since(j.entry.Arrived).Seconds())
	for _, c := range j.Allocation.Charges {
		switch {
		case c.Resource != resource || c.Host != j.Host || c.Seconds > 0 && elapsed >= c.Seconds:
		case c.Seconds > 0 && c.Decay:
			amount += c.Amount / resmgr.Amount(c.Seconds) * resmgr.Amount(c.Seconds-elapsed)
		default:
			amount += c.Amount
		}
	}
	return amount
}
