package controller

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/admission"
	"github.com/myxce/xce/internal/server/elastic"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/server/store"
	"github.com/myxce/xce/sched"
)

// Options configure Open.
type Options struct {
	Dir string
	// Config replaces the stored configuration, unless the cluster has other controllers. If it is nil, that stays.
	// A reload reads its File, so that should be an absolute path.
	Config   *config.Config
	Network  NetworkOptions
	Strategy sched.Strategy
	Admit    admission.Hook
	Logger   *slog.Logger

	// Tests set these.
	Rig store.Rig
	// Shell, if set, runs the commands of elastic pools.
	Shell    elastic.Shell
	maxHosts int
}

// Controller is one of a cluster's controllers.
type Controller struct {
	options    Options
	log        *slog.Logger
	hostname   string
	store      *store.Store
	socket     net.Listener
	network    *network
	membership *membership
	clients    connectionCount
	// hasLed is true after the first term, from which on the store's configuration is the one in force.
	hasLed bool
	// fail ends Run with an error.
	fail context.CancelCauseFunc

	mu   sync.Mutex
	term *term
	// resign ends the present term, or the wait for one.
	resign context.CancelCauseFunc

	news leaderNews
}

// RecordingDir returns where the controller of dir records.
func RecordingDir(dir string) string { return filepath.Join(dir, "recording") }

// HasState reports whether a controller has kept its state in dir.
func HasState(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, "state"))
	return err == nil
}

// Open takes the directory, loads its state and binds the sockets. Call Run next, which also releases them.
func Open(ctx context.Context, options Options) (*Controller, error) {
	c := &Controller{options: options, log: options.Logger}
	if err := c.open(ctx); err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

func (c *Controller) open(ctx context.Context) (err error) {
	if c.hostname, err = os.Hostname(); err != nil {
		return err
	}
	if err := MakeDir(c.options.Dir); err != nil {
		return err
	}
	if c.network, err = listen(c.options.Network, c.hostname, c.options.Dir); err != nil {
		return err
	}
	if c.store, err = store.Open(store.Options{Dir: c.options.Dir, Logger: c.log, Network: c.network.forStore(c.giveWay), Rig: c.options.Rig}); err != nil {
		return err
	}
	c.network.store = c.store
	c.membership = &membership{store: c.store, log: c.log, software: map[string]rpc.Software{}}
	if err := c.network.loadAuthority(ctx, c.store, c.log); err != nil {
		return err
	}
	c.socket, err = rpc.ListenContext(ctx, c.Socket())
	return err
}

// MakeDir makes a cluster's directory, if need be. It lets every user through to the socket whatever the umask. What lies inside guards itself.
func MakeDir(dir string) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("cannot make the cluster's directory: %w", err)
	}
	return os.Chmod(dir, 0o755)
}

// Socket returns the path of the user socket.
func (c *Controller) Socket() string { return filepath.Join(c.options.Dir, rpc.SocketName) }

// Run serves until ctx ends, leading whenever the store says so. Jobs go on running afterwards.
func (c *Controller) Run(ctx context.Context) error {
	serving, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, func() {
		c.finishTerm()
		stop(context.Cause(ctx))
	})()
	c.fail = stop
	var running sync.WaitGroup
	running.Go(func() { c.accept(serving, c.socket) })
	running.Go(func() { c.watchPeers(serving) })
	running.Go(func() { c.keepWorkersAssured(serving) })
	c.log.Info("serving", "socket", c.Socket())
	if c.network.listener != nil {
		running.Go(func() { c.watchLeader(serving) })
		running.Go(func() { c.accept(serving, c.network.listener) })
		c.log.Info("listening", "address", c.network.address)
	}
	if len(c.options.Network.Join) > 0 {
		running.Go(func() {
			if err := c.joinPeers(serving); err != nil {
				stop(err)
			}
		})
	}
	for serving.Err() == nil {
		if err := c.lead(serving); err != nil {
			stop(err)
		}
	}
	failure := context.Cause(serving)
	stop(nil)
	running.Wait()
	if ctx.Err() != nil {
		failure = c.signOff()
	}
	return errors.Join(failure, c.close())
}

// finishTerm stores what only the scheduler knows, before an orderly stop.
func (c *Controller) finishTerm() {
	if t := c.leading(); t != nil {
		ctx, cancel := context.WithTimeout(t.ctx, lastSaveTimeout)
		defer cancel()
		t.saveMemory(ctx)
		t.saveEstimates(ctx)
	}
}

// signOff removes the socket if no job is unfinished, so that clients fail at once with advice. Otherwise it
// stays, and they wait: tools that poll would take an error for the end of their jobs.
func (c *Controller) signOff() error {
	if !c.hasLed || len(c.store.View().Users()) > 0 {
		return nil
	}
	if err := os.Remove(c.Socket()); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

func (c *Controller) close() error {
	if c.socket != nil {
		c.socket.Close()
	}
	if c.network != nil {
		c.network.close()
	}
	if c.store == nil {
		return nil
	}
	return c.store.Close()
}

// lead waits for a term and serves it.
func (c *Controller) lead(ctx context.Context) error {
	ctx, resign := context.WithCancelCause(ctx)
	defer resign(nil)
	c.mu.Lock()
	c.resign = resign
	c.mu.Unlock()
	var t *term
	err := c.store.Lead(ctx, func(view *state.View) (store.Observer, error) {
		var err error
		if t, err = c.newTerm(ctx, view); err != nil {
			return nil, err
		}
		t.running.Go(func() {
			c.announce(t)
			t.keeper.Run(t.ctx) // A new host needs the shared authority, and a leader that answers.
		})
		return t.observe, nil
	})
	if t != nil {
		t.end()
		c.hasLed = true
		c.mu.Lock()
		c.term = nil
		c.mu.Unlock()
	}
	if errors.Is(err, context.Canceled) && errors.Is(context.Cause(ctx), errGaveWay) {
		err = nil
	}
	if err == nil {
		c.log.Warn("no longer the leader")
	}
	return err
}

var errGaveWay = errors.New("the disk has stalled")

// giveWay closes the term's connections, so that workers and clients turn to the next leader. The rest of the
// term's end may have to wait for the disk.
func (c *Controller) giveWay() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.resign != nil {
		c.resign(errGaveWay)
	}
}

// announce stores what the term began with, then lets connections in. A full disk must not keep them out,
// so failures are only logged.
func (c *Controller) announce(t *term) {
	err := errors.Join(t.storeConfig(), c.network.shareAuthority(t.ctx, c.store), c.membership.raiseLevel(t.ctx, nil))
	if err != nil && t.ctx.Err() == nil {
		c.log.Error("cannot store the configuration, the authority or the feature level", "error", err)
	}
	t.fleet.FollowLevel()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.term = t
	c.news.announce()
	c.log.Info("leading", "hosts", len(t.fleet.Hosts()))
}

// leading returns the present term, or nil.
func (c *Controller) leading() *term {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.term != nil && c.term.ctx.Err() == nil {
		return c.term
	}
	return nil
}
