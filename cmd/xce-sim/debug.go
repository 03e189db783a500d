package main

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/sim/repl"
	"github.com/myxce/xce/internal/textui"
)

func debugCommand() *cli.Command {
	return &cli.Command{
		Name:      "debug",
		Usage:     "step through a recording, forwards and backwards",
		ArgsUsage: "REC",
		Description: `Commands come from the terminal, with history and completion, or from a pipe. Type help to list them.

Examples:
   xce-sim debug REC
   printf 'break job 4211\ncontinue\nwhy 4211\ninfo shared\n' | xce-sim debug REC`,
		Action: debug,
	}
}

func debug(c *cli.Context) error {
	if err := cliutil.Args(c, 1, 1); err != nil {
		return err
	}
	// Ctrl-C ends a script at once. At the terminal it stops only the present command.
	signal.Reset(os.Interrupt)
	bar := &replayBar{w: c.App.ErrWriter, label: "replaying"}
	session, err := repl.Open(c.Args().First(), repl.Streams{Out: c.App.Writer, Err: c.App.ErrWriter, Progress: bar.update, Interrupt: bar.clear})
	if err != nil {
		return nameKind(c.Args().First(), err)
	}
	defer session.Close()
	if textui.IsTerminal(os.Stdin) && textui.IsTerminal(c.App.Writer) {
		return session.RunTerminal(context.WithoutCancel(c.Context), historyFile())
	}
	return session.RunScript(c.Context, c.App.Reader)
}

// historyFile returns where the debugger's lines are kept, or "".
func historyFile() string {
	cache, err := os.UserCacheDir()
	if err != nil || os.MkdirAll(filepath.Join(cache, "xce"), 0o700) != nil {
		return ""
	}
	return filepath.Join(cache, "xce", "debug_history")
}
