package rpc

import (
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// The requests that only the API server makes.
const (
	// OpJobTable takes Table, and of Filter the states and the fields that match text.
	OpJobTable Op = "job-table"
	// OpEnds takes Ends.
	OpEnds Op = "ends"
	// OpPool is OpResources for the one pool Name, with all its holders.
	OpPool Op = "pool"
)

// TableQuery asks for some rows of a sorted list of jobs.
type TableQuery struct {
	// Job, if set, is the only job or element to list.
	Job sched.JobRef
	// Elements gives each element of an array a row, where the array would have one. A filter by host implies it.
	Elements bool
	// Before, if set, leaves out the jobs from this id on.
	Before int64
	// Sort is id, name, user, queue, state, slots or elapsed.
	Sort          string
	Descending    bool
	Offset, Limit int
}

// Table answers a TableQuery.
type Table struct {
	Rows []TableRow
	// Total counts all the rows that match, and Counts the jobs and elements in them that do.
	Total  int
	Counts []StateCount
	// Before, if set, means that ended jobs below this id were not looked at.
	Before int64
}

// TableRow is a job, an element or a whole array.
type TableRow struct {
	// Job stands for an array with one of the elements that match: if it can, one that waits.
	Job wire.Job
	// Array counts all the elements of a whole array, and is otherwise empty.
	Array []StateCount
}

// StateCount is the number of jobs and elements in a state.
type StateCount struct {
	State wire.State
	Count int
}

// EndsQuery asks how many jobs and elements ended in each of some intervals. The last is the present one.
type EndsQuery struct {
	Interval  time.Duration
	Intervals int
}

// Ends answers an EndsQuery.
type Ends struct {
	// Since is when the first interval began.
	Since        time.Time
	Done, Exited []int
	// Latest are the last few that ended and have not been requeued since, oldest first.
	Latest []wire.Job
}
