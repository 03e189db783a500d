//go:build linux

package agent

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/myxce/xce/internal/host/supervisor"
)

// openSupervisor embeds one, for an Executor. Run ends with leave, which kills the jobs or lets them be.
func (a *agent) openSupervisor(ctx context.Context) (leave func(kill bool) error, err error) {
	if a.Executor == nil {
		return func(kill bool) error {
			if !kill {
				return nil
			}
			return a.supervisor.Shutdown(context.WithoutCancel(ctx))
		}, nil
	}
	embedded, err := supervisor.Embed(ctx, a.supervisor.Dir, a.Executor, a.log)
	if err != nil {
		return nil, err
	}
	a.supervisor = embedded.Client()
	return embedded.Close, nil
}

// holdSupervisor keeps a supervisor running, so that what a crashed one left is killed at once.
func (a *agent) holdSupervisor(ctx context.Context, held func()) error {
	for retry := new(backoff); ctx.Err() == nil; retry.wait(ctx) {
		conn, description, err := a.supervisor.Hold(ctx)
		if err != nil {
			return err
		}
		a.log.Debug("the supervisor runs", "pid", description.PID, "containment", description.Containment)
		for _, notice := range description.Notices {
			a.log.Warn(notice)
		}
		held()
		stop := closeWith(ctx, conn)
		_, _ = conn.Read(make([]byte, 1)) // it returns when either side has gone
		if stop() {
			conn.Close()
			a.log.Error("the supervisor has gone, and its jobs are lost; starting another", "log", a.supervisor.Dir)
		}
	}
	return nil
}

// KillAll kills the jobs and supervisors of all workers in dir, whose agents must have ended.
func KillAll(dir string) error {
	workers, err := os.ReadDir(filepath.Join(dir, "workers"))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for _, worker := range workers {
		client := supervisor.Client{Dir: filepath.Join(dir, "workers", worker.Name())}
		err = errors.Join(err, client.Shutdown(context.Background()))
	}
	return err
}
