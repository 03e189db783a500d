package usercmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"

	"github.com/myxce/xce/internal/cli/bsub"
	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

// ReadRequest reads a command line's request, and says what it is waiting for if the script is to be typed.
func (c Console) ReadRequest(line bsub.CommandLine) (bsub.Request, error) {
	if _, typed := c.terminal(); typed && len(line.Command) == 0 {
		fmt.Fprintln(c.Stderr, "Type the job's script, and end it with Ctrl-D.")
	}
	return line.Read(c.Stdin)
}

// terminal returns the descriptor of stdin, and whether that is a terminal.
func (c Console) terminal() (int, bool) {
	f, ok := c.Stdin.(*os.File)
	if !ok {
		return 0, false
	}
	return int(f.Fd()), term.IsTerminal(int(f.Fd()))
}

// Submit submits a request from this process and has announce print the receipt. Warnings come after it, since some
// clients take the first number on either stream for the id. With -K or -I it then follows the job to its end,
// and returns a cliutil.Exit unless the job succeeded.
func (c Console) Submit(ctx context.Context, cluster *client.Client, r bsub.Request, announce func(wire.Receipt) error) error {
	if err := r.Inherit(); err != nil {
		return err
	}
	receipt, err := offer(ctx, cluster, r, cluster.Submit)
	if err != nil {
		return err
	}
	job, follows := sched.JobRef{ID: receipt.ID}, r.Wait || r.Interactive
	if follows {
		var stop func()
		ctx, stop = c.killOnInterrupt(ctx, cluster, job)
		defer stop()
	}
	receipt.Warnings = append(r.Warnings, receipt.Warnings...)
	err = announce(receipt)
	c.Warn(receipt.Warnings...)
	if err != nil || !follows {
		return err
	}
	c.tell(c.QuietStart, "Waiting for dispatch ...")
	if r.Interactive {
		err = c.attach(ctx, cluster, job, r.Terminal)
	} else if err = exitAsJob(ctx, cluster, job); err == nil || isExit(err) {
		c.tell(c.QuietEnd, "Job is finished")
	}
	if ctx.Err() != nil {
		return cliutil.Exit(exitInterrupted)
	}
	return err
}

func isExit(err error) bool {
	_, ok := errors.AsType[cliutil.Exit](err)
	return ok
}

// refused reports whether the cluster has turned a job down for what it asks.
func refused(err error) bool {
	return errors.Is(err, wire.ErrInvalid) || errors.Is(err, wire.ErrNotFound) || errors.Is(err, wire.ErrDenied) || errors.Is(err, wire.ErrState)
}

// CheckWhen asks when a request from this process would start, and submits nothing.
func (c Console) CheckWhen(ctx context.Context, cluster *client.Client, r bsub.Request) (wire.Receipt, error) {
	if err := r.Inherit(); err != nil {
		return wire.Receipt{}, err
	}
	return offer(ctx, cluster, r, cluster.CheckWhen)
}

// sender is a client's Submit, or a dry run of it.
type sender func(context.Context, wire.Submission) (wire.Receipt, error)

func offer(ctx context.Context, cluster *client.Client, r bsub.Request, send sender) (wire.Receipt, error) {
	receipt, err := send(ctx, r.Submission)
	if err == nil {
		return receipt, nil
	}
	return offerElsewhere(ctx, cluster, r, send, err)
}

// AfterRefusal goes on with a request whose first queue has answered with an error, as Submit would.
func AfterRefusal(ctx context.Context, cluster *client.Client, r bsub.Request, first error) (wire.Receipt, error) {
	return offerElsewhere(ctx, cluster, r, cluster.Submit, first)
}

// offerElsewhere tries the request's other queues in turn. If all refuse, the error is the first queue's, and names
// the option that is to blame.
func offerElsewhere(ctx context.Context, cluster *client.Client, r bsub.Request, send sender, first error) (wire.Receipt, error) {
	if !refused(first) {
		return wire.Receipt{}, first
	}
	job := r.Submission
	for _, job.Queue = range r.OtherQueues {
		if receipt, err := send(ctx, job); !refused(err) {
			return receipt, err
		}
	}
	return wire.Receipt{}, r.Blame(first, func(job wire.Submission) error { _, err := cluster.Check(ctx, job); return err })
}

const (
	exitNeverStarted = 126 // LSF's code for a job that was killed while it waited
	exitInterrupted  = 128 + int(syscall.SIGINT)
)

// exitAsJob waits for the job, and returns nil or the cliutil.Exit that stands for how it ended.
func exitAsJob(ctx context.Context, cluster *client.Client, ref sched.JobRef) error {
	job, err := cluster.Wait(ctx, ref)
	switch {
	case err != nil || job.State == wire.Done:
		return err
	case job.Started.IsZero():
		return cliutil.Exit(exitNeverStarted)
	}
	return cliutil.Exit(max(job.ExitCode, 1))
}

// killOnInterrupt kills the job at the first Ctrl-C, hang-up or SIGTERM. A second one ends the returned context.
func (c Console) killOnInterrupt(ctx context.Context, cluster *client.Client, job sched.JobRef) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // nohup must hold
		signal.Notify(signals, syscall.SIGHUP)
	}
	kill := func() {
		if err := cluster.Kill(ctx, job); err != nil && !errors.Is(err, wire.ErrEnded) && ctx.Err() == nil {
			c.Warn(fmt.Sprintf("job %s was not killed: %v", job, err))
		}
	}
	go func() {
		for _, act := range []func(){kill, cancel} {
			select {
			case <-signals:
				go act()
			case <-ctx.Done():
			}
		}
	}()
	return ctx, func() {
		cancel()
		go signal.Stop(signals) // It waits for other threads, and the command is about to exit.
	}
}

// attach joins an interactive job to the console until it ends.
func (c Console) attach(ctx context.Context, cluster *client.Client, job sched.JobRef, wantsTerminal bool) error {
	stdio := client.Stdio{Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr}
	fd, isTerminal := c.terminal()
	if isTerminal && wantsTerminal {
		stdio.Sizes = watchSize(ctx, fd)
	}
	var saved *term.State
	stdio.Started = func(host string) {
		c.tell(c.QuietStart, "Starting on "+host)
		if stdio.Sizes != nil {
			saved, _ = term.MakeRaw(fd) // without it the job still works, a line at a time
		}
	}
	_, err := cluster.Attach(ctx, job.ID, stdio)
	if saved != nil {
		_ = term.Restore(fd, saved) // fails only if the terminal is gone
	}
	if err != nil && !errors.Is(err, wire.ErrEnded) {
		return err
	}
	return exitAsJob(ctx, cluster, job)
}

// watchSize sends the terminal's size now and whenever it changes, until ctx ends.
func watchSize(ctx context.Context, fd int) <-chan client.TerminalSize {
	sizes, resized := make(chan client.TerminalSize, 1), make(chan os.Signal, 1)
	send := func() {
		if columns, rows, err := term.GetSize(fd); err == nil {
			select {
			case sizes <- client.TerminalSize{Rows: rows, Columns: columns}:
			case <-ctx.Done():
			}
		}
	}
	signal.Notify(resized, syscall.SIGWINCH)
	send()
	go func() {
		defer signal.Stop(resized)
		for {
			select {
			case <-resized:
				send()
			case <-ctx.Done():
				return
			}
		}
	}()
	return sizes
}
