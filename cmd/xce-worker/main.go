//go:build linux

// Xce-worker joins its machine to an XCE cluster and runs jobs on it.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v2"
	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/host/agent"
	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/workermgr"
	"github.com/myxce/xce/workermgr/worker"
)

const description = `The worker waits for its controller, and rejoins by itself after an outage.
Its jobs outlive it, unless --kill-on-exit is given.

Add workers to a controller on this machine:
   xce-worker --join /var/lib/xce/xce.sock --name w1

Join from another machine. The token is needed only the first time:
   xce-worker --join head:7700 --token "$(ssh head xce-controller token --dir /var/lib/xce)"

Follow whichever of three controllers leads:
   xce-worker --join c1:7700,c2:7700,c3:7700 --dir /var/lib/xce`

func main() {
	worker.Init()
	os.Exit(run())
}

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return cliutil.Run(ctx, &cli.App{
		Name:        "xce-worker",
		Usage:       "run a cluster's jobs on this machine",
		UsageText:   "xce-worker --join SOCKET|HOST:PORT[,HOST:PORT...] [--token T] [--name N] [--dir D]",
		Description: description,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "join", EnvVars: []string{"XCE_JOIN"}, Usage: "the controller's socket, or the controllers' `ADDRESSES`"},
			&cli.StringFlag{Name: "token", EnvVars: []string{"XCE_TOKEN"}, Usage: "the `TOKEN` that \"xce-controller token\" prints"},
			&cli.StringFlag{Name: "name", Usage: "the host's `NAME` in the cluster", DefaultText: "the machine's"},
			cliutil.DirFlag(),
			&cli.StringFlag{Name: "containment", Value: string(contain.Auto), Usage: "hold jobs by `MODE`: auto, systemd, cgroup2, cgroup1 or process-groups"},
			&cli.BoolFlag{Name: "kill-on-exit", Usage: "kill the jobs when the worker is stopped", DisableDefaultText: true},
		},
		Action: serve,
	}, os.Args)
}

func serve(c *cli.Context) error {
	if err := cliutil.Args(c, 0, 0); err != nil {
		return err
	}
	if err := cliutil.Required(c, "join"); err != nil {
		return err
	}
	options := worker.Options{
		Join: c.String("join"), Name: c.String("name"), Token: c.String("token"), Containment: c.String("containment"),
		KillOnExit: c.Bool("kill-on-exit"), Logger: slog.New(slog.NewTextHandler(c.App.ErrWriter, nil)),
	}
	socket, err := agent.ParseAddresses(agent.SplitAddresses(options.Join))
	if err != nil {
		return cliutil.Usagef("--join: %v", err)
	}
	if c.IsSet("name") {
		if err := workermgr.CheckName(options.Name); err != nil {
			return cliutil.Usagef("--name: %v", err)
		}
	}
	if _, err := contain.ParseMode(options.Containment); err != nil {
		return cliutil.Usagef("%v", err)
	}
	if socket == "" || c.String("dir") != "" || os.Getenv("XCE_DIR") != "" {
		if options.Dir, err = cliutil.Dir(c); err != nil {
			return err
		}
	}
	os.Unsetenv("XCE_TOKEN") // dynamic resource commands inherit the environment
	return worker.Run(c.Context, options)
}
