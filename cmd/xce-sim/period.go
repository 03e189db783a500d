package main

import (
	"time"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/sim/narrate"
	"github.com/myxce/xce/internal/sim/whatif"
)

func periodFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "since", Usage: "give figures from time `T` on, with the jobs that were already there: 14:30, \"2026-03-09 14:30\" or +90m"},
		&cli.StringFlag{Name: "until", Usage: "give figures up to time `T`"},
	}
}

// parsePeriod reads --since and --until for a workload that lasts from start to end.
func parsePeriod(c *cli.Context, start, end time.Time) (period whatif.Period, err error) {
	if c.IsSet("since") {
		if period.Since, err = narrate.ParseTime(c.String("since"), start, end); err != nil {
			return period, cliutil.Usagef("--since: %v", err)
		}
	}
	if c.IsSet("until") {
		if period.Until, err = narrate.ParseTime(c.String("until"), start, end); err != nil {
			return period, cliutil.Usagef("--until: %v", err)
		}
		if period.Until.Before(period.Since) {
			return period, cliutil.Usagef("--until is before --since")
		}
	}
	return period, nil
}
