package whatif

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/myxce/xce/internal/sim/report"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
)

const (
	// longestShown is how many of the longest waits are listed, each with its causes.
	longestShown = 10
	// causesShown is how many causes a sentence or a cell names.
	causesShown = 3
	// roundDelay is more than a live job takes to reach the scheduler.
	roundDelay = time.Second
)

// charts is what a report needs beyond a result. It comes from going through the run again, because only the result
// tells how long the run is, and which jobs to follow.
type charts struct {
	*report.Timeline
	axis    report.Axis
	longest []longWait
}

// longWait is a job, and the name that the core has for it.
type longWait struct {
	*simdriver.JobResult
	ref sched.JobRef
}

// chart simulates the outcomes once more, all at once. progress hears of the first.
func (s Subject) chart(ctx context.Context, progress func(ended, total int), outcomes ...*Outcome) error {
	_, end := s.TimeRange()
	s.Period.prepareCharts(s.Start(), end, s.Format() != "recording", outcomes...)
	errs := make([]error, len(outcomes))
	var group sync.WaitGroup
	for i, o := range outcomes {
		watch := simdriver.Scenario{Observe: o.charts.Observe}
		if i == 0 {
			watch.Progress = progress
		}
		group.Go(func() {
			_, errs[i] = o.trial.simulate(ctx, s, watch)
			o.charts.finish()
		})
	}
	group.Wait()
	return cmp.Or(ctx.Err(), errors.Join(errs...))
}

// prepareCharts gives the outcomes timelines on one axis. end is that of a recording.
func (p Period) prepareCharts(start, end time.Time, isTrace bool, outcomes ...*Outcome) {
	if first := outcomes[0].whole; start.UnixNano() == 0 && len(first.Jobs) > 0 {
		start = first.Origin.Add(first.Jobs[0].Submit).In(start.Location()) // A core that has had no round yet has no time.
	}
	ends := make([]time.Time, len(outcomes))
	for i, o := range outcomes {
		ends[i] = lastEvent(o.whole, later(start, end))
	}
	from, to := later(start, p.Since), slices.MaxFunc(ends, time.Time.Compare)
	if !p.Until.IsZero() && p.Until.Before(to) {
		to = p.Until
	}
	axis := report.NewAxis(start, from.In(start.Location()), to)
	for i, o := range outcomes {
		o.charts = &charts{Timeline: report.NewTimeline(axis, o.whole, ends[i]), axis: axis, longest: o.longestWaits(isTrace)}
		for _, wait := range o.charts.longest {
			o.charts.Causes.Follow(wait.ref)
		}
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// longestWaits leaves out the jobs that can never run, which have a table of their own.
func (o *Outcome) longestWaits(isTrace bool) []longWait {
	var waits []longWait
	for i := range o.Jobs {
		wait := longWait{&o.Jobs[i], o.Jobs[i].Job}
		if wait.Waited() == 0 || wait.Waited() == simdriver.Unbounded {
			continue
		}
		if isTrace {
			wait.ref = sched.JobRef{ID: int64(o.rowOf(i)) + 1}
		}
		waits = append(waits, wait)
	}
	slices.SortStableFunc(waits, func(a, b longWait) int { return cmp.Compare(b.Waited(), a.Waited()) })
	return slices.Clone(waits[:min(len(waits), longestShown)])
}

// rowOf returns a job's position in the whole result.
func (o *Outcome) rowOf(i int) int {
	if o.rows == nil {
		return i
	}
	return o.rows[i]
}

// finish drops the jobs that waited only for their first round.
func (c *charts) finish() {
	c.Finish()
	c.longest = slices.DeleteFunc(c.longest, func(wait longWait) bool {
		return wait.Waited() < roundDelay && len(c.Causes.SplitOf(wait.ref)) == 0
	})
}

func (c *charts) causesOf(wait longWait) string {
	split := c.Causes.SplitOf(wait.ref)
	switch unseen := wait.Waited().Seconds() - split.Seconds(); {
	case len(split) == 0:
		return "nothing that a round saw"
	case unseen > max(roundDelay.Seconds(), wait.Waited().Seconds()/100):
		return split.Describe(causesShown) + ", of the " + showSeconds(split.Seconds()) + " that rounds saw"
	}
	return split.Describe(causesShown)
}

func (c *charts) longestTable(title string) report.Table {
	table := report.Table{Title: title, Header: []string{"JOB", "NAME", "USER", "QUEUE", "CAUSE", "SLOTS", "WAIT"}, Labels: 5}
	for _, wait := range c.longest {
		table.Rows = append(table.Rows, []string{
			wait.Job.String(), textui.Truncate(wait.Name, 30), wait.User, wait.Queue, c.causesOf(wait),
			strconv.Itoa(wait.Slots), textui.Duration(wait.Waited()),
		})
	}
	return table
}
