package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/sim/whatif"
)

func compareCommand() *cli.Command {
	return &cli.Command{
		Name:      "compare",
		Usage:     "simulate a workload under two configurations, and show who gains and who loses",
		ArgsUsage: "WORKLOAD",
		Description: `WORKLOAD is a recording, an SWF trace or an LSF lsb.acct file.

Examples:
   xce-sim compare --config today.yaml --config more-licences.yaml DIR/recording
   xce-sim compare --config easy.yaml --config fcfs.yaml --report report.html trace.swf`,
		Flags: append([]cli.Flag{
			&cli.StringSliceFlag{Name: "config", Usage: "a configuration `FILE`; give two, first A and then B", TakesFile: true, KeepSpace: true},
		}, slices.Concat(periodFlags(), whatIfFlags())...),
		Action: compareWhatIf,
	}
}

func compareWhatIf(c *cli.Context) error {
	paths := c.StringSlice("config")
	if len(paths) != 2 {
		return cliutil.Usagef("compare takes two configurations: --config A --config B")
	}
	if err := checkFileArgs(c, paths...); err != nil {
		return err
	}
	subject, err := openSubject(c)
	if err != nil {
		return err
	}
	var trials [2]whatif.Trial
	for i, path := range paths {
		if trials[i], err = newTrial(c, path, subject); err != nil {
			return err
		}
	}
	if subject.Baseline, err = checkBaseline(c, subject); err != nil {
		return err
	}
	var outcomes [2]*whatif.Outcome
	for i, trial := range trials {
		if outcomes[i], err = runTrial(c, trial, subject); err != nil {
			return err
		}
	}
	comparison, err := whatif.NewComparison(subject, outcomes[0], outcomes[1])
	if err != nil {
		return err
	}
	return present(c, comparison)
}
