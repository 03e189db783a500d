//go:build linux

package agent

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/myxce/xce/internal/host/supervisor"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/version"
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
	embedded, err := supervisor.Embed(ctx, a.supervisor.Dir, a.Executor, a.log, a.Rig.Rig)
	if err != nil {
		return nil, err
	}
	a.supervisor = embedded.Client()
	return embedded.Close, nil
}

// holdSupervisor keeps a supervisor running, so that what a crashed one left is killed at once.
func (a *agent) holdSupervisor(ctx context.Context, held func()) error {
	// Only the one that the agent finds can be of another build.
	found := true
	for retry := new(backoff); ctx.Err() == nil; retry.wait(ctx) {
		hold, description, err := a.supervisor.Hold(ctx)
		if err != nil {
			return err
		}
		a.log.Debug("the supervisor runs", "pid", description.PID, "containment", description.Containment)
		for _, notice := range description.Notices {
			a.log.Warn(notice)
		}
		a.outdated.Store(found && isOutdated(description))
		found = false
		held()
		if a.outdated.Load() {
			a.retire(ctx, hold)
		} else if awaitClose(ctx, hold) {
			a.log.Error("the supervisor has gone, and its jobs are lost; starting another", "log", a.supervisor.Dir)
		}
	}
	return nil
}

// isOutdated takes another release of the same level to be the older, as releases have no order that can be read.
func isOutdated(d supervisor.Description) bool {
	return d.Level.OrFirst() < version.Supported || d.Level == version.Supported && d.Version != version.String()
}

// retire lets go of a supervisor, and returns when it has exited. It goes on taking jobs, and exits by itself as
// soon as it has none. Its journal keeps their ends, and a Start that it missed is sent again after the next join.
func (a *agent) retire(ctx context.Context, hold net.Conn) {
	a.log.Info("the supervisor is of an older release, and will be replaced when it has no jobs")
	watch, err := a.supervisor.Watch(ctx)
	hold.Close()
	if err != nil || awaitClose(ctx, watch) {
		a.log.Info("replacing the supervisor")
	}
}

// awaitClose reports whether the supervisor closed conn before ctx ended.
func awaitClose(ctx context.Context, conn net.Conn) bool {
	defer conn.Close()
	stop := closeWith(ctx, conn)
	_, _ = conn.Read(make([]byte, 1)) // nothing is ever sent
	return stop()
}

// supervisorSession allows for a supervisor that is being replaced.
func (a *agent) supervisorSession(ctx context.Context, place supervisor.Place) (*agentproto.AgentConn, error) {
	deadline := time.Now().Add(connectWait)
	for retry := new(backoff); ; retry.wait(ctx) {
		conn, err := a.supervisor.Session(ctx, place)
		if err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return conn, err
		}
	}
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
