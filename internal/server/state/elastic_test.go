package state

import (
	"testing"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// leasedState has the elastic hosts c1 and c2 up, and one job that waits.
type leasedState struct {
	*State
	t *testing.T
}

func newLeasedState(t *testing.T, job wire.Submission) leasedState {
	s := leasedState{New(nil), t}
	submit, err := s.PrepareSubmit(Spec{Submission: job}, 0, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	s.do(submit)
	for _, name := range []string{"c1", "c2"} {
		s.do(scale(name, sched.ElasticStarting))
		s.do(Join{Host: name, Leased: true})
	}
	return s
}

func scale(name string, to sched.ElasticState) Scale {
	return Scale{Leases: []Lease{{Host: sched.ElasticHost{Name: name, Pool: "c", State: to}}}}
}

func (s leasedState) try(c Command) (Effects, error) {
	results, effects := s.Apply(Entry{Time: s.Clock + 1, Requests: []Request{{Command: c}}})
	return effects, results[0].Err
}

func (s leasedState) do(c Command) Effects {
	s.t.Helper()
	effects, err := s.try(c)
	if err != nil {
		s.t.Fatal(err)
	}
	return effects
}

func (s leasedState) want(host string, lease sched.ElasticState, job wire.State) {
	s.t.Helper()
	gotLease, _ := s.Lease(host)
	gotJob, err := s.Job(sched.JobRef{ID: 1})
	if err != nil || gotLease.Host.State != lease || gotJob.State != job {
		s.t.Errorf("%s is %q and the job %s (%v), want %q and %s", host, gotLease.Host.State, gotJob.State, err, lease, job)
	}
}

var onBoth = sched.Allocation{Hosts: []sched.Placement{{Host: "c1", Slots: 1}, {Host: "c2", Slots: 1}}}

func TestAStopAndAJobNeverMeet(t *testing.T) {
	force := Force{Job: sched.JobRef{ID: 1}, Allocation: onBoth}
	s := newLeasedState(t, wire.Submission{})
	s.do(force)
	effects := s.do(scale("c2", sched.ElasticStopping))
	if told, _ := effects[0].Change.(sched.ElasticHost); told.State != sched.ElasticUp {
		t.Errorf("the scheduler is told %+v", effects)
	}
	s.want("c2", sched.ElasticUp, wire.Running)

	s = newLeasedState(t, wire.Submission{})
	s.do(scale("c2", sched.ElasticStopping))
	s.do(Decide{Decisions: []sched.Decision{{Kind: sched.Dispatch, Job: force.Job, Allocation: onBoth}}})
	for _, late := range []Command{force, Join{Host: "c2", Leased: true}, Launch{Host: "c2"}} {
		if _, err := s.try(late); err == nil {
			t.Errorf("%T is taken", late)
		}
	}
	s.want("c2", sched.ElasticStopping, wire.Pending)
	s.do(EndLease{Host: "c2"})
	if _, listed := s.Host("c2"); listed || len(s.Leases) != 1 || s.HostRecord("c2").Revoked == 0 {
		t.Errorf("c2 is left over: %+v", s.Leases)
	}
}

func TestAReclaimedHostGivesUpEveryJobWithAPartOnIt(t *testing.T) {
	dispatch := Decide{Decisions: []sched.Decision{{Kind: sched.Dispatch, Job: sched.JobRef{ID: 1}, Allocation: onBoth}}}
	s := newLeasedState(t, wire.Submission{Rerunnable: true})
	s.do(dispatch)
	s.do(Silence{Host: "c1"})
	s.want("c1", sched.ElasticStopping, wire.Pending)

	for rerunnable, want := range map[bool]fate{true: fateRequeue, false: fateExit} {
		s = newLeasedState(t, wire.Submission{Rerunnable: rerunnable})
		s.do(dispatch)
		if e := s.do(Silence{Host: "c2"})[0].Job; e == nil || e.Order != OrderKill || s.draft(e.Job.Ref).Fate != want {
			t.Errorf("the first effect is %+v", e)
		}
	}
}
