package wire

import (
	"time"

	"github.com/myxce/xce/sched"
)

// Application is an application profile, with the slots of its jobs that have not ended.
type Application struct {
	Profile    sched.Application
	JobStarter string
	// The limits are as Profile's on run time. Memory is in bytes.
	DefaultCPULimit, MaxCPULimit       time.Duration
	DefaultMemoryLimit, MaxMemoryLimit int64
	// Pending includes the jobs that are held.
	Pending, Running, SystemSuspended, UserSuspended int
}
