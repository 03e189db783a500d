package lsf

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func listJobs(c *call) error {
	if c.options.has("p0", "p1", "p2", "p3") { // levels of detail, of which there is one
		c.options["p"] = ""
	}
	if slices.Equal(c.args, []string{"0"}) {
		c.args = nil
	}
	format, err := c.customFormat()
	if err != nil {
		return err
	}
	s, err := c.selection(c.args)
	if err != nil {
		return err
	}
	if s.filter.Ended = c.options.has("a", "A"); !s.filter.Ended {
		s.filter.States = c.options.statesAsked(wire.Done, wire.Exited)
	}
	if len(c.args) == 0 && !c.options.has("A") {
		s.filter.EndedSince = time.Now().Add(-s.cluster.CleanPeriod)
	}
	if c.options.has("sum") {
		return c.printSlotsByState(s)
	}
	s.filter.Forecast = format != nil && format.has(estimatedStartField)
	listed, missing, err := c.printJobs(s, format)
	if err != nil {
		return err
	}
	if !c.options.has("json") {
		if c.complainOfMissing(missing); listed+len(missing) == 0 {
			c.complainf("%s", c.nothingFound())
		}
	}
	// Pollers discard a listing that comes with a failure, so one unknown id among others is none.
	strict := strings.EqualFold(os.Getenv("LSB_BJOBS_CONSISTENT_EXIT_CODE"), "y")
	if listed == 0 && len(missing) > 0 || strict && (listed == 0 || len(missing) > 0) {
		return failed
	}
	return nil
}

// printJobs prints each job as it arrives, where the form allows, since there may be millions.
func (c *call) printJobs(s selection, format *jobFormat) (listed int, missing []sched.JobRef, err error) {
	switch {
	case c.options.has("json"):
		return c.printJSON(s, format)
	case c.options.has("A"):
		return c.printArraySummaries(s)
	}
	missing, err = c.each(s, func(job wire.Job) {
		header := listed == 0 && !c.options.has("noheader")
		switch {
		case c.options.has("l", "UF"):
			c.startLongForm(listed)
			c.printJobDetails(job)
		case format != nil:
			format.write(c.out, &job, header)
		default:
			c.printJobRow(job, header)
		}
		listed++
	})
	return listed, missing, err
}

func (c *call) nothingFound() string {
	switch {
	case c.options.has("J"):
		return "Job <" + c.options["J"] + "> is not found"
	case c.options.has("A"):
		return "No job array found"
	case c.options.has("a"):
		return "No job found"
	case c.options.has("d"):
		return "No recently finished job found"
	case c.options.has("p"):
		return "No pending job found"
	case c.options.has("r"):
		return "No running job found"
	case c.options.has("s"):
		return "No suspended job found"
	}
	return "No unfinished job found"
}

func (c *call) printJobRow(job wire.Job, header bool) {
	const row = "%-7s %-7s %-5s %-10s %-11s %-11s %-10s %s"
	if header {
		c.printf(row, "JOBID", "USER", "STAT", "QUEUE", "FROM_HOST", "EXEC_HOST", "JOB_NAME", "SUBMIT_TIME")
	}
	wide, hosts, submitted, reason := c.options.has("w"), usercmd.Placements(job), shortTime(job.Submitted), ""
	if c.options.has("p", "s") {
		reason = job.PendReason
	}
	if wide || len(hosts) == 0 {
		hosts = []string{orDash(strings.Join(hosts, ":"))}
	}
	if wide && reason != "" { // batchtools takes the first number of every line of -w for an id
		submitted, reason = submitted+"  "+reason, ""
	}
	c.printf(row, strconv.FormatInt(job.ID, 10), c.cut(job.User, 7), job.State, c.cut(job.Queue, 10),
		c.cut(orDash(job.SubmitHost), 11), c.cut(hosts[0], 11), c.shortName(job), submitted)
	for _, host := range hosts[1:] {
		c.printf(row, "", "", "", "", "", c.cut(host, 11), "", "")
	}
	if reason != "" {
		c.printf(" %s;", reason)
	}
}

// cut keeps the start of text, unless -w was given.
func (c *call) cut(text string, width int) string {
	if c.options.has("w") {
		return text
	}
	return head(text, width)
}

func head(text string, width int) string {
	runes := []rune(text)
	return string(runes[:min(len(runes), width)])
}

// shortName keeps the end of a job's name, where the index is, unless -w was given.
func (c *call) shortName(job wire.Job) string {
	const width = 10
	name := []rune(textui.Safe(orDash(jobName(job))))
	if c.options.has("w") || len(name) <= width {
		return string(name)
	}
	return "*" + string(name[len(name)-width+1:])
}

// jobName has the index of an array's element, as LSF's names do.
func jobName(job wire.Job) string {
	if job.Index == 0 {
		return job.Name
	}
	return job.Name + "[" + strconv.Itoa(job.Index) + "]"
}

func orDash(text string) string { return cmp.Or(text, "-") }

func shortTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format("Jan _2 15:04")
}
