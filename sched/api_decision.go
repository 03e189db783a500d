package sched

import "github.com/myxce/xce/resmgr"

// Outcome is what a round decided.
type Outcome struct {
	// Decisions are to be carried out in order.
	Decisions []Decision
	// Digest sums up the accounts after the round: use per host and per pool, and each job's charges.
	Digest uint64
	// Wake is when the core wants a round even if nothing changes, or 0. It may be the round's own time.
	Wake int64
	// Warnings describe changes, or parts of them, that were skipped.
	Warnings []string
	// Estimates are those of the reported pools that changed in the round.
	Estimates []PoolEstimate
	// Elastic are the hosts to start and to stop, after the Decisions.
	Elastic []ElasticHost
}

// DecisionKind is the type of a Decision.
type DecisionKind string

// The kinds of decision.
const (
	// Dispatch starts a job on its Allocation.
	Dispatch DecisionKind = "DISPATCH"
	// Pend says why a job did not start in the round that first saw it.
	Pend DecisionKind = "PEND"
	// Preempt suspends or requeues a job in favour of the job By, whose Dispatch follows.
	Preempt DecisionKind = "PREEMPT"
	// Suspend stops a job for load, a run window or a locked host. It keeps its allocation.
	Suspend DecisionKind = "SUSPEND"
	// Resume lets a suspended job go on.
	Resume DecisionKind = "RESUME"
)

// Decision is one thing that the scheduler decided about one job.
type Decision struct {
	Kind DecisionKind
	// Job has the first waiting index in the Pend of an array, and Indices then has them all.
	Job     JobRef
	Indices []Range
	// Allocation is set for Dispatch.
	Allocation Allocation
	// Reason is set for Pend and Suspend.
	Reason Reason
	// By and Requeue are set for Preempt. After a requeue, send Requeue once the job's processes are gone.
	By      JobRef
	Requeue bool
}

// Allocation is what a job holds. The command starts on the first host.
type Allocation struct {
	Hosts   []Placement
	Charges []Charge
}

// Placement is a job's slots on one host.
type Placement struct {
	Host  string
	Slots int
}

// Charge is an amount reserved on one host or in one pool.
type Charge struct {
	Host, Pool string
	Resource   string
	Amount     resmgr.Amount
	// Seconds, if positive, is how long after the dispatch the charge lapses. With Decay it shrinks until then.
	Seconds int64
	Decay   bool
	// Shared, DeviceMemory and Devices are for the resources "gpu" and "cpu" of a Host with Devices.
	// Devices has their ids, with commas between them, and DeviceMemory is reserved on each. No other job runs on
	// them, unless both charges are Shared, or both are fractions of one device.
	Shared       bool
	DeviceMemory resmgr.Amount
	Devices      string
}

// Reason is the short form of why a job waits or is suspended.
type Reason struct {
	Cause Cause
	// Subject names the resource, limit, queue, host or advance reservation concerned, if there is one.
	// For a dependency that can no longer be met, it is "impossible".
	// For CauseHosts, it is "upgrade" if hosts would suit but for their Level.
	Subject string
}

// Cause is a kind of reason. Later releases may add more.
type Cause string

// The causes.
const (
	CauseUnexamined    Cause = "unexamined"     // the round ran out of budget, or the picker passed it over
	CauseHeld          Cause = "held"           // by its owner or an admin
	CauseBeginTime     Cause = "begin_time"     // its earliest start is ahead
	CauseDependency    Cause = "dependency"     // its condition is not met
	CauseThrottle      Cause = "throttle"       // its array runs as many elements as it may
	CauseInvalid       Cause = "invalid"        // the configuration lacks its queue or a resource that it names
	CauseQueueInactive Cause = "queue_inactive" // its queue starts no jobs
	CauseWindow        Cause = "window"         // a dispatch or run window is closed
	CauseLimit         Cause = "limit"          // a Limit is reached, or a JobGroupLimit, whose path is then the Subject
	CauseSlots         Cause = "slots"          // other jobs hold the slots
	CauseResource      Cause = "resource"       // other jobs hold a resource of a host or pool
	CauseReserved      Cause = "reserved"       // it fits, but would delay a job ahead of it
	CauseHosts         Cause = "hosts"          // the hosts that would suit are down, closed, loaded or outdated
	CauseNever         Cause = "never"          // no hosts of the cluster can ever meet the request
	CauseLoad          Cause = "load"           // suspended: a stop threshold is passed
	CauseLocked        Cause = "locked"         // suspended: its host is locked
	CausePreempted     Cause = "preempted"      // suspended: it yielded to another job

	CauseAdvanceReservation Cause = "advance_reservation" // one has the slots, or its own has none for it now
	CauseBackoff            Cause = "backoff"             // it was requeued a moment ago
	CauseDelay              Cause = "delay"               // the only alternatives that hosts can meet are still delayed
	CauseElastic            Cause = "elastic"             // hosts of the ElasticPool in Subject have yet to start
)
