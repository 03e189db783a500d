package config

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/workermgr"
)

const (
	defaultIdle         = 10 * time.Minute
	defaultStartTimeout = 10 * time.Minute
)

// ElasticEntry is an item of elastic.
type ElasticEntry struct {
	Name         string    `yaml:"name"`
	Min          int       `yaml:"min,omitempty"`
	Max          *int      `yaml:"max,omitempty"`
	CPUs         int       `yaml:"cpus,omitempty"`
	Memory       string    `yaml:"memory,omitempty"`
	Idle         *Duration `yaml:"idle,omitempty"`
	Start        string    `yaml:"start,omitempty"`
	Stop         string    `yaml:"stop,omitempty"`
	StartTimeout *Duration `yaml:"start_timeout,omitempty"`
	StartDelay   Duration  `yaml:"start_delay,omitempty"`
	Users        []string  `yaml:"users,omitempty"`
}

// ElasticPool holds what the scheduler need not know of an elastic pool.
type ElasticPool struct {
	Name        string
	Start, Stop string
	// CPUs and Memory, in MB, replace what a worker reports, unless they are 0.
	CPUs   int
	Memory resmgr.Amount
}

// ElasticPoolNamed returns one of the file's pools.
func (c *Config) ElasticPoolNamed(name string) (ElasticPool, bool) {
	i := slices.IndexFunc(c.Elastic, func(p ElasticPool) bool { return p.Name == name })
	if i < 0 {
		return ElasticPool{}, false
	}
	return c.Elastic[i], true
}

// ElasticPoolOf returns the pool that has a host's name.
func (c *Config) ElasticPoolOf(host string) (ElasticPool, bool) {
	for _, pool := range c.Sched.Elastic {
		if pool.Has(host) {
			return c.ElasticPoolNamed(pool.Name)
		}
	}
	return ElasticPool{}, false
}

func (b *builder) elastic() {
	table, _ := workermgr.New(b.Hosts, workermgr.Options{}) // nil after a fault in the rows, which has been reported
	for i, entry := range b.doc.Elastic {
		p := top.key("elastic").item(i)
		pool, own := b.elasticPool(p, entry)
		if err := workermgr.CheckName(entry.Name + strconv.Itoa(pool.Max)); err != nil {
			b.errorf(p.key("name"), "%v", err)
		} else if table != nil && pool.Max <= sched.MaxElasticHosts {
			b.describeElasticHosts(p, table, &pool, own)
		}
		b.Sched.Elastic, b.Elastic = append(b.Sched.Elastic, pool), append(b.Elastic, own)
		b.places["Elastic"] = append(b.places["Elastic"], p)
	}
}

func (b *builder) elasticPool(p place, entry ElasticEntry) (sched.ElasticPool, ElasticPool) {
	pool := sched.ElasticPool{
		Name: entry.Name, Min: entry.Min, Max: entry.Min, Users: entry.Users,
		Idle: defaultIdle, StartTimeout: defaultStartTimeout, StartDelay: time.Duration(entry.StartDelay),
	}
	if entry.Max != nil {
		pool.Max = *entry.Max
	} else if !b.hasUnread(p) {
		b.errorf(p, "an elastic pool needs max, the most hosts that it may have")
	}
	if entry.Idle != nil {
		pool.Idle = time.Duration(*entry.Idle)
	}
	if entry.StartTimeout != nil {
		pool.StartTimeout = b.atLeast(p.key("start_timeout"), *entry.StartTimeout, time.Second)
	}
	if pool.StartDelay >= pool.StartTimeout {
		b.errorf(p.key("start_delay"), "it must be less than start_timeout, %s, or no host would join in time", pool.StartTimeout)
	}
	if !b.simulated && !b.hasUnread(p) && (strings.TrimSpace(entry.Start) == "" || strings.TrimSpace(entry.Stop) == "") {
		b.errorf(p, "an elastic pool needs start and stop, each a line for sh")
	}
	return pool, ElasticPool{
		Name: entry.Name, Start: entry.Start, Stop: entry.Stop,
		CPUs:   b.between(p.key("cpus"), entry.CPUs, 0, workermgr.MaxSlots),
		Memory: b.memory(p.key("memory"), entry.Memory, b.Sched.MemoryUnit) / resmgr.One * resmgr.One,
	}
}

// describeElasticHosts gives each host what the rows would, by the same code as a join.
func (b *builder) describeElasticHosts(p place, table *workermgr.Table, pool *sched.ElasticPool, own ElasticPool) {
	var fault string
	DescribeHosts(pool, func(name string) sched.Host {
		host, err := table.Preview(workermgr.Worker{Name: name, Attributes: workermgr.Attributes{CPUs: own.CPUs, Memory: own.Memory}})
		switch {
		case err != nil:
			fault = cmp.Or(fault, "no row of hosts matches "+name+`: add one such as {match: "`+pool.Name+`*"}`)
		case host.Slots == 0:
			fault = cmp.Or(fault, name+" would have no slots: give the pool cpus, or its row of hosts slots")
		}
		return wire.HostChange(host)
	})
	if fault != "" && !b.hasUnread(p) {
		b.errorf(p, "%s", fault)
	}
}

// DescribeHosts sets a pool's Host and Exceptions. Sizes of 0 are left out, since only the worker can tell them.
func DescribeHosts(pool *sched.ElasticPool, describe func(name string) sched.Host) {
	unknown := func(v resmgr.NameValue) bool {
		return v.Value.Amount == 0 && slices.Contains([]string{"maxcpus", "maxswap", "maxtmp", "ndisks"}, v.Name)
	}
	var usual sched.Host
	var exceptions []sched.Host
	// The last is the least likely to have a row of its own.
	for number := pool.Max; number > 0; number-- {
		name := pool.Name + strconv.Itoa(number)
		host := describe(name)
		host.Name, host.Down, host.Level = "", false, int(version.Supported)
		host.Values = slices.DeleteFunc(slices.Clone(host.Values), unknown)
		if number == pool.Max {
			usual = host
		} else if !reflect.DeepEqual(host, usual) {
			host.Name = name
			exceptions = append(exceptions, host)
		}
	}
	pool.Host, pool.Exceptions = usual, exceptions
}
