package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/internal/server/serve"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

// inDir makes the action of a command that takes --dir and from least to most arguments.
func inDir(least, most int, action func(c *cli.Context, dir string) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		if err := cliutil.Args(c, least, most); err != nil {
			return err
		}
		dir, err := cliutil.Dir(c)
		if err != nil {
			return err
		}
		return action(c, dir)
	}
}

// onCluster is inDir for a command that needs a running cluster.
func onCluster(least, most int, action func(c *cli.Context, cluster *client.Client) error) cli.ActionFunc {
	return inDir(least, most, func(c *cli.Context, dir string) error {
		console := usercmd.Console{Name: c.App.Name, Stderr: c.App.ErrWriter}
		cluster, err := console.Connect(c.Context, dir, client.DefaultPatience)
		if err != nil {
			return err
		}
		defer cluster.Close()
		return action(c, cluster)
	})
}

func hostCommand() *cli.Command {
	command := func(verb wire.HostVerb, usage, done string) *cli.Command {
		return &cli.Command{
			Name: string(verb), Usage: usage, ArgsUsage: "NAME...", Flags: []cli.Flag{cliutil.DirFlag()},
			Action: onCluster(1, -1, func(c *cli.Context, cluster *client.Client) error {
				for _, name := range c.Args().Slice() {
					if err := cluster.ControlHost(c.Context, verb, name, ""); err != nil {
						return err
					}
					fmt.Fprintf(c.App.Writer, "Host <%s> is %s.\n", name, done)
				}
				return nil
			}),
		}
	}
	return &cli.Command{
		Name:  "host",
		Usage: "revoke or remove a host",
		Description: `Such a host can enrol again only with a token that is made afterwards.

Examples:
   xce-controller host revoke --dir /var/lib/xce node7
   xce-controller host remove --dir /var/lib/xce node7 node8`,
		Subcommands: []*cli.Command{
			command(wire.RevokeHost, "refuse a host's certificate, and end its connections", "revoked"),
			command(wire.RemoveHost, "revoke a host and forget it; its jobs are killed, and run again if rerunnable", "removed"),
		},
	}
}

func backupCommand() *cli.Command {
	return &cli.Command{
		Name:      "backup",
		Usage:     "copy a cluster's state, running or not, to a file",
		ArgsUsage: "FILE",
		Description: `The file holds the cluster's keys and every user's scripts and environments. Keep it private.

Example:
   xce-controller backup --dir /var/lib/xce /backup/xce.bak`,
		Flags:  []cli.Flag{cliutil.DirFlag()},
		Action: inDir(1, 1, func(c *cli.Context, dir string) error { return serve.Backup(c.Context, dir, c.Args().First()) }),
	}
}

func restoreCommand() *cli.Command {
	return &cli.Command{
		Name:      "restore",
		Usage:     "give a directory without state that of a backup",
		ArgsUsage: "FILE",
		Description: `The result is a cluster of one controller. Start it with serve.

Example:
   xce-controller restore --dir /var/lib/xce /backup/xce.bak`,
		Flags:  []cli.Flag{cliutil.DirFlag()},
		Action: inDir(1, 1, func(c *cli.Context, dir string) error { return serve.Restore(dir, c.Args().First()) }),
	}
}
