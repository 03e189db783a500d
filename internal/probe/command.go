package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"golang.org/x/exp/slog"
)

const (
	defaultInterval = 15 * time.Second
	// A value is dropped, and a silent command is killed, after staleIntervals intervals, or leastPatience.
	staleIntervals = 3
	leastPatience  = 2 * time.Second
	maxStderr      = 512
)

var errHung = errors.New("it printed no value")

// command is a line for sh that is run again and again.
type command struct {
	line string
	// resources are named to it in LSF_RESOURCES.
	resources          []string
	interval, patience time.Duration
	log                *slog.Logger
	// complaint is the last fault logged, so that a lasting one is logged once.
	complaint string
}

func newCommand(line string, resources []string, interval time.Duration, log *slog.Logger) *command {
	interval = cmp.Or(interval, defaultInterval)
	return &command{
		line: line, resources: resources, log: log.With("command", line),
		interval: interval, patience: max(staleIntervals*interval, leastPatience),
	}
}

// repeat calls once, with an interval between calls, until ctx ends. It logs the errors.
func (c *command) repeat(ctx context.Context, once func(context.Context) error) {
	for ctx.Err() == nil {
		if err := once(ctx); err == nil {
			c.complaint = ""
		} else if ctx.Err() == nil && err.Error() != c.complaint {
			c.complaint = err.Error()
			c.log.Warn("a dynamic resource command failed", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(c.interval):
		}
	}
}

// run runs the command once, and hands its output to read. Each call of alive renews the command's time.
func (c *command) run(ctx context.Context, read func(stdout io.Reader, alive func()) error) error {
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	var stderr head
	cmd := exec.Command("/bin/sh", "-c", c.line)
	cmd.Env = append(os.Environ(), "LSF_RESOURCES="+strings.Join(c.resources, " "))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	kill := func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) } // it may have ended
	defer kill()
	defer context.AfterFunc(ctx, func() { kill(); stdout.Close() })()
	hung := time.AfterFunc(c.patience, func() {
		abandon(fmt.Errorf("%w for %s, and was killed", errHung, c.patience))
	})
	defer hung.Stop()

	if err = read(stdout, func() { hung.Reset(c.patience) }); err != nil {
		kill()
	}
	exit := cmd.Wait()
	err = cmp.Or(context.Cause(ctx), err, exit)
	if err != nil && len(stderr) > 0 {
		err = fmt.Errorf("%w: %s", err, strings.TrimSpace(string(stderr)))
	}
	return err
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(data []byte) (int, error) {
	*h = append(*h, data[:min(len(data), maxStderr-len(*h))]...)
	return len(data), nil
}
