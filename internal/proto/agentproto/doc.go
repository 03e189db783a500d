// Package agentproto is what a controller and the agent of a host say to each other.
//
// The agent dials, says hello and sends a Join. The controller logs the join, then answers with a Welcome or
// a Refusal. From then on the controller sends Commands and the agent sends Reports, each in order. Either
// side gives the connection up after Config.Silence without a message. After twice Config.Quiet the agent
// asks the other controllers, and leaves only if one of them leads.
//
// # Nothing lost, nothing run twice
//
// The controller's log says what should run, and the host's journal says what did. These rules keep the two
// in step across a crash of the controller, the agent, the supervisor or the machine:
//
//  1. A dispatch is durable before its Start is sent, and every dispatch of a job has a new Attempt number.
//  2. The host journals an attempt before it forks, and ignores a Start for an attempt that it knows.
//  3. The host keeps each Finished, and sends it again after every Welcome that expects it, until an Ack. The
//     controller sends Ack once the end is durable, or at once if the attempt is not the job's current one.
//  4. Welcome.Expected lists every attempt that the log, as of the join, has on this host as first host,
//     whether running, suspended, unknown or being killed. The host kills whatever else it runs, and
//     forgets it unreported: a controller that was restored from a backup gives attempt numbers out again.
//  5. After the Welcome, the controller repeats its wishes for each expected attempt: Kill if it is being
//     killed; otherwise Start if Join.Known lacks it or else Limits, then Suspend or Resume. All can be repeated.
//  6. A Kill of an attempt that the host does not know is answered with a Finished, and bars a later Start.
//  7. An attempt whose supervisor died is killed, and finishes as Lost.
//  8. A journal that is new, or that was written before the machine last booted, may lack attempts that ran.
//     The host then finishes every expected attempt that it does not know as Lost, and never starts it.
//  9. A copy of a journal lacks what the original began. So if Join.Instance or Join.Location is not that of the
//     last join, the controller finishes as Lost every attempt that Join.Known lacks. Of two copies, the one that
//     holds the name keeps it for as long as it reports, and the other is refused for good.
//
// Where an importer's executor runs the jobs, they outlive the supervisor. The next one then adopts them from the
// journal, and rule 7 holds only for those that the executor has lost, or if the journal is one of rule 8.
//
// By rule 8 no fsync stands between a Start and its fork. Exits are synced in batches, off the reporting path.
//
// # Levels
//
// Join.Level is the lower of the agent's and the supervisor's, and the controller sends nothing that needs more.
// An older supervisor exits once it has no jobs. The agent then starts its own and joins again, and the rules above
// put right what was in flight.
//
// # Streams
//
// Job output and input never share the connection above, so a slow reader stalls only itself. The controller
// sends Open; the agent dials again, with the Open's Stream number in its hello; and the controller joins that
// connection to the client's, byte for byte. The client and the host then exchange chunks, and the host's last
// one carries an exit code or an error.
//
// A plain stream ends with its connection, and its job or task with it. So the controller ends the plain tasks of
// a job by closing their streams. Peeks are plain. The streams of interactive jobs and tasks resume, by these rules:
//
//  1. The client asks with a random key and a patience. If the cluster's level, the host's or a relay's is below the
//     second, the controller refuses with wire.ErrVersion, and the client asks for a plain stream.
//  2. The state of a stream is in the client and the supervisor alone, so all between them may crash.
//  3. The host answers each connection with Ready. Nothing runs until the client's Begin, which it sends only after
//     a Ready. Until then it may ask again under a new key; from then on it only resumes.
//  4. A host that is asked to resume a stream that it lacks answers with a Failure, and starts nothing. With rule 3,
//     a task never starts twice, whatever reply is lost and whatever the host forgets.
//  5. Each end numbers its chunks, and keeps them until an Ack says that the other's reader has taken them. On a new
//     connection, which replaces any other, it sends them all again, and the other drops those that it has.
//  6. An end that keeps 1 MiB makes its writer wait. So the other has room for all that comes, and always reads.
//  7. The program whose socket the client is on passes whole frames, and sends Leave when the client hangs up.
//     A client therefore closes a working connection only to leave. Any other break is an outage.
//  8. A stream ends with a Leave, or when an outage outlasts its patience, and a job or task that still runs is
//     killed. Time in which a task's job is suspended does not count, since its client is stopped too.
//  9. A stream outlasts its job, and keeps the supervisor alive, until it ends. The client resumes it by the name of
//     its host, whatever has become of the job. It is refused if that host is silent and the job is no longer on it.
//  10. The host reports Tasks as each task starts, and after every Welcome. If the attempt is over, the controller
//     answers with EndTasks. Otherwise it repeats Limits and Suspend or Resume, and sends EndTasks at the end.
//
// # Tasks
//
// An attempt's first host accounts for all of it, and the controller only carries messages and adds them up:
//
//  1. A task lasts until its last process has gone or its attempt is over. Its client hears of its program's exit.
//  2. Every other host reports TaskUsage as a task starts or ends, and with each Load. The figures are totals, so a
//     report can be lost or repeated, and a new leader learns them afresh. It sends the first host each new sum.
//  3. The first host holds that sum and its own use to the limits. The others hold their own tasks to them too.
//  4. The first host passes each signal of a kill on with KillTasks, and SIGKILL when the command has ended.
//     It then waits a few seconds for a sum in which nothing runs, so Finished counts all. It does not wait for a
//     host that is away, or without a controller.
package agentproto
