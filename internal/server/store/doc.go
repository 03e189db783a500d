// Package store runs a cluster's [state.State] on a raft log, with its archive beside it.
//
// A method that makes a change returns only once its command is on disk and applied. Commands that arrive
// together share one log entry and one fsync. The archive is written in batches, and always before a snapshot
// lets go of the log entries that could rebuild it.
//
// The leading controller calls [Store.Lead], rebuilds its scheduler from the view that it is given, and from then
// on hears the effects of each entry in log order.
package store
