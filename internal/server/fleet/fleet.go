// Package fleet is a leading controller's hosts: their table, their connections, the orders that they are sent,
// and the timers of those that are away. It is the controller's half of the rules in package agentproto.
package fleet

import (
	"cmp"
	"context"
	"net"
	"slices"
	"sync"
	"time"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/server/store"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/workermgr"
)

// Options configure New. None of the functions may wait for a disk or a peer.
type Options struct {
	Store *store.Store
	// Config returns the configuration in force.
	Config func() *config.Config
	Logger *slog.Logger
	// Send hands changes to the scheduler.
	Send func(...sched.Change)
	// Changed hears of a host's new state, just before the scheduler does.
	Changed func(host Host, removed bool)
	// Expelled must close a host's connections, all but the one that is being told why.
	Expelled func(host string, spared net.Conn)
	// Resolve gives a job that is requeued its queue's present settings.
	Resolve state.Resolver
	// MaxHosts is as in workermgr.Options.
	MaxHosts int
}

// Fleet lasts for one term. Goroutines may share it.
type Fleet struct {
	requirements requirementCache

	opts  Options
	life  context.Context
	table *workermgr.Table

	// mu is held from a change of the table until the scheduler has been sent it, so both see one order.
	mu sync.Mutex
	// links have been welcomed. Those in joining wait for their join to reach the disk.
	links, joining map[string]*link
	silence        map[string]*time.Timer
	tasks          map[sched.JobRef]*taskHosts
	// mostHosts is the most that have been connected or awaited in this term.
	mostHosts int
	// hasControls says that some queue has had job controls in this term.
	hasControls bool
	// namesDevices says that the scheduler has been told of all hosts' devices.
	namesDevices bool
}

// Host is an entry of the table.
type Host struct {
	workermgr.Host
	// Version and Level are what its worker stated, while that is connected.
	Version string
	Level   version.Level
	// Fault is why the host has closed itself.
	Fault string
}

// New returns a fleet with no hosts. It changes nothing more once life has ended.
func New(life context.Context, opts Options) (f *Fleet, err error) {
	f = &Fleet{opts: opts, life: life, links: map[string]*link{}, joining: map[string]*link{}, silence: map[string]*time.Timer{}}
	f.tasks = map[sched.JobRef]*taskHosts{}
	f.namesDevices = f.mayStoreDevices()
	f.noteControls()
	f.table, err = workermgr.New(opts.Config().Hosts, workermgr.Options{
		BeforeJoin: f.retireOldWorker, AfterJoin: f.storeJoin, OnJoin: f.queueWelcome, MaxHosts: opts.MaxHosts, Logger: opts.Logger,
	})
	return f, err
}

// Locked is a Fleet within InOrder.
type Locked struct{ f *Fleet }

// InOrder runs step while no host comes, goes or reports, and sends the scheduler the changes that it returns.
func (f *Fleet) InOrder(step func(Locked) []sched.Change) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.send(step(Locked{f}))
}

func (f *Fleet) send(changes []sched.Change) {
	if len(changes) > 0 {
		f.opts.Send(changes...)
	}
}

// Sync waits until the scheduler has been sent all that Options.Changed has heard of.
func (f *Fleet) Sync() { f.InOrder(func(Locked) []sched.Change { return nil }) }

// Hosts lists the hosts in order of name. The scheduler has been sent all that it shows.
func (f *Fleet) Hosts() []Host {
	entries := f.table.Hosts()
	f.mu.Lock()
	defer f.mu.Unlock()
	hosts, stored := make([]Host, 0, len(entries)), f.opts.Store.View()
	for _, entry := range entries {
		if _, lasting := stored.Host(entry.Name); lasting {
			hosts = append(hosts, f.describe(entry))
		}
	}
	return hosts
}

// Values returns a host's attributes and configured resources, or nil if it has not joined.
func (f *Fleet) Values(name string) []resmgr.NameValue {
	host, _ := f.table.Find(name)
	return host.Values
}

// Level returns the feature level of a host's worker, if that is connected.
func (f *Fleet) Level(name string) (level version.Level, connected bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if l := f.links[name]; l != nil {
		return l.level, true
	}
	return 0, false
}

// Left returns a channel that closes when a host's present connection ends, or nil if it has none.
func (f *Fleet) Left(name string) <-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	if l := f.links[name]; l != nil {
		return l.left
	}
	return nil
}

// Usage returns what a running job had used at its host's latest report.
func (f *Fleet) Usage(job state.Job) (agentproto.Usage, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	l := f.links[job.Host()]
	if l == nil {
		return agentproto.Usage{}, false
	}
	i, found := slices.BinarySearchFunc(l.usage, job.Attempt(), compareUsage)
	if !found {
		return agentproto.Usage{}, false
	}
	return l.usage[i], true
}

func compareUsage(u agentproto.Usage, a agentproto.Attempt) int {
	return cmp.Or(u.Attempt.Job.Compare(a.Job), cmp.Compare(u.Attempt.Number, a.Number))
}

func (f *Fleet) describe(entry workermgr.Host) Host {
	host := Host{Host: entry}
	if l := f.links[entry.Name]; l != nil {
		host.Version, host.Level, host.Fault = l.version, l.level, f.faultOf(l)
	}
	return host
}

// changed announces a host's new state, and returns it for the scheduler.
func (f *Fleet) changed(entry workermgr.Host) sched.Change {
	host := f.describe(entry)
	f.opts.Changed(host, false)
	change := wire.HostChange(entry)
	change.Level, change.Fault, change.Devices = int(host.Level), host.Fault, f.schedulable(host)
	return change
}
