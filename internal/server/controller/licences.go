package controller

import (
	"context"
	"reflect"
	"slices"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/probe"
	"github.com/myxce/xce/internal/server/fleet"
	"github.com/myxce/xce/sched"
)

// runningQuery is a command that reports to licence pools.
type runningQuery struct {
	config.Query
	stop func()
}

// adjustQueries starts and stops the commands of licence pools. One that is unchanged runs on.
func (t *term) adjustQueries(old []runningQuery, wanted []config.Query) (queries []runningQuery) {
	for _, q := range old {
		if hasQuery(wanted, q.Query) {
			queries = append(queries, q)
		} else {
			q.stop()
		}
	}
	for _, q := range wanted {
		if !slices.ContainsFunc(queries, func(running runningQuery) bool { return reflect.DeepEqual(running.Query, q) }) {
			queries = append(queries, t.startQuery(q))
		}
	}
	return queries
}

func hasQuery(queries []config.Query, q config.Query) bool {
	return slices.ContainsFunc(queries, func(other config.Query) bool { return reflect.DeepEqual(other, q) })
}

func (t *term) startQuery(q config.Query) runningQuery {
	ctx, cancel := context.WithCancel(t.ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		if q.Lmstat {
			t.watchLmstat(ctx, q)
		} else {
			t.watchCounts(ctx, q)
		}
	}()
	return runningQuery{q, func() { cancel(); <-stopped }}
}

func (t *term) watchCounts(ctx context.Context, q config.Query) {
	asked := probe.Query{Command: q.Command, Interval: q.Interval}
	for _, pool := range q.Pools {
		asked.Names = append(asked.Names, pool.Resource)
	}
	asked.Names = slices.Compact(slices.Sorted(slices.Values(asked.Names)))
	probe.WatchCounts(ctx, asked, t.log, func(counts []probe.Count) {
		var reports []sched.Change
		for _, pool := range q.Pools {
			for _, count := range counts {
				if count.Resource == pool.Resource {
					report := reportTo(pool, count.Fault)
					report.Free = count.Free
					reports = append(reports, report)
				}
			}
		}
		t.sendReports(q, reports)
	})
}

func reportTo(pool config.ReportedPool, fault string) sched.PoolReport {
	return sched.PoolReport{Pool: pool.Name, Resource: pool.Resource, CheckoutTime: pool.CheckoutTime, Fault: fault}
}

// sendReports drops the reports of a query that a reload has just replaced.
func (t *term) sendReports(q config.Query, reports []sched.Change) {
	t.fleet.InOrder(func(fleet.Locked) []sched.Change {
		if !hasQuery(t.config().Queries, q) {
			return nil
		}
		return reports
	})
}

// awaitReports returns the changes that must follow a configuration in the same round. They close each pool that
// has a new command until that has reported, and free each that has lost its command.
func awaitReports(before []config.Query, settings *config.Config) (changes []sched.Change) {
	was, is := commandsOf(before), commandsOf(settings.Queries)
	for _, pool := range settings.Sched.Pools {
		if old, had := was[pool.Name]; had && old != is[pool.Name] {
			changes = append(changes, sched.Load{Pool: pool.Name})
		}
	}
	for _, q := range settings.Queries {
		for _, pool := range q.Pools {
			if was[pool.Name] != is[pool.Name] {
				changes = append(changes, reportTo(pool, "its command has not reported yet"))
			}
		}
	}
	return changes
}

// source is where a pool's reports come from.
type source struct{ command, resource, feature string }

func commandsOf(queries []config.Query) map[string]source {
	sources := map[string]source{}
	for _, q := range queries {
		for _, pool := range q.Pools {
			sources[pool.Name] = source{q.Command, pool.Resource, pool.Feature}
		}
	}
	return sources
}
