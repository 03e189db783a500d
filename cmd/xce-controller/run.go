package main

import (
	"golang.org/x/exp/slog"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/cli/runcmd"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "run job scripts on a private cluster of this machine",
		ArgsUsage: "SCRIPT...",
		Description: `Submits the scripts, with their #BSUB lines, to a cluster that lasts only for them, and prints how they
ended. The exit code is 0 if all are DONE. Ctrl-C stops the jobs. A serving cluster's directory is never used.

Examples:
   xce-controller run examples/jobs/*.lsf
   xce-controller run --config xce.yaml --dir run1 build.lsf test.lsf`,
		Flags: []cli.Flag{
			configFlag("the configuration `FILE`"),
			&cli.StringFlag{
				Name: "dir", Usage: "keep the state and the recording in `DIR`", TakesFile: true,
				DefaultText: "$XCE_DIR if it is unused, else a new temporary one",
			},
			nameFlag(),
		},
		Action: run,
	}
}

func run(c *cli.Context) (err error) {
	if err := cliutil.Args(c, 1, -1); err != nil {
		return err
	}
	options := runcmd.Options{
		Dir: c.String("dir"), Scripts: c.Args().Slice(), Stdout: c.App.Writer, Stderr: c.App.ErrWriter,
		Logger: newLogger(c, slog.LevelError),
	}
	if options.Worker, err = workerName(c); err != nil {
		return err
	}
	if options.Config, err = loadConfig(c); err != nil {
		return err
	}
	return runcmd.Run(c.Context, options)
}
