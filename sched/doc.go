// Package sched is the scheduler's core: a pure function from a history of inputs to decisions.
//
// Make a [Core] with [New] or [Restore], and call [Core.Round] with the time and each [Change] since the last
// round: a [Config], a [Host], a [Job], a [Finish] and so on. The [Outcome] lists the jobs to start, suspend and
// resume. Carry them out, report what comes of them as further changes, and call Round again, at the latest
// at Outcome.Wake. Package driver does this against the real clock.
//
// The core reads no clock, draws no random number, starts no goroutine and does no I/O. Amounts are integers, and
// every order ends in a name or an id. So the same inputs give the same decisions on any machine, which is what
// [Core.Follow] and package simdriver rely on to replay a recording.
//
// Values of resources come and go by name. The core resolves each name in its own catalogue on each receipt, and
// skips an unknown one with a warning.
//
// [Core.Explain] says why a job waits, and [Core.Hosts], [Core.Pools], [Core.Queues] and [Core.Limits] show the
// accounts. No inspection changes a later decision.
//
// Structs may gain fields and sets of constants may grow, so name the fields in a literal and give a switch a default.
package sched
