package narrate

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
)

// mostChanges is how many of a round's changes its summary spells out.
const mostChanges = 3

// Summary returns one line that says what a step was told and what it left. The core is as that step left it.
func Summary(core *sched.Core, step simdriver.Step) string {
	if step.Checkpoint {
		what := "checkpoint"
		if step.Restart && step.Round > 0 {
			what = "new start from a checkpoint"
		}
		return fmt.Sprintf("%s at %s; %s", what, Instant(step.Input.Now), Census(core))
	}
	decided := textui.Count(len(step.Decisions), "decision")
	if hosts := step.Outcome.Elastic; len(hosts) > 0 {
		decided += ", " + describeChanges(hosts)
	}
	return fmt.Sprintf("round %d at %s: %s; %s; %s", step.Round, Instant(step.Input.Now), describeChanges(step.Input.Changes), decided, Census(core))
}

// Census counts the jobs by state.
func Census(core *sched.Core) string {
	var running, pending, suspended int
	for _, q := range core.Queues() {
		running, pending, suspended = running+q.Running, pending+q.Pending, suspended+q.Suspended
	}
	text := fmt.Sprintf("%d running, %d pending", running, pending)
	if suspended > 0 {
		text += fmt.Sprintf(", %d suspended", suspended)
	}
	return text
}

func describeChanges[C sched.Change](changes []C) string {
	var parts []string
	for _, change := range changes[:min(len(changes), mostChanges)] {
		parts = append(parts, describe(change))
	}
	if more := len(changes) - mostChanges; more > 0 {
		parts = append(parts, textui.Count(more, "more change"))
	}
	return cmp.Or(strings.Join(parts, ", "), "no changes")
}

func describe(change sched.Change) string {
	switch c := change.(type) {
	case sched.Job:
		return fmt.Sprintf("job %d submitted", c.ID)
	case sched.Modify:
		return fmt.Sprintf("job %d modified", c.Job.ID)
	case sched.Finish:
		return fmt.Sprintf("job %s %s", c.Job, either(c.Done, "done", "exited"))
	case sched.Requeue:
		return fmt.Sprintf("job %s requeued", c.Job)
	case sched.Hold:
		return fmt.Sprintf("job %s %s", c.Job, either(c.Release, "released", "stopped"))
	case sched.Running:
		return fmt.Sprintf("job %s %s", c.Job, either(c.Forced, "runs by force", "still runs"))
	case sched.Ended:
		return fmt.Sprintf("job %d ended earlier", c.ID)
	case sched.JobSet:
		return "jobs named by a dependency"
	case sched.Host:
		return fmt.Sprintf("host %s %s", c.Name, either(c.Down, "down", either(c.Locked, "locked", either(c.Closed || c.Fault != "", "closed", "up"))))
	case sched.RemoveHost:
		return fmt.Sprintf("host %s removed", c.Name)
	case sched.Load:
		return "load of " + cmp.Or(c.Host, c.Pool)
	case sched.PoolReport:
		return "report of " + c.Pool
	case sched.SetValues:
		return "values of " + cmp.Or(c.Host, c.Pool)
	case sched.QueueState:
		return fmt.Sprintf("queue %s %s", c.Queue, QueueStatus(c.Closed, c.Inactive))
	case sched.JobGroupLimit:
		return "job group " + c.Group + either(c.Jobs < 0, " unlimited", fmt.Sprintf(" limited to %d", c.Jobs))
	case sched.Backoff:
		return fmt.Sprintf("job %s backs off", c.Job)
	case sched.AdvanceReservation:
		return "advance reservation " + c.Name
	case sched.RemoveAdvanceReservation:
		return fmt.Sprintf("advance reservation %s removed", c.Name)
	case sched.ElasticHost:
		return c.String()
	case sched.Config:
		return "new configuration"
	}
	return "bookkeeping"
}

// QueueStatus returns a queue's status in LSF's words, such as "Open:Active".
func QueueStatus(closed, inactive bool) string {
	return either(closed, "Closed:", "Open:") + either(inactive, "Inact", "Active")
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
