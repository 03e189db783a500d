// Package usercmd holds what xce's own commands and the LSF-named ones do alike:
// reaching the cluster, naming jobs, submitting, and following a job.
package usercmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

// Connect reaches the cluster in dir, or in the default directory if dir is empty.
// Each call waits out an outage for patience, unless $XCE_PATIENCE says otherwise.
func (c Console) Connect(ctx context.Context, dir string, patience time.Duration) (*client.Client, error) {
	return c.connect(ctx, dir, patience, false)
}

// ConnectOrWait is Connect, but for a while takes even a controller that was shut down with no jobs left
// for one that is restarting. It fails at once only where no cluster has been.
func (c Console) ConnectOrWait(ctx context.Context, patience time.Duration) (*client.Client, error) {
	return c.connect(ctx, "", patience, true)
}

func (c Console) connect(ctx context.Context, dir string, patience time.Duration, awaitRestart bool) (*client.Client, error) {
	dir, err := cliutil.ResolveDir(dir)
	if err != nil {
		return nil, err
	}
	if text := os.Getenv("XCE_PATIENCE"); text != "" {
		if patience, err = time.ParseDuration(text); err != nil || patience < 0 {
			return nil, fmt.Errorf("XCE_PATIENCE is %q: expected a time such as 30s or 10m", text)
		}
	}
	for start, told := time.Now(), false; ; {
		cluster, err := client.Dial(ctx, dir, client.WithPatience(patience), client.WithOutageNotice(c.Complain))
		if !errors.Is(err, wire.ErrNoCluster) || !awaitRestart || !hasState(dir) {
			return cluster, err
		}
		waited, limit := time.Since(start), min(patience, client.DefaultPatience)
		if waited >= limit {
			return nil, wire.ErrUnavailable.Errorf("%v", err)
		}
		if waited >= time.Second && !told {
			c.Complain(fmt.Errorf("%w (waiting up to %s)", err, limit))
			told = true
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// hasState reports whether a daemon has left anything in dir, or may have.
func hasState(dir string) bool {
	entries, err := os.ReadDir(dir)
	return len(entries) > 0 || errors.Is(err, os.ErrPermission)
}
