// Package probe runs the commands that report dynamic resources, in the form of LSF's elim programs:
// lines of "COUNT NAME VALUE ...". A command may print once and exit, or keep printing.
package probe

import (
	"context"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/resmgr"
)

// Probe runs one command, again and again, until it is stopped.
type Probe struct {
	*command
	wanted  map[string]resmgr.Kind
	changed func()
	stop    context.CancelFunc
	stopped chan struct{}

	mu       sync.Mutex
	readings map[string]reading
}

type reading struct {
	value  resmgr.Value
	at     time.Time
	expiry *time.Timer
}

// Start runs spec's command. The definitions give the kinds of its resources.
// Whenever Values changes, changed is called, from any goroutine.
func Start(spec agentproto.Probe, definitions []resmgr.Definition, log *slog.Logger, changed func()) *Probe {
	ctx, stop := context.WithCancel(context.Background())
	p := &Probe{
		wanted: map[string]resmgr.Kind{}, readings: map[string]reading{}, changed: changed, stop: stop, stopped: make(chan struct{}),
	}
	for _, d := range definitions {
		if slices.Contains(spec.Resources, d.Name) {
			p.wanted[d.Name] = d.Kind
		}
	}
	p.command = newCommand(spec.Command, slices.Sorted(maps.Keys(p.wanted)), spec.Interval, log)
	go func() {
		defer close(p.stopped)
		p.repeat(ctx, p.runOnce)
	}()
	return p
}

// Stop kills the command, waits for it, and drops its values.
func (p *Probe) Stop() {
	p.stop()
	<-p.stopped
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range p.readings {
		r.expiry.Stop()
	}
	clear(p.readings)
}

// Values returns the values that are not stale, in order of name.
func (p *Probe) Values() []resmgr.NameValue {
	p.mu.Lock()
	defer p.mu.Unlock()
	var values []resmgr.NameValue
	for _, name := range slices.Sorted(maps.Keys(p.readings)) {
		values = append(values, resmgr.NameValue{Name: name, Value: p.readings[name].value})
	}
	return values
}

func (p *Probe) runOnce(ctx context.Context) error {
	return p.run(ctx, func(stdout io.Reader, alive func()) error {
		return readValues(stdout, p.wanted, func(values []resmgr.NameValue) {
			alive()
			p.store(values)
		})
	})
}

func (p *Probe) store(values []resmgr.NameValue) {
	changed := false
	p.mu.Lock()
	for _, v := range values {
		old, known := p.readings[v.Name]
		if known {
			old.expiry.Stop()
		}
		changed = changed || old.value != v.Value
		p.readings[v.Name] = reading{v.Value, time.Now(), time.AfterFunc(p.patience, func() { p.expire(v.Name) })}
	}
	p.mu.Unlock()
	if changed {
		p.changed()
	}
}

// expire drops a value, unless a later one has replaced it.
func (p *Probe) expire(name string) {
	p.mu.Lock()
	r, known := p.readings[name]
	stale := known && time.Since(r.at) >= p.patience
	if stale {
		delete(p.readings, name)
	}
	p.mu.Unlock()
	if stale {
		p.log.Warn("the value of a dynamic resource is stale, and was dropped", "resource", name)
		p.changed()
	}
}
