// Package daemon puts a controller together with its worker and its API server: for good, as Serve,
// or as a private cluster that lasts for a few scripts, as Run.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/server/apiserver"
	"github.com/myxce/xce/internal/server/controller"
	"github.com/myxce/xce/workermgr/worker"
)

// ServeOptions configure Serve.
type ServeOptions struct {
	Controller controller.Options
	// Worker is the host name of the controller's own worker. If it is empty, there is none.
	Worker string
	// HTTP is left alone unless it has an address.
	HTTP apiserver.Options
}

// Serve runs a cluster's controller until ctx ends. Jobs go on running afterwards.
func Serve(ctx context.Context, options ServeOptions) (err error) {
	defer paceCollector()()
	log := options.Controller.Logger
	var api *apiserver.Server
	if options.HTTP.Addr != "" {
		if api, err = apiserver.Listen(options.HTTP); err != nil {
			return err
		}
		defer api.Close()
	}
	c, err := controller.Open(ctx, options.Controller)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	if err := unmarkPrivate(options.Controller.Dir); err != nil {
		log.Warn("`xce-controller run` may still take this directory for its own", "error", err)
	}
	if closed := closedAncestor(options.Controller.Dir); closed != "" && os.Geteuid() == 0 {
		log.Warn("other users cannot reach the socket, because a directory is closed to them", "directory", closed)
	}
	if options.Worker != "" {
		running.Go(func() {
			// A head node that the configuration does not admit as a host is still a controller.
			if err := runWorker(ctx, c, options.Worker, false, log); err != nil {
				log.Error("serving without a worker of its own", "error", err)
			}
		})
	}
	if api != nil {
		log.Info("serving the API and the dashboard", "url", api.URL())
		running.Go(func() {
			if err := serveAPI(ctx, api, options.Controller.Dir); err != nil && ctx.Err() == nil {
				log.Error("the API server has stopped", "error", err)
			}
		})
	}
	return c.Run(ctx)
}

// closedAncestor returns the nearest of dir and its parents that neither its group nor others may enter, or "".
func closedAncestor(dir string) string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && info.Mode()&0o011 == 0 {
			return dir
		}
	}
	return ""
}

// runWorker runs the agent inside the controller's process, until ctx ends.
func runWorker(ctx context.Context, c *controller.Controller, name string, killOnExit bool, log *slog.Logger) error {
	err := worker.Run(ctx, worker.Options{Name: name, Join: c.Socket(), KillOnExit: killOnExit, Logger: log})
	if err != nil && !errors.Is(err, context.Canceled) {
		return fmt.Errorf("worker %s: %w", name, err)
	}
	return nil
}
