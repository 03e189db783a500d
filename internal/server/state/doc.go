// Package state is the state machine that every controller of a cluster runs on its log: jobs, hosts, queue
// states, the configuration, fair-share usage and the controllers' shared secrets.
//
// A [Command] changes a [State], and yields [Effects]. Applying one reads no clock and no file, so each
// controller, and each restart, reaches the same state. Everything else reads a [View], which never changes.
// A command that needs more than the state holds is prepared from a View, and fails with [ErrStale] if the state
// has moved on. A job or array element that ends leaves the state for an [Archive].
//
// Refusals are [wire.Error] values, with messages meant for users.
package state
