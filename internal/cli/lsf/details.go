package lsf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/wire"
)

// The long forms keep each statement on one line, as LSF's -UF does.

func (c *call) printRule() { c.printf("%s", strings.Repeat("-", 78)) }

// startLongForm parts a job's long form from the earlier ones.
func (c *call) startLongForm(earlier int) {
	if earlier > 0 {
		c.printRule()
	}
	c.printf("")
}

// clauses writes pairs of label and value as "Label <value>, ...", leaving out those without a value.
func clauses(pairs ...string) string {
	var list []string
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			list = append(list, pair[0]+" <"+pair[1]+">")
		}
	}
	return strings.Join(list, ", ")
}

func (c *call) printEvent(at time.Time, text string) {
	c.printf("%s: %s", at.Local().Format("Mon Jan _2 15:04:05"), text)
}

// printSubmission starts every long form.
func (c *call) printSubmission(job wire.Job) {
	c.printf("%s", clauses("Job", job.Ref().String(), "Job Name", jobName(job), "User", job.User, "Project", projectOf(job),
		"Application", job.Labels.Application, "User Group", job.UserGroup, "Status", string(job.State), "Queue", job.Queue, "Job Priority", positive(job.Priority),
		"Command", commandOf(job), "Job Description", job.Description))
	c.printEvent(job.Submitted, fmt.Sprintf("%s, %d Task(s)%s;", clauses(
		"Submitted from host", orDash(job.SubmitHost), "CWD", job.SubmitDir, "Input File", job.Stdin,
		"Output File", expandPattern(job.Stdout, job), "Error File", expandPattern(job.Stderr, job),
		"Requested Resources", job.Requirement, "Dependency Condition", job.Dependency,
		"Specified Hosts", strings.Join(job.AskedHosts, " "), "Reservation ID", job.Reservation,
		"Specified Start Time", shortTime(job.Begin), "Specified Termination Time", shortTime(job.Deadline)), max(job.Slots, 1),
		optionClauses(job.Options)))
}

func (c *call) printStart(job wire.Job) {
	if hosts := usercmd.Placements(job); len(hosts) > 0 && !job.Started.IsZero() {
		c.printEvent(job.Started, fmt.Sprintf("Started on <%s>, %d Task(s), Execution CWD <%s>;",
			strings.Join(hosts, "> <"), view.Slots(job), expandPattern(job.Dir, job)))
	}
}

func (c *call) printPresentUse(job wire.Job) {
	if job.Memory > 0 {
		c.printEvent(time.Now(), fmt.Sprintf("Resource usage collected. The CPU time used is %d seconds. MEM: %s;",
			seconds(job.CPUTime), megabytes(job.Memory)))
	}
}

// printEnd prints the lines by which clients tell how a job ended.
func (c *call) printEnd(job wire.Job) {
	cpu := fmt.Sprintf("The CPU time used is %.1f seconds.", job.CPUTime.Seconds())
	switch {
	case job.State == wire.Done:
		c.printEvent(job.Ended, "Done successfully. "+cpu)
		c.printEvent(job.Ended, "Completed <done>.")
		return
	case job.State != wire.Exited:
		return
	case job.ExitCode != 0:
		c.printEvent(job.Ended, fmt.Sprintf("Exited with exit code %d. %s", job.ExitCode, cpu))
	default:
		c.printEvent(job.Ended, "Exited. "+cpu)
	}
	c.printEvent(job.Ended, strings.TrimSuffix("Completed <exit>; "+strings.TrimSuffix(usercmd.ExitReason(job), "."), "; ")+".")
}

func (c *call) printSection(title, text string) {
	if text != "" {
		c.printf("")
		c.printf(" %s", title)
		c.printf(" %s", text)
	}
}

func (c *call) printUsage(job wire.Job) {
	if job.RunLimit > 0 {
		c.printSection("RUNLIMIT", minutes(job.RunLimit)+" min")
	}
	if job.CPULimit > 0 {
		c.printSection("CPULIMIT", minutes(job.CPULimit)+" min")
	}
	c.printSection("MEMLIMIT", megabytes(job.MemoryLimit))
	if job.Options != nil {
		c.printOptionLimits(job.Options)
	}
	if job.PeakMemory > 0 || job.State.Ended() && !job.Started.IsZero() {
		c.printSection("MEMORY USAGE:", "MAX MEM: "+cmp.Or(megabytes(job.PeakMemory), "0 Mbytes")+";")
	}
}

func (c *call) printJobDetails(job wire.Job) {
	c.printSubmission(job)
	c.printStart(job)
	c.printPresentUse(job)
	c.printEnd(job)
	if job.State == wire.Pending || job.State == wire.Held {
		c.printSection("PENDING REASONS:", cmp.Or(job.PendReason, "New job is waiting for scheduling")+";")
	} else if job.PendReason != "" {
		c.printSection("SUSPENDING REASONS:", job.PendReason+";")
	}
	c.printUsage(job)
	c.printSection("GPU_ALLOCATION:", allocatedDevices(job, gpuResource))
	c.printSection("AFFINITY:", allocatedDevices(job, "cpu"))
	if job.EffectiveRequirement != "" {
		c.printSection("RESOURCE REQUIREMENT DETAILS:", "Effective: "+job.EffectiveRequirement)
	}
}
