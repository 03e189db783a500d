package main

import (
	"errors"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/sim/narrate"
	"github.com/myxce/xce/internal/sim/report"
	"github.com/myxce/xce/internal/sim/whatif"
	"github.com/myxce/xce/simdriver"
)

func replayCommand() *cli.Command {
	return &cli.Command{
		Name:      "replay",
		Usage:     "print every decision of a recording",
		ArgsUsage: "REC",
		Description: `The scheduler runs again on the recorded inputs, and the recorded decisions are committed.
SOURCE is "live" if the scheduler made the decision again, and "recorded" if not, as for jobs that were
there before the recording began. A "divergent" decision was made only now, and is not committed.

Filters may be repeated or hold commas; names may be globs. A time is 14:30, "2026-03-09 14:30:05",
or +90m from the start.

Examples:
   xce-sim replay REC
   xce-sim replay --job 4211 --json REC
   xce-sim replay --host 'big*' --since 02:00 --until 03:30 REC
   xce-sim replay --report night.html REC`,
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "json", Usage: "print one JSON object a line"},
			&cli.StringSliceFlag{Name: "job", Usage: "only decisions about job `ID`, such as 12 or 12[3]"},
			&cli.StringSliceFlag{Name: "user", Usage: "only jobs of user `NAME`"},
			&cli.StringSliceFlag{Name: "queue", Usage: "only jobs in queue `NAME`"},
			&cli.StringSliceFlag{Name: "host", Usage: "only decisions on host `NAME`"},
			&cli.StringSliceFlag{Name: "kind", Usage: "only decisions of one `KIND`: " + strings.Join(narrate.Kinds, ", ")},
			&cli.StringFlag{Name: "since", Aliases: []string{"from"}, Usage: "only decisions from time `T` on"},
			&cli.StringFlag{Name: "until", Aliases: []string{"to"}, Usage: "only decisions up to time `T`"},
			&cli.StringFlag{Name: "report", Usage: "also write an HTML report of all the jobs in the period to `FILE`", TakesFile: true},
		},
		Action: replay,
	}
}

func replay(c *cli.Context) error {
	if err := checkFileArgs(c); err != nil {
		return err
	}
	listing := narrate.Listing{JSON: c.Bool("json"), Out: c.App.Writer, Warnings: c.App.ErrWriter}
	if err := parseFilter(c, &listing.Filter); err != nil {
		return cliutil.Usagef("%v", err)
	}
	bar := &replayBar{w: c.App.ErrWriter, label: "replaying"}
	defer bar.clear()
	listing.Interrupt = bar.clear
	r, err := simdriver.OpenReplay(c.Args().First(), simdriver.Options{Progress: bar.update})
	if err != nil {
		return nameKind(c.Args().First(), err)
	}
	defer r.Close()
	start, end := r.TimeRange()
	period, err := parsePeriod(c, start, end)
	if err != nil {
		return err
	}
	listing.Since, listing.Until = period.Since, period.Until
	if !c.IsSet("report") {
		return stopped(listing.Write(c.Context, r))
	}
	recorded, err := whatif.OpenRecorded(c.Context, c.Args().First(), r, period)
	if err != nil {
		return stopped(err)
	}
	listing.Observe = func(step simdriver.Step) { recorded.Observe(r.Core(), step) }
	if err := listing.Write(c.Context, r); err != nil {
		return stopped(err)
	}
	return report.WriteFile(c.String("report"), recorded.Page(listing.Warned))
}

func parseFilter(c *cli.Context, f *narrate.Filter) error {
	list := func(flag string) (items []string) {
		for _, value := range c.StringSlice(flag) {
			items = append(items, strings.Split(value, ",")...)
		}
		return items
	}
	f.Users, f.Queues, f.Hosts = list("user"), list("queue"), list("host")
	var errs error
	for _, text := range list("job") {
		job, err := narrate.ParseJob(text)
		f.Jobs, errs = append(f.Jobs, job), errors.Join(errs, err)
	}
	for _, text := range list("kind") {
		kind, err := narrate.ParseKind(text)
		f.Kinds, errs = append(f.Kinds, kind), errors.Join(errs, err)
	}
	return errs
}
