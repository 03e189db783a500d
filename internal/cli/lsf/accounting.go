package lsf

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/wire"
)

// account gathers, in seconds, what bacct sums up.
type account struct {
	done, exited               int
	cpu, wait, run, turnaround []float64
}

func (a *account) add(job wire.Job) {
	if job.State == wire.Done {
		a.done++
	} else {
		a.exited++
	}
	total := totalOf(job)
	a.cpu = append(a.cpu, total.CPU.Seconds())
	a.wait = append(a.wait, total.Wait.Seconds())
	a.run = append(a.run, total.Run.Seconds())
	a.turnaround = append(a.turnaround, turnaroundOf(job).Seconds())
}

// totalOf falls back on the last attempt, which is all that an older controller tells.
func totalOf(job wire.Job) wire.Totals {
	if job.Total != (wire.Totals{}) || job.Ended.IsZero() {
		return job.Total
	}
	return wire.Totals{Wait: waitOf(job, job.Ended), Run: usercmd.RunTime(job, job.Ended), CPU: job.CPUTime}
}

// turnaroundOf is 0 for a job whose time of ending a salvage has lost.
func turnaroundOf(job wire.Job) time.Duration { return max(job.Ended.Sub(job.Submitted), 0) }

func showAccounting(c *call) error {
	s, err := c.selection(c.args)
	if err != nil {
		return err
	}
	if s.filter.States = c.options.statesAsked(wire.Done); s.filter.States == nil {
		s.filter.States = []wire.State{wire.Done, wire.Exited}
	}
	var sum account
	err = c.report(s, func(earlier int, job wire.Job) {
		sum.add(job)
		if c.options.has("l", "UF") {
			c.printJobAccount(job)
		} else if c.options.has("b") {
			c.printBriefAccount(job, earlier == 0)
		}
	})
	if err != nil {
		return err
	}
	if c.options.has("b") {
		c.printf("")
	}
	c.printf("SUMMARY:      ( time unit: second )")
	c.printf(" %-30s%10d      %-30s%10d", "Total number of done jobs:", sum.done, "Total number of exited jobs:", sum.exited)
	c.printStatistics("CPU time consumed", sum.cpu)
	c.printStatistics("wait time in queues", sum.wait)
	c.printStatistics("run time", sum.run)
	c.printStatistics("turnaround time", sum.turnaround)
	return nil
}

func (c *call) printBriefAccount(job wire.Job, header bool) {
	const row = "%-8s %-10s %-12s %9v %7v %10v %-11s %-11s %s"
	if header {
		c.printf(row, "U/UID", "QUEUE", "SUBMIT_TIME", "CPU_T", "WAIT", "TURNAROUND", "FROM", "EXEC_ON", "JOB_NAME")
	}
	total := totalOf(job)
	c.printf(row, c.cut(job.User, 8), c.cut(job.Queue, 10), shortTime(job.Submitted),
		fmt.Sprintf("%.2f", total.CPU.Seconds()), seconds(total.Wait), seconds(turnaroundOf(job)),
		c.cut(orDash(job.SubmitHost), 11), c.cut(orDash(newJobRow(job).hosts()), 11), c.shortName(job))
}

func (c *call) printJobAccount(job wire.Job) {
	const row = "%10v %8v %14v %8v %12v"
	c.printf("")
	c.printSubmission(job)
	c.printStart(job)
	c.printEnd(job)
	c.printf("")
	c.printf("Accounting information about this job:")
	c.printf(row, "CPU_T", "WAIT", "TURNAROUND", "STATUS", "MEM")
	total := totalOf(job)
	c.printf(row, fmt.Sprintf("%.2f", total.CPU.Seconds()), seconds(total.Wait), seconds(turnaroundOf(job)),
		strings.ToLower(string(job.State)), fmt.Sprintf("%dM", wholeMegabytes(job.PeakMemory)))
	c.printRule()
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
