package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/simdriver/workload"
	"github.com/myxce/xce/wire/recording"
)

// checkFileArgs refuses, before a long run, an output that cannot be written or that would replace an input.
func checkFileArgs(c *cli.Context, configs ...string) error {
	if err := cliutil.Args(c, 1, 1); err != nil {
		return err
	}
	inputs := append(c.Args().Slice(), configs...)
	flagByPath := map[string]string{}
	for _, flag := range []string{"jobs-csv", "forecast-csv", "report"} {
		if !c.IsSet(flag) {
			continue
		}
		path := c.String(flag)
		if err := checkOutput(flag, path, inputs); err != nil {
			return err
		}
		if earlier := flagByPath[filepath.Clean(path)]; earlier != "" {
			return cliutil.Usagef("--%s and --%s both name %s", earlier, flag, c.String(earlier))
		}
		flagByPath[filepath.Clean(path)] = flag
	}
	return nil
}

func checkOutput(flag, path string, inputs []string) error {
	info, err := os.Stat(path)
	switch {
	case path == "" || path == "-":
		return cliutil.Usagef("--%s takes the name of a file, not %q", flag, path)
	case err == nil && info.IsDir():
		return cliutil.Usagef("--%s takes the name of a file, and %s is a folder", flag, path)
	case filepath.Ext(path) == ".xrec":
		return cliutil.Usagef("--%s %s: that is a name for a segment of a recording", flag, path)
	case slices.ContainsFunc(inputs, func(input string) bool { return sameFile(input, path) }):
		return cliutil.Usagef("--%s would overwrite %s, which is an input", flag, path)
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("--%s %s: %w", flag, path, err)
	}
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && infoA.Mode().IsRegular() && os.SameFile(infoA, infoB)
}

// nameKind adds what a file is to the error that it is not a recording.
func nameKind(path string, err error) error {
	if info, statErr := os.Stat(path); !errors.Is(err, recording.ErrNotRecording) || statErr != nil || !info.Mode().IsRegular() {
		return err
	}
	file, openErr := os.Open(path)
	if openErr != nil {
		return err
	}
	defer file.Close()
	// The start is enough: only the choice of format gives ErrFormat.
	_, traceErr := workload.Read(io.LimitReader(file, 1<<18))
	if !errors.Is(traceErr, workload.ErrFormat) {
		return fmt.Errorf("%w: it looks like a job trace, which xce-sim run and compare take", err)
	}
	return fmt.Errorf("%w%s", err, strings.TrimPrefix(traceErr.Error(), workload.ErrFormat.Error()))
}
