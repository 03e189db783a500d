package scenario

import (
	"slices"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/sched"
)

// describePools gives elastic hosts the rows that other hosts get: the file's if it has any, and else the workload's.
func (e *Editor) describePools(pools, own []sched.ElasticPool) []sched.ElasticPool {
	pools = slices.Clone(pools)
	for i, pool := range pools {
		was := slices.IndexFunc(own, func(p sched.ElasticPool) bool { return p.Name == pool.Name })
		switch {
		case e.file.Has("hosts") && !e.file.Has("elastic"):
			config.DescribeHosts(&pools[i], func(name string) sched.Host {
				expected, _ := pool.Expected(name)
				host, err := e.join(name, attributes(expected))
				if err != nil {
					e.caution("no host row matches the hosts of elastic pool %s, so they get no jobs", pool.Name)
				}
				return host
			})
		case !e.file.Has("hosts") && was >= 0 && isSameSize(pool.Host, own[was].Host):
			pools[i].Host, pools[i].Exceptions = own[was].Host, own[was].Exceptions
		}
	}
	return pools
}

func isSameSize(a, b sched.Host) bool {
	one, other := attributes(a), attributes(b)
	return one.CPUs == other.CPUs && one.Memory == other.Memory
}

// isElastic reports whether an elastic pool of the simulation has a host's name.
func (e *Editor) isElastic(name string) bool {
	return slices.ContainsFunc(e.file.Sched.Elastic, func(p sched.ElasticPool) bool { return p.Has(name) })
}
