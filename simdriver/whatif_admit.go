package simdriver

import (
	"time"

	"github.com/myxce/xce/sched"
)

// simAdmitter judges submissions under a scenario's configuration. It has a core of its own, with no jobs, because
// the simulation's hears of a new configuration or host only in the round that also brings the job.
type simAdmitter struct {
	core    *sched.Core
	changes []sched.Change
}

func (a *simAdmitter) hear(change sched.Change) {
	switch change.(type) {
	case sched.Config, sched.QueueState, sched.Host, sched.RemoveHost, sched.AdvanceReservation, sched.RemoveAdvanceReservation:
		a.changes = append(a.changes, change)
	}
}

func (a *simAdmitter) admit(request sched.Job) (sched.Job, error) {
	if _, err := a.core.Round(sched.Input{Changes: a.changes}); err != nil {
		return sched.Job{}, err
	}
	a.changes = a.changes[:0]
	admitted, _, err := a.core.Admit(request)
	return admitted, err
}

// simAdmission is what the simulated cluster made of a submission.
type simAdmission struct {
	// longest is set if the scenario gives the job a shorter run limit than it had, and lifted is the one that it had
	// if the scenario gives it a longer one.
	longest, lifted time.Duration
	refusal         error
}

// admit gives a job what its request comes to under the scenario. Only a new configuration can refuse a job that was
// once accepted.
func (s *simulation) admit(spec *sched.Job) simAdmission {
	spec.Queue = s.queueFor(spec.Queue)
	if s.admitter == nil {
		return simAdmission{}
	}
	admitted, err := s.admitter.admit(spec.Asked())
	if err != nil {
		return simAdmission{refusal: err}
	}
	var admission simAdmission
	switch had, has := spec.RunLimit, admitted.RunLimit; {
	case has > 0 && (had == 0 || has < had):
		admission.longest = has + s.cluster.grace
	case has != had:
		admission.lifted = had
	}
	*spec = admitted
	return admission
}

func (s *simulation) queueFor(queue string) string {
	if s.cluster.queues[queue] {
		return queue
	}
	return s.cluster.defaultQueue
}
