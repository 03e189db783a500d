// Package controller runs the controller of a cluster inside a Go program, as `xce-controller serve` does.
//
// It is the same controller: durable, reached by the same commands and by package client, and joined by the same
// workers. A program may give it a scheduling strategy and a hook that sees each job first. Running one changes
// nothing else in the process, and any number may run in one, each in a directory of its own. It needs Linux.
package controller

import (
	"context"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// Options describe one controller. Only Dir is required.
type Options struct {
	// Dir holds the state, the recording (in Dir/recording) and the socket by which users and workers reach it.
	Dir string
	// Config is the text of an xce.yaml. ConfigFile is the file that a reload reads, and is read now too if Config
	// is empty. With neither, the configuration that was last in force stays.
	Config, ConfigFile string

	// Strategy steers the scheduler. Give every controller of a cluster the same. If a function other than
	// Explain panics, Run stops, and returns an error that says where.
	Strategy sched.Strategy
	// Admit, if set, sees each submission and modification before the cluster's own rules do. It may change the
	// request, or refuse it with an error that the user is shown. One that panics, or takes over 30 seconds, refuses.
	//
	// It runs on whichever controller leads, so give each the same, and on many goroutines at once. It may be called
	// twice for one request, and a modification shows it its own earlier changes, so making one again must do no harm.
	// A requeue is no request. The configuration's esub scripts have seen the request before.
	Admit func(context.Context, *Request) error

	// Listen is a TCP address for workers and controllers on other machines. Without it, nothing listens on TCP.
	// Advertise is how they reach that, by default Listen with this machine's name in place of a wildcard.
	Listen, Advertise string
	// Join is a comma-separated list of HOST:PORT of a cluster's controllers, which this one is to be one more of.
	// It needs Listen, and the first time a Token from `xce-controller token --controller`.
	Join, Token string
	// HTTP serves the read-only API and the dashboard, if it has an address.
	HTTP HTTP

	// Ready, if set, is called on a goroutine of its own once clients and workers can dial. Its context ends
	// when the controller stops, and Run waits for it, so it is the place to run a worker.
	Ready func(context.Context)
	// Logger may be nil.
	Logger Logger
}

// HTTP says where the API and the dashboard are served.
type HTTP struct {
	Addr string
	// CertFile and KeyFile are for TLS, and TokenFile holds what readers must show. Off loopback all are required.
	CertFile, KeyFile, TokenFile string
}

// Request is a submission or a modification, on its way in.
type Request struct {
	// User and UID are who asks, as the kernel of the machine Host knows them. Admin is the cluster's word on them.
	User  string
	UID   int
	Host  string
	Admin bool
	// Owner is whom the job runs as. It differs from User when an admin modifies another's job.
	Owner string
	// JobID and Fields, which is as in wire.Modification, are set for a modification.
	JobID  int64
	Fields []string
	// DryRun means that the user only asks whether the job would be accepted.
	DryRun bool

	// Job is the whole of what is asked for, with any modification made, and before defaults: Queue and the limits
	// may be zero. Admit may change it. In a modification Array and Held stay as they are, and an attempt that runs
	// takes on only the names, the queue with its defaults, and those limits that an admin has named in Fields.
	Job wire.Submission
	// Warnings that Admit adds are shown to the user.
	Warnings []string
}

// Logger is satisfied by *slog.Logger, of both log/slog and golang.org/x/exp/slog.
type Logger interface {
	Debug(msg string, args ...any)
	Info(msg string, args ...any)
	Warn(msg string, args ...any)
	Error(msg string, args ...any)
}

// Run serves until ctx ends, and then returns nil. Jobs go on running, and the next Run in Dir takes them over.
// It fails if the directory is in use or damaged, or if the options or the configuration are wrong.
func Run(ctx context.Context, options Options) error { return run(ctx, options) }
