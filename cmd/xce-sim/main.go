// Xce-sim replays, verifies and debugs recordings of the scheduler, and simulates workloads.
package main

import (
	"context"
	"os"
	"os/signal"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the program at once
	os.Exit(cliutil.Run(ctx, newApp(), os.Args))
}

func newApp() *cli.App {
	return &cli.App{
		Name:  "xce-sim",
		Usage: "replay what the scheduler did, and try what it would have done",
		Description: `REC is a recording: the folder DIR/recording of a controller, or one segment in it.
Nothing here touches a cluster. Times are shown in the local zone; set TZ for another.

Examples:
   xce-sim replay --queue normal REC
   xce-sim why REC 4211
   xce-sim debug REC`,
		Commands: []*cli.Command{
			replayCommand(),
			verifyCommand(),
			debugCommand(),
			whyCommand(),
			runCommand(),
			compareCommand(),
			adviseCommand(),
		},
	}
}
