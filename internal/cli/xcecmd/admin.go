package xcecmd

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/cli/lsf"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

func hostCommand() *cli.Command {
	return &cli.Command{
		Name:        "host",
		Usage:       "close, open, drain, lock, hide or remove hosts (admins)",
		Description: "Examples:\n  xce host close h1 h2 --comment 'new disks'\n  xce host open h1 h2",
		Flags:       []cli.Flag{cliutil.DirFlag()},
		Subcommands: []*cli.Command{
			hostVerb(wire.CloseHost, "closed", "start no more jobs there; running ones go on"),
			hostVerb(wire.OpenHost, "open", "undo close, and a drain that has begun"),
			drainCommand(),
			hostVerb(wire.UndrainHost, "no longer drained", "undo drain, whether or not it has begun"),
			hostVerb(wire.LockHost, "locked", "start no more jobs there, and suspend running ones"),
			hostVerb(wire.UnlockHost, "unlocked", "undo lock"),
			hostVerb(wire.HideHost, "hidden", "leave it out of listings"),
			hostVerb(wire.UnhideHost, "no longer hidden", "undo hide"),
			hostVerb(wire.RevokeHost, "revoked", "refuse its certificate from now on"),
			hostVerb(wire.RemoveHost, "removed", "revoke it and forget it; its jobs are lost"),
		},
	}
}

func hostVerb(verb wire.HostVerb, result, usage string) *cli.Command {
	return &cli.Command{
		Name:        string(verb),
		Usage:       usage,
		ArgsUsage:   "NAME...",
		Description: fmt.Sprintf("Example:\n  xce host %s h1", verb),
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "comment", Usage: "`TEXT` to show in listings and in the reasons of waiting jobs"},
			cliutil.DirFlag(),
		},
		Action: onEachName("Host", result, func(c *cli.Context, cluster *client.Client, name string) error {
			return cluster.ControlHost(c.Context, verb, name, c.String("comment"))
		}),
	}
}

func queueCommand() *cli.Command {
	return &cli.Command{
		Name:        "queue",
		Usage:       "close, open, inactivate or activate queues (admins)",
		Description: "Example:\n  xce queue close night",
		Flags:       []cli.Flag{cliutil.DirFlag()},
		Subcommands: []*cli.Command{
			queueVerb(wire.CloseQueue, "closed", "accept no more jobs"),
			queueVerb(wire.OpenQueue, "open", "undo close"),
			queueVerb(wire.InactivateQueue, "inactive", "start no more jobs"),
			queueVerb(wire.ActivateQueue, "active", "undo inactivate"),
		},
	}
}

func queueVerb(verb wire.QueueVerb, result, usage string) *cli.Command {
	return &cli.Command{
		Name:        string(verb),
		Usage:       usage,
		ArgsUsage:   "NAME...",
		Description: fmt.Sprintf("Example:\n  xce queue %s night", verb),
		Flags:       []cli.Flag{cliutil.DirFlag()},
		Action: onEachName("Queue", result, func(c *cli.Context, cluster *client.Client, name string) error {
			return cluster.ControlQueue(c.Context, verb, name)
		}),
	}
}

// onEachName changes each host or queue that the arguments name, and goes on past those that fail.
func onEachName(kind, result string, change func(*cli.Context, *client.Client, string) error) cli.ActionFunc {
	return connected(1, -1, func(c *cli.Context, cluster *client.Client) error {
		var failed failures
		for _, name := range c.Args().Slice() {
			if err := change(c, cluster, name); err != nil {
				failed = append(failed, err)
			} else {
				fmt.Fprintf(c.App.Writer, "%s <%s> is %s\n", kind, textui.Safe(name), result)
			}
		}
		return failed.report(c)
	})
}

func linkCommand() *cli.Command {
	return &cli.Command{
		Name:      "link",
		Usage:     "install bsub, bjobs and LSF's other commands",
		ArgsUsage: "BINDIR",
		Description: `Links LSF's command names to this program in BINDIR, writes the files that LSF's clients read
under BINDIR/lsf-conf, and prints the environment to export.

Example:
  eval "$(xce link ~/lsf/bin)"`,
		Flags: []cli.Flag{cliutil.DirFlag()},
		Action: func(c *cli.Context) error {
			if err := cliutil.Args(c, 1, 1); err != nil {
				return err
			}
			dir, err := cliutil.Dir(c)
			if err != nil {
				return err
			}
			return lsf.Link(c.Context, console(c), dir, c.Args().First())
		},
	}
}
