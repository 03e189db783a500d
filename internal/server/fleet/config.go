package fleet

import (
	"slices"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/workermgr"
)

// agentConfig returns the part of the configuration that concerns one host. The fleet's lock is held.
func (f *Fleet) agentConfig(host workermgr.Host) agentproto.Config {
	settings := f.opts.Config()
	pushed := agentproto.Config{
		Cluster: settings.Cluster, Resources: settings.Sched.Resources, Values: valuesFor(settings, host),
		Grace: settings.Sched.Grace, Interval: f.loadInterval(), Quiet: f.quiet(), Silence: settings.HostTimeout,
		HealthCheck: agentproto.HealthCheck(settings.HealthCheck), TakesHealth: true, TakesTasks: true, GPUs: gpusOf(host),
	}
	for _, pool := range settings.Sched.Pools {
		if !slices.Equal(pool.Hosts, []string{"others"}) && !settings.Sched.HostsMatch(pool.Hosts, host.Name) {
			continue
		}
		for _, value := range pool.Values {
			taken := slices.ContainsFunc(pushed.Values, func(v resmgr.NameValue) bool { return v.Name == value.Name })
			if !taken && value.Value.IsSet() {
				pushed.Values = append(pushed.Values, value)
			}
		}
	}
	for _, p := range settings.Probes {
		if p.Pool == "" {
			pushed.Probes = append(pushed.Probes, ProbeSpec(p))
		}
	}
	return pushed
}

// ProbeSpec returns a configured command as package probe runs it.
func ProbeSpec(p config.Probe) agentproto.Probe {
	return agentproto.Probe{Command: p.Command, Resources: p.Resources, Interval: p.Interval}
}

// RerunQueues lists the queues whose jobs all run again when their host is lost.
func (f *Fleet) RerunQueues() (names []string) {
	for name, queue := range f.opts.Config().Queues {
		if queue.Rerunnable {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
