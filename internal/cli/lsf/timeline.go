package lsf

import (
	"slices"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// timelineDays is how far back bhist -t goes without -T.
const timelineDays = 7

// printTimeline is bhist -t: the events of all users' jobs, in the order of time.
func (c *call) printTimeline() error {
	if c.options.has("C", "S", "D") {
		return usagef("-t takes its period from -T")
	}
	within, err := c.period("T")
	if err != nil {
		return err
	}
	if !c.options.has("T") {
		within.from = time.Now().AddDate(0, 0, -timelineDays)
	}
	if !c.options.has("u") {
		c.options["u"] = "all"
	}
	s, err := c.selection(c.args)
	if err != nil {
		return err
	}
	s.filter.History, s.filter.EndedSince, s.filter.SubmittedBefore = true, within.from, within.until
	s.filter.States = c.options.statesAsked(wire.Done, wire.Exited)
	s.filter.Ended = s.filter.States == nil
	type entry struct {
		at   time.Time
		job  sched.JobRef
		text string
	}
	var entries []entry
	missing, err := c.each(s, func(job wire.Job) {
		for i, event := range job.History {
			if event.Text != "" && !event.Time.Before(within.from) && within.holds(event.Time) {
				entries = append(entries, entry{event.Time, job.Ref(), timelineText(job, i)})
			}
		}
	})
	if err != nil {
		return err
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return a.at.Compare(b.at) })
	for _, e := range entries {
		c.printEvent(e.at, "Job <"+e.job.String()+"> "+e.text)
	}
	c.complainOfMissing(missing)
	if len(entries) == 0 {
		c.complainf("No matching job found")
		return failed
	}
	return nil
}

func timelineText(job wire.Job, event int) string {
	if event > 0 {
		return sentence(job.History[event])
	}
	return clauses("Submitted from host", orDash(job.SubmitHost), "to Queue", job.Queue, "by User", job.User,
		"Project", projectOf(job), "Command", commandOf(job)) + ";"
}
