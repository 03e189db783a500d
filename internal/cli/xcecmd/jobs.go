package xcecmd

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

// onJobs is connected for a command whose arguments are job ids. It reads them before it reaches the cluster.
func onJobs(least, most int, action func(*cli.Context, *client.Client, []sched.JobRef) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		refs, err := usercmd.ParseRefs(c.Args().Slice())
		if err != nil {
			return cliutil.Usagef("%w", err)
		}
		return connected(least, most, func(c *cli.Context, cluster *client.Client) error { return action(c, cluster, refs) })(c)
	}
}

// note says why a job waits, or how it failed.
func note(job wire.Job) string {
	if job.State != wire.Exited {
		return job.PendReason
	}
	var parts []string
	if job.ExitCode != 0 {
		parts = append(parts, "exit code "+strconv.Itoa(job.ExitCode))
	}
	if reason := usercmd.ExitReason(job); reason != "" {
		parts = append(parts, reason)
	}
	return strings.Join(parts, ", ")
}

// outcome is one line on a job's state: "Job <12> is EXIT: exit code 3".
func outcome(ref sched.JobRef, job wire.Job) string {
	return textui.Safe(strings.TrimSuffix(fmt.Sprintf("Job <%s> is %s: %s", ref, job.State, note(job)), ": "))
}

func waitCommand() *cli.Command {
	return &cli.Command{
		Name:      "wait",
		Usage:     "wait for jobs to end",
		ArgsUsage: "ID...",
		Description: `Exits 0 if every job, and every element of an array, is DONE.

Example:
  xce wait 12 13 && echo 'both succeeded'`,
		Flags:  []cli.Flag{cliutil.DirFlag()},
		Action: onJobs(1, -1, waitForJobs),
	}
}

func waitForJobs(c *cli.Context, cluster *client.Client, refs []sched.JobRef) error {
	// A mistyped id must not come to light only after hours of waiting for the others.
	for _, ref := range refs[1:] {
		if page, err := cluster.Page(c.Context, wire.Filter{Jobs: []sched.JobRef{ref}}, sched.JobRef{}, 1); err != nil {
			return err
		} else if len(page.Jobs) == 0 {
			return notFound(c, cluster, ref)
		}
	}
	var failure error
	for _, ref := range refs {
		job, err := cluster.Wait(c.Context, ref)
		if err != nil {
			return err
		}
		if job.State != wire.Done {
			ref, failure = job.Ref(), cliutil.Exit(cliutil.ExitFailure)
		}
		fmt.Fprintln(c.App.Writer, outcome(ref, job))
	}
	return failure
}

func whyCommand() *cli.Command {
	return &cli.Command{
		Name:      "why",
		Usage:     "explain why a job waits or is suspended, or why it had to wait",
		ArgsUsage: "ID",
		Description: `Gives the scheduler's own reason, the hosts by cause, and the jobs that hold what this one needs.
Of a job that has ended, it gives the outcome, and the wait split by cause.

Examples:
  xce why 12
  xce why '13[7]'`,
		Flags:  []cli.Flag{cliutil.DirFlag()},
		Action: onJobs(1, 1, explainJobs),
	}
}

func explainJobs(c *cli.Context, cluster *client.Client, refs []sched.JobRef) error {
	for _, ref := range refs {
		explanation, err := cluster.Why(c.Context, ref)
		text := fmt.Sprintf("Job <%s>\n%s", ref, explanation)
		if explanation.Reason.Cause == "" {
			text = fmt.Sprintf("Job <%s> is not waiting: it has started.", ref)
		}
		if errors.Is(err, wire.ErrEnded) {
			var job wire.Job
			if job, err = cluster.Wait(c.Context, ref); err == nil {
				text, err = retrospect(c.Context, cluster, job)
			}
		}
		if err != nil {
			return err
		}
		fmt.Fprintln(c.App.Writer, textui.SafeLines(strings.TrimSuffix(text, "\n")))
		if explanation.Reason.Cause != "" {
			printForecastForWhy(c, cluster, ref)
		}
	}
	return nil
}

func controlCommand(verb wire.Verb, usage string) *cli.Command {
	command := &cli.Command{
		Name:        string(verb),
		Usage:       usage,
		ArgsUsage:   "ID...",
		Description: fmt.Sprintf("An array's id stands for all its elements.\n\nExample:\n  xce %s 12 '13[1-5]'", verb),
		Flags:       []cli.Flag{cliutil.DirFlag()},
		Action: onJobs(1, -1, func(c *cli.Context, cluster *client.Client, refs []sched.JobRef) error {
			return controlJobs(c, cluster, verb, refs)
		}),
	}
	if verb == wire.Kill {
		command.Flags = append(command.Flags,
			&cli.BoolFlag{Name: "force", Usage: "end the job without waiting for its host", DisableDefaultText: true})
	}
	return command
}

func controlJobs(c *cli.Context, cluster *client.Client, verb wire.Verb, refs []sched.JobRef) error {
	results, err := cluster.Control(c.Context, wire.Action{Verb: verb, Force: c.Bool("force")}, wire.Filter{Jobs: refs})
	out := bufio.NewWriter(c.App.Writer)
	var failed failures
	for _, result := range results {
		switch {
		case result.Err == nil:
			fmt.Fprintln(out, usercmd.Acknowledgement(verb, result.Job))
		case result.Err.Code == wire.ErrNotFound:
			failed = append(failed, notFound(c, cluster, result.Job))
		case result.Err.Code == wire.ErrEnded:
			failed = append(failed, fmt.Errorf("job %s has already finished", result.Job))
		default:
			failed = append(failed, fmt.Errorf("job %s: %w", result.Job, result.Err))
		}
	}
	flushErr := out.Flush()
	return cmp.Or(err, flushErr, failed.report(c))
}

// notFound says what has become of a job, if the controller can tell.
func notFound(c *cli.Context, cluster *client.Client, ref sched.JobRef) error {
	if ref.Index == 0 {
		if _, err := cluster.Submission(c.Context, ref.ID); errors.Is(err, wire.ErrNotFound) {
			return err
		}
	}
	return fmt.Errorf("job %s is not found", ref)
}
