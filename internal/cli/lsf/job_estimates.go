package lsf

import (
	"fmt"
	"strings"
	"time"

	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/wire"
)

// progress is how far a started job is through the time that it is expected to take.
type progress struct {
	ran, expected time.Duration
	// basis is LSF's letter: L for the run limit, E for the estimate of -We, X once that is passed, or "" for none.
	basis string
}

func (j *jobRow) progress() progress {
	if j.State != wire.Running && !isSuspended(j.State) {
		return progress{}
	}
	ran := max(usercmd.RunTime(j.Job, j.now)-j.timeSuspended(), 0)
	estimate := j.options.RunEstimate
	switch {
	case j.RunLimit > 0 && (estimate == 0 || estimate > j.RunLimit):
		return progress{ran, j.RunLimit, "L"}
	case estimate == 0:
		return progress{}
	case ran > estimate:
		return progress{ran, estimate, "X"}
	}
	return progress{ran, estimate, "E"}
}

func (p progress) left() time.Duration { return max(p.expected-p.ran, 0) }

func isSuspended(state wire.State) bool {
	return state == wire.UserSuspended || state == wire.SystemSuspended
}

// timeSuspended is the part of this attempt that does not count toward the run limit. It needs the job's history.
func (j *jobRow) timeSuspended() (total time.Duration) {
	for i, event := range j.History {
		if isSuspended(event.State) && !event.Time.Before(j.Started) {
			total += endOfEvent(j.History, i, j.now).Sub(event.Time)
		}
	}
	return total
}

func (j *jobRow) estimatedStart() string {
	if j.Forecast == nil {
		return ""
	}
	return shortTime(j.Forecast.Likely)
}

func (j *jobRow) finishTime() string {
	if p := j.progress(); p.basis != "" && j.State == wire.Running {
		return shortTime(j.now.Add(p.left())) + " " + p.basis
	}
	return shortTime(j.Ended)
}

// polledFinishTime has no letter but L. AiiDA loses sight of all its jobs if one has another.
func (j *jobRow) polledFinishTime() string {
	return strings.TrimRight(j.finishTime(), " EX")
}

func (j *jobRow) timeLeft() string {
	p := j.progress()
	if p.basis == "" || j.State != wire.Running {
		return ""
	}
	return fmt.Sprintf("%d:%02d %s", p.left()/time.Hour, p.left()%time.Hour/time.Minute, p.basis)
}

func (j *jobRow) timeLeftHMS() string {
	if j.timeLeft() == "" {
		return ""
	}
	p := j.progress()
	return hms(p.left()) + " " + p.basis
}

func (j *jobRow) percentComplete() string {
	p := j.progress()
	if p.basis == "" {
		return ""
	}
	return fmt.Sprintf("%.2f%% %s", 100*min(p.ran.Seconds()/p.expected.Seconds(), 1), p.basis)
}
