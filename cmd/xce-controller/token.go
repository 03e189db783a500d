package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/proto/pki"
	"github.com/myxce/xce/internal/server/controller"
	"github.com/myxce/xce/wire/client"
)

func tokenCommand() *cli.Command {
	return &cli.Command{
		Name:  "token",
		Usage: "print a token with which other machines can join, or withdraw one",
		Description: `A token is a secret. It admits any number of machines until it expires or is withdrawn, and each needs it
only once. Withdrawing needs a running cluster, and leaves alone the machines that have joined.

Examples:
   xce-worker --join head1:7700 --token "$(ssh head1 xce-controller token --dir /var/lib/xce)"
   xce-controller token --dir /var/lib/xce --controller --lifetime 10m
   xce-controller token --dir /var/lib/xce --withdraw "$TOKEN"`,
		Flags: []cli.Flag{
			cliutil.DirFlag(),
			&cli.BoolFlag{Name: "controller", Usage: "admit controllers, which get the cluster's keys, in place of workers", DisableDefaultText: true},
			&cli.DurationFlag{Name: "lifetime", Usage: "let the token last for `DURATION`", Value: pki.DefaultTokenLifetime},
			&cli.StringFlag{Name: "withdraw", Usage: "make `TOKEN` admit nobody; \"all\" is every token made so far"},
		},
		Action: func(c *cli.Context) error {
			switch {
			case !c.IsSet("withdraw"):
				return inDir(0, 0, printToken)(c)
			case c.IsSet("controller") || c.IsSet("lifetime"):
				return cliutil.Usagef("--withdraw cannot go with --controller or --lifetime")
			}
			return onCluster(0, 0, withdrawToken)(c)
		},
	}
}

func printToken(c *cli.Context, dir string) error {
	if c.Duration("lifetime") <= 0 {
		return cliutil.Usagef("--lifetime must be positive")
	}
	kind := pki.Host
	if c.Bool("controller") {
		kind = pki.Controller
	}
	token, err := controller.Token(dir, kind, c.Duration("lifetime"))
	if err == nil {
		_, err = fmt.Fprintln(c.App.Writer, token)
	}
	return err
}

func withdrawToken(c *cli.Context, cluster *client.Client) error {
	if err := cluster.WithdrawToken(c.Context, c.String("withdraw")); err != nil {
		return err
	}
	_, err := fmt.Fprintln(c.App.Writer, "Withdrawn. Machines that have joined stay; `xce-controller host revoke` turns one out.")
	return err
}
