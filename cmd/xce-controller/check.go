package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/server/controller"
	"github.com/myxce/xce/internal/server/store"
	"github.com/myxce/xce/internal/textui"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name:  "check",
		Usage: "report every fault in a configuration file, or any damage in a stopped controller's directory",
		Description: `Nothing is changed. A directory is checked only if --dir names it.

Examples:
   xce-controller check --config xce.yaml && xce reload
   xce-controller check --dir /var/lib/xce`,
		Flags: []cli.Flag{
			configFlag("the configuration `FILE`"),
			&cli.StringFlag{Name: "dir", Usage: "the controller's state `DIR`", TakesFile: true},
		},
		Action: check,
	}
}

func check(c *cli.Context) error {
	if err := cliutil.Args(c, 0, 0); err != nil {
		return err
	}
	file, dir := c.String("config"), c.String("dir")
	if file == "" && dir == "" {
		return cliutil.Usagef("--config or --dir is required")
	}
	report := func(what string, err error) error {
		if err == nil {
			_, err = fmt.Fprintf(c.App.Writer, "%s: ok\n", what)
		}
		return err
	}
	var fileErr, dirErr error
	if file != "" {
		_, err := loadConfig(c)
		fileErr = report(file, err)
	}
	if dir != "" {
		dirErr = report(dir, controller.Check(c.Context, dir))
	}
	return errors.Join(fileErr, dirErr)
}

func salvageCommand() *cli.Command {
	return &cli.Command{
		Name:  "salvage",
		Usage: "set a stopped controller's damaged archive aside, and save what can be read of it",
		Description: `Only jobs that had ended can be lost, and their ids are not used again. If other controllers are sound,
replace this one instead, which loses nothing.

Example:
   xce-controller salvage --dir /var/lib/xce`,
		Flags: []cli.Flag{cliutil.DirFlag()},
		Action: inDir(0, 0, func(c *cli.Context, dir string) error {
			jobs, aside, err := store.Salvage(dir)
			if err != nil {
				return err
			}
			fmt.Fprintf(c.App.Writer, "The new archive has %s. The next start adds those that the log still holds.\n", textui.Count(jobs, "job"))
			if aside != "" {
				fmt.Fprintf(c.App.Writer, "The old one is now %s, and may be removed.\n", aside)
			}
			return nil
		}),
	}
}

// loadConfig reads --config, or gives the defaults. Messages name the file as it was typed.
func loadConfig(c *cli.Context) (*config.Config, error) {
	loaded, err := config.Load(c.String("config"))
	if err != nil {
		return nil, err
	}
	for _, warning := range loaded.Warnings {
		fmt.Fprintln(c.App.ErrWriter, "warning:", warning)
	}
	if loaded.File != "" {
		loaded.File, err = filepath.Abs(loaded.File)
	}
	return loaded, err
}
