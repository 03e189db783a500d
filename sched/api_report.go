package sched

import (
	"time"

	"github.com/myxce/xce/resmgr"
)

// DefaultCheckoutTime is the CheckoutTime of a PoolReport that has none.
const DefaultCheckoutTime = time.Minute

// PoolReport is the change that passes on what a licence server says of a consumable, dynamic resource of a pool.
// Send every report, changed or not, and one with a Fault until there is a first.
//
// From then on, what is available is the pool's total, less outside use, less the charges of our jobs. A job stays
// charged past its duration, or once preempted, until a report shows that it has handed its licence back.
// An earlier PoolEstimate serves as the first guess at outside use. A Load of the pool ends all this.
type PoolReport struct {
	Pool, Resource string
	// Fault, if set, says why nothing is known. The pool is then stale, and starts nothing until a report without one.
	Fault string
	// Free is what the server has left. It is negative if the server allows an overdraft.
	Free resmgr.Amount
	// Total is set only by a server that also says who holds what. Checkouts then has all that our jobs hold.
	Total     resmgr.Value
	Checkouts []Checkout
	// CheckoutTime is the longest that a job takes to check out its licence, or to hand it back once preempted.
	CheckoutTime time.Duration
}

// Checkout is what one job holds at a licence server.
type Checkout struct {
	Job    JobRef
	Amount resmgr.Amount
}

// PoolEstimate is the part of a reported pool that does not follow from the jobs. An Outcome has each that changed.
//
// It is also the change that sets this in a simulation, which has no server to ask. Each job then holds what it
// reserved until it ends, whatever its duration, and a victim hands that back at once.
type PoolEstimate struct {
	Pool, Resource string
	// Total counts only if the pool has no configured amount. It is the server's, or the most that reports have implied.
	Total resmgr.Amount
	// Outside is the part of the total that our jobs cannot have.
	Outside resmgr.Amount
	// Unreserved is what our jobs held beyond their reservations. A simulation adds it to Outside.
	Unreserved resmgr.Amount
	// Fault is set while the pool is stale.
	Fault string
}

// PoolState is what a core has learnt from the reports of a pool. It follows the pool's PoolEstimate in checkpoints,
// and is only to be passed on: what its fields mean is the core's own affair. A simulation leaves it out.
type PoolState struct {
	Pool, Resource string
	// At is the time of the latest report without a fault, or 0, and Free is as it said.
	At   int64
	Free resmgr.Amount
	// Itemized means that the server says who holds what. The next five fields are for one that does not.
	Itemized bool
	// Ours is the least that the jobs still here held, and Ended is the charges of those that have ended since.
	Ours, Ended resmgr.Amount
	// Doubt is the fall in use, last seen at DoubtAt, that may have been our own jobs handing back early.
	// Withheld is the part that has gone back to outside use since the latest report.
	Doubt, Withheld resmgr.Amount
	DoubtAt         int64
	// Holds lists the jobs that are not simply taken to hold what they reserved.
	Holds []PoolHold
}

// PoolHold is part of a PoolState.
type PoolHold struct {
	Job JobRef
	// Amount is the least that the job is charged, and Seen is what the server listed for it.
	Amount, Seen resmgr.Amount
	// Overdue means that it was preempted and did not hand its licence back.
	Overdue bool
}

// PoolHolder is a job that has reserved or checked out some of a pool's resource.
type PoolHolder struct {
	Job  JobRef
	User string
	// Reserved is as dispatched, and Charged is what counts against the pool now.
	Reserved, Charged resmgr.Amount
	// CheckedOut is absent unless the server says who holds what, and has reported since the job started.
	CheckedOut resmgr.Value
	Suspended  bool
	// Overdue means that it was preempted and did not hand its licence back.
	Overdue bool
}
