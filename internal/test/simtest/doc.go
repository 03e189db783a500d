// Package simtest runs whole clusters in one process, on the clock of testing/synctest, and breaks them.
//
//	go test ./internal/test/simtest -timeout 30m -faults 100000 -seed 7
//
// A run is a series of episodes. Each founds a cluster of one or three controllers and up to three workers, and for
// twenty seconds tells stories (what a user does with a job) under faults. Then the faults stop, and it demands that
// every job ends, that every host returns, and that no process or charge is left. It audits each job against a ledger
// of what users were told and what really ran: nothing acknowledged is lost, no id is given twice, no attempt runs twice,
// and each end is that of the last attempt's process. Last, it verifies every controller's recording.
//
// # What is real
//
// The client, the controller, raft, the log, snapshots, the archive, the recorder, enrolment, the agent, the embedded
// supervisor and its journal are the product's own. Their files are real too, and lie in memory where the machine allows.
//
// # What is only modelled
//
//   - The network delays, holds and resets connections. A write never waits, nothing is encrypted, and a client's
//     certificate is taken at its word.
//   - The disk knows which bytes of the log, the journal and the recording were synced, and a power cut drops or tears
//     the rest. Snapshots, the archive, raft's vote and all names of files count as durable once written. Only the log stalls.
//   - A crash cuts a daemon off from network, disk and jobs, and then lets its goroutines end. A frozen machine's timers run on.
//   - A wrong clock stamps the log's entries and the ends of jobs. Timers, certificates and the scheduler's rounds keep true time.
//   - A job is a timer behind an Executor. The launcher, cgroups, a job's files, streams and load indices take no part.
//   - The commands of an elastic pool take no time. Its machines may be taken away, and suffer no other fault of their own.
//   - raft keeps fewer old entries and tells idle followers of commits less often, and the log is compacted at 16 KiB.
//
// # What the seed does not fix
//
// The seed fixes each episode's machines, its stories, and the kinds, targets and times of the faults that it tries.
// It does not fix the order in which goroutines run, the order of maps, raft's election timeouts, the jitter of retries,
// or keys. So a fault may meet another leader, or find its target down, and a failure may take many tries to repeat:
// -episode N -count 50. A failed episode saves a log of every fault, process and message of a daemon.
//
// # Adding to it
//
// A feature is a row of stories, with a function that submits through a user and says what it expects. A fault is a row
// of faults. A rule for all jobs is a row of promises.
//
// The clock moves only while every goroutine waits on a channel, a timer or the like. If a run hangs, its -timeout shows a
// goroutine that is not "durable": it waits for a sync.Mutex whose holder sleeps, or for something real.
package simtest
