// Package lsf implements LSF's commands over the client, with LSF's output, streams and exit codes.
package lsf

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/myxce/xce/internal/cli/bsub"
	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

// failed is how LSF's commands end on any error.
const failed = cliutil.Exit(255)

// command is one of LSF's commands.
type command struct {
	name, summary, synopsis, example string
	// options lists those it takes, with a colon after each that has a value. If it is "*", run reads them itself.
	options string
	// polled marks a command whose silence or failure a client would read as "no jobs".
	polled bool
	run    func(*call) error
}

// call is one run of a command.
type call struct {
	usercmd.Console
	ctx     context.Context
	command command
	options options
	args    []string
	// out is flushed before anything goes to stderr, for clients that read both streams as one.
	out     *bufio.Writer
	cluster *client.Client
	// lateWarnings follow the output, since some clients read both streams as one.
	lateWarnings []string
}

// Names lists LSF's commands.
func Names() []string {
	names := make([]string, len(commands))
	for i, c := range commands {
		names[i] = c.name
	}
	return names
}

// Run runs the command that console names and returns its exit code, or false if LSF has no such command.
func Run(ctx context.Context, console usercmd.Console, args []string) (code int, ok bool) {
	i := slices.IndexFunc(commands, func(c command) bool { return c.name == console.Name })
	if i < 0 {
		return 0, false
	}
	c := &call{Console: console, ctx: ctx, command: commands[i], args: args, out: bufio.NewWriter(console.Stdout)}
	err := c.run()
	if c.cluster != nil {
		c.cluster.Close()
	}
	if flushErr := c.out.Flush(); err == nil {
		err = flushErr
	}
	c.Warn(c.lateWarnings...)
	c.warnOfVariables()
	return c.exitCode(err), true
}

func (c *call) run() (err error) {
	switch {
	case len(c.args) > 0 && slices.Contains([]string{"-h", "-help", "--help"}, c.args[0]):
		c.printHelp()
		return nil
	case len(c.args) > 0 && slices.Contains([]string{"-V", "--version"}, c.args[0]):
		c.printf("XCE %s", version.String())
		return nil
	case c.command.options != "*":
		if c.options, c.args, err = parseOptions(c.command.options, c.args, true); err != nil {
			return err
		}
	}
	return c.command.run(c)
}

func (c *call) printHelp() {
	fmt.Fprintf(c.out, "%s: %s\n\nUsage: %s %s\n\nExample: %s\n", c.Name, c.command.summary, c.Name, c.command.synopsis, c.command.example)
	if c.Name == "bsub" {
		fmt.Fprintf(c.out, "\nOptions:\n%s\n", bsub.Help())
	}
}

func (c *call) exitCode(err error) int {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[cliutil.Exit](err); ok {
		return int(code)
	}
	c.Complain(err)
	if _, ok := errors.AsType[usageError](err); ok {
		fmt.Fprintf(c.Stderr, "Usage: %s %s\n", c.Name, c.command.synopsis)
	}
	if c.command.polled && (errors.Is(err, wire.ErrUnavailable) || errors.Is(err, wire.ErrNoCluster)) {
		return cliutil.ExitFailure // batchtools takes 255 for "no jobs"
	}
	return int(failed)
}

// connect reaches the cluster, once.
func (c *call) connect() (err error) {
	patience := client.DefaultPatience
	if c.command.polled {
		patience = 24 * time.Hour
	}
	if limit, set := patienceOfTries(); set {
		patience = limit
	}
	if c.cluster == nil {
		c.cluster, err = c.ConnectOrWait(c.ctx, patience)
	}
	return err
}

// clusterInfo connects, and returns the cluster's parameters.
func (c *call) clusterInfo() (wire.Cluster, error) {
	if err := c.connect(); err != nil {
		return wire.Cluster{}, err
	}
	return c.cluster.Cluster(c.ctx)
}

// printf writes one line of results. Users' text in it cannot start another line or steer the terminal.
func (c *call) printf(format string, args ...any) {
	fmt.Fprintln(c.out, strings.TrimRight(textui.Safe(fmt.Sprintf(format, args...)), " "))
}

// complainf writes one line to stderr.
func (c *call) complainf(format string, args ...any) {
	c.out.Flush()
	fmt.Fprintln(c.Stderr, textui.Safe(fmt.Sprintf(format, args...)))
}
