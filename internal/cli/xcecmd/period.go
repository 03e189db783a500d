package xcecmd

import (
	"time"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/wire/client"
)

// A period runs from since up to but without until. A zero time is no bound.
type period struct{ since, until time.Time }

func sinceFlag() cli.Flag {
	return &cli.StringFlag{Name: "since", Usage: "only from time `T` on, such as 2026-03, 2026-03-09 14:30, or 7d for a week ago"}
}

func untilFlag() cli.Flag { return &cli.StringFlag{Name: "until", Usage: "only before time `T`"} }

func readPeriod(c *cli.Context) (p period, err error) {
	now := time.Now()
	read := func(flag string) (time.Time, error) {
		if !c.IsSet(flag) {
			return time.Time{}, nil
		}
		t, err := textui.ParseMoment(c.String(flag), now)
		if err != nil {
			return t, cliutil.Usagef("--%s: %w", flag, err)
		}
		return t, nil
	}
	if p.since, err = read("since"); err != nil {
		return p, err
	}
	if p.until, err = read("until"); err != nil {
		return p, err
	}
	if c.IsSet("until") && !p.since.Before(p.until) {
		return p, cliutil.Usagef("--until must be later than --since: a period ends just before --until")
	}
	return p, nil
}

// inPeriod is connected for a command that has no arguments. It reads the period before it reaches the cluster.
func inPeriod(action func(*cli.Context, *client.Client, period) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		p, err := readPeriod(c)
		if err != nil {
			return err
		}
		return connected(0, 0, func(c *cli.Context, cluster *client.Client) error { return action(c, cluster, p) })(c)
	}
}
