package wire

import (
	"time"

	"github.com/myxce/xce/sched"
)

// Forecast is when a waiting job is expected to start. It promises nothing: most starts fall between
// Earliest and Latest, but not all.
type Forecast struct {
	// Job is zero for a job that has not been submitted.
	Job sched.JobRef
	// Made is the moment whose state of the cluster the forecast starts from.
	Made time.Time
	// Each of these is zero if it is not known. If Likely is, so are all.
	Earliest, Likely, Latest time.Time
	// Unknown says why, if any of the three is zero.
	Unknown string
}
