// Package elastic runs the commands that start and stop the hosts of elastic pools, for one term.
//
// The scheduler decides, and the log keeps a lease for each host until it has been stopped. This package only
// brings the world in line with those leases, so a new leader goes on where the last one was:
//
//  1. A start is logged as launched before it runs, and never runs twice. One that outlives its leader is left to go
//     on. If it fails unheard, the host does not join in time, and is stopped. A leader on the same machine kills it first.
//  2. A stop runs for every lease that was launched, and may run more than once. Only then is the name free again.
package elastic

import (
	"context"
	"sync"
	"time"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/server/store"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
)

const (
	// maxCommands is the most starts, and the most stops, that run at once.
	maxCommands = 64
	// logPause is the time between tries while the log takes nothing.
	logPause = 100 * time.Millisecond
)

// Options configure New.
type Options struct {
	Store *store.Store
	// Config returns the configuration in force.
	Config func() *config.Config
	Logger *slog.Logger
	// Dir gets the output of each host's commands.
	Dir string
	// Join returns the value of XCE_JOIN, and Token that of XCE_TOKEN.
	Join  func() string
	Token func(state.Lease) string
	// Connected reports whether a host's worker is.
	Connected func(host string) bool
	// Shell is nil for the real one.
	Shell Shell
}

// Keeper tends the leases. Goroutines may share it.
type Keeper struct {
	opts          Options
	wake          chan struct{}
	starts, stops chan struct{}

	mu sync.Mutex
	// early holds the decisions that came before the cluster's feature level allowed them.
	early []state.Lease
	// tended has a channel for each host that has a goroutine, which tells that of a change.
	tended map[string]chan struct{}
	// stopFailures has the latest failure of each stop that is being tried again.
	stopFailures map[string]string
}

// New returns a keeper that does nothing until Run.
func New(opts Options) *Keeper {
	if opts.Shell == nil {
		opts.Shell = runShell
	}
	return &Keeper{
		opts: opts, wake: make(chan struct{}, 1), starts: make(chan struct{}, maxCommands), stops: make(chan struct{}, maxCommands),
		tended: map[string]chan struct{}{}, stopFailures: map[string]string{},
	}
}

// Decided logs a round's decisions, and does not wait.
func (k *Keeper) Decided(hosts []sched.ElasticHost) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, host := range hosts {
		pool, _ := k.opts.Config().ElasticPoolNamed(host.Pool)
		k.early = append(k.early, state.Lease{Host: host, Stop: pool.Stop})
	}
	if !k.flush() {
		nudge(k.wake)
	}
}

// flush reports whether no decision is left waiting. The lock is held.
func (k *Keeper) flush() bool {
	if len(k.early) > 0 && k.opts.Store.View().FeatureLevel() >= version.Second {
		k.opts.Store.Scale(k.early)
		k.early = nil
	}
	return len(k.early) == 0
}

// Changed must hear of each change of a host's lease. It does not wait.
func (k *Keeper) Changed(host string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if changed := k.tended[host]; changed != nil {
		nudge(changed)
	} else {
		nudge(k.wake)
	}
}

// StopFailure says why a host that is stopping has not stopped yet, or is empty.
func (k *Keeper) StopFailure(host string) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.stopFailures[host]
}

// Run tends the leases until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	for {
		var retry <-chan time.Time
		k.mu.Lock()
		if !k.flush() {
			retry = time.After(logPause)
		}
		for _, lease := range k.opts.Store.View().Leases {
			if name := lease.Host.Name; k.tended[name] == nil {
				t := &tender{Keeper: k, host: name, changed: make(chan struct{}, 1), log: k.opts.Logger.With("host", name)}
				k.tended[name] = t.changed
				running.Go(func() { t.run(ctx) })
			}
		}
		k.mu.Unlock()
		select {
		case <-ctx.Done():
			return
		case <-k.wake:
		case <-retry:
		}
	}
}

// forget follows the end of a lease. The name may already have a new one.
func (k *Keeper) forget(host string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.tended, host)
	delete(k.stopFailures, host)
	nudge(k.wake)
}

func (k *Keeper) noteStopFailure(host string, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.stopFailures[host] = err.Error()
}

func nudge(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// sleep reports whether d has passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
