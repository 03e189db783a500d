package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/config/lsfimport"
	"github.com/myxce/xce/internal/textui"
)

func importCommand() *cli.Command {
	return &cli.Command{
		Name:      "import-lsf",
		Usage:     "turn an LSF configuration into xce.yaml",
		ArgsUsage: "CONFDIR",
		Description: `Reads lsf.conf, lsf.shared, lsf.cluster.* and the lsb.* files under CONFDIR. The result goes to standard
output, and each setting that was left out to standard error, with its file and line.

Example:
   xce-controller import-lsf /opt/lsf/conf >xce.yaml`,
		Action: func(c *cli.Context) error {
			if err := cliutil.Args(c, 1, 1); err != nil {
				return err
			}
			yaml, notes, err := lsfimport.Import(c.Args().First())
			for _, note := range notes {
				fmt.Fprintln(c.App.ErrWriter, textui.Safe(note))
			}
			if err == nil {
				_, err = c.App.Writer.Write(yaml)
			}
			return err
		},
	}
}
