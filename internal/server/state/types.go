package state

import (
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// Caller says who asks for a change to a job. Only its owner or an admin may change one.
type Caller struct {
	// Key is made by the client. A request that repeats the User and Key of a recent success succeeds again,
	// with the same result, and changes nothing. It may be empty.
	Key   string
	User  string
	Admin bool
}

// Report is the end of an attempt.
type Report struct {
	Finished agentproto.Finished
	// Requeue says that the exit code is one that the job's queue requeues, and AvoidHost that the next
	// attempt must run elsewhere. Both are ignored unless the command exited by itself.
	Requeue, AvoidHost bool
	// BackOff delays repeated requeues, and MaxRequeues, if positive, caps them. Both need version.Second.
	BackOff     bool
	MaxRequeues int
	// Rerun says that the job's queue makes all its jobs rerunnable.
	Rerun bool
}

// Host is what lasts of a worker.
type Host struct {
	Name       string
	Attributes agentproto.Attributes
	// Instance is that of the latest join.
	Instance               string
	Closed, Locked, Hidden bool
	Comment                string
	// Silent hosts get no dispatches, and their jobs are UNKWN or ZOMBI. A join clears it.
	Silent bool
}

// Config is the text of the configuration in force, and the file that it came from.
type Config struct{ File, Text string }

// Query narrows a listing.
type Query struct {
	// After is where the listing starts after.
	After sched.JobRef
	// User, if set, selects one user's jobs.
	User string
	// Waiting selects PEND and PSUSP, Active the states that hold an allocation, and Ended DONE and EXIT.
	Waiting, Active, Ended bool
	// The periods are as in wire.Filter.
	EndedSince, EndedBefore         time.Time
	SubmittedSince, SubmittedBefore time.Time
	StartedSince, StartedBefore     time.Time
}

// AdmitsEnd reports whether a job that ended at a time is within the query's period. The time is zero for an element
// of a live array whose record was lost, which is listed unless the period has an end.
func (q Query) AdmitsEnd(at time.Time) bool {
	if at.IsZero() {
		return q.EndedBefore.IsZero()
	}
	return !at.Before(q.EndedSince) && (q.EndedBefore.IsZero() || at.Before(q.EndedBefore))
}

// Effects are what follows from one log entry, in order.
type Effects []Effect

// Effect is one consequence of a command. Exactly one field is set.
type Effect struct {
	// Change is for the scheduler. Send all those of one entry in one call.
	Change sched.Change
	Job    *JobEffect
	Host   *HostEffect
	Config *Config
}

// JobEffect is a job or an element just after it changed. Index 0 of an array stands for those of its elements
// that were never touched one by one: it is sent when they are submitted, held, released, modified or killed.
type JobEffect struct {
	Job  Job
	Time time.Time
	// Order is what must now be asked of Host, the first host of the attempt.
	Order Order
	Host  string
	// Last means that the job, with all its elements, has now ended.
	Last bool
}

// Order is something that an agent must do to an attempt.
type Order uint8

// The orders.
const (
	NoOrder Order = iota
	OrderStart
	OrderSuspend
	OrderResume
	// OrderKill is spelled out by Job.Kill.
	OrderKill
	// OrderAbort kills, with Force, an attempt that the store no longer waits for.
	OrderAbort
	// OrderLimit is spelled out by Job.Limits.
	OrderLimit
)

// HostEffect is a host just after it changed.
type HostEffect struct {
	Host Host
	// Joined and Silenced mark those commands, and Verb an admin's. A revoked host may never have joined.
	Joined, Silenced bool
	Verb             wire.HostVerb
	// Leased marks a change of its Lease. Host then has only the name.
	Leased bool
}
