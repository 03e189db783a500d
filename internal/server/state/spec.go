package state

import (
	"math"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/submission"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// Spec is a job as it was accepted: what applies to it, and beside that what its user asked for.
type Spec struct {
	// Submission has its queue, slots and limits settled. Its Requirements and MemoryLimit are not read.
	Submission wire.Submission
	User       agentproto.User
	SubmitHost string
	// Requirement is the merged requirement, with memory in MB. MemoryLimit is in bytes.
	Requirement string
	MemoryLimit int64
	// AvoidHosts grows as attempts end with Report.AvoidHost.
	AvoidHosts []string
	// Asked needs version.Second. A job without it counts as having asked for what it has.
	Asked *Asked
	// Names serves to resolve the dependency, and is not kept.
	Names NameRule `wire:"-"`
}

// Asked is a user's own word on each setting that a queue, or another setting, may alter. Units are as in Spec.
type Asked struct {
	// DefaultQueue means that the user named no queue. The job stays in the one that it was given.
	// DefaultApplication means the same of its application profile.
	DefaultQueue, DefaultApplication bool
	Slots, MaxSlots                  int
	Exclusive                        bool
	Requirement                      string
	RunLimit, CPULimit               time.Duration
	MemoryLimit                      int64
}

// Applied returns a submission that would be accepted as s in any queue that takes it, whatever the memory unit.
func (s *Spec) Applied() wire.Submission {
	sub := s.Submission
	sub.Requirements, sub.MemoryLimit = requirements(s.Requirement), memoryText(s.MemoryLimit)
	return sub
}

func (s *Spec) asked() Asked {
	if s.Asked != nil {
		return *s.Asked
	}
	sub := &s.Submission
	return Asked{
		Slots: sub.Slots, MaxSlots: sub.MaxSlots, Exclusive: sub.Exclusive, Requirement: s.Requirement,
		RunLimit: sub.RunLimit, CPULimit: sub.CPULimit, MemoryLimit: s.MemoryLimit,
	}
}

// Request returns what the user asked for, in the job's present queue.
func (s *Spec) Request() wire.Submission {
	sub, a := s.Submission, s.asked()
	sub.Slots, sub.MaxSlots, sub.Exclusive, sub.RunLimit, sub.CPULimit = a.Slots, a.MaxSlots, a.Exclusive, a.RunLimit, a.CPULimit
	sub.Requirements, sub.MemoryLimit = requirements(a.Requirement), memoryText(a.MemoryLimit)
	return sub
}

func requirements(merged string) []string {
	if merged == "" {
		return nil
	}
	return []string{merged}
}

func memoryText(bytes int64) string {
	if bytes <= 0 {
		return ""
	}
	return resmgr.Amount(math.Round(float64(bytes)/(1<<20)*float64(resmgr.One))).String() + "MB"
}

// Sched returns what the scheduler needs to know of s, but for the id, the time of submission and the rank.
func (s *Spec) Sched() sched.Job {
	sub := &s.Submission
	job := sched.Job{
		Name: sub.Name, User: s.User.Name, Queue: sub.Queue, Project: sub.Project,
		Slots: max(sub.Slots, 1), MaxSlots: sub.MaxSlots,
		Application: sub.Labels.Application, Requirement: s.Requirement, Hosts: sub.Hosts, AvoidHosts: s.AvoidHosts,
		RunLimit: sub.RunLimit, Exclusive: sub.Exclusive, Held: sub.Held, Priority: sub.Priority,
		Dependency: sub.Dependency, Array: sub.Array, Throttle: sub.Throttle, Begin: nanosOf(sub.Begin),
		Reservation: sub.Reservation, Interactive: sub.Interactive,
	}
	if sub.Labels != (wire.Labels{}) || submission.ConcernsHost(sub.Options) {
		job.MinLevel = int(version.Second)
	}
	if sub.Labels.JobGroup != "" || sub.UserGroup != "" {
		job.Affiliation = &sched.Affiliation{JobGroup: sub.Labels.JobGroup, UserGroup: sub.UserGroup}
	}
	if a := s.Asked; a != nil {
		job.Derived = sched.Derived{Queue: a.DefaultQueue, Application: a.DefaultApplication, RunLimit: a.RunLimit == 0}
		if a.MaxSlots > sub.MaxSlots {
			job.Derived.MaxSlots = a.MaxSlots
		}
	}
	return job
}
