package agentproto

import (
	"time"

	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/resmgr"
)

// Join is an agent's first message.
type Join struct {
	Host       string
	Attributes Attributes
	// Load holds the first readings, so that jobs need not wait for a report.
	Load Load
	// Known lists the attempts that run here, or that have ended and await an Ack.
	Known []Attempt
	// Instance is the same for as long as the worker keeps its journal, and differs between workers.
	// It tells a worker that reconnects from a second one that claims the same name.
	Instance string
	// Location differs between copies of one journal, and between boots. The first release leaves it out.
	Location string
	// Version is the agent's release. Level is the lower of the agent's and its supervisor's.
	Version string
	Level   version.Level
	Health  Health
}

// Health is whether a host should get jobs. A change is reported ahead of the ends that it brings about.
type Health struct {
	// Fault is why it should not, or empty.
	Fault string
	// Checked means that the site's HealthCheck has had a result.
	Checked bool
}

// HealthCheck is a line for sh that each host runs every Interval. It passes by exiting with 0 within Timeout.
type HealthCheck struct {
	Command           string
	Interval, Timeout time.Duration
}

// Attributes are what a host knows of itself. Sizes are in MB.
type Attributes struct {
	Type, Model       string
	CPUs, Disks       int
	Memory, Swap, Tmp int64
	// Devices is nil from a worker of the first release. The log needs version.Second for it.
	Devices *resmgr.Devices
}

// Load replaces all that a host reported before. It is sent every Config.Interval, so it is also the heartbeat.
type Load struct {
	// Values holds the built-in load indices, and the fresh values of dynamic resource commands.
	Values []resmgr.NameValue
	// Measured sums each job's use, capped at its reservation.
	Measured []resmgr.NameValue
	Jobs     []Usage
}

// Report is a message from an agent. Exactly one field is set.
type Report struct {
	Join     *Join
	Load     *Load
	Finished *Finished
	Health   *Health
	// Tasks says that the host runs tasks of this attempt.
	Tasks     *Attempt
	TaskUsage *TaskUsage
	KillTasks *KillTasks
}

// Command is a message from the controller. At most one field is set.
// An empty Command is a heartbeat: the controller answers each Load with one.
type Command struct {
	Welcome  *Welcome
	Refusal  *Refusal
	Config   *Config
	Start    *Start
	Kill     *Kill
	Signal   *Signal
	Suspend  *Attempt
	Resume   *Attempt
	Ack      *Attempt
	Open     *Open
	Limits   *Limits
	Controls *Controls
	// EndTasks kills the host's tasks of an attempt that is over.
	EndTasks  *Attempt
	TaskUsage *TaskUsage
	KillTasks *KillTasks
	// SameEnv means that Start has the environment of the last one. Only a Conn sees it set.
	SameEnv bool
}

// Welcome accepts a Join.
type Welcome struct {
	Config   Config
	Expected []Attempt
}

// Refusal turns a Join down, or ends a connection, as when the host is removed.
type Refusal struct {
	Message string
	// Final means that trying again is of no use, so the agent exits.
	Final bool
	// Removed means that the cluster has given up this worker's jobs, so the agent kills them.
	Removed bool
}

// Config is the part of the configuration that concerns one host. Zero durations mean the defaults.
type Config struct {
	Cluster string
	// Resources are those beyond the built-in ones. They apply before Values.
	Resources []resmgr.Definition
	// Values are the host's configured values, and the shared ones of its pools.
	Values []resmgr.NameValue
	// Probes are the commands that this host runs for its dynamic resources.
	Probes []Probe
	// Grace is the time between the signals that end a job.
	Grace time.Duration
	// Interval is the time between load reports, and Silence the longest wait for any message.
	Interval, Silence time.Duration
	HealthCheck       HealthCheck
	// TakesHealth means that the controller sends no jobs to a host with a Fault. The first release's does not.
	TakesHealth bool
	// TakesTasks means that the controller follows the rules for tasks. The first release's does not.
	TakesTasks bool
	// GPUs are those that the host has listed as it joined.
	GPUs []resmgr.GPU
	// Quiet is the most that a sound leader with peers leaves between its messages. It grows with the farm.
	Quiet time.Duration
}

// The defaults of Config.
const (
	DefaultGrace    = 10 * time.Second
	DefaultInterval = time.Second
	DefaultSilence  = 30 * time.Second
)

// Probe is a line for sh that prints the values of dynamic resources as LSF's elim does: "2 a 10 b 3".
// It may print once and exit, to be run again after Interval, or keep printing.
type Probe struct {
	Command string
	// Resources are the names that it may report.
	Resources []string
	Interval  time.Duration
}

// Open asks for a stream. The controller has checked that the client may have it.
// Unless Peek or Task is set, it attaches to an interactive attempt.
type Open struct {
	// Stream is the number by which the controller knows the connection that the agent dials.
	Stream uint64
	// Attempt is the job's current one. Its Start has been sent first.
	Attempt Attempt
	Peek    *Peek
	// Task runs a command on this host as part of the attempt, whose first host may be another.
	// Only User, Command, Env, Dir, Umask, Nice, Allocation and the job's names, labels, limits and controls are read.
	Task *Start
	// Key names a stream that resumes, which outlasts an outage of Patience. They need version.Second.
	Key      string
	Patience time.Duration
	// Resume asks for a stream that has begun. Only Key and the job of Attempt are read.
	Resume bool
}

// Peek reads what an attempt has written so far.
type Peek struct {
	// Follow goes on until the attempt ends.
	Follow bool
}
