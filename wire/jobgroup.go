package wire

// NoLimit is the limit of a job group that has none.
const NoLimit = -1

// JobGroup is a job group that someone has added, or that has jobs which have not ended.
type JobGroup struct {
	// Owner added it, or else has its oldest job.
	Path, Owner string
	// Limit is the most jobs and array elements that may run or be suspended in it and below it, or NoLimit.
	Limit int
	// Jobs counts jobs and array elements, and Slots their slots. Both include the groups below.
	Jobs, Slots StateCounts
}

// StateCounts counts by state. Pending includes held jobs, and Ended is of those within Cluster.CleanPeriod.
type StateCounts struct {
	Pending, Running, SystemSuspended, UserSuspended, Ended int
}
