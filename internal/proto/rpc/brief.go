package rpc

import (
	"slices"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// A Brief is a run of jobs in a listing with wire.Filter.Brief, and all that is said of each of them.
type Brief struct {
	Jobs                        []sched.JobRef
	State                       wire.State
	User, JobGroup, Application string
	Hosts                       []sched.Placement
}

// SaysSame reports whether two differ only in their jobs.
func (b *Brief) SaysSame(other *Brief) bool {
	return b.State == other.State && b.User == other.User && b.JobGroup == other.JobGroup && b.Application == other.Application &&
		slices.Equal(b.Hosts, other.Hosts)
}

// Job returns what b says of one of its jobs.
func (b *Brief) Job(ref sched.JobRef) wire.Job {
	return wire.Job{
		ID: ref.ID, Index: ref.Index, State: b.State, User: b.User,
		Labels: wire.Labels{JobGroup: b.JobGroup, Application: b.Application}, Allocation: sched.Allocation{Hosts: b.Hosts},
	}
}
