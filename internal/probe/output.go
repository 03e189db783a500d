package probe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"

	"golang.org/x/exp/slog"
)

const maxOutput = 64 << 20

// Output is all that one run of a command printed.
type Output struct {
	Text string
	// Fault is set if the command failed. It quotes neither the command nor its output, so it may be recorded.
	Fault string
	// Whole means that the command ended of itself, if with a Fault.
	Whole bool
}

// WatchOutput runs a command again and again until ctx ends. It calls begin before each run, and what that returns
// after it. Errors go to the log.
func WatchOutput(ctx context.Context, q Query, log *slog.Logger, begin func() (end func(Output) error)) {
	c := newCommand(q.Command, q.Names, q.Interval, log)
	c.repeat(ctx, func(ctx context.Context) error {
		end := begin()
		out, err := c.collect(ctx)
		if ctx.Err() != nil {
			return nil
		}
		// A command may exit with a status and still have told all that is wanted.
		if complaint := end(out); complaint != nil {
			return errors.Join(complaint, err)
		}
		return nil
	})
}

func (c *command) collect(ctx context.Context) (out Output, err error) {
	tooLong := fmt.Errorf("its command printed more than %d MiB", maxOutput>>20)
	err = c.run(ctx, func(stdout io.Reader, _ func()) error {
		text, err := io.ReadAll(io.LimitReader(stdout, maxOutput+1))
		if len(text) > maxOutput {
			return tooLong
		}
		out.Text = string(text)
		return err
	})
	var exit *exec.ExitError
	switch {
	case err == nil:
		out.Whole = true
	case errors.Is(err, tooLong):
		out.Fault = tooLong.Error()
	default:
		out.Fault, out.Whole = describeFailure(err), errors.As(err, &exit) && exit.Exited()
	}
	return out, err
}
