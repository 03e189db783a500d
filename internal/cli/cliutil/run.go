// Package cliutil gives XCE's programs one manner: exit codes, errors, flags in any position, help and completion.
package cliutil

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/internal/version"
)

// The exit codes, beside 0.
const (
	ExitFailure = 1
	ExitUsage   = 2
)

// Exit is an error that ends the program with that code and no message.
type Exit int

func (e Exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// Usagef returns an error that ends the program with ExitUsage and a pointer to the help.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Args checks that a command has from least to most arguments; a negative most is no limit.
// The error shows the command's ArgsUsage.
func Args(c *cli.Context, least, most int) error {
	switch {
	case c.NArg() < least:
		return Usagef("missing argument: expected %s", cmp.Or(c.Command.ArgsUsage, c.App.ArgsUsage))
	case most >= 0 && c.NArg() > most:
		return Usagef("unexpected argument %q", c.Args().Get(most))
	}
	return nil
}

// Required checks that each named flag has a value. Use it in place of a flag's Required field, which exits 1.
func Required(c *cli.Context, flags ...string) error {
	for _, name := range flags {
		if !c.IsSet(name) {
			return Usagef("--%s is required", name)
		}
	}
	return nil
}

// Run runs app with args, which start with the program's name, prints any error and returns the exit code.
// It adds --version and a "completion" command. Flags may come before or after positional arguments, up to "--".
func Run(ctx context.Context, app *cli.App, args []string) int {
	prepare(app)
	line, err := arrange(app, args[1:])
	if err == nil {
		err = app.RunContext(ctx, append([]string{app.Name}, line.args...))
	}
	return report(app.ErrWriter, app.Name, line.commands, err)
}

func prepare(app *cli.App) {
	app.HelpName = app.Name
	app.Version = version.String()
	app.DisableSliceFlagSeparator = true
	app.ExitErrHandler = func(*cli.Context, error) {} // the default calls os.Exit
	app.OnUsageError = onUsageError
	if app.ErrWriter == nil {
		app.ErrWriter = os.Stderr
	}
	if app.Action == nil {
		app.Action = missingCommand
	}
	app.Commands = append(app.Commands, completionCommand(app.Name))
	prepareCommands(app.Commands)
}

func prepareCommands(commands []*cli.Command) {
	for _, c := range commands {
		c.OnUsageError = onUsageError
		c.HideHelpCommand = true // so that an argument may be "help" or "h"
		if c.Action == nil {
			c.Action = missingCommand
		}
		prepareCommands(c.Subcommands)
	}
}

func onUsageError(_ *cli.Context, err error, _ bool) error { return usageError{err} }

// missingCommand shows the help of a command that only groups others.
func missingCommand(c *cli.Context) error {
	c.App.Writer = c.App.ErrWriter
	show := cli.ShowSubcommandHelp
	if c.Command.Name == c.App.Name {
		show = cli.ShowAppHelp
	}
	if err := show(c); err != nil {
		return err
	}
	return Exit(ExitUsage)
}

func report(w io.Writer, program string, commands []string, err error) int {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[Exit](err); ok {
		return int(code)
	}
	if message := err.Error(); message != "" {
		fmt.Fprintf(w, "%s: %s\n", program, textui.SafeLines(message))
	}
	if _, ok := errors.AsType[usageError](err); ok {
		fmt.Fprintf(w, "Run '%s --help' for usage.\n", strings.Join(append([]string{program}, commands...), " "))
		return ExitUsage
	}
	return ExitFailure
}
