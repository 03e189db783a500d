package sched

import (
	"slices"

	"github.com/myxce/xce/resmgr"
)

// suspend stops the jobs of locked hosts and closed run windows, and one job for each report of too high a load.
func (p *Pass) suspend() {
	c := p.core
	if c.review {
		for t := range c.allTasks {
			if reason := reasonToSuspend(t); t.suspended == "" && reason.Cause != "" {
				p.decideSuspend(t, reason)
			}
		}
	}
	overloaded := c.overloadedHosts()
	if len(overloaded) == 0 {
		return
	}
	runningOn := map[*host][]*task{}
	for t := range c.allTasks {
		for _, s := range t.holding.seats {
			if t.suspended == "" && !t.unsuspendable && slices.Contains(overloaded, s.host) {
				runningOn[s.host] = append(runningOn[s.host], t)
			}
		}
	}
	for _, h := range overloaded {
		p.suspendForLoad(h, slices.DeleteFunc(runningOn[h], func(t *task) bool { return p.altered[t] }))
	}
}

// reasonToSuspend returns a reason, other than load, for which the task may not run.
func reasonToSuspend(t *task) Reason {
	if q := t.queue(); !q.runWindow.isOpen() && !t.unsuspendable {
		return Reason{CauseWindow, q.Name}
	}
	for _, s := range t.granted.seats {
		if s.host.spec.Locked {
			return Reason{CauseLocked, s.host.name}
		}
	}
	return Reason{}
}

// overloadedHosts returns, by name, the hosts that have just reported a load past any stop threshold.
func (c *Core) overloadedHosts() (hosts []*host) {
	for _, h := range c.reporting {
		if c.pastStop(h, h.thresholds) != nil ||
			slices.ContainsFunc(c.queues, func(q *queue) bool { return c.pastStop(h, q.thresholds) != nil }) {
			hosts = append(hosts, h)
		}
	}
	slices.SortFunc(hosts, compareHosts)
	return slices.Compact(hosts)
}

func (p *Pass) suspendForLoad(h *host, tasks []*task) {
	c := p.core
	// With nobody at the keyboard, the last job is not stopped for a load that it makes itself.
	spared := len(tasks) == 1 && h.value(c.idleIndex).Amount >= resmgr.One
	slices.SortFunc(tasks, compareExpendable)
	for _, t := range tasks {
		thresholds := slices.DeleteFunc(slices.Concat(h.thresholds, t.queue().thresholds), func(t threshold) bool {
			return spared && slices.Contains(activityIndices, c.definitions[t.index].Name)
		})
		if passed := c.pastStop(h, thresholds); passed != nil {
			p.decideSuspend(t, Reason{CauseLoad, passed.Resource})
			return
		}
	}
}

var activityIndices = []string{"r15s", "r1m", "r15m", "ut", "pg", "io"}

func (p *Pass) decideSuspend(t *task, reason Reason) {
	p.alter(t, never, t.holding)
	p.decisions = append(p.decisions, Decision{Kind: Suspend, Job: t.ref, Reason: reason})
}
