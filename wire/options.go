package wire

import "time"

// Options are the settings that few jobs have. Later releases may add more. A Modification names each by itself,
// as in "Options.StackLimit".
type Options struct {
	// CoreLimit, DataLimit, FileLimit and StackLimit are soft limits of each process: "8MB", "unlimited" or a bare
	// number of KB. For the core and the stack, a cluster's configuration may give another unit.
	CoreLimit, DataLimit, FileLimit, StackLimit string
	// ShellLimits are the submitter's own. Those above win over them.
	ShellLimits []Rlimit
	// SwapLimit, a size like CoreLimit, bounds the memory of the whole job, resident and swapped out together.
	// A job that passes it, ProcessLimit or ThreadLimit is killed.
	SwapLimit                 string
	ProcessLimit, ThreadLimit int

	// WarningSignal, by Linux's number, is sent WarningTime before the run limit or the deadline.
	WarningSignal int
	WarningTime   time.Duration
	// RunEstimate is how long the job is expected to run. It is no limit.
	RunEstimate time.Duration
	// RequeueCodes, such as "all ~1 EXCLUDE(9)", replace the exit codes that the queue requeues.
	RequeueCodes string
	// OutputDir is created, and takes the output files that are named without a directory. It may hold %J, %I,
	// %U for the user, %P for the project, %G for the user group, %JG for the job group and %H for the first host.
	OutputDir string

	// MailTo lists addresses, with blanks or commas between them. Without any, mail goes to the user.
	MailTo string
	// MailAtExit is for a job that ends as EXIT, and MailAtEnd for any end.
	MailAtStart, MailAtEnd, MailAtExit bool
}

// Rlimit is a soft limit of a process. One that is above a host's hard limit is cut to that.
type Rlimit struct {
	// Resource is as, core, cpu, data, fsize, memlock, nofile, nproc, rss or stack.
	Resource string
	// Value is in the units of setrlimit, or -1 for no limit.
	Value int64
}
