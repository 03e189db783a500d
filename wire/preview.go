package wire

import "time"

// ReloadPreview is what a reload would have done to the jobs of the leader's latest recording.
type ReloadPreview struct {
	// File is the configuration file, which has no errors.
	File string
	// Warnings are about the file, the recording and the simulation.
	Warnings []string
	// Skipped, if set, says why nothing was simulated. The rest is then zero.
	Skipped string
	// From and To bound the period that was simulated.
	From, To time.Time
	// Baseline has what really happened as Before, and the simulation of that as After.
	Baseline WaitChange
	// Overall has the configuration in force as Before, and the file as After.
	Overall WaitChange
	// Queues and Users list those whose waits change, greatest change first.
	Queues, Users []WaitChange
	// Stranded describes the first few jobs that only the file keeps from ever running, each with the reason.
	Stranded []string
}

// WaitChange is the waiting of one set of jobs in two runs.
type WaitChange struct {
	Name          string
	Before, After Waits
}

// Waits sums up jobs, whether they ran or not.
type Waits struct {
	// Ran and NeverRun count some of the Jobs. The others were killed while they waited, or still wait.
	Jobs, Ran, NeverRun int
	// A wait that a job that never runs decides is the longest Duration.
	Mean, P95 time.Duration
}
