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
// A [Strategy] changes which job goes next and to which hosts, and keeps the rest of the scheduler.
// Package adaptive has one that learns run times.
//
// [Core.Explain] says why a job waits, [Core.Demand] groups all that wait, and [Core.Hosts], [Core.Pools],
// [Core.Queues], [Core.Limits] and [Core.Shares] show the accounts. No inspection changes a later decision.
//
// Structs may gain fields and sets of constants may grow, so name the fields in a literal and give a switch a default.
//
// # Files
//
// The rest of this page is for those who change the package. Start at core.go, which has the round.
//
//	api_*       what callers send, get back and inspect
//	config_*    compiles a Config
//	state_*     what lasts between rounds, and how changes and decisions alter it
//	pick_*      decides a round
//	strategy*   the seam through which a Strategy steers the pass
//	explain*    says why jobs wait
//
// # Glossary
//
// What jobs ask for:
//
//	element      a plain job, or one index of an array; its position counts from 0
//	gate         what keeps a waiting element from being tried: a hold, begin time, dependency or throttle
//	predicate    a term or clause of a dependency, with its standing verdict; jobs that ask the same share one
//	class        the jobs with equal requests; its line is those with no gate, in order
//	shape        the part of a request that concerns hosts and pools, which classes share
//	option       one alternative of a shape's rusage[], as a list of needs
//	alternative  one of the requirements that || joins in braces; it has a shape, whose options the job's gathers
//	term         one of those that + joins; it has a shape too, and a compound option has an option of each
//	domain       the hosts that suit a shape by what they are, whatever their load
//	ranking      the hosts with a free slot, best first, for the shapes that order hosts alike
//
// The order in which they are tried:
//
//	tier         the queues of one priority
//	holder       a user or a group in a tree of fair share; its cost is the divisor of its priority
//	lane         the classes of one leaf of that tree in a queue, or all of them if it has no fair share
//	turn         a job's place among the jobs of its lane
//	sweep        the rounds that it takes to try every class, when the budget cuts each one short
//
// What they hold:
//
//	supply       a host or a pool, with its values and accounts
//	column       the place of a consumable resource in an account
//	account      the sum of what is held of a supply: kept as committed, and trial with the overlay
//	site         a host as the search for the seats of terms sees it
//	seat         slots on one host
//	charge       an amount of one resource, on a host or in a pool
//	device       a GPU or a CPU that a charge names; its place is its index in its host's accounts
//	holding      seats and charges: an Allocation, or part of one, bound to the core's tables
//	tenure       a holding with its start and estimated end
//	outline      a tenure's end, host and slots, which the tables of tasks hold in place
//	task         an element that has an allocation, running or suspended, with its tenure
//	meter        what is known of a resource in a pool that a licence server reports to: outside use, and holds
//	hold         what a task is taken to have checked out, and so the least that it is charged
//
// What they count against:
//
//	counter      the use of a limit's caps by one user, queue, host or project, or by all
//	ledger       the counters of a limit that depends on the host, for one user, queue or project, or for all
//	quota        all the counters and ledgers of a class
//	spent        left with too little for any job that counts against it
//
// What is set aside ahead of time:
//
//	booking      an AdvanceReservation, which is active during its periods
//	member       a job that names a booking for its user; any other is an outsider
//	calendar     the bookings of a host
//	stay         the time for which a job would be on its hosts
//	standing     how a holding counts against bookings: as a member's, or by which of their starts it outlasts
//
// What comes and goes:
//
//	lease        the state of a host of an elastic pool
//	prospect     such a host that has not joined; it is in the tables as it will be, and takes no job
//	plan         a pass after the round's own, with the prospects open, to find which hosts are needed
//
// How a round is decided:
//
//	pass         one walk through the tiers, which tries the first job of each class
//	overlay      what the pass has decided so far, charged to the trial accounts
//	blocked      kept waiting only by what other jobs hold
//	reservation  the promise to a blocked job that later ones will not delay it
//	projection   a copy of some accounts, to ask if one job would fit once holdings come or go
//	backlog      the holdings that a projection has let go, on hosts that it has had no need to read
//	sieve        the test of which hosts have room for an option, under the limits and bookings of some classes
//	scan         what a sieve remembers: how far down the ranking nothing fitted, or a shortlist of all that did
//	victim       a task that yields its slots and preemptable charges to a more urgent job
//	victim set   the tasks that yield to a queue; a victim index says what each of them gains a shape
//	pivot        a victim that makes some host offer more, once those of more worth have yielded
//	resume line  a tier's suspended victims; a pass puts off those that cannot resume, until something could see them
//	claim        a place on the overlay for a job that waits for its victims' licences to come back
//	outlook      the time for which a host is judged: at present, in future, or at its best
//	touch        a change of what fits on a host; caches catch up by reading the latest touches
//
// # Invariants
//
//  1. Equal histories of inputs give equal outcomes. No index, map order or address reaches a decision.
//  2. A core restored from a checkpoint decides as the one that it came from. So all that the core or its strategy
//     learns is in the checkpoint, and all else is a cache that never changes a decision.
//  3. A pass leaves the state as it found it. Only commit turns a decision into state, live or replayed.
//  4. Between rounds, each trial account equals its kept account, and both equal the sum of the tasks' holdings.
//     A task changes only between detach and attach. [Core.Audit] recounts.
//  5. No dispatch takes a host, pool or limit past its amount, nor a device that another job holds. Amounts
//     may shrink under jobs that already run.
//  6. Placement, reservation, preemption and explanation all ask one function, capacity, what a host can give.
//     It gives nothing outside the domain. Limits and bookings, which depend on the class, may then allow less.
//  7. If the first job of a class cannot start, none behind it can. So a pass costs by classes, not jobs.
//  8. Under Easy and Adaptive, no job that starts later in a pass delays a reservation made earlier in it.
//  9. Each new job gets a DISPATCH or a PEND in its first round.
//  10. Without a change, nothing is left to decide before Outcome.Wake. Only the order and the reservations drift
//     with time alone: by fair share, a strategy, a booking that draws near, or a job that outlives its run limit.
//     That waits for the next round.
//  11. Inspection changes no later decision.
package sched
