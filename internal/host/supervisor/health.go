//go:build linux

package supervisor

import (
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
)

const (
	// A host tries itself every sickInterval while it has a fault, and otherwise every wellInterval.
	sickInterval = time.Second
	wellInterval = 10 * time.Second
	// trialPatience is how long a trial may take before that is itself the fault.
	trialPatience = 5 * time.Second
	// trialSize is what the spool must have room for.
	trialSize = 16 << 10
)

// health is whether the host can start jobs. The supervisor's lock guards it.
type health struct {
	fault string
	// nextTrial is when the next is due, and trying says that one has yet to return.
	nextTrial time.Time
	trying    bool
}

// forker is an Executor that can try itself without a job.
type forker interface{ tryFork() error }

func (s *supervisor) describeHealth() agentproto.Health {
	if s.stopping {
		return agentproto.Health{Fault: "its worker is stopping"}
	}
	return agentproto.Health{Fault: s.health.fault}
}

func (s *supervisor) reportHealth() {
	if s.session != nil && s.config.TakesHealth {
		s.session.Send(agentproto.Report{Health: new(s.describeHealth())})
	}
}

// setFault closes the host, or opens it for a nil fault. It is not tried again before the pause is over.
func (s *supervisor) setFault(fault error, pause time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	was := s.health.fault
	s.health.nextTrial = time.Now().Add(pause)
	switch {
	case fault != nil && was == "": // the first cause stays, as later ones differ in the names of files
		s.health.fault = strings.ReplaceAll(fault.Error(), "\n", "; ")
		s.log.Error("the host cannot start jobs", "error", fault)
	case fault == nil && was != "":
		s.health.fault = ""
		s.log.Info("the host can start jobs again")
	default:
		return
	}
	s.reportHealth()
}

func (s *supervisor) isSick() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.health.fault != ""
}

// tryIfDue is called under the lock. A host that is well spares itself the fork, which needs a new cgroup.
func (s *supervisor) tryIfDue() {
	if s.health.trying || s.closing || time.Now().Before(s.health.nextTrial) {
		return
	}
	s.health.trying = true
	sick := s.health.fault != ""
	go func() {
		fault := s.try(sick)
		switch {
		case fault != nil:
			s.setFault(fault, sickInterval)
		case sick:
			s.setFault(nil, wellInterval)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.health.trying = false
		if s.health.fault == "" {
			s.health.nextTrial = time.Now().Add(wellInterval)
		}
	}()
}

// try does what every job needs, and nothing that one job may get wrong.
func (s *supervisor) try(withFork bool) error {
	s.mu.Lock()
	stuck := len(s.abandoned) + int(s.discarding.Load())
	s.mu.Unlock()
	if stuck >= maxStuck {
		return fmt.Errorf("%d jobs that have ended still wait for a hung file system", stuck)
	}
	if err := s.journal.Forget(agentproto.Attempt{}); err != nil { // a record that changes nothing
		return journalFault(err)
	}
	if err := s.trySpool(); err != nil {
		return fmt.Errorf("cannot write to %s: %w", spoolName, err)
	}
	if executor, ok := s.executor.(forker); ok && withFork {
		return executor.tryFork()
	}
	return nil
}

func (s *supervisor) trySpool() error {
	if s.rig.NoFiles {
		return nil
	}
	overdue := time.AfterFunc(trialPatience, func() {
		s.setFault(fmt.Errorf("%s has not answered for %s", spoolName, trialPatience), sickInterval)
	})
	defer overdue.Stop()
	file, err := s.spool.take("trial", contents{strings.Repeat("\n", trialSize), ownUID, 0o400})
	if err == nil {
		s.spool.release([]*spooled{file})
	}
	return err
}

// confirm reports whether a fault that one job has met would meet any other, and closes the host if so.
func (s *supervisor) confirm(cause error) bool {
	if fault, _ := errors.AsType[HostFault](cause); fault.Certain {
		s.setFault(cause, faultPause)
		return true
	}
	if s.isSick() {
		return true
	}
	fault := within(trialPatience, "the host", func() error { return s.try(true) })
	if fault != nil {
		s.setFault(fault, sickInterval)
	}
	return fault != nil
}

// hostFault sends a job back to wait. If the host proves well, the fault counts as the job's failed pre-exec.
func (j *job) hostFault(cause error) {
	j.s.log.Error("cannot start a job", "attempt", j.Attempt, "error", cause)
	j.blameless = j.s.confirm(cause)
	j.s.mu.Lock()
	closed := j.blameless && j.s.config.TakesHealth
	j.s.mu.Unlock()
	retry := time.Now().Add(faultPause)
	if j.until(func() bool { return closed || j.Task || time.Now().After(retry) }) {
		j.terminate(handedBack(j.Host, cause.Error()))
	}
}

// isShortage reports whether err is for want of processes, memory or descriptors.
func isShortage(err error) bool {
	errno, _ := errors.AsType[syscall.Errno](err)
	return errno == syscall.EAGAIN || errno == syscall.ENOMEM || errno == syscall.EMFILE || errno == syscall.ENFILE
}

func handedBack(host, cause string) verdict {
	return verdict{agentproto.PreExecFailed, agentproto.ReasonPreExec, fmt.Sprintf("host %s: %s", host, cause)}
}
