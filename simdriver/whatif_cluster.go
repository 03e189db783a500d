package simdriver

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

// simCluster is what a simulation keeps of its own cluster: where jobs may go, and the sums behind utilisation.
type simCluster struct {
	policy       sched.Policy
	queues       map[string]bool
	defaultQueue string
	grace        time.Duration
	// ownPools are the workload's, and pools the scenario's.
	ownPools, pools []sched.Pool

	// hosts holds the slots of each host, which are 0 while it is down.
	hosts                map[string]int
	slots, busy          int
	mostHosts, mostSlots int

	// measuring is set from the first arrival on.
	measuring bool
	slotTimes
}

func (c *simCluster) advance(elapsed int64) {
	if c.measuring {
		// A job goes on running on a host that is down or has lost slots.
		c.soFar = c.soFar.plus(slotUse{slotTimeOf(max(c.slots, c.busy), elapsed), slotTimeOf(c.busy, elapsed)})
	}
}

func (c *simCluster) setSlots(host string, slots int) {
	c.slots += slots - c.hosts[host]
	c.hosts[host] = slots
	c.mostHosts, c.mostSlots = max(c.mostHosts, len(c.hosts)), max(c.mostSlots, c.slots)
}

// changeCluster passes on a change that is not about a job, as the scenario would have it.
func (s *simulation) changeCluster(change sched.Change) {
	switch c := change.(type) {
	case sched.Config:
		s.configure(c)
	case sched.Host:
		if host, kept := s.editHost(c); kept {
			s.setHost(host)
		}
	case sched.RemoveHost:
		if s.hasHost(c.Name) {
			s.cluster.setSlots(c.Name, 0)
			delete(s.cluster.hosts, c.Name)
			s.send(c)
		}
	case sched.Load:
		if c.Pool != "" {
			s.setPoolLoad(c)
		} else {
			s.sendIf(s.hasHost(c.Host), c)
		}
	case sched.PoolEstimate:
		s.setEstimate(c)
	case sched.SetValues:
		s.sendIf(c.Host == "" || s.hasHost(c.Host), c)
	case sched.AdvanceReservation:
		s.latestEvent = max(s.latestEvent, c.Begin, c.End)
		s.send(c)
	case sched.RemoveAdvanceReservation:
		s.send(c)
	case sched.QueueState:
		s.sendIf(s.cluster.queues[c.Queue], c)
	case sched.JobGroupLimit:
		if s.scenario.EditGroupLimit != nil {
			c = s.scenario.EditGroupLimit(c)
		}
		s.send(c)
	case sched.Usage:
		s.sendIf(s.cluster.queues[c.Queue], c)
	}
}

func (s *simulation) sendIf(applies bool, change sched.Change) {
	if applies {
		s.send(change)
	}
}

func (s *simulation) hasHost(name string) bool {
	_, has := s.cluster.hosts[name]
	return has
}

func (s *simulation) configure(config sched.Config) {
	s.cluster.ownPools = config.Pools
	if s.scenario.EditConfig != nil {
		config = s.scenario.EditConfig(config)
	}
	s.fitPools(&config)
	s.cluster.pools = config.Pools
	config.Policy = cmp.Or(s.scenario.Policy, config.Policy, sched.Easy)
	if s.workload.trace != nil {
		config.Grace = 0
	}
	if len(config.Queues) == 0 {
		config.Queues = sched.New().Config().Queues
	}
	if faults := config.Check(); len(faults) > 0 {
		s.fault = fmt.Errorf("the scenario's configuration: %w", faults[0])
	}
	c := &s.cluster
	c.policy, c.grace, c.queues = config.Policy, config.Grace, map[string]bool{}
	for _, queue := range config.Queues {
		c.queues[queue.Name] = true
	}
	c.defaultQueue = config.Queues[max(0, slices.IndexFunc(config.Queues, func(q sched.Queue) bool { return q.Default }))].Name
	s.send(config)
	s.configurePools(config.Elastic)
	for _, host := range s.scenario.AddHosts {
		host.Level = cmp.Or(host.Level, math.MaxInt)
		s.addIdleHost(host) // Again after each configuration, which may be the first to define their resources.
	}
}

func (s *simulation) editHost(host sched.Host) (sched.Host, bool) {
	if s.scenario.EditHost == nil {
		return host, true
	}
	return s.scenario.EditHost(host)
}

func (s *simulation) setHost(host sched.Host) {
	if host.Down {
		s.cluster.setSlots(host.Name, 0)
	} else {
		s.cluster.setSlots(host.Name, host.Slots)
	}
	s.send(host)
}

// addIdleHost adds a host that has no agent to report its load.
func (s *simulation) addIdleHost(host sched.Host) {
	s.setHost(host)
	load := sched.Load{Host: host.Name}
	for _, name := range []string{"r15s", "r1m", "r15m", "ut", "pg", "io", "ls", "mem", "swp", "tmp"} {
		value := resmgr.Int(0)
		if definition, _ := resmgr.Builtin(name); definition.Total != "" {
			value = namedValue(host.Values, definition.Total)
		}
		if value.IsSet() {
			load.Values = append(load.Values, resmgr.NameValue{Name: name, Value: value})
		}
	}
	s.send(load)
}

func namedValue(values []resmgr.NameValue, name string) resmgr.Value {
	for _, entry := range values {
		if entry.Name == name {
			return entry.Value
		}
	}
	return resmgr.Value{}
}
