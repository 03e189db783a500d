package main

import (
	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/sim/narrate"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/simdriver"
)

func verifyCommand() *cli.Command {
	return &cli.Command{
		Name:      "verify",
		Usage:     "check that the scheduler makes the recorded decisions again",
		ArgsUsage: "REC",
		Description: `Nothing is substituted. The first round whose decisions or accounts differ is shown as a diff,
and the exit code is 1. A gap or a torn last frame is a warning.

Example:
   xce-sim verify REC`,
		Action: verify,
	}
}

func verify(c *cli.Context) error {
	if err := cliutil.Args(c, 1, 1); err != nil {
		return err
	}
	bar := &replayBar{w: c.App.ErrWriter, label: "verifying"}
	v, err := simdriver.Verify(c.Context, c.Args().First(), simdriver.Options{Progress: bar.update})
	bar.clear()
	narrate.Warn(c.App.ErrWriter, v.Warnings)
	if err != nil {
		return nameKind(c.Args().First(), stopped(err))
	}
	narrate.Say(c.App.Writer, "ok: verified %s with %s in %s",
		textui.Count(int(v.Rounds), "round"), textui.Count(int(v.Decisions), "decision"), textui.Count(int(v.Segments), "segment"))
	return nil
}
