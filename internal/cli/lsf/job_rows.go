package lsf

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/wire"
)

// The short forms of bjobs have fixed widths, so that each job can be printed as it arrives.
const shortRow = "%-7s %-7s %-5s %-10s %-11s %-11s %-10s %s"

// estimateOptions each add a field to the short form.
var estimateOptions = []struct {
	option, heading string
	value           func(*jobRow) string
}{
	{"WL", "TIME_LEFT", (*jobRow).timeLeft},
	{"WF", "FINISH_TIME", (*jobRow).finishTime},
	{"WP", "%COMPLETE", (*jobRow).percentComplete},
}

func (c *call) printJobRow(job *jobRow, header bool) {
	lastHeadings, last := "SUBMIT_TIME ", shortTime(job.Submitted)
	for _, e := range estimateOptions {
		if c.options.has(e.option) {
			lastHeadings += fmt.Sprintf("  %-14s", e.heading)
			last += fmt.Sprintf("  %-14s", orDash(e.value(job)))
		}
	}
	if c.options.has("W") {
		lastHeadings, last = usageHeadings, job.usage()
	}
	if header {
		c.printf(shortRow, "JOBID", "USER", "STAT", "QUEUE", "FROM_HOST", "EXEC_HOST", "JOB_NAME", lastHeadings)
	}
	hosts, reason := usercmd.Placements(job.Job), ""
	if c.options.has("p", "s") && !c.options.has("W") {
		reason = job.PendReason
	}
	if c.isWide() || len(hosts) == 0 {
		hosts = []string{orDash(job.hosts())}
	}
	if c.isWide() && reason != "" { // batchtools takes the first number of every line of -w for an id
		last, reason = last+"  "+reason, ""
	}
	c.printf(shortRow, strconv.FormatInt(job.ID, 10), c.cut(job.User, 7), job.State, c.cut(job.Queue, 10),
		c.cut(orDash(job.SubmitHost), 11), c.cut(hosts[0], 11), c.shortName(job.Job), last)
	for _, host := range hosts[1:] {
		c.printf(shortRow, "", "", "", "", "", c.cut(host, 11), "", "")
	}
	if reason != "" {
		c.printf(" %s;", reason)
	}
}

const usageHeadings = "SUBMIT_TIME    PROJ_NAME  CPU_USED     MEM     SWAP PIDS START_TIME     FINISH_TIME"

// usage ends a row of -W. No value has a blank, since Open OnDemand counts back from the end to find the job's name.
func (j *jobRow) usage() string {
	stamp := func(t time.Time) string {
		if t.IsZero() {
			return "-"
		}
		return t.Local().Format("01/02-15:04:05")
	}
	cpu := j.CPUTime.Truncate(10 * time.Millisecond)
	clock := fmt.Sprintf("%03d:%02d:%05.2f", cpu/time.Hour, cpu%time.Hour/time.Minute, (cpu % time.Minute).Seconds())
	kilobytes := cmp.Or(j.Memory, j.PeakMemory) >> 10
	return fmt.Sprintf("%-14s %-10s %s %-7d %-4s %-4s %-14s %s",
		stamp(j.Submitted), oneWord(projectOf(j.Job)), clock, kilobytes, "-", "-", stamp(j.Started), stamp(j.Ended))
}

func (c *call) isWide() bool { return c.options.has("w", "W") }

// cut keeps the start of text, unless the form is wide.
func (c *call) cut(text string, width int) string {
	if c.isWide() {
		return text
	}
	return head(text, width)
}

// shortName keeps the end of a job's name, where the index is, unless the form is wide.
func (c *call) shortName(job wire.Job) string {
	name := textui.Safe(orDash(jobName(job)))
	if c.isWide() {
		return name
	}
	return tail(name, 10)
}

func oneWord(text string) string { return strings.ReplaceAll(text, " ", "_") }
