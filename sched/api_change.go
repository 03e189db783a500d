package sched

import (
	"iter"
	"time"

	"github.com/myxce/xce/resmgr"
)

// Input is everything that a round may depend on.
type Input struct {
	// Now is in Unix nanoseconds, and never decreases.
	Now int64
	// Zone is the offset of local time in seconds east of UTC, for windows.
	Zone int
	// Budget bounds the round: at most this many jobs start, and at most this many are tried in vain.
	// 0 means no bound.
	Budget  int
	Changes []Change
}

// Checkpoint is the sequence of changes that rebuilds a core.
type Checkpoint struct {
	Now  int64
	Zone int
	// Digest is that of the accounts that the changes lead to. Restore does not read it.
	Digest  uint64
	Changes iter.Seq[Change]
}

// Change is something that happened outside the core. It is one of these, by value: Config, QueueState,
// Host, RemoveHost, SetValues, Load, PoolReport, PoolEstimate, PoolState, Job, Modify, Finish, Requeue, Hold,
// Backoff, Running, Ended, Usage, JobGroupLimit, AdvanceReservation, RemoveAdvanceReservation, ElasticHost,
// ElasticBackoff, JobSet, Sweep and StrategyState.
// Later releases may add more. The core keeps the slices and pointers in a change, so do not alter them afterwards.
type Change interface{ applyTo(c *Core) }

// QueueState overrides whether a queue accepts jobs and starts them.
type QueueState struct {
	Queue            string
	Closed, Inactive bool
}

// Host is the change that adds a host, or replaces all that is known of it but its Load and its jobs.
type Host struct {
	Name string
	// Slots is the most slots that jobs may hold here.
	Slots int
	// Down, Closed and Locked each keep new jobs away. Locked also suspends the jobs that run here.
	Down, Closed, Locked bool
	// Level says which features the host's software has. See Job.MinLevel.
	Level int
	// Comment is the admin's reason for closing or locking.
	Comment string
	// Fault, if set, is why the host has closed itself. It keeps new jobs away.
	Fault          string
	DispatchWindow string
	Thresholds     []resmgr.Threshold
	// Values are the attributes and the configured resources. The core itself sets hname, slots and maxslots.
	Values []resmgr.NameValue
	// Devices, if set, makes the core choose each job's GPUs and CPUs here. Otherwise GPUs are only an amount,
	// and no job is bound to CPUs.
	Devices *resmgr.Devices
}

// RemoveHost forgets a host. Jobs that hold part of it stay charged until they finish.
type RemoveHost struct{ Name string }

// SetValues updates some configured values of one host or one pool. A zero Value clears its resource.
type SetValues struct {
	Host, Pool string
	Values     []resmgr.NameValue
}

// Load replaces all reported values of one host or one pool, so a value left out is dropped.
// For licences, which jobs both reserve and check out, see PoolReport.
type Load struct {
	Host, Pool string
	// Values are as reported: for a consumable resource, the free amount.
	Values []resmgr.NameValue
	// Measured is what this cluster's jobs were using of their reservations at that moment.
	Measured []resmgr.NameValue
}

// Modify replaces a job's description, all but its ID, Array, Submitted and Held.
// Elements that have started keep their allocations.
type Modify struct {
	Job Job
	// Kept lists those of them that do not take on the Terms of Job.
	Kept []Kept
}

// Terms are the settings of a Job that count for as long as it runs.
type Terms struct {
	RunLimit  time.Duration
	Exclusive bool
}

// Kept is the Terms of one job or array element that runs.
type Kept struct {
	Index int
	Terms Terms
}

// Finish ends a job, whether it runs or waits, and frees what it holds.
// Index 0 of an array means each element that waits.
type Finish struct {
	Job JobRef
	// Done is true for DONE and false for EXIT.
	Done     bool
	ExitCode int
	// CPUTime counts toward fair share.
	CPUTime time.Duration
}

// Requeue frees what a job holds and makes it wait again, held if it was stopped. It also takes back a
// dispatch that never took effect, and revives an ended element of an array that is not yet wholly ended.
// To revive any other ended job, send its Job again, then Ended for the elements that stay ended.
type Requeue struct {
	Job     JobRef
	CPUTime time.Duration
}

// Hold stops a job or, with Release, lets it go on. A waiting job is held back. A running one is suspended
// at once, with no decision, and after Release waits for a RESUME. Index 0 of an array means each element.
type Hold struct {
	Job     JobRef
	Release bool
}

// Running states that a job holds an allocation, whatever the core believed: it is charged exactly once.
// It follows the Job in a checkpoint, and corrects the core when a decision could not be carried out.
type Running struct {
	Job        JobRef
	Allocation Allocation
	// Started is the time of the dispatch.
	Started int64
	// Ran is the run time before Since, the time of the dispatch or of the latest suspension or resumption.
	Ran   time.Duration
	Since int64
	// Suspended is the cause of a suspension that awaits a RESUME, or empty.
	Suspended Cause
	// Stopped means that a Hold is in force.
	Stopped bool
	// Evicted means that the job was preempted by requeue and has not yet gone.
	Evicted bool
	// Forced means that an admin started the job, which is then never preempted. Unsuspendable also exempts it from
	// run windows and load thresholds.
	Forced, Unsuspendable bool
	// Terms is nil unless they differ from the Job's.
	Terms *Terms
}

// Ended states how a job, or some elements of an array, ended earlier. The core forgets an ended job when no
// other depends on it, so send Ended for each such job in the same Input as a Job that depends on it, before it.
// It does nothing for elements that the core knows to have ended.
type Ended struct {
	ID int64
	// Indices is empty outside arrays.
	Indices  []Range
	Done     bool
	ExitCode int
}

// Usage sets a user's past use of CPU time in a queue, for fair share.
type Usage struct {
	Queue, User string
	// CPUTime is the decayed total at the time At.
	CPUTime time.Duration
	At      int64
	// UserGroup is that of the jobs' Affiliation, if the configuration had such a group.
	UserGroup string
}

// Sweep is the place where a round ran out of budget. It appears in checkpoints, and is only to be passed on:
// what its fields mean is the core's own affair.
type Sweep struct {
	// Skip counts the request classes that the sweep has passed.
	Skip int
	// Again means that something changed during this sweep, so another must follow.
	Again bool
}
