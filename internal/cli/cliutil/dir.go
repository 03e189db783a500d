package cliutil

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"
)

// DirFlag returns the --dir flag. Read it with Dir.
func DirFlag() cli.Flag {
	return &cli.StringFlag{
		Name:        "dir",
		Usage:       "the cluster's state `DIR`",
		DefaultText: "$XCE_DIR, else ~/.local/state/xce",
		TakesFile:   true,
	}
}

// Dir returns the absolute state directory of a command that has DirFlag.
func Dir(c *cli.Context) (string, error) { return ResolveDir(c.String("dir")) }

// ResolveDir returns the absolute state directory: given, else $XCE_DIR, else the user's own.
func ResolveDir(given string) (string, error) {
	if dir := cmp.Or(given, os.Getenv("XCE_DIR")); dir != "" {
		return filepath.Abs(dir)
	}
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "xce"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("no state directory: give --dir or set XCE_DIR (%w)", err)
	}
	return filepath.Join(home, ".local", "state", "xce"), nil
}
