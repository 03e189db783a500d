// Package workload reads the job logs of other schedulers: the Standard Workload Format (SWF) of the
// Parallel Workloads Archive, and LSF's lsb.acct.
//
// [Read] tells the two apart by content. Either may be compressed with gzip, in UTF-8 or UTF-16, with any
// kind of line end. A record that is well formed but cannot be scheduled is dropped and counted by cause.
// One that is malformed is an error that names its line.
//
// Package simdriver runs a [Trace] through the scheduler.
package workload
