package lsf

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/wire"
)

// showHistory is bhist. Its -n, the number of log files to search, changes nothing: all history is searched.
func showHistory(c *call) error {
	if c.options.has("t") {
		return c.printTimeline()
	}
	if c.options.has("T") {
		return usagef("-T goes with -t")
	}
	s, err := c.selection(c.args)
	if err != nil {
		return err
	}
	s.filter.History = true
	s.filter.Ended = c.options.has("a") || c.options.has("C", "S", "D") && c.options.statesAsked(wire.Done) == nil
	if !s.filter.Ended {
		s.filter.States = c.options.statesAsked(wire.Done, wire.Exited)
	}
	return c.report(s, func(earlier int, job wire.Job) {
		const row = "%-7v %-7s %-10s %s"
		if c.options.has("l", "UF") {
			c.startLongForm(earlier)
			c.printJobHistory(job)
			return
		}
		if earlier == 0 {
			c.printf(timeSummary)
			c.printf(row, "JOBID", "USER", "JOB_NAME", spread(timeHeadings))
		}
		c.printf(row, job.ID, c.cut(job.User, 7), oneWord(c.shortName(job)), spread(timeInStates(job)))
	})
}

// report visits the selected jobs within the periods of -C, -S and -D, and fails if there are none.
func (c *call) report(s selection, visit func(earlier int, job wire.Job)) (err error) {
	if s.ended, err = c.period("C"); err != nil {
		return err
	}
	if s.submitted, err = c.period("S"); err != nil {
		return err
	}
	if s.started, err = c.period("D"); err != nil {
		return err
	}
	s.filter.EndedSince, s.filter.EndedBefore = s.ended.from, s.ended.until
	s.filter.SubmittedSince, s.filter.SubmittedBefore = s.submitted.from, s.submitted.until
	s.filter.StartedSince, s.filter.StartedBefore = s.started.from, s.started.until
	for _, earlier := range []period{s.submitted, s.started} {
		if earlier.from.After(s.filter.EndedSince) {
			s.filter.EndedSince = earlier.from // which an older controller knows
		}
	}
	if c.options.has("C") && s.filter.States == nil {
		s.filter.States = []wire.State{wire.Done, wire.Exited}
	}
	listed := 0
	missing, err := c.each(s, func(job wire.Job) { visit(listed, job); listed++ })
	if err != nil {
		return err
	}
	if c.complainOfMissing(missing); listed == 0 {
		c.complainf("No matching job found")
		return failed
	}
	return nil
}

const timeSummary = "Summary of time in seconds spent in various states:"

var timeHeadings = []string{"PEND", "PSUSP", "RUN", "USUSP", "SSUSP", "UNKWN", "TOTAL"}

// timeInStates returns seconds for each of timeHeadings.
func timeInStates(job wire.Job) []string {
	spent := map[string]time.Duration{}
	for i, event := range job.History {
		until := endOfEvent(job.History, i, time.Now())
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
			c.printEvent(event.Time, sentence(event))
		}
	}
	c.printEnd(job)
	c.printUsage(job)
	c.printf("")
	c.printf(timeSummary)
	c.printf("  %s", spread(timeHeadings))
	c.printf("  %s", spread(timeInStates(job)))
}

func sentence(event wire.JobEvent) string {
	first := head(event.Text, 1)
	return strings.ToUpper(first) + strings.TrimPrefix(event.Text, first) + ";"
}
