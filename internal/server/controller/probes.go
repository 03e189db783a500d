package controller

import (
	"reflect"
	"slices"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/probe"
	"github.com/myxce/xce/internal/server/fleet"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

// poolProbe is a running command that reports the values of a shared pool that is not consumable.
type poolProbe struct {
	*probe.Probe
	config config.Probe
}

// runProbes runs the pools' commands for the length of the term, and passes on what they report.
func (t *term) runProbes() {
	reported := make(chan struct{}, 1)
	probes := t.adjustProbes(nil, reported)
	queries := t.adjustQueries(nil, t.config().Queries)
	var sent []string
	for {
		select {
		case <-t.reprobe:
			probes = t.adjustProbes(probes, reported)
			queries = t.adjustQueries(queries, t.config().Queries)
		case <-reported:
		case <-t.ctx.Done():
			for _, p := range probes {
				p.Stop()
			}
			t.adjustQueries(queries, nil)
			return
		}
		sent = t.sendPoolLoads(probes, sent)
	}
}

// adjustProbes starts and stops commands to suit the configuration. One that is unchanged keeps its values.
func (t *term) adjustProbes(old []poolProbe, reported chan struct{}) (probes []poolProbe) {
	settings := t.config()
	for _, wanted := range settings.Probes {
		i := slices.IndexFunc(old, func(p poolProbe) bool { return reflect.DeepEqual(p.config, wanted) })
		if i >= 0 {
			probes, old = append(probes, old[i]), slices.Delete(old, i, i+1)
		} else if wanted.Pool != "" {
			running := probe.Start(fleet.ProbeSpec(wanted), settings.Sched.Resources, t.log, func() { nudge(reported) })
			probes = append(probes, poolProbe{running, wanted})
		}
	}
	for _, p := range old {
		p.Stop()
	}
	return probes
}

// sendPoolLoads sends the values of each pool that has a command or had one before, and returns those that have.
func (t *term) sendPoolLoads(probes []poolProbe, before []string) (probed []string) {
	var changes []sched.Change
	settings := t.config()
	queried := commandsOf(settings.Queries)
	for _, pool := range settings.Sched.Pools {
		var values []resmgr.NameValue
		for _, p := range probes {
			if p.config.Pool == pool.Name {
				values, probed = append(values, p.Values()...), append(probed, pool.Name)
			}
		}
		_, isQueried := queried[pool.Name]
		if !isQueried && (slices.Contains(probed, pool.Name) || slices.Contains(before, pool.Name)) {
			changes = append(changes, sched.Load{Pool: pool.Name, Values: values})
		}
	}
	// Values must never overtake the definitions that observe is sending.
	t.fleet.InOrder(func(fleet.Locked) []sched.Change { return changes })
	return probed
}
