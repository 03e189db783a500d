package sched

import (
	"time"

	"github.com/myxce/xce/resmgr"
)

// Policy says what happens to the jobs behind a blocked one.
type Policy string

// The policies. The empty Policy is Easy.
const (
	// Easy reserves a start for the blocked job, and starts later jobs that do not delay it.
	Easy Policy = "easy"
	// FCFS starts nothing behind the blocked job.
	FCFS Policy = "fcfs"
	// Greedy skips the blocked job.
	Greedy Policy = "greedy"
	// Adaptive is Easy, in an order that follows learnt run times. The core needs WithAdaptive for it.
	Adaptive Policy = "adaptive"
)

// Config is the change that replaces the whole configuration. Hosts and jobs stay.
//
// A list of hosts or users holds names, groups, globs such as "big*", "all", and exclusions such as "~h3".
// An empty list means all.
type Config struct {
	Policy Policy
	// Resources are those beyond the built-in ones.
	Resources  []resmgr.Definition
	Pools      []Pool
	Queues     []Queue
	Limits     []Limit
	HostGroups []Group
	UserGroups []Group
	// Applications are the application profiles.
	Applications []Application
	// ReservePerSlot multiplies rusage amounts that name no scope by the job's slots.
	ReservePerSlot bool
	// Grace is the time between a job's run limit and its kill. It counts toward estimated ends.
	Grace time.Duration
	// MemoryUnit is the unit of amounts in explanations: KB, MB, GB or TB. Empty means MB.
	MemoryUnit string
	// ShareFactors apply where a queue has none. Nil means LSF's: 0.7, 0.7, 3 and five hours.
	ShareFactors *ShareFactors
	// MaxPriority, if set, is the highest Job.Priority. A job whose Priority is 0 then counts as having half of it.
	MaxPriority int
	// BindCPUs binds each job that is not exclusive and has no affinity[] to as many CPUs as it has slots.
	BindCPUs bool
	// Elastic are the pools of hosts that come and go with demand.
	Elastic []ElasticPool
}

// Pool holds values of shared resources for a set of hosts.
// For each resource, a host draws on the first pool that lists both.
type Pool struct {
	// Name is unique among pools.
	Name string
	// Hosts may also be the one word "others": hosts in no earlier pool of the resource.
	Hosts []string
	// Values are the totals. A zero Value lists a resource whose amount is only ever reported.
	Values []resmgr.NameValue
}

// Group names a list of hosts or users, which may hold other groups.
type Group struct {
	Name    string
	Members []string
	// Shares divide, among its members, what a user group gets in fair share. Without them the members share one line.
	Shares []Share
	// Unix marks a user group of the operating system's. Each of its Members is one user, whatever the name.
	// Without Members it is no group, and its name stands for a user.
	Unix bool
}

// Queue is a line of jobs with its own priority and rules.
type Queue struct {
	Name        string
	Description string
	// Priority orders queues, highest first. Queues of equal priority share one line.
	Priority int
	// Default marks the queue of jobs that name none. Without one, the first queue serves.
	Default bool
	// Closed refuses new jobs, and Inactive starts none. A QueueState overrides both.
	Closed, Inactive bool
	Users, Hosts     []string
	// Requirement is merged with each job's. Bare memory numbers are MB.
	Requirement string
	// UsageRanges bound rusage[]. For a built-in resource without one, the amount in Requirement is the most.
	UsageRanges []UsageRange
	// DefaultRunLimit is given to jobs without a limit; if it is 0, MaxRunLimit is.
	DefaultRunLimit, MaxRunLimit time.Duration
	// MaxJobSlots is the widest job that the queue accepts, or 0 for any.
	MaxJobSlots int
	// DispatchWindow gates starts. RunWindow also suspends jobs while it is closed. See package window.
	DispatchWindow, RunWindow string
	Thresholds                []resmgr.Threshold
	// Shares turns on fair share.
	Shares []Share
	// ShareQueues names other queues that the Shares govern. A holder's use in any of them counts in all.
	ShareQueues []string
	// SharesFirst makes them one line with this queue, at the highest of their priorities. A queue's Priority then
	// only orders the jobs of one holder.
	SharesFirst  bool
	ShareFactors *ShareFactors
	// Preempts names the queues, all of lower priority, whose running jobs yield to this one's.
	Preempts []string
	// RequeuePreempted makes this queue's jobs yield by requeue, not by suspension.
	RequeuePreempted bool
	// NoInteractive refuses interactive jobs, and OnlyInteractive all others.
	NoInteractive, OnlyInteractive bool
	// Admins lists the users and groups who may control the queue and its jobs. The core only keeps it.
	Admins []string
	// MinLevel raises the Job.MinLevel of this queue's jobs.
	MinLevel int
}

// Share is an entitlement in a queue or a group. A user whom no Share covers has one share.
type Share struct {
	// Holder is a user; a group, whose members share it; "group@", for each member;
	// "default", for each other user; or "others", for all other users together.
	Holder string
	Shares int
}

// Limit caps what the jobs that match all four lists may hold, suspended jobs included.
type Limit struct {
	// Name appears in reasons. If it is empty, the limit's position does.
	Name                           string
	Users, Queues, Hosts, Projects []string
	// ProjectPatterns lets Projects hold globs and exclusions, as the other lists always may.
	ProjectPatterns bool
	// The Per fields give each user, queue, host or project a cap of its own.
	PerUser, PerQueue, PerHost, PerProject bool
	// Caps holds the most that may be held of "slots", of "jobs" and of consumable resources.
	Caps []resmgr.NameValue
}

// ConfigError is a fault in a Config, with its place.
type ConfigError struct {
	// Section is the field of Config that holds the fault, such as "Queues"; Item is the position in it.
	Section string
	Item    int
	// Field is the field of that item, such as "Preempts", or empty.
	Field string
	Err   error
}

func (e *ConfigError) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *ConfigError) Unwrap() error { return e.Err }
