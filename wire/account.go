package wire

import (
	"time"

	"github.com/myxce/xce/sched"
)

// Totals is the time of all the attempts of a job.
type Totals struct {
	// Wait includes the time for which the job was held. Run leaves out the time for which it was Suspended.
	Wait, Run, Suspended, CPU time.Duration
}

// Wait is the time for which a job has waited for one reason. The zero Reason is for time that nothing explains.
type Wait struct {
	Reason sched.Reason
	Time   time.Duration
}

// ReportQuery asks what jobs have used.
type ReportQuery struct {
	// By holds any of user, project, queue, group, job_group and month. Without one, the report has a single row.
	By []string
	// Since and Until, if set, bound the period. Until itself is outside it.
	Since, Until time.Time
	// User, Project and Queue, if set, leave out what others have used.
	User, Project, Queue string
	// Zone is where months begin, as time.LoadLocation names it. The default is the controller's.
	Zone string
}

// Report is what jobs have used in a period, by all their attempts and including those that still run.
type Report struct {
	// Until is the end of the period, or the controller's time if that is earlier.
	Until time.Time
	// Rows are in order of their keys.
	Rows []ReportRow
	// Warnings say why the report may be incomplete.
	Warnings []string
}

// ReportRow is the use of one group of jobs. Hours leave out the time for which a job was suspended.
type ReportRow struct {
	// Keys has a value for each of ReportQuery.By. A month is written as 2026-03.
	Keys []string
	// Done and Exited count the jobs and array elements that ended in the period.
	Done, Exited int
	// Attempts counts those that were dispatched in the period. The waits are those that led up to them.
	Attempts    int
	WaitHours   float64
	LongestWait time.Duration
	// Waits counts the same attempts by the length of their wait, shortest first. The longest may be in none.
	Waits []WaitBucket

	SlotHours, SuspendedSlotHours, CPUHours, GPUHours float64
	// Licences has each resource that was reserved from a pool, in order of name.
	Licences []LicenceUse
	// ReservedGBHours and PeakGBHours weigh each attempt's memory by its run time.
	ReservedGBHours, PeakGBHours float64
	// MaxReservedMemory and MaxPeakMemory are those of one attempt, in bytes.
	MaxReservedMemory, MaxPeakMemory int64
}

// WaitBucket counts the attempts whose wait was at most UpTo.
type WaitBucket struct {
	UpTo     time.Duration
	Attempts int
}

// LicenceUse is the reserved amount of a shared resource, times the hours for which jobs ran with it.
type LicenceUse struct {
	Resource string
	Hours    float64
}

// AuditEntry is a change that someone made to the cluster, or to another user's job.
type AuditEntry struct {
	// Number counts the cluster's entries from 1.
	Number int64
	Time   time.Time
	// User made the change from the host From.
	User, From string
	// Kind says what Name is the name of, such as host, queue, reservation, config or job.
	Kind, Name string
	// Owner is set for a job.
	Owner string
	// Action is a verb such as close or kill. Detail has the comment or the new values, and may have several lines.
	Action, Detail string
}
