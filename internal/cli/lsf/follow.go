package lsf

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/wire"
)

// peekAtJob shows the output of the job with the given id, or else of the newest that has started.
func peekAtJob(c *call) error {
	if err := c.atMost(1); err != nil {
		return err
	}
	s, err := c.selection(c.args)
	if err != nil {
		return err
	}
	jobs, missing, err := c.list(s)
	if err != nil {
		return err
	}
	if c.complainOfMissing(missing); len(missing) > 0 {
		return failed
	}
	if len(jobs) == 0 {
		c.complainf("No unfinished job found")
		return failed
	}
	job := jobs[len(jobs)-1]
	for _, j := range jobs {
		if !j.State.Ended() && len(j.Allocation.Hosts) > 0 {
			job = j
		}
	}
	switch {
	case job.State.Ended():
		err = wire.ErrEnded
	case len(job.Allocation.Hosts) == 0:
		err = errors.New("Not yet started") //nolint:staticcheck // LSF's sentence
	default:
		c.printf("<< output from stdout >>")
		c.out.Flush()
		err = c.cluster.Peek(c.ctx, job.Ref(), c.options.has("f"), c.Stdout, c.Stderr)
	}
	if err != nil {
		c.complainAbout(job.Ref(), err)
		return failed
	}
	return nil
}

// The exit codes of bwait.
const (
	neverSatisfied = cliutil.Exit(1)
	timedOut       = cliutil.Exit(2)
)

func waitForCondition(c *call) error {
	if c.options["w"] == "" || len(c.args) > 0 {
		return usagef("expected -w and one condition, in quotes")
	}
	ctx := c.ctx
	if c.options.has("t") {
		const minutesInYear = 365 * 24 * 60
		minutes, err := strconv.ParseFloat(c.options["t"], 64)
		if inRange := minutes > 0 && minutes <= minutesInYear; err != nil || !inRange {
			return usagef("-t %q: expected minutes, more than 0 and at most %d", c.options["t"], minutesInYear)
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(minutes*float64(time.Minute)))
		defer cancel()
	}
	if err := c.connect(); err != nil {
		return err
	}
	switch err := c.cluster.WaitFor(ctx, c.options["w"]); {
	case errors.Is(err, wire.ErrState):
		c.complainf("Wait condition is never satisfied: %v", err)
		return neverSatisfied
	case errors.Is(err, context.DeadlineExceeded):
		c.complainf("Wait condition is not satisfied in time")
		return timedOut
	default:
		return err
	}
}
