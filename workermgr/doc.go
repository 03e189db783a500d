// Package workermgr keeps the table of a cluster's hosts. It does no I/O, so any tool can use it.
//
// A worker enters the [Table] by [Table.Join], which finds or creates its entry, applies the matching
// [HostConfig] and fires the hooks in [Options]. The [Handle] that a join returns stands for one
// connection, so the late close of an old connection cannot mark a host down that has joined again.
// What an admin sets with [Table.Control] outlasts any number of joins.
//
// To persist a table, store each host's [Record] from the AfterJoin hook and from the results of
// Control, and hand the records to [Table.Restore] at start-up.
//
// Resource values leave the table by name, never by index.
package workermgr
