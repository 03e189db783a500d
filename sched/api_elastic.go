package sched

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/resmgr"
)

// MaxElasticHosts is the most hosts that all elastic pools together may have.
const MaxElasticHosts = 10_000

// ElasticPool is hosts that are started when jobs need them, and stopped when none does.
// They are named Name1, Name2 and so on up to Max. Where several pools would do, the first is used.
type ElasticPool struct {
	Name     string
	Min, Max int
	// Idle is how long a host is kept after it was last needed.
	Idle time.Duration
	// StartTimeout is how long a host may take to join, or 0 for ever.
	StartTimeout time.Duration
	// StartDelay is how long it takes in a simulation, if that is known. The core only keeps it.
	StartDelay time.Duration
	// Users, if set, are the only ones whose jobs run there.
	Users []string
	// Host is what each host will be once it has joined, but for its name. Exceptions are those that differ, by name.
	Host       Host
	Exceptions []Host
}

// ElasticState is how far a host of an elastic pool has come.
type ElasticState string

// The states, in the order in which they follow each other.
const (
	ElasticOff      ElasticState = ""
	ElasticStarting ElasticState = "starting"
	ElasticUp       ElasticState = "up"
	ElasticStopping ElasticState = "stopping"
)

// ElasticHost is the state of one host of an elastic pool, both as a decision and as a change.
//
// The core decides ElasticStarting and ElasticStopping. Answer the first with a Host once that has joined, which makes
// it ElasticUp, or else with ElasticStopping and a Failure. Answer the second with RemoveHost, if it had joined,
// and then ElasticOff.
type ElasticHost struct {
	Name, Pool string
	State      ElasticState
	// Since is when it entered the state, and IdleSince when it was last needed, or 0 if it is.
	Since, IdleSince int64
	// Users are those of the pool at the start. If the pool's change, the host is drained and stopped.
	Users []string
	// Failure says why a host that is stopping never came up.
	Failure string
}

// ElasticBackoff is the change that says how the starts of a pool have failed since a host of it last joined.
// The core keeps it up to date. With no Failures it lets the pool try again at once.
type ElasticBackoff struct {
	Pool     string
	Failures int
	// Host and Failure are those of the latest failure.
	Host, Failure string
	// At is when Failures last rose. The pool starts nothing before Until, and then one host at a time.
	At, Until int64
}

// ElasticStatus is the state of one elastic pool. One that is no longer configured has only a Name and Hosts.
type ElasticStatus struct {
	Name     string
	Min, Max int
	Users    []string
	// Hosts are those that are not off, in order of number.
	Hosts []ElasticHost
	// Draining names those of them that the pool no longer has. They take no new job.
	Draining []string
	Backoff  ElasticBackoff
}

// Count returns the number of hosts in a state other than ElasticOff.
func (s ElasticStatus) Count(state ElasticState) (n int) {
	for i := range s.Hosts {
		if s.Hosts[i].State == state {
			n++
		}
	}
	return n
}

// Equal reports whether two states are the same in every field.
func (e ElasticHost) Equal(other ElasticHost) bool {
	return e.Name == other.Name && e.Pool == other.Pool && e.State == other.State && e.Since == other.Since &&
		e.IdleSince == other.IdleSince && e.Failure == other.Failure && slices.Equal(e.Users, other.Users)
}

// String returns one line, such as "host cloud1 starting".
func (e ElasticHost) String() string {
	switch {
	case e.State == ElasticOff:
		return "host " + e.Name + " stopped"
	case e.Failure != "":
		return "host " + e.Name + " " + string(e.State) + " after a failed start"
	}
	return "host " + e.Name + " " + string(e.State)
}

func (p ElasticPool) hostName(number int) string { return p.Name + strconv.Itoa(number) }

// Has reports whether a host's name is one of the pool's.
func (p ElasticPool) Has(host string) bool {
	digits, _ := strings.CutPrefix(host, p.Name)
	number, _ := strconv.Atoi(digits) // 0 if it is no number
	return 1 <= number && number <= p.Max && p.hostName(number) == host
}

// plenty stands for memory or space of which nothing is known until the host has joined.
const plenty = 1e9 * resmgr.One

// Expected returns what a host of the pool is taken to be, and to report, when it has just joined.
func (p ElasticPool) Expected(name string) (Host, Load) {
	spec := p.Host
	if i := slices.IndexFunc(p.Exceptions, func(h Host) bool { return h.Name == name }); i >= 0 {
		spec = p.Exceptions[i]
	}
	spec.Name = name
	load := Load{Host: name}
	for _, resource := range []string{"r15s", "r1m", "r15m", "ut", "pg", "io", "ls", "mem", "swp", "tmp"} {
		value := resmgr.Int(0)
		if definition, _ := resmgr.Builtin(resource); definition.Total != "" {
			value = resmgr.Number(plenty)
			if i := slices.IndexFunc(spec.Values, func(v resmgr.NameValue) bool { return v.Name == definition.Total }); i >= 0 {
				value = spec.Values[i].Value
			}
		}
		load.Values = append(load.Values, resmgr.NameValue{Name: resource, Value: value})
	}
	return spec, load
}

// Elastic returns the state of each elastic pool, in the order of the configuration.
func (c *Core) Elastic() (pools []ElasticStatus) {
	for _, p := range c.elasticPools {
		pools = append(pools, ElasticStatus{Name: p.Name, Min: p.Min, Max: p.Max, Users: p.Users, Backoff: p.backoff})
	}
	for _, h := range c.leased {
		record := h.lease.ElasticHost
		i := slices.IndexFunc(pools, func(s ElasticStatus) bool { return s.Name == record.Pool })
		if i < 0 {
			i, pools = len(pools), append(pools, ElasticStatus{Name: record.Pool})
		}
		pools[i].Hosts = append(pools[i].Hosts, record)
		if h.lease.retired && record.State != ElasticStopping {
			pools[i].Draining = append(pools[i].Draining, h.name)
		}
	}
	return pools
}
