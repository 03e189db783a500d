// Package xcecmd implements the xce command.
package xcecmd

import (
	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

func app() *cli.App {
	return &cli.App{
		Name:  "xce",
		Usage: "submit and manage jobs on an XCE cluster",
		Description: `Examples:
  xce submit -n 4 -W 1:30 -o sim.%J.out ./simulate
  xce submit < job.lsf
  xce jobs
  xce why 12`,
		Flags: []cli.Flag{cliutil.DirFlag()},
		Commands: []*cli.Command{
			submitCommand(), jobsCommand(), waitCommand(), whyCommand(), whenCommand(),
			controlCommand(wire.Kill, "end jobs"),
			controlCommand(wire.Stop, "suspend running jobs, and hold waiting ones"),
			controlCommand(wire.Resume, "let stopped or held jobs go on"),
			controlCommand(wire.Requeue, "run jobs again under the same id, whether they run or have ended"),
			reportCommand(), auditCommand(),
			hostsCommand(), elasticCommand(), queuesCommand(), sharesCommand(), resourcesCommand(),
			hostCommand(), queueCommand(), reloadCommand(), linkCommand(),
		},
	}
}

func console(c *cli.Context) usercmd.Console {
	return usercmd.Console{Name: c.App.Name, Stdin: c.App.Reader, Stdout: c.App.Writer, Stderr: c.App.ErrWriter}
}

// connected returns an action that checks the number of arguments, as cliutil.Args does, and reaches the cluster.
func connected(least, most int, action func(*cli.Context, *client.Client) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		if err := cliutil.Args(c, least, most); err != nil {
			return err
		}
		cluster, err := console(c).Connect(c.Context, c.String("dir"), client.DefaultPatience)
		if err != nil {
			return err
		}
		defer cluster.Close()
		return action(c, cluster)
	}
}

func jsonFlag() cli.Flag {
	return &cli.BoolFlag{Name: "json", Usage: "print JSON", DisableDefaultText: true}
}

// failures collects errors, for a command that goes on past them.
type failures []error

// report prints each on a line, and returns the command's outcome.
func (f failures) report(c *cli.Context) error {
	if len(f) == 0 {
		return nil
	}
	for _, err := range f {
		console(c).Complain(err)
	}
	return cliutil.Exit(cliutil.ExitFailure)
}
