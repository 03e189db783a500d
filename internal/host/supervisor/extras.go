//go:build linux

package supervisor

import (
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/textui"
)

// localBash is the path of bash on the root file system, or "".
var localBash = sync.OnceValue(func() string {
	for _, path := range []string{"/bin/bash", "/usr/bin/bash"} {
		if isLocalBinary(path) {
			return path
		}
	}
	return ""
})

// chooseShell leaves an Executor's jobs alone, since what this machine has says nothing of where they run.
func (j *job) chooseShell() {
	if !j.s.adopts && j.UsesBash() {
		j.Bash = localBash()
	}
}

// warningDue is when the command is to be warned of its run limit or deadline. It is zero if no warning is ahead.
func (j *job) warningDue() time.Time {
	extra := j.Extra()
	if extra.WarningSignal == 0 || extra.WarningTime == 0 || j.Warned || j.Started.IsZero() || j.process == nil {
		return time.Time{}
	}
	end := j.runLimitEnds()
	if deadline := j.Limits.Deadline; end.IsZero() || !deadline.IsZero() && deadline.Before(end) {
		end = deadline
	}
	if end.IsZero() {
		return end
	}
	return end.Add(-extra.WarningTime)
}

func (j *job) warn() {
	j.send(syscall.Signal(j.Extra().WarningSignal))
	j.Warned = true
	j.save()
}

// needsCensus reports whether the job has a limit that only a look at each of its processes can enforce.
func (j *job) needsCensus() bool {
	extra := j.Extra()
	return extra.ProcessLimit > 0 || extra.ThreadLimit > 0 || extra.SwapLimit > 0
}

// enforceCensus takes the job's resident memory.
func (j *job) enforceCensus(resident int64) {
	var pids []int
	if process, ok := j.process.(lister); ok {
		pids = process.PIDs()
	}
	extra := j.Extra()
	if limit := extra.ProcessLimit; limit > 0 && len(pids) > limit {
		j.exceed(agentproto.ReasonProcessLimit, "its process limit of "+strconv.Itoa(limit), killSequence...)
	}
	if extra.ThreadLimit == 0 && extra.SwapLimit == 0 {
		return
	}
	census := contain.TakeCensus(pids)
	if limit := extra.ThreadLimit; limit > 0 && census.Threads > limit {
		j.exceed(agentproto.ReasonThreadLimit, "its thread limit of "+strconv.Itoa(limit), killSequence...)
	}
	if limit := extra.SwapLimit; limit > 0 && resident+census.Swapped > limit {
		j.exceed(agentproto.ReasonSwapLimit, "its limit of "+textui.Bytes(limit)+" on memory and swap", killSequence...)
	}
}
