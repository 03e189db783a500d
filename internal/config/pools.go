package config

import (
	"cmp"
	"strconv"
	"time"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

// Query is a command that asks a licence server, once for all the pools that share it.
type Query struct {
	Command string
	// Interval is the shortest of the pools' resources.
	Interval time.Duration
	Pools    []ReportedPool
}

// ReportedPool is a pool that a Query reports to.
type ReportedPool struct {
	Name, Resource string
	// CheckoutTime is 0 for the default.
	CheckoutTime time.Duration
}

func (b *builder) pools(resource place, r ResourceEntry, d resmgr.Definition) {
	for i, pool := range r.Pools {
		p := resource.key("pools").item(i)
		name, command := r.Name, cmp.Or(pool.Command, r.Command)
		if len(r.Pools) > 1 {
			name += "-" + strconv.Itoa(i+1)
		}
		name = cmp.Or(pool.Name, name)
		reported := ReportedPool{Name: name, Resource: r.Name, CheckoutTime: time.Duration(pool.CheckoutTime)}
		switch {
		case command != "" && d.Consumable:
			b.query(Query{Command: command, Interval: b.interval(resource, r)}, reported)
		case pool.CheckoutTime != 0:
			b.errorf(p.key("checkout_time"), "it needs a consumable resource, and a command that reports it")
		case command != "":
			b.probe(resource, r, command, name)
		case pool.Amount == "":
			b.errorf(p.key("amount"), "a pool of %q needs an amount, or a command that reports one", r.Name)
		}
		total := resmgr.NameValue{Name: r.Name, Value: b.value(p.key("amount"), d, pool.Amount)}
		b.Sched.Pools = append(b.Sched.Pools, sched.Pool{Name: name, Hosts: pool.Hosts, Values: []resmgr.NameValue{total}})
		b.places["Pools"] = append(b.places["Pools"], p)
	}
}

// query adds a pool to the query that runs the same command.
func (b *builder) query(wanted Query, pool ReportedPool) {
	for i := range b.Queries {
		if q := &b.Queries[i]; q.Command == wanted.Command {
			q.Interval, q.Pools = min(q.Interval, wanted.Interval), append(q.Pools, pool)
			return
		}
	}
	wanted.Pools = []ReportedPool{pool}
	b.Queries = append(b.Queries, wanted)
}
