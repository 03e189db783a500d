package controller

import (
	"cmp"
	"context"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/fleet"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func storable(c *config.Config) state.Config {
	return state.Config{File: c.File, Text: string(c.Source)}
}

func (t *term) storeConfig() error {
	if !t.unstored {
		return nil
	}
	return t.store.SetConfig(t.ctx, storable(t.config()))
}

func (t *term) reload(ctx context.Context, _ call) (rpc.Reply, error) {
	t.reloadMu.Lock()
	defer t.reloadMu.Unlock()
	file := cmp.Or(t.configFile, t.config().File)
	if file == "" {
		return rpc.Reply{}, wire.ErrState.Errorf("there is no configuration file to read: start the controller with --config FILE")
	}
	loaded, err := config.Load(file)
	if err != nil {
		t.log.Warn("a reload was refused", "error", err)
		return rpc.Reply{}, wire.ErrInvalid.Errorf("%v\nthe old configuration stays in force", err)
	}
	if err := t.store.SetConfig(ctx, storable(loaded)); err != nil {
		return rpc.Reply{}, err
	}
	t.log.Info("reloaded the configuration", "file", file)
	return rpc.Reply{Warnings: loaded.Warnings}, t.driver.Sync(ctx)
}

// applyConfig puts a stored configuration in force. Definitions go first, so that all values after them resolve.
func (t *term) applyConfig(stored state.Config, hosts fleet.Locked) []sched.Change {
	if stored == storable(t.config()) {
		return nil
	}
	settings, err := config.Parse(stored.File, []byte(stored.Text))
	if err != nil {
		t.log.Error("the old configuration stays in force", "error", err)
		return nil
	}
	t.settings.Store(settings)
	nudge(t.reprobe)
	return append([]sched.Change{settings.Sched}, hosts.Reconfigure()...)
}
