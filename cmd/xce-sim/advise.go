package main

import (
	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/progress"
	"github.com/myxce/xce/internal/sim/advise"
)

func adviseCommand() *cli.Command {
	return &cli.Command{
		Name:      "advise",
		Usage:     "find what makes jobs wait, and rank the remedies by the waiting that they save",
		ArgsUsage: "WORKLOAD",
		Description: `WORKLOAD is a recording, an SWF trace or an LSF lsb.acct file.
It simulates more of each pool, more hosts, higher limits, other policies and smaller requests, alone and in pairs,
and prints the lines of configuration for each.

Examples:
   xce-sim advise DIR/recording
   xce-sim advise --config xce.yaml --report advice.html lsb.acct`,
		Flags: append([]cli.Flag{
			&cli.StringSliceFlag{Name: "config", Usage: "start from the configuration in `FILE`", TakesFile: true, KeepSpace: true},
			&cli.StringFlag{Name: "policy", Usage: "start from `POLICY`, whatever the configuration says"},
		}, whatIfFlags()...),
		Action: giveAdvice,
	}
}

func giveAdvice(c *cli.Context) error {
	subject, trial, err := openTrial(c)
	if err != nil {
		return err
	}
	bar := progress.New(c.App.ErrWriter, "trying remedies")
	found, err := advise.Find(c.Context, subject, advise.Options{Config: trial.Config, Policy: trial.Policy, Progress: bar.Set})
	bar.Close()
	if err != nil {
		return stopped(err)
	}
	return present(c, found)
}
