//go:build linux

package agent

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/probe"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/resmgr"
)

// probes are the host's dynamic resource commands. They go on through an outage, and a reload restarts
// only those that it changes.
type probes struct {
	log     *slog.Logger
	changed chan struct{}

	mu      sync.Mutex
	running map[string]*probe.Probe
}

func newProbes(log *slog.Logger) *probes { return &probes{log: log, changed: make(chan struct{}, 1)} }

func (p *probes) configure(config agentproto.Config) {
	p.mu.Lock()
	defer p.mu.Unlock()
	wanted := map[string]*probe.Probe{}
	for _, spec := range config.Probes {
		definitions := slices.DeleteFunc(slices.Clone(config.Resources), func(d resmgr.Definition) bool {
			return !slices.Contains(spec.Resources, d.Name)
		})
		key := fmt.Sprint(spec, definitions)
		if running := p.running[key]; running != nil {
			wanted[key] = running
			delete(p.running, key)
		} else if wanted[key] == nil {
			wanted[key] = probe.Start(spec, definitions, p.log, p.notify)
		}
	}
	var stopping sync.WaitGroup
	for _, old := range p.running {
		stopping.Go(old.Stop)
		p.notify()
	}
	waitBriefly(stopping.Wait)
	p.running = wanted
}

func (p *probes) notify() { notify(p.changed) }

func (p *probes) values() (values []resmgr.NameValue) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(p.running)) {
		values = append(values, p.running[key].Values()...)
	}
	return values
}
