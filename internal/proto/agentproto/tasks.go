package agentproto

import "time"

// TaskUsage is what some tasks of an attempt have used, those that have ended included. A host reports its own, and
// the controller sends their sum to the attempt's first host. It needs Config.TakesTasks and version.Second.
type TaskUsage struct {
	Usage Usage
	// Since is when the host began to count. A new supervisor begins again.
	Since time.Time
	// Running counts the tasks of which a process is left.
	Running int
	// Overrun is the Reason of a limit that has ended a task. OutOfMemory is a host whose OOM killer has.
	Overrun, OutOfMemory string
}

// KillTasks passes one signal of a kill from an attempt's first host to its tasks on the others.
type KillTasks struct {
	Attempt Attempt
	// Signal is Linux's number.
	Signal int
}
