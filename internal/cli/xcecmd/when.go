package xcecmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/bsub"
	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

// whyPatience is how long `xce why` waits for a forecast.
const whyPatience = 2 * time.Second

func whenCommand() *cli.Command {
	return &cli.Command{
		Name:      "when",
		Usage:     "say when a waiting job will start",
		ArgsUsage: "ID",
		Description: `Gives an earliest, a likely and a latest start, from playing the scheduler forward with the run times
of similar jobs. Most starts fall in the range. For an array, it is the next element's.

Examples:
  xce when 12
  xce submit --dry-run --when -n 64 -W 2:00 ./simulate`,
		Flags: []cli.Flag{jsonFlag(), cliutil.DirFlag()},
		Action: onJobs(1, 1, func(c *cli.Context, cluster *client.Client, refs []sched.JobRef) error {
			return when(c, cluster, refs[0])
		}),
	}
}

// start is the JSON of `xce when`. It has a forecast if the job waits.
type start struct {
	ID      int64     `json:"id"`
	Index   int       `json:"index"`
	Waiting bool      `json:"waiting"`
	Started time.Time `json:"started,omitzero"`
	*view.Forecast
}

func when(c *cli.Context, cluster *client.Client, ref sched.JobRef) error {
	forecast, err := cluster.When(c.Context, ref)
	switch {
	case errors.Is(err, wire.ErrState):
		return printActualStart(c, cluster, ref)
	case err != nil:
		return err
	case c.Bool("json"):
		return usercmd.WriteJSON(c.App.Writer, start{ID: ref.ID, Index: forecast.Job.Index, Waiting: true, Forecast: view.NewForecast(&forecast)})
	}
	_, err = fmt.Fprintf(c.App.Writer, "Job <%s>\n%s\n", forecast.Job, describeForecast(forecast, time.Now()))
	return err
}

func printActualStart(c *cli.Context, cluster *client.Client, ref sched.JobRef) error {
	page, err := cluster.Page(c.Context, wire.Filter{Jobs: []sched.JobRef{ref}}, sched.JobRef{}, 1)
	if err != nil || len(page.Jobs) == 0 {
		return cmp.Or[error](err, wire.ErrNotFound.Errorf("Job <%s> is not found", ref))
	}
	job := page.Jobs[0]
	if c.Bool("json") {
		return usercmd.WriteJSON(c.App.Writer, start{ID: job.ID, Index: job.Index, Started: job.Started})
	}
	what := "it ended without starting"
	if !job.Started.IsZero() {
		what = "it started at " + job.Started.Local().Format(time.DateTime)
	}
	_, err = fmt.Fprintf(c.App.Writer, "Job <%s> is not waiting: %s.\n", job.Ref(), what)
	return err
}

func describeForecast(f wire.Forecast, now time.Time) string {
	unknown := "unknown: " + textui.Safe(f.Unknown) + "."
	if f.Likely.IsZero() {
		return "Start " + unknown
	}
	describe := func(at time.Time) string {
		wait := at.Sub(now).Round(time.Second)
		switch {
		case at.IsZero():
			return unknown
		case wait <= 0:
			return at.Local().Format(time.DateTime) + " (now)"
		}
		return at.Local().Format(time.DateTime) + " (in " + textui.Duration(wait) + ")"
	}
	return strings.Join([]string{
		"Earliest start: " + describe(f.Earliest),
		"Likely start:   " + describe(f.Likely),
		"Latest start:   " + describe(f.Latest),
	}, "\n")
}

// printForecastForWhy prints nothing for a job that does not wait, or if the controller makes no forecasts.
func printForecastForWhy(c *cli.Context, cluster *client.Client, ref sched.JobRef) {
	ctx, cancel := context.WithTimeout(c.Context, whyPatience)
	defer cancel()
	switch forecast, err := cluster.When(ctx, ref); {
	case err == nil:
		fmt.Fprintln(c.App.Writer, describeForecast(forecast, time.Now()))
	case ctx.Err() != nil:
		fmt.Fprintf(c.App.Writer, "Start not yet known: `xce when %s` waits for the forecast.\n", textui.ShellQuote(ref.String()))
	}
}

// printPlanWithForecast is `xce submit --dry-run --when`.
func printPlanWithForecast(c *cli.Context, cluster *client.Client, request bsub.Request) error {
	plan := newPlan(request)
	receipt, err := console(c).CheckWhen(c.Context, cluster, request)
	if err != nil {
		return err
	}
	plan.Queue, plan.Forecast = receipt.Queue, view.NewForecast(receipt.Forecast)
	console(c).Warn(append(request.Warnings, receipt.Warnings...)...)
	return usercmd.WriteJSON(c.App.Writer, plan)
}
