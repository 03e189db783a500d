package controller

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/server/admission"
	"github.com/myxce/xce/internal/server/elastic"
	"github.com/myxce/xce/internal/server/fleet"
	"github.com/myxce/xce/internal/server/forecast"
	"github.com/myxce/xce/internal/server/mail"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/server/store"
	"github.com/myxce/xce/internal/statefile"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/sched/adaptive"
	"github.com/myxce/xce/sched/driver"
	"github.com/myxce/xce/wire/recording"
)

// term is one spell of leadership.
type term struct {
	store      *store.Store
	network    *network
	membership *membership
	clients    *connectionCount
	log        *slog.Logger
	hostname   string
	configFile string
	began      time.Time

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	settings atomic.Pointer[config.Config]
	// unstored means that the term began with a configuration that the store lacks.
	unstored bool
	reloadMu sync.Mutex
	// previewing is held by the one dry run of a reload.
	previewing sync.Mutex
	unixGroups unixGroups
	// reshare wakes the goroutine that stores the rules of fair share, after a change of settings.
	reshare chan struct{}
	// reserving is held while an advance reservation is planned and stored. rereserve wakes endPeriods.
	reserving store.SlowMutex
	rereserve chan struct{}

	driver       *driver.Driver
	recorder     *recording.Writer
	recordingDir string
	fleet        *fleet.Fleet
	keeper       *elastic.Keeper
	gate         admission.Gate
	outbox       *mail.Outbox
	strategy     sched.Strategy
	forecasts    *forecast.Service
	// reprobe wakes the goroutine that runs the pools' commands, after a change of configuration.
	reprobe   chan struct{}
	outsiders outsiders
	estimates estimates
	// rounds wakes the goroutine that looks at why jobs wait.
	rounds chan struct{}
	// Reports and the dashboard's tables have turns of their own, since one may take seconds.
	scans, reports, tables *turns
	deadlines              deadlines
	streams                streams
	waiters                registry[int64, waiter]
	watchers               registry[struct{}, *watcher]
	tasks                  registry[sched.JobRef, task]
	// certified holds the connections of each host that has shown a certificate.
	certified registry[string, visitor]
}

// newTerm builds a scheduler from the store's state, and starts it.
func (c *Controller) newTerm(ctx context.Context, view *state.View) (*term, error) {
	settings, unstored, err := c.chooseConfig(view)
	if err != nil {
		return nil, err
	}
	t := &term{
		store: c.store, network: c.network, membership: c.membership, clients: &c.clients, log: c.log, hostname: c.hostname,
		configFile: given(c.options.Config).File, began: time.Now(), unstored: unstored, strategy: guarded(c.options.Strategy, c.fail),
		recordingDir: RecordingDir(c.options.Dir), reprobe: make(chan struct{}, 1), scans: newTurns(), reports: newTurns(), tables: newTurns(),
		rounds: make(chan struct{}, 1),
	}
	t.reshare = make(chan struct{}, 1)
	t.outbox = mail.NewOutbox(t.config, t.log)
	t.rereserve = make(chan struct{}, 1)
	t.estimates.unsaved = make(chan struct{}, 1)
	t.ctx, t.cancel = context.WithCancel(ctx)
	t.settings.Store(t.restoreUnixGroups(settings, view))
	t.fleet, err = fleet.New(t.ctx, fleet.Options{
		Store: t.store, Config: t.config, Logger: t.log, MaxHosts: c.options.maxHosts,
		Send: func(changes ...sched.Change) { t.driver.Send(changes...) },
		Changed: func(host fleet.Host, removed bool) {
			t.publish(change{time: time.Now(), host: &host, removed: removed})
		},
		Expelled: t.hangUpOn, Resolve: t.gate.Refresh,
	})
	if err != nil {
		t.cancel()
		return nil, err
	}
	t.gate = admission.Gate{Site: t.site, Config: t.config, HostLevel: t.fleet.Level, Hook: c.options.Admit}
	t.keeper = c.newKeeper(t)
	// The timers that Restore sets must not find the term half built.
	t.fleet.InOrder(func(hosts fleet.Locked) []sched.Change {
		t.driver = t.newDriver(t.restoreCore(view, hosts.Restore(view.Hosts())), c.options.Rig.Disk)
		return nil
	})
	t.running.Go(func() {
		if err := t.driver.Run(t.ctx); t.ctx.Err() == nil {
			c.fail(fmt.Errorf("the scheduler failed: %w", err))
		}
	})
	t.running.Go(t.runProbes)
	t.running.Go(t.keepEstimates)
	t.running.Go(t.keepShareRules)
	t.running.Go(t.followUnixGroups)
	t.running.Go(t.findDeadlines)
	t.running.Go(t.keepCauses)
	t.running.Go(func() { t.outbox.Run(t.ctx) })
	t.running.Go(t.keepMemory)
	t.running.Go(t.endPeriods)
	t.forecasts = forecast.New(forecast.Cluster{View: t.store.View, Checkpoint: t.checkpoint, Strategy: c.options.Strategy})
	t.running.Go(func() { t.forecasts.Run(t.ctx) })
	return t, nil
}

// chooseConfig returns the configuration that a term begins with, and whether the store lacks it.
// One of several controllers does not impose its file, or the configuration would change with the leader.
func (c *Controller) chooseConfig(view *state.View) (settings *config.Config, unstored bool, err error) {
	stored, found := view.Config()
	own := c.options.Config
	switch {
	case !found:
		return cmp.Or(own, config.Default()), true, nil
	case own == nil:
		if stored.File != "" {
			c.log.Info("keeping the stored configuration", "file", stored.File)
		}
	case !c.hasLed && len(c.store.Peers()) <= 1:
		return own, storable(own) != stored, nil
	case string(own.Source) != stored.Text:
		c.log.Warn("the configuration in force is not the one that this controller started with; `xce reload` reads the file", "file", own.File)
	}
	if settings, err = config.Parse(stored.File, []byte(stored.Text)); err != nil {
		return nil, false, fmt.Errorf("the stored configuration is not valid for this release; give a new one with --config:\n%w", err)
	}
	return settings, false, nil
}

func (t *term) restoreCore(view *state.View, hosts []sched.Change) *sched.Core {
	now := time.Now()
	_, zone := now.Zone()
	first := append([]sched.Change{t.config().Sched}, hosts...)
	first = append(first, t.restorePools(view.Estimates)...)
	if t.inherits(view.Learnt) {
		first = append(first, view.Learnt)
	}
	core, warnings := sched.Restore(sched.Checkpoint{
		Now: view.Now(now), Zone: zone,
		Changes: func(yield func(sched.Change) bool) {
			for _, change := range first {
				if !yield(change) {
					return
				}
			}
			view.Changes()(yield)
		},
	}, sched.WithStrategy(t.strategy), sched.WithAdaptive(adaptive.Strategy()))
	for _, warning := range warnings {
		t.log.Warn(warning)
	}
	return core
}

func (t *term) newDriver(core *sched.Core, disk statefile.Disk) *driver.Driver {
	options := driver.Options{Logger: t.log, Decided: t.decided}
	keeping := recording.Options{MaxBytes: t.config().RecordingMaxBytes, Logger: t.log}
	if disk != nil {
		keeping.Create = func(path string) (io.WriteCloser, error) {
			return disk.Open(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		}
	}
	recorder, err := recording.NewWriter(t.recordingDir, keeping)
	if err == nil {
		t.recorder, options.Recorder = recorder, recorder
	} else {
		t.log.Error("scheduling without a recording", "error", err)
	}
	return driver.New(core, options)
}

func (t *term) decided(in sched.Input, out sched.Outcome) {
	t.store.Decide(in, out.Decisions)
	if len(out.Elastic) > 0 {
		t.keeper.Decided(out.Elastic)
	}
	t.estimates.note(out.Estimates, t.config().Queries)
	nudge(t.rounds)
}

func (t *term) config() *config.Config { return t.settings.Load() }

// inspect reads the scheduler once it has seen every change made so far, so that a client reads its own writes.
func (t *term) inspect(ctx context.Context, read func(*sched.Core)) error {
	t.store.AwaitObserver()
	if err := t.driver.Sync(ctx); err != nil {
		return err
	}
	t.driver.Inspect(read)
	return nil
}

// end closes the term's connections, stops the scheduler and completes the recording.
func (t *term) end() {
	t.cancel()
	t.running.Wait()
	t.fleet.Stop()
	t.deadlines.stop()
	if t.recorder == nil {
		return
	}
	if err := t.recorder.Close(); err != nil {
		t.log.Error("the recording is incomplete", "error", err)
	}
}
