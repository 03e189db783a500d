package simdriver

import (
	"slices"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

// loadFilter takes out of a recording's load reports what its own jobs caused, since in a simulation they run
// at other times and places.
type loadFilter struct {
	consumable map[string]bool
	// held is what jobs hold now, with each host's slots under no resource. peak is the most reported free,
	// or a pool's total.
	held, peak map[loadKey]resmgr.Amount
	// idle has the built-in figures of each host's latest report without jobs.
	idle map[loadKey]resmgr.Value
	last map[loadKey][]resmgr.NameValue
}

type loadKey struct{ host, pool, resource string }

func newLoadFilter() loadFilter {
	return loadFilter{
		held: map[loadKey]resmgr.Amount{}, peak: map[loadKey]resmgr.Amount{},
		idle: map[loadKey]resmgr.Value{}, last: map[loadKey][]resmgr.NameValue{},
	}
}

func (f *loadFilter) define(config sched.Config) {
	f.consumable = map[string]bool{}
	for _, resource := range config.Resources {
		f.consumable[resource.Name] = resource.Consumable
	}
	for _, pool := range config.Pools {
		for _, total := range pool.Values {
			key := loadKey{pool: pool.Name, resource: total.Name}
			f.peak[key] = max(f.peak[key], total.Value.Amount)
		}
	}
	clear(f.last) // The same values may mean more under new definitions.
}

// forget lets a host's next report through, for the host may be new to the core.
func (f *loadFilter) forget(host sched.Host) { delete(f.last, loadKey{host: host.Name}) }

// count adds an allocation to what is held or, with a sign of -1, takes it away.
func (f *loadFilter) count(allocation *sched.Allocation, sign resmgr.Amount) {
	for _, placement := range allocation.Hosts {
		f.held[loadKey{host: placement.Host}] += sign * resmgr.Amount(placement.Slots)
	}
	for _, charge := range allocation.Charges {
		f.held[loadKey{charge.Host, charge.Pool, charge.Resource}] += sign * charge.Amount
	}
}

// withoutJobs returns a report as it would have been without jobs, and whether that differs from the last.
func (f *loadFilter) withoutJobs(load sched.Load) (sched.Load, bool) {
	quiet := sched.Load{Host: load.Host, Pool: load.Pool, Values: slices.Clone(load.Values)}
	for i, entry := range load.Values {
		key, measured := loadKey{load.Host, load.Pool, entry.Name}, namedValue(load.Measured, entry.Name)
		if builtin, isBuiltin := resmgr.Builtin(entry.Name); isBuiltin {
			quiet.Values[i].Value = f.idleValue(key, builtin, entry.Value, measured)
		} else if f.consumable[entry.Name] {
			quiet.Values[i].Value.Amount = f.freeAmount(key, entry.Value.Amount, measured)
		}
	}
	place := loadKey{host: load.Host, pool: load.Pool}
	last, seen := f.last[place]
	f.last[place] = quiet.Values
	return quiet, !seen || !slices.Equal(last, quiet.Values)
}

func (f *loadFilter) idleValue(key loadKey, resource resmgr.Definition, reported, measured resmgr.Value) resmgr.Value {
	_, known := f.idle[key]
	switch {
	case f.held[loadKey{host: key.host}] == 0:
		f.idle[key] = reported
	case known:
	case resource.Increasing:
		f.idle[key] = resmgr.Int(0)
	default:
		f.idle[key] = resmgr.Number(reported.Amount + measured.Amount)
	}
	return f.idle[key]
}

// freeAmount gives back what jobs were using. If that was not measured, they may have used all that they
// held or none of it, so the amount rises no higher than it was ever reported.
func (f *loadFilter) freeAmount(key loadKey, free resmgr.Amount, measured resmgr.Value) resmgr.Amount {
	f.peak[key] = max(f.peak[key], free)
	if measured.IsSet() {
		return free + measured.Amount
	}
	return min(free+f.held[key], f.peak[key])
}
