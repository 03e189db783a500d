package wire

import (
	"time"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

// Cluster holds a cluster's parameters.
type Cluster struct {
	Name string
	// Version is the release of the leading controller, and Leader the name of its host.
	Version, Leader string
	// Level is the cluster's feature level. It rises by itself once every controller supports a higher one.
	Level   int
	Started time.Time
	// ConfigFile is empty if the cluster runs on defaults.
	ConfigFile string
	// Config is the scheduling configuration in force: policy, resources, queues, limits and groups.
	Config       sched.Config
	DefaultQueue string
	// MemoryUnit is the unit of bare memory numbers: KB, MB, GB or TB.
	MemoryUnit string
	Admins     []string
	// MaxPendingPerUser caps the submissions of one user that wait. An array counts once.
	MaxPendingPerUser int
	// Caller is the name by which the controller knows this client's user.
	Caller        string
	CallerIsAdmin bool
	// CleanPeriod is how long after its end a job should still be listed unasked. See Filter.EndedSince.
	CleanPeriod time.Duration
	// PackSkipError means that bsub -pack goes on after a line that fails.
	PackSkipError bool
}

// Host is the state of one worker.
type Host struct {
	Name string
	// Status is LSF's: ok, unavail, closed_Adm, closed_Lock, closed_Sick, closed_Wind, closed_Excl, closed_Full or closed_Busy.
	Status  string
	Comment string
	// Fault is why the host has closed itself, whether or not an admin has closed it too.
	Fault  string
	Hidden bool
	// Slots is the most that jobs may hold. SlotsUsed is the sum of the three counts that follow it.
	Slots, SlotsUsed                                       int
	RunningSlots, SystemSuspendedSlots, UserSuspendedSlots int
	// Values holds the attributes, the configured resources and the latest load, in order of name.
	Values []resmgr.NameValue
	// Resources holds the account of each consumable resource.
	Resources      []sched.ResourceUse
	DispatchWindow string
	Thresholds     []resmgr.Threshold
	// Version is the worker's release, and Level the feature level that it supports. Both are zero while the host
	// is unavailable, and the first release states no Version.
	Version string
	Level   int
	// Devices lists the GPUs, and then the CPUs that jobs are bound to.
	Devices []sched.DeviceUse
}

// Resource is one resource of the catalogue.
type Resource struct {
	Definition resmgr.Definition
	Builtin    bool
	// Pools holds the accounts of a shared resource.
	Pools []Pool
}

// Pool is the account of one shared resource in one pool.
type Pool struct {
	Name  string
	Hosts []string
	Use   sched.ResourceUse
	// The holders are listed only for a pool that a licence server reports to. MoreHolders counts those left out.
	Holders        []sched.PoolHolder
	OutsideHolders []OutsideHolder
	MoreHolders    int
}

// OutsideHolder is someone who holds licences outside the cluster's jobs.
type OutsideHolder struct {
	User, Host string
	Amount     resmgr.Amount
}

// User counts the slots of one user's jobs that have not ended, by state.
type User struct {
	Name                                                   string
	Pending, Held, Running, SystemSuspended, UserSuspended int
}

// HostVerb is something that an admin can do to a host.
type HostVerb string

// The verbs for hosts.
const (
	CloseHost  HostVerb = "close"
	OpenHost   HostVerb = "open"
	LockHost   HostVerb = "lock"
	UnlockHost HostVerb = "unlock"
	HideHost   HostVerb = "hide"
	UnhideHost HostVerb = "unhide"
	// UndrainHost takes the host out of every drain, begun or not.
	UndrainHost HostVerb = "undrain"
	// RevokeHost refuses the host's certificate from now on, and ends its connection.
	RevokeHost HostVerb = "revoke"
	// RemoveHost revokes a host and forgets it. The jobs whose first host it is are treated as lost.
	RemoveHost HostVerb = "remove"
)

// QueueVerb is something that an admin can do to a queue.
type QueueVerb string

// The verbs for queues. A closed queue accepts no jobs, and an inactive one starts none.
const (
	CloseQueue      QueueVerb = "close"
	OpenQueue       QueueVerb = "open"
	InactivateQueue QueueVerb = "inactivate"
	ActivateQueue   QueueVerb = "activate"
)

// Event is a change to a job or to a worker. Exactly one of Job and Host is set.
type Event struct {
	Time time.Time
	// Job is the job after the change, without its Command, PendReason or Reason.
	// A change to all waiting elements of an array is one event, with Index 0.
	Job *Job
	// Host is the worker after the change, and HostRemoved says that it is gone.
	Host        *Host
	HostRemoved bool
}

// Task is a command to start on one host of a running job's allocation. It ends with the job.
type Task struct {
	Job  sched.JobRef
	Host string
	// Command is a line for sh. Env and Dir, if empty, are the job's.
	Command string
	Env     []string
	Dir     string
}

// Peer is one of the controllers that share a cluster's store.
type Peer struct {
	Name, Address string
	Leader        bool
	// Version and Level are as in Host, as of when the leader last reached this controller.
	Version string
	Level   int
	// Joining means that it is catching up, and has no vote yet.
	Joining bool
	// Silent means that it does not answer the leader.
	Silent bool
	// Lag is how many of the log's entries it lacks, or -1 if the leader does not know.
	Lag int
}
