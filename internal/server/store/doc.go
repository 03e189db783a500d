// Package store keeps everything that a cluster must not forget: jobs, hosts, queue states, the configuration,
// fair-share usage and the controllers' shared secrets.
//
// Every change is a command in a raft log, and a method that makes one returns only once the command is on disk
// and applied. Commands that arrive together share one log entry and one fsync. Applying a command reads no
// clock and no file, so each controller, and each restart, reaches the same state.
//
// The leading controller calls [Store.Lead], rebuilds its scheduler from the [View] it is given, and from then
// on hears the [Effects] of each entry in log order.
//
// A job or array element that ends leaves the replicated state for an archive on disk. The archive is written
// in batches, and always before a snapshot lets go of the log entries that could rebuild it.
//
// Refusals are [wire.Error] values, with messages meant for users.
package store
