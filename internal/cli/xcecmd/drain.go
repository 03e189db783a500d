package xcecmd

import (
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/bsub"
	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

func drainCommand() *cli.Command {
	return &cli.Command{
		Name:      "drain",
		Usage:     "start no job there that would still run at a time; running ones go on",
		ArgsUsage: "NAME...",
		Description: `Makes an advance reservation for maintenance, which brsvs lists. A name may be a host group.
Without --for it lasts until xce host open.

Examples:
  xce host drain h1
  xce host drain rack3 --at '2030-01-12 08:00' --for 4h --comment 'new switch'`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "at", Usage: "`TIME` by which to be empty: 18:00, 2030-01-12 08:00, or +2h from now", DefaultText: "now"},
			&cli.StringFlag{Name: "for", Usage: "`DURATION` to stay empty, such as 90m or 2d"},
			&cli.StringFlag{Name: "comment", Usage: "`TEXT` to show in the reasons of waiting jobs"},
			cliutil.DirFlag(),
		},
		Action: connected(1, -1, drain),
	}
}

func drain(c *cli.Context, cluster *client.Client) (err error) {
	request := wire.ReservationRequest{Drain: true, Hosts: c.Args().Slice(), Description: c.String("comment")}
	begin, until := time.Now(), "it is opened"
	if c.IsSet("at") {
		if begin, err = parseFutureTime(c.String("at"), begin); err != nil {
			return fmt.Errorf("--at: %w", err)
		}
		request.Begin = begin
	}
	if c.IsSet("for") {
		length, ok := parseLength(c.String("for"))
		if !ok || length == 0 {
			return fmt.Errorf("--for: %q is not a length of time such as 90m, 4h or 2d", c.String("for"))
		}
		request.End = begin.Add(length)
		until = request.End.Local().Format(time.DateTime)
	}
	name, warnings, err := cluster.AddReservation(c.Context, request)
	if err != nil {
		return err
	}
	for _, host := range request.Hosts {
		fmt.Fprintf(c.App.Writer, "Host <%s> is drained from %s until %s, as reservation %s\n",
			textui.Safe(host), begin.Local().Format(time.DateTime), until, name)
	}
	console(c).Warn(warnings...)
	return nil
}

// parseFutureTime reads a date and time, a time as bsub -b takes it, or a length of time from now.
func parseFutureTime(text string, now time.Time) (time.Time, error) {
	if text == "now" {
		return now, nil
	}
	if length, ok := parseLength(strings.TrimPrefix(text, "+")); ok {
		return now.Add(length), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), time.Local); err == nil {
			if t.Before(now.Add(-time.Minute)) {
				return t, fmt.Errorf("%s has passed", text)
			}
			return t, nil
		}
	}
	if clock, err := time.Parse(time.TimeOnly, text); err == nil {
		t, err := bsub.ParseMoment(clock.Format("15:04"), now)
		return t.Add(time.Duration(clock.Second()) * time.Second), err
	}
	if t, err := bsub.ParseMoment(text, now); err == nil && strings.Count(text, ":") != 2 {
		return t, nil
	}
	return now, fmt.Errorf("%q is not a time such as 18:00, 2030-01-12 08:00 or +2h", text)
}

// parseLength reads a duration that may start with whole days, as in 2d12h.
func parseLength(text string) (time.Duration, bool) {
	days, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		days, rest = "0", text
	} else if rest == "" {
		rest = "0s"
	}
	hours, daysErr := time.ParseDuration(days + "h")
	length, err := time.ParseDuration(rest)
	const longest = 100 * 365 * 24 * time.Hour
	return 24*hours + length, daysErr == nil && err == nil && min(hours, length) >= 0 && hours < longest/24 && length < longest
}
