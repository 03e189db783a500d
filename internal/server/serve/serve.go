// Package serve puts a controller together with its API server, and holds the tools that work on its directory.
package serve

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/myxce/xce/internal/server/apiserver"
	"github.com/myxce/xce/internal/server/controller"
)

// Options configure Run.
type Options struct {
	Controller controller.Options
	// HTTP is left alone unless it has an address.
	HTTP apiserver.Options
	// Ready, if set, is called once the directory is taken and the sockets are bound.
	Ready func(context.Context)
}

// PrivateMark is the file that says that a directory's state is only that of `xce-controller run`.
const PrivateMark = "private"

// Run runs a cluster's controller until ctx ends. Jobs go on running afterwards.
func Run(ctx context.Context, options Options) (err error) {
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
	if err := os.Remove(filepath.Join(options.Controller.Dir, PrivateMark)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		log.Warn("`xce-controller run` may still take this directory for its own", "error", err)
	}
	if closed := closedAncestor(options.Controller.Dir); closed != "" && os.Geteuid() == 0 {
		log.Warn("other users cannot reach the socket, because a directory is closed to them", "directory", closed)
	}
	if options.Ready != nil {
		running.Go(func() { options.Ready(ctx) })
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
