package view

import (
	"slices"
	"time"

	"github.com/myxce/xce/sched"
)

// ElasticPool is a pool of hosts that come and go.
type ElasticPool struct {
	Name  string        `json:"name"`
	Min   int           `json:"min"`
	Max   int           `json:"max"`
	Users []string      `json:"users"`
	Hosts []ElasticHost `json:"hosts"`
	// Failures counts the failed starts since a host last joined. The rest is of the latest.
	Failures   int       `json:"failures"`
	FailedHost string    `json:"failed_host,omitempty"`
	Failure    string    `json:"failure,omitempty"`
	RetryAt    time.Time `json:"retry_at,omitzero"`
}

// ElasticHost is a host of one that is not off.
type ElasticHost struct {
	Name string `json:"name"`
	// State is starting, up, draining or stopping.
	State     string    `json:"state"`
	Since     time.Time `json:"since"`
	IdleSince time.Time `json:"idle_since,omitzero"`
	Failure   string    `json:"failure,omitempty"`
}

// NewElasticPool describes a pool.
func NewElasticPool(s sched.ElasticStatus) ElasticPool {
	instant := func(nanoseconds int64) time.Time {
		if nanoseconds == 0 {
			return time.Time{}
		}
		return time.Unix(0, nanoseconds)
	}
	b := s.Backoff
	pool := ElasticPool{
		Name: s.Name, Min: s.Min, Max: s.Max, Users: append([]string{}, s.Users...), Hosts: []ElasticHost{},
		Failures: b.Failures, FailedHost: b.Host, Failure: b.Failure, RetryAt: instant(b.Until),
	}
	for _, h := range s.Hosts {
		host := ElasticHost{Name: h.Name, State: string(h.State), Since: instant(h.Since), Failure: h.Failure}
		if slices.Contains(s.Draining, h.Name) {
			host.State = "draining"
		}
		if h.State == sched.ElasticUp {
			host.IdleSince = instant(h.IdleSince)
		}
		pool.Hosts = append(pool.Hosts, host)
	}
	return pool
}

// ElasticStates are those that an ElasticHost can have.
var ElasticStates = []string{"starting", "up", "draining", "stopping"}

// Count returns the number of hosts in one of ElasticStates.
func (p ElasticPool) Count(state string) (n int) {
	for _, host := range p.Hosts {
		if host.State == state {
			n++
		}
	}
	return n
}
