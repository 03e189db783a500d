// Xce-controller runs the controller of an XCE cluster, and looks after its directory.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/workermgr/worker"
)

func main() {
	worker.Init()
	stopping := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		stopping = append(stopping, syscall.SIGHUP)
	}
	// A closed pipe must not end the controller. Jobs would inherit an ignored signal, so it is caught instead.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), stopping...)
	code := cliutil.Run(ctx, newApp(), os.Args)
	stop()
	os.Exit(code)
}

func newApp() *cli.App {
	return &cli.App{
		Name:  "xce-controller",
		Usage: "run the controller of an XCE cluster",
		Description: `Examples:
   xce-controller run examples/jobs/*.lsf
   xce-controller check --config xce.yaml
   xce-controller serve --config xce.yaml --dir /var/lib/xce --listen :7700`,
		Commands: []*cli.Command{
			runCommand(), serveCommand(), checkCommand(), salvageCommand(), importCommand(), tokenCommand(),
			hostCommand(), peersCommand(), backupCommand(), restoreCommand(), recoverCommand(),
		},
	}
}
