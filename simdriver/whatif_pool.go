package simdriver

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

// A simulation has no licence server. What the live core estimated of outside use, and of outages, stands for one.
// The reports themselves are left out, since they count the recorded run's own jobs.

type poolKey struct{ pool, resource string }

// reportedPool is what a whole recording shows of one resource of a pool.
type reportedPool struct {
	// implied is the greatest total that the server gave, if it is itemized, or else that its counts implied.
	itemized bool
	implied  resmgr.Amount
	// inferred means that the recording has free counts and no estimates.
	inferred bool
	// last is the latest estimate without a fault.
	last sched.PoolEstimate
}

func (x *extractor) reportedPool(pool, resource string) *reportedPool {
	key := poolKey{pool, resource}
	if x.workload.pools[key] == nil {
		x.workload.pools[key] = &reportedPool{last: sched.PoolEstimate{Pool: pool, Resource: resource}}
	}
	return x.workload.pools[key]
}

// noteEstimate returns the changes that take the estimate back, if it is an outage.
func (x *extractor) noteEstimate(e sched.PoolEstimate) (undo []sched.Change) {
	pool := x.reportedPool(e.Pool, e.Resource)
	if e.Fault != "" {
		return []sched.Change{pool.last}
	}
	pool.last, pool.implied = e, max(pool.implied, e.Total)
	return nil
}

// noteFreeCounts takes in the Load of a pool, from which the jobs' use has been taken out.
func (x *extractor) noteFreeCounts(load sched.Load) {
	for _, entry := range load.Values {
		if !x.load.consumable[entry.Name] {
			continue
		}
		pool := x.reportedPool(load.Pool, entry.Name)
		if !pool.inferred {
			x.workload.warnings = append(x.workload.warnings, fmt.Sprintf(
				"the recording does not say how much of pool %q was used outside the cluster: that is inferred from its free counts", load.Pool))
		}
		pool.inferred, pool.implied = true, max(pool.implied, entry.Value.Amount)
	}
}

// setPoolLoad passes on a pool's Load, with each free count as the outside use that it implies.
func (s *simulation) setPoolLoad(load sched.Load) {
	rest := sched.Load{Pool: load.Pool}
	var estimates []sched.PoolEstimate
	for _, entry := range load.Values {
		key := poolKey{load.Pool, entry.Name}
		pool := s.workload.pools[key]
		if pool == nil {
			rest.Values = append(rest.Values, entry)
			continue
		}
		total := pool.implied
		if amount, _ := poolAmount(s.cluster.ownPools, key); amount.IsSet() {
			total = amount.Amount
		}
		estimates = append(estimates, sched.PoolEstimate{Pool: key.pool, Resource: key.resource, Total: total, Outside: max(0, total-entry.Value.Amount)})
	}
	s.sendIf(findPool(s.cluster.pools, load.Pool) != nil, rest)
	for _, estimate := range estimates {
		s.setEstimate(estimate)
	}
}

// setEstimate passes on recorded outside use, which then counts against the scenario's total.
func (s *simulation) setEstimate(e sched.PoolEstimate) {
	key := poolKey{e.Pool, e.Resource}
	recorded, _ := poolAmount(s.cluster.ownPools, key)
	simulated, kept := poolAmount(s.cluster.pools, key)
	switch pool := s.workload.pools[key]; {
	case !kept:
		s.warnf("the configuration has no pool %q of %s, so its recorded outside use is left out", e.Pool, e.Resource)
		return
	case recorded.IsSet():
		if pool.itemized && pool.implied != recorded.Amount && simulated != recorded {
			s.warnf("the recording counts the outside use of pool %q against its amount, which was not the server's total of %s", e.Pool, pool.implied)
		}
		e.Total = recorded.Amount
	case simulated.IsSet() && !pool.itemized:
		s.warnf("the recording does not know the total of pool %q: its reports imply %s, and outside use is counted from that", e.Pool, pool.implied)
		e.Outside += pool.implied - e.Total
	}
	s.send(e)
}

// fitPools prepares a scenario's pools for what the workload knows of them.
func (s *simulation) fitPools(config *sched.Config) {
	config.Resources, config.Pools = slices.Clone(config.Resources), slices.Clone(config.Pools)
	for i := range config.Pools {
		pool := &config.Pools[i]
		pool.Values = slices.Clone(pool.Values)
		for k := range pool.Values {
			entry := &pool.Values[k]
			at := slices.IndexFunc(config.Resources, func(d resmgr.Definition) bool { return d.Name == entry.Name && d.Consumable })
			if at >= 0 {
				s.fitPool(poolKey{pool.Name, entry.Name}, &config.Resources[at], &entry.Value)
			}
		}
	}
}

func (s *simulation) fitPool(key poolKey, resource *resmgr.Definition, amount *resmgr.Value) {
	recorded, _ := poolAmount(s.cluster.ownPools, key)
	if s.workload.pools[key] != nil {
		resource.Dynamic = true // Outsiders stay, even if the scenario no longer asks the server.
		return
	}
	switch {
	case amount.IsSet():
	case recorded.IsSet():
		*amount = recorded
		s.warnf("the workload has no reports of pool %q, so it keeps its amount of %s, with no outside use", key.pool, recorded.Amount)
	case s.scenario.EditConfig != nil:
		s.warnf("the workload has no reports of pool %q, so it is empty: give it an amount", key.pool)
	}
}

// poolAmount returns a resource's configured amount, and whether the pool lists the resource at all.
func poolAmount(pools []sched.Pool, key poolKey) (amount resmgr.Value, listed bool) {
	values := cmp.Or(findPool(pools, key.pool), &sched.Pool{}).Values
	return namedValue(values, key.resource), slices.ContainsFunc(values, func(v resmgr.NameValue) bool { return v.Name == key.resource })
}

func findPool(pools []sched.Pool, name string) *sched.Pool {
	if i := slices.IndexFunc(pools, func(pool sched.Pool) bool { return pool.Name == name }); i >= 0 {
		return &pools[i]
	}
	return nil
}
