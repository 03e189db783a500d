package wire

import (
	"time"

	"github.com/myxce/xce/sched"
)

// ReservationRequest asks for an advance reservation. sched.AdvanceReservation says what one does.
type ReservationRequest struct {
	// Name may be left to the controller, which makes one such as "ann#3".
	Name, Description string
	// Users are the users and groups who may run jobs in it. With none, it is for maintenance.
	Users []string
	// Hosts lists the hosts and groups to choose from, best first.
	Hosts []string
	// Count is the slots to take or, with WholeHosts, the hosts. With 0 it takes all of each host.
	Count      int
	WholeHosts bool
	// Begin and End bound a one-time reservation. A zero Begin is now. Only a drain may lack an End.
	Begin, End time.Time
	// Window makes it weekly instead, as in "6:8:00-6:12:00".
	Window string
	// Open lets its jobs run on after it. Otherwise they are killed.
	Open bool
	// Drain marks maintenance that OpenHost ends on a host once it has begun, and UndrainHost at any time.
	Drain bool
}

// ForcedStart asks that a job start at once, past every limit, reservation and other job.
type ForcedStart struct {
	// Hosts is as for sched.Core.ForceAllocation.
	Hosts []sched.Placement
	// Unsuspendable exempts the attempt from run windows and load thresholds. It is never preempted in any case.
	Unsuspendable bool
}
