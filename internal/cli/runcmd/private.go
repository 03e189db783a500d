package runcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/controller"
	"github.com/myxce/xce/internal/server/serve"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
	"github.com/myxce/xce/workermgr/worker"
)

func exists(path ...string) bool {
	_, err := os.Lstat(filepath.Join(path...))
	return err == nil
}

// served reports whether dir belongs to a lasting cluster's controller or worker.
func served(dir string) bool {
	return (controller.HasState(dir) || exists(dir, rpc.SocketName) || exists(dir, "workers")) && !exists(dir, serve.PrivateMark)
}

// privateDir returns the directory of a private cluster: the one asked for, else $XCE_DIR if nothing
// is using that, else a new one.
func privateDir(asked string) (dir string, temporary bool, err error) {
	switch fromEnv := os.Getenv("XCE_DIR"); {
	case asked != "" && served(asked):
		return "", false, fmt.Errorf("%s belongs to a cluster that `serve` runs, and `run` would disturb it: "+
			"give another --dir, or submit to it with `xce submit`", asked)
	case asked != "":
		dir, err = filepath.Abs(asked)
	case fromEnv != "" && !served(fromEnv) && !exists(fromEnv, rpc.SocketName):
		dir, err = filepath.Abs(fromEnv)
	default:
		dir, err = os.MkdirTemp("", "xce-run-")
		temporary = true
	}
	return dir, temporary, err
}

// privateCluster is a controller and one worker in this process.
type privateCluster struct {
	*client.Client
	// failed ends with the cause if the controller or the worker does.
	failed context.Context

	stopWorker, stopController func()
}

// startPrivate returns once the worker has joined. After an error there is nothing to stop.
func startPrivate(ctx context.Context, dir, workerName string, settings *config.Config, log *slog.Logger) (*privateCluster, error) {
	c, err := controller.Open(ctx, controller.Options{Dir: dir, Config: settings, Logger: log})
	if err != nil {
		return nil, err
	}
	failed, fail := context.WithCancelCause(context.Background())
	p := &privateCluster{failed: failed, stopWorker: func() {}, stopController: background(c.Run, fail)}
	ctx, cancel := p.within(ctx)
	defer cancel()
	if err = os.WriteFile(filepath.Join(dir, serve.PrivateMark), nil, 0o600); err == nil {
		p.Client, err = client.Dial(ctx, dir)
	}
	if err == nil {
		// A run that was killed may have left jobs behind.
		_, err = p.Control(ctx, wire.Action{Verb: wire.Kill, Force: true}, everyJob)
	}
	if err == nil {
		p.stopWorker = background(func(ctx context.Context) error { return runWorker(ctx, c.Socket(), workerName, log) }, fail)
		err = p.awaitWorker(ctx)
	}
	if err != nil {
		return nil, cmp.Or(p.stop(), err)
	}
	return p, nil
}

func runWorker(ctx context.Context, socket, name string, log *slog.Logger) error {
	if err := worker.Run(ctx, worker.Options{Name: name, Join: socket, KillOnExit: true, Logger: log}); err != nil {
		return fmt.Errorf("worker %s: %w", name, err)
	}
	return nil
}

// background calls run on a goroutine, and fail if that fails. stop ends it and waits.
func background(run func(context.Context) error, fail context.CancelCauseFunc) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := run(ctx); err != nil {
			fail(err)
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// within returns a context that also ends if the cluster fails.
func (p *privateCluster) within(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(p.failed, cancel)
	return ctx, cancel
}

var errSeen = errors.New("seen")

func (p *privateCluster) awaitWorker(ctx context.Context) error {
	check := func() error {
		hosts, err := p.Hosts(ctx)
		if slices.ContainsFunc(hosts, func(h wire.Host) bool { return h.Status != "unavail" }) {
			return errSeen
		}
		return err
	}
	if err := p.Watch(ctx, check, func(wire.Event) error { return check() }); !errors.Is(err, errSeen) {
		return err
	}
	return nil
}

// killAll ends every job, giving each a moment to clean up.
func (p *privateCluster) killAll(refs []sched.JobRef) {
	const moment = 2 * time.Second
	for _, action := range []wire.Action{{Verb: wire.Kill}, {Verb: wire.Kill, Force: true}} {
		ctx, cancel := context.WithTimeout(p.failed, moment)
		_, err := p.Control(ctx, action, everyJob)
		if err == nil {
			err = p.waitAll(ctx, refs)
		}
		cancel()
		if err == nil {
			return
		}
	}
}

func (p *privateCluster) waitAll(ctx context.Context, refs []sched.JobRef) error {
	for _, ref := range refs {
		if _, err := p.Wait(ctx, ref); err != nil {
			return err
		}
	}
	return nil
}

// stop ends the worker with whatever it runs, then the controller, and returns the first failure of either.
func (p *privateCluster) stop() error {
	if p.Client != nil {
		p.Close()
	}
	p.stopWorker()
	p.stopController()
	return context.Cause(p.failed)
}

var everyJob = wire.Filter{Name: "*"}
