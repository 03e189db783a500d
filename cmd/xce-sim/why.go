package main

import (
	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/sim/narrate"
	"github.com/myxce/xce/simdriver"
)

func whyCommand() *cli.Command {
	return &cli.Command{
		Name:      "why",
		Usage:     "split a job's whole wait by cause, with the jobs that held what it needed",
		ArgsUsage: "REC ID",
		Description: `The id of a whole array stands for its last element.

Examples:
   xce-sim why REC 4211
   xce-sim why REC '4300[17]'`,
		Action: why,
	}
}

func why(c *cli.Context) error {
	if err := cliutil.Args(c, 2, 2); err != nil {
		return err
	}
	job, err := narrate.ParseJob(c.Args().Get(1))
	if err != nil {
		return cliutil.Usagef("%v", err)
	}
	bar := &replayBar{w: c.App.ErrWriter, label: "replaying"}
	history, err := simdriver.JobHistory(c.Context, c.Args().First(), job, simdriver.Options{Progress: bar.update})
	bar.clear()
	if err != nil {
		return nameKind(c.Args().First(), stopped(err))
	}
	narrate.Warn(c.App.ErrWriter, history.Warnings)
	return narrate.History(c.App.Writer, history)
}
