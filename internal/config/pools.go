package config

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

// Query is a command that asks a licence server, once for all the pools that share it.
type Query struct {
	Command string
	// Lmstat means that it prints what FlexLM's lmstat does, and not free amounts.
	Lmstat bool
	// Interval is the shortest of the pools' resources.
	Interval time.Duration
	Pools    []ReportedPool
}

// ReportedPool is a pool that a Query reports to.
type ReportedPool struct {
	Name, Resource string
	// Feature is the resource's name at a FlexLM server.
	Feature string
	Amount  resmgr.Value
	// CheckoutTime is 0 for the default.
	CheckoutTime time.Duration
}

func (b *builder) pools(resource place, r ResourceEntry, d resmgr.Definition) {
	for i, pool := range r.Pools {
		p := resource.key("pools").item(i)
		name, command := r.Name, cmp.Or(pool.Lmstat, pool.Command, r.Command)
		if len(r.Pools) > 1 {
			name += "-" + strconv.Itoa(i+1)
		}
		name = cmp.Or(pool.Name, name)
		amount := b.value(p.key("amount"), d, pool.Amount)
		switch {
		case pool.Lmstat != "" && pool.Command != "":
			b.errorf(p.key("lmstat"), "a pool takes either lmstat or command")
		case pool.Lmstat != "" && !d.Consumable:
			b.errorf(p.key("lmstat"), "resource %q must be consumable to count licences", r.Name)
		case pool.Lmstat == "" && pool.Feature != "":
			b.errorf(p.key("feature"), "it needs lmstat, the command that lists the feature")
		case command != "" && d.Consumable:
			reported := ReportedPool{Name: name, Resource: r.Name, Amount: amount, CheckoutTime: time.Duration(pool.CheckoutTime)}
			if pool.Lmstat != "" {
				reported.Feature = cmp.Or(pool.Feature, r.Name)
			}
			b.query(p, Query{Command: command, Lmstat: pool.Lmstat != "", Interval: b.interval(resource, r)}, reported)
		case pool.CheckoutTime != 0:
			b.errorf(p.key("checkout_time"), "it needs a consumable resource, and a command that reports it")
		case command != "":
			b.probe(resource, r, command, name)
		case pool.Amount == "":
			b.errorf(p.key("amount"), "a pool of %q needs an amount, or a command that reports one", r.Name)
		}
		b.Sched.Pools = append(b.Sched.Pools, sched.Pool{Name: name, Hosts: poolHosts(pool.Hosts), Values: []resmgr.NameValue{{Name: r.Name, Value: amount}}})
		b.places["Pools"] = append(b.places["Pools"], p)
	}
}

// query adds a pool to the query that runs the same command.
func (b *builder) query(p place, wanted Query, pool ReportedPool) {
	i := slices.IndexFunc(b.Queries, func(q Query) bool { return q.Command == wanted.Command && q.Lmstat == wanted.Lmstat })
	if i < 0 {
		i, b.Queries = len(b.Queries), append(b.Queries, wanted)
	}
	q := &b.Queries[i]
	for _, other := range q.Pools {
		if q.Lmstat && other.Feature == pool.Feature {
			b.errorf(p.key("lmstat"), "pool %q already counts the feature %.60q of this server, and each would give out all its licences",
				other.Name, pool.Feature)
		}
	}
	q.Interval, q.Pools = min(q.Interval, wanted.Interval), append(q.Pools, pool)
}
