package main

import (
	"fmt"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/config"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name:        "check",
		Usage:       "report every fault in a configuration file, with its line",
		Description: "Example:\n   xce-controller check --config xce.yaml && xce reload",
		Flags:       []cli.Flag{configFlag("the configuration `FILE`")},
		Action:      check,
	}
}

func check(c *cli.Context) error {
	if err := cliutil.Args(c, 0, 0); err != nil {
		return err
	}
	if c.String("config") == "" {
		return cliutil.Usagef("--config is required")
	}
	if _, err := loadConfig(c); err != nil {
		return err
	}
	_, err := fmt.Fprintf(c.App.Writer, "%s: ok\n", c.String("config"))
	return err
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
