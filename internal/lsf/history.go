package lsf

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/internal/usercmd"
	"github.com/myxce/xce/wire"
)

// showHistory is bhist. Its -n, the number of log files to search, changes nothing: all history is searched.
func showHistory(c *call) error {
	s, err := c.selection(c.args)
	if err != nil {
		return err
	}
	if s.filter.History, s.filter.Ended = true, c.options.has("a"); !s.filter.Ended {
		s.filter.States = c.options.statesAsked(wire.Done, wire.Exited)
	}
	return c.report(s, func(jobs []wire.Job) {
		if c.options.has("l", "UF") {
			c.printEach(jobs, c.printJobHistory)
			return
		}
		c.printf("Summary of time in seconds spent in various states:")
		c.printf("%-7s %-7s %-10s %s", "JOBID", "USER", "JOB_NAME", spread(timeHeadings))
		for _, job := range jobs {
			c.printf("%-7d %-7s %-10s %s", job.ID, c.cut(job.User, 7), strings.ReplaceAll(c.shortName(job), " ", "_"), spread(timeInStates(job)))
		}
	})
}

// report prints the selected jobs, and fails if there are none.
func (c *call) report(s selection, print func([]wire.Job)) error {
	jobs, missing, err := c.list(s)
	if err != nil {
		return err
	}
	if len(jobs) > 0 {
		print(jobs)
	}
	if c.complainOfMissing(missing); len(jobs) == 0 {
		c.complainf("No matching job found")
		return failed
	}
	return nil
}

var timeHeadings = []string{"PEND", "PSUSP", "RUN", "USUSP", "SSUSP", "UNKWN", "TOTAL"}

// timeInStates returns seconds for each of timeHeadings.
func timeInStates(job wire.Job) []string {
	spent := map[string]time.Duration{}
	for i, event := range job.History {
		until := time.Now()
		if i+1 < len(job.History) {
			until = job.History[i+1].Time
		}
		if !event.State.Ended() {
			spent[string(event.State)] += until.Sub(event.Time)
			spent["TOTAL"] += until.Sub(event.Time)
		}
	}
	cells := make([]string, len(timeHeadings))
	for i, heading := range timeHeadings {
		cells[i] = strconv.Itoa(seconds(spent[heading]))
	}
	return cells
}

func spread(cells []string) string {
	var line strings.Builder
	for _, cell := range cells {
		fmt.Fprintf(&line, "%-7s ", cell)
	}
	return line.String()
}

func (c *call) printJobHistory(job wire.Job) {
	c.printSubmission(job)
	for i, event := range job.History {
		// The first event is the submission, and printEnd has the last in LSF's words.
		if i > 0 && event.Text != "" && (!event.State.Ended() || i+1 < len(job.History)) {
			c.printEvent(event.Time, strings.ToUpper(head(event.Text, 1))+strings.TrimPrefix(event.Text, head(event.Text, 1))+";")
		}
	}
	c.printEnd(job)
	c.printUsage(job)
	c.printf("")
	c.printf("Summary of time in seconds spent in various states:")
	c.printf("  %s", spread(timeHeadings))
	c.printf("  %s", spread(timeInStates(job)))
}

func showAccounting(c *call) error {
	s, err := c.selection(c.args)
	if err != nil {
		return err
	}
	if s.filter.States = c.options.statesAsked(wire.Done); s.filter.States == nil {
		s.filter.States = []wire.State{wire.Done, wire.Exited}
	}
	return c.report(s, func(jobs []wire.Job) {
		if c.options.has("l", "UF") {
			c.printEach(jobs, c.printJobAccount)
			c.printRule()
		}
		c.printAccountSummary(jobs)
	})
}

func (c *call) printJobAccount(job wire.Job) {
	const row = "%10v %8v %14v %8v %12v"
	c.printSubmission(job)
	c.printStart(job)
	c.printEnd(job)
	c.printf("")
	c.printf("Accounting information about this job:")
	c.printf(row, "CPU_T", "WAIT", "TURNAROUND", "STATUS", "MEM")
	c.printf(row, fmt.Sprintf("%.2f", job.CPUTime.Seconds()), seconds(waitOf(job, job.Ended)), seconds(job.Ended.Sub(job.Submitted)),
		strings.ToLower(string(job.State)), strings.Replace(cmp.Or(megabytes(job.PeakMemory), "0 Mbytes"), " Mbytes", "M", 1))
}

func (c *call) printAccountSummary(jobs []wire.Job) {
	done := 0
	var cpu, wait, run, turnaround []float64
	for _, job := range jobs {
		if job.State == wire.Done {
			done++
		}
		cpu = append(cpu, job.CPUTime.Seconds())
		wait = append(wait, waitOf(job, job.Ended).Seconds())
		run = append(run, usercmd.RunTime(job, job.Ended).Seconds())
		turnaround = append(turnaround, job.Ended.Sub(job.Submitted).Seconds())
	}
	c.printf("SUMMARY:      ( time unit: second )")
	c.printf(" %-30s%10d      %-30s%10d", "Total number of done jobs:", done, "Total number of exited jobs:", len(jobs)-done)
	c.printStatistics("CPU time consumed", cpu)
	c.printStatistics("wait time in queues", wait)
	c.printStatistics("run time", run)
	c.printStatistics("turnaround time", turnaround)
}

func (c *call) printStatistics(what string, values []float64) {
	const row = " %-30s%10.1f      %-30s%10.1f"
	total := 0.0
	for _, v := range values {
		total += v
	}
	c.printf(row, "Total "+what+":", total, "Average "+what+":", total/float64(len(values)))
	c.printf(row, "Maximum "+what+":", slices.Max(values), "Minimum "+what+":", slices.Min(values))
}
