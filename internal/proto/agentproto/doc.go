// Package agentproto is what a controller and the agent of a host say to each other.
//
// The agent dials, says hello and sends a Join. The controller logs the join, then answers with a Welcome or
// a Refusal. From then on the controller sends Commands and the agent sends Reports, each in order. Either
// side gives the connection up after Config.Silence without a message.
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
// one carries an exit code or an error. A task lives only as long as its stream, so the controller ends the
// tasks of a job by closing their streams.
package agentproto
