package controller

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/fleet"
	"github.com/myxce/xce/internal/server/preview"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/resmgr/resreq"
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
	return t.setConfig(t.ctx, caller{Caller: rpc.Caller{User: "(controller)"}, host: t.hostname}, "start", t.config())
}

func (t *term) setConfig(ctx context.Context, who caller, action string, settings *config.Config) error {
	old, _ := t.store.View().Config()
	next := storable(settings)
	return t.audited(ctx, who, describeConfig(action, old, next), func(ctx context.Context) error { return t.store.SetConfig(ctx, next) })
}

func (t *term) reload(ctx context.Context, c call) (rpc.Reply, error) {
	t.reloadMu.Lock()
	defer t.reloadMu.Unlock()
	loaded, err := t.loadFile()
	if err != nil {
		t.log.Warn("a reload was refused", "error", err)
		return rpc.Reply{}, err
	}
	loaded.Warnings = append(loaded.Warnings, t.unixGroups.look(ctx, loaded)...)
	if err := t.setConfig(ctx, c.who, "reload", loaded); err != nil {
		return rpc.Reply{}, err
	}
	t.applyUnixGroups() // for a file that has not changed
	t.log.Info("reloaded the configuration", "file", loaded.File)
	return rpc.Reply{Warnings: loaded.Warnings}, t.driver.Sync(ctx)
}

func (t *term) loadFile() (*config.Config, error) {
	file := cmp.Or(t.configFile, t.config().File)
	if file == "" {
		return nil, wire.ErrState.Errorf("there is no configuration file to read: start the controller with --config FILE")
	}
	loaded, err := config.Load(file)
	if err == nil {
		err = cmp.Or(checkLevel(&loaded.Sched, t.store.View().FeatureLevel()), checkElastic(loaded, t.store.View().FeatureLevel()))
	}
	if err != nil {
		return nil, wire.ErrInvalid.Errorf("%v\nthe old configuration stays in force", err)
	}
	return loaded, nil
}

// checkLevel keeps out of the log a configuration with which a controller of the first release could not take the lead.
func checkLevel(settings *sched.Config, level version.Level) error {
	hasBraces := func(q sched.Queue) bool {
		r, err := resreq.Parse(q.Requirement)
		return err == nil && r.Alternatives != nil
	}
	switch {
	case level >= version.Second:
	case settings.Policy == sched.Adaptive:
		return errors.New("there is no policy adaptive until every controller has been upgraded")
	case slices.ContainsFunc(settings.Queues, hasBraces):
		return errors.New("there are no requirements in braces until every controller has been upgraded")
	}
	return nil
}

// previewReload holds no lock that a round or a reload needs.
func (t *term) previewReload(ctx context.Context, _ call) (rpc.Reply, error) {
	if !t.previewing.TryLock() {
		return rpc.Reply{}, wire.ErrLimit.Errorf("another dry run is under way, and only one may be: try again when it is over")
	}
	defer t.previewing.Unlock()
	loaded, err := t.loadFile()
	if err != nil {
		return rpc.Reply{}, err
	}
	if err := t.driver.Sync(ctx); err != nil {
		return rpc.Reply{}, err
	}
	loaded.Warnings = append(loaded.Warnings, t.unixGroups.look(ctx, loaded)...)
	var failure error
	if t.recorder != nil {
		failure = t.recorder.Flush()
	}
	result := preview.Run(ctx, preview.Request{
		Recording: t.recordingDir, Now: time.Now(), Strategy: t.strategy, Before: t.config(), After: t.unixGroups.fill(loaded),
	})
	if failure != nil {
		result.Warnings = append(result.Warnings, "the latest rounds are not recorded: "+failure.Error())
	}
	return rpc.Reply{Preview: &result}, ctx.Err()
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
	settings = t.unixGroups.fill(settings)
	old := t.settings.Swap(settings)
	nudge(t.reshare)
	nudge(t.reprobe)
	return slices.Concat([]sched.Change{settings.Sched}, awaitReports(old.Queries, settings), retryStarts(settings), hosts.Reconfigure())
}
