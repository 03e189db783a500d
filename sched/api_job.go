package sched

import (
	"cmp"
	"strconv"
	"time"
)

// MaxArraySize is the most elements that one array may have.
const MaxArraySize = 1_000_000

// JobRef names a job, or one element of an array. Index is 0 outside arrays.
type JobRef struct {
	ID    int64
	Index int
}

// String returns "12" or "12[3]".
func (r JobRef) String() string {
	id := strconv.FormatInt(r.ID, 10)
	if r.Index == 0 {
		return id
	}
	return id + "[" + strconv.Itoa(r.Index) + "]"
}

// Compare orders references by id, then by index.
func (r JobRef) Compare(other JobRef) int {
	if r.ID != other.ID {
		return cmp.Compare(r.ID, other.ID)
	}
	return cmp.Compare(r.Index, other.Index)
}

// Range is the array indices from First to Last, Step apart. All three are at least 1.
type Range struct{ First, Last, Step int }

// Job is the change that submits a job or a whole array. It holds what scheduling needs, and no command.
type Job struct {
	// ID is positive and rises in order of arrival.
	ID                         int64
	Name, User, Queue, Project string
	// Submitted and Begin, the earliest start, are in Unix nanoseconds.
	Submitted, Begin int64
	// Slots is the least number of slots. MaxSlots, if greater, is the most.
	Slots, MaxSlots int
	// Requirement is in the language of package resreq. Bare memory numbers are MB.
	Requirement string
	// Application names a profile, or is empty.
	Application string
	// Hosts lists the hosts and groups to run on. "name+2" prefers one, and "others" allows the rest.
	Hosts []string
	// AvoidHosts lists hosts not to run on.
	AvoidHosts []string
	RunLimit   time.Duration
	Exclusive  bool
	Held       bool
	// First puts the job ahead of the others of its queue, whatever their Priority and fair share. It is for admins.
	First bool
	// Interactive bears only on which queues admit the job.
	Interactive bool
	// Within a queue, a higher Priority goes first, then a lower Rank, then a lower ID.
	Priority int
	Rank     int64
	// Dependency names jobs by id, or by JobSet. See ResolveDependency and RewriteDependency.
	Dependency string
	// Array is empty outside arrays. Throttle, if positive, is the most elements that run at once.
	Array    []Range
	Throttle int
	// MinLevel is the least Host.Level of the hosts that can run the job.
	MinLevel int
	// Reservation names the AdvanceReservation to run in. While there is none of that name for User, it means nothing.
	Reservation string
	// Derived is set by Admit.
	Derived Derived
	// Affiliation is nil for a job that names no group.
	Affiliation *Affiliation
}

// Affiliation is the groups that a job names.
type Affiliation struct {
	// JobGroup is a path such as "/chip/regress". See JobGroupLimit.
	JobGroup string
	// UserGroup is the one of its user's groups that the job counts toward in fair share.
	UserGroup string
}

func (j *Job) affiliation() Affiliation {
	if j.Affiliation == nil {
		return Affiliation{}
	}
	return *j.Affiliation
}

// Derived says where a Job differs from what its user asked for. The zero value means nowhere.
type Derived struct {
	// Queue, RunLimit and Application mean that the user named none, so a default applies.
	Queue, RunLimit, Application bool
	// MaxSlots is what the user asked for, if the queue allows fewer.
	MaxSlots int
}

// Asked returns the job as its user asked for it, to be admitted again under other rules.
func (j Job) Asked() Job {
	if j.Derived.Queue {
		j.Queue = ""
	}
	if j.Derived.Application {
		j.Application = ""
	}
	if j.Derived.RunLimit {
		j.RunLimit = 0
	}
	j.MaxSlots, j.Derived = max(j.MaxSlots, j.Derived.MaxSlots), Derived{}
	return j
}
