// Package state is the state machine that every controller of a cluster runs on its log: jobs, hosts, queue
// states, job groups, the configuration, fair-share usage and the controllers' shared secrets.
//
// A [Command] changes a [State], and yields [Effects]. Applying one reads no clock and no file, so each
// controller, and each restart, reaches the same state. Everything else reads a [View], which never changes.
// A command that needs more than the state holds is prepared from a View, and fails with [ErrStale] if the state
// has moved on. A job or array element that ends leaves the state for an [Archive].
//
// Refusals are [wire.Error] values, with messages meant for users.
//
// # The state and the scheduler
//
// The state is the truth, and the scheduler's core follows it by the changes in the Effects. The core commits a
// decision at once, and the state only when the [Decide] reaches the log, so other commands can come between.
// These rules bring the two together again once both have nothing more to say:
//
//  1. The core hears every change in log order, and all those of one entry in one round. A new term builds its
//     core from [View.Changes], so nothing that an old core believed outlives it.
//  2. The state checks each decision again. An agent hears only of one that the state has taken.
//  3. A dispatch is taken back, by a Requeue, if its job has been modified since the round or is held, or if one of
//     its hosts is gone, silent, closed, locked or being stopped. Decide.Heeded says which modifications the round knew.
//  4. A decision about a job that has ended is dropped, since the core is about to hear of the end. The kill of a
//     whole array spares the elements that the core has started, so the dispatch of one is answered by a Finish.
//  5. A dispatch of a job that already runs is answered by a Running, which charges the job exactly once.
//  6. A decision that is taken is repeated as a Running if the job has ever ended and been requeued, or if the round
//     had yet to hear of a Hold or a Running of that job. Either may have made the core undo it.
//  7. A preemption, suspension or resumption of a job that no longer runs is dropped.
//  8. The stop of an elastic host on which a job has a part is taken back, by the state of its lease.
//
// TestStoreAndSchedulerStayInStep, in package store, delays both directions at random and checks the result.
package state
