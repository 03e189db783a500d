package sched

import "github.com/myxce/xce/resmgr"

// Explanation is the full answer to why a job waits or is suspended.
type Explanation struct {
	// Reason is zero for a job that runs.
	Reason Reason
	// Summary is one line, with the arithmetic.
	Summary string
	// Hosts counts the hosts that cannot take the job, by cause, most hosts first.
	Hosts []HostCount
	// Holders are jobs that hold what it needs, soonest to end first, and MoreHolders counts those left out.
	Holders     []Holder
	MoreHolders int
	// Reserved means that later jobs may not delay this one. ReservedStart is 0 if the time is unknown.
	Reserved      bool
	ReservedStart int64
	// Note is a line from the core's Strategy, which it names, or "".
	Note string
	// Place is left nil by Explain, for the caller to fill from Core.Place.
	Place *Place
}

// HostCount is a group of hosts that refuse a job for one cause.
type HostCount struct {
	Count int
	Cause string
	// Examples names the first few.
	Examples []string
}

// Holder is a job that holds something that another needs.
type Holder struct {
	Job  JobRef
	User string
	// Holds is text such as "4 slots on h1, vcs=1".
	Holds string
	// EstimatedEnd is 0 if it is unknown.
	EstimatedEnd int64
}

// JobStatus is the state of one job or array element.
type JobStatus struct {
	// Job describes the job, or the whole array.
	Job Job
	Ref JobRef
	// State is LSF's: PEND, PSUSP, RUN, SSUSP, USUSP, DONE or EXIT.
	State string
	// Allocation is as dispatched, and Holding is the part of it that is charged now.
	Allocation, Holding   Allocation
	Started, EstimatedEnd int64
}

// HostStatus is the state of one host.
type HostStatus struct {
	Host Host
	Load Load
	// Status is LSF's: ok, unavail, closed_Adm, closed_Lock, closed_Sick, closed_Wind, closed_Excl, closed_Full or closed_Busy.
	Status    string
	SlotsUsed int
	// Resources lists the consumable resources that the host has, by name.
	Resources []ResourceUse
	// Jobs hold part of the host, in order of id.
	Jobs []JobRef
	// Devices lists the GPUs, and then the CPUs that jobs are bound to.
	Devices []DeviceUse
}

// ResourceUse is the account of one resource on a host or in a pool.
type ResourceUse struct {
	Resource string
	// Total and Reported, the free amount of the latest report, may each be absent.
	Total, Reported resmgr.Value
	Used, Available resmgr.Amount
	// Outside is what others use of a reported pool. It is absent if the total is, or the pool is stale.
	Outside resmgr.Value
	// Stale says why a reported pool starts nothing, or is empty.
	Stale string
}

// PoolStatus is the state of one pool.
type PoolStatus struct {
	Name      string
	Resources []ResourceUse
}

// QueueStatus is the state of one queue.
type QueueStatus struct {
	// Queue has Closed and Inactive as they are in force.
	Queue      Queue
	WindowOpen bool
	// These count jobs and array elements, and then their slots. Pending includes held ones.
	Pending, Running, Suspended                int
	PendingSlots, RunningSlots, SuspendedSlots int
}

// LimitStatus is the use of one cap of a Limit. The names that its Per fields ask for are set.
type LimitStatus struct {
	Limit                      string
	User, Queue, Host, Project string
	Resource                   string
	Used, Cap                  resmgr.Amount
}

// WaitCount is the number of jobs and array elements that wait for one reason.
type WaitCount struct {
	Reason Reason
	Jobs   int
}
