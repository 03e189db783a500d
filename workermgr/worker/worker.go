// Package worker joins this machine to a cluster and runs its jobs, as xce-worker does.
//
// By default the jobs are children of a supervisor: this program, run again as a process of its own, so that they
// outlive the worker. A program that wants that calls [Init] first in main. With an [Executor] there is no second
// process, and no need for Init.
//
// Any number of workers may run in one process, beside a controller. They need Linux.
package worker

import "context"

// Options describe one worker. Only Join is always required.
type Options struct {
	// Join is the path of a controller's socket or of its directory, or a comma-separated list of HOST:PORT.
	Join string
	// Name is the host's name in the cluster. The default is the machine's.
	Name string
	// Dir holds the worker's state, under workers/NAME, and the socket by which jobs and users reach the cluster.
	// Workers may share it. The default is the directory of the socket in Join; over TCP there is none.
	Dir string
	// Token is needed over TCP, until the worker has traded it for a certificate.
	Token string
	// Executor, if set, runs the jobs in place of the supervisor process.
	Executor Executor
	// Containment is how the supervisor holds jobs: "auto" (the default), "systemd", "cgroup2", "cgroup1" or "process-groups".
	// It is an error beside an Executor.
	Containment string
	// KillOnExit makes Run kill the jobs before it returns. Otherwise they go on, and the next Run takes them over.
	// With an Executor, interactive jobs and blaunch tasks end with their streams either way.
	KillOnExit bool
	// Logger may be nil.
	Logger Logger
}

// Logger is satisfied by *slog.Logger, of both log/slog and golang.org/x/exp/slog.
type Logger interface {
	Debug(msg string, args ...any)
	Info(msg string, args ...any)
	Warn(msg string, args ...any)
	Error(msg string, args ...any)
}

// Init lets this program serve as its workers' supervisor. Call it first in main, or in TestMain.
//
// In a process that a worker started as its supervisor, Init never returns, though the program's packages have
// been initialised. In any other, it returns at once and changes nothing.
func Init() { initSupervisor() }

// Run serves until ctx ends, and then returns nil. It waits out any outage of the controller, and fails only for
// a lasting cause, such as a refused token or a name that the cluster does not admit.
func Run(ctx context.Context, options Options) error { return run(ctx, options) }
