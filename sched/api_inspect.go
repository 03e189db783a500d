package sched

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/myxce/xce/resmgr"
)

// Job returns the state of a job or array element. It reports false for one that the core has forgotten.
// Index 0 of an array gives its first element that waits, or else that runs.
func (c *Core) Job(ref JobRef) (JobStatus, bool) {
	j, position, ok := c.findForInspection(ref)
	if !ok {
		return JobStatus{}, false
	}
	return c.jobStatus(j, position), true
}

// Jobs yields every job and array element that has not ended, in order.
func (c *Core) Jobs() iter.Seq[JobStatus] {
	return func(yield func(JobStatus) bool) {
		for _, j := range c.jobsByID() {
			for position := range j.size() {
				if !j.state(position).ended() && !yield(c.jobStatus(j, position)) {
					return
				}
			}
		}
	}
}

var stateNames = [stateCount]string{waiting: "PEND", deferred: "PEND", held: "PSUSP", running: "RUN", done: "DONE", exited: "EXIT"}

func (c *Core) jobStatus(j *job, position int) JobStatus {
	status := JobStatus{Job: j.spec(), Ref: j.ref(position), State: stateNames[j.state(position)]}
	status.Job.Held = j.state(position) == held
	if t := j.task(position); t != nil {
		status.Allocation, status.Holding = t.allocation, c.allocationOf(&t.holding)
		status.Started, status.EstimatedEnd = t.started, known(t.end)
		if t.stopped {
			status.State = "USUSP"
		} else if t.suspended != "" {
			status.State = "SSUSP"
		}
	}
	return status
}

// Host returns the state of one host.
func (c *Core) Host(name string) (HostStatus, bool) {
	h := c.knownHost(name)
	if h == nil {
		return HostStatus{}, false
	}
	return c.hostStatuses([]*host{h})[0], true
}

// Hosts returns the state of each host, by name.
func (c *Core) Hosts() []HostStatus { return c.hostStatuses(c.knownHosts()) }

// HostsNamed returns the states of those of the named hosts that it knows. Like Host, it looks at every job that runs,
// but only once for them all.
func (c *Core) HostsNamed(names []string) map[string]HostStatus {
	var hosts []*host
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if h := c.knownHost(name); h != nil {
			hosts = append(hosts, h)
		}
	}
	byName := make(map[string]HostStatus, len(hosts))
	for i, status := range c.hostStatuses(hosts) {
		byName[hosts[i].name] = status
	}
	return byName
}

func (c *Core) hostStatuses(hosts []*host) []HostStatus {
	statuses := make([]HostStatus, len(hosts))
	byID := make([]*HostStatus, len(c.hosts))
	for i, h := range hosts {
		statuses[i] = HostStatus{
			Host: c.describeHost(h), Load: c.loadOf(&h.supply), Status: h.status(), SlotsUsed: h.kept.slots,
			Resources: c.hostUses(h),
		}
		statuses[i].Load.Host, byID[h.id] = h.name, &statuses[i]
	}
	for t := range c.allTasks {
		for _, s := range t.granted.seats {
			if status := byID[s.host.id]; status != nil {
				status.Jobs = append(status.Jobs, t.ref)
			}
		}
	}
	for i := range statuses {
		slices.SortFunc(statuses[i].Jobs, JobRef.Compare)
		statuses[i].Devices = c.deviceUses(hosts[i], statuses[i].Jobs)
	}
	return statuses
}

func (h *host) status() string {
	switch {
	case h.spec.Down:
		return "unavail"
	case h.spec.Closed, h.isLeaving(), h.calendar != nil && h.calendar.maintenance:
		return "closed_Adm"
	case h.spec.Locked:
		return "closed_Lock"
	case h.spec.Fault != "":
		return "closed_Sick"
	case !h.window.isOpen():
		return "closed_Wind"
	case h.kept.exclusive > 0:
		return "closed_Excl"
	case h.kept.slots >= h.slots:
		return "closed_Full"
	case !h.accepting:
		return "closed_Busy"
	}
	return "ok"
}

func (c *Core) hostUses(h *host) (uses []ResourceUse) {
	for column := range c.consumables {
		if r := &c.consumables[column]; !r.Shared && h.has(r) || h.kept.amounts[column] != 0 {
			uses = append(uses, c.resourceUse(&h.supply, column))
		}
	}
	return uses
}

func (c *Core) resourceUse(s *supply, column int) ResourceUse {
	r, used := &c.consumables[column], s.kept.amounts[column]
	return ResourceUse{Resource: r.Name, Total: s.total(r), Reported: s.reported.Get(r.index), Used: used, Available: s.room[column] - used}
}

// Pools returns the state of each pool, in the order of the configuration.
func (c *Core) Pools() (pools []PoolStatus) {
	for _, p := range c.pools {
		var uses []ResourceUse
		for i, listed := range p.listed {
			switch index := resmgr.Index(i); {
			case !listed:
			case c.column[i] >= 0:
				uses = append(uses, c.poolUse(p, c.column[i]))
			default:
				uses = append(uses, ResourceUse{
					Resource: c.definitions[i].Name, Total: p.configured.Get(index), Reported: p.reported.Get(index),
					Available: p.value(index).Amount,
				})
			}
		}
		slices.SortFunc(uses, func(a, b ResourceUse) int { return cmp.Compare(a.Resource, b.Resource) })
		pools = append(pools, PoolStatus{Name: p.name, Resources: uses})
	}
	return pools
}

// Queues returns the state of each queue, highest priority first.
func (c *Core) Queues() (queues []QueueStatus) {
	for _, t := range c.tiers {
		for _, q := range t.queues {
			status := QueueStatus{
				Queue: q.Queue, WindowOpen: q.dispatchWindow.isOpen() && q.runWindow.isOpen(),
				Pending: q.pending, Running: q.running, Suspended: q.suspended,
				PendingSlots: q.pendingSlots, RunningSlots: q.runningSlots, SuspendedSlots: q.suspendedSlots,
			}
			status.Queue.Default = q == c.defaultQueue()
			queues = append(queues, status)
		}
	}
	return queues
}

// Limits returns the use of each cap, in the order of the configuration. A limit that nothing counts against
// appears once, without names.
func (c *Core) Limits() (limits []LimitStatus) {
	for _, l := range c.limits {
		counters := c.countersOf(l)
		keys := slices.DeleteFunc(slices.Collect(maps.Keys(counters)), func(key counterKey) bool { return counters[key].idle() })
		slices.SortFunc(keys, func(a, b counterKey) int {
			return cmp.Or(cmp.Compare(a.user, b.user), cmp.Compare(a.queue, b.queue), cmp.Compare(a.host, b.host), cmp.Compare(a.project, b.project))
		})
		if len(keys) == 0 {
			keys = []counterKey{{}}
		}
		for _, key := range keys {
			for i, most := range l.Caps {
				status := LimitStatus{
					Limit: l.Name, User: key.user, Queue: key.queue, Host: key.host, Project: key.project,
					Resource: most.Name, Cap: most.Value.Amount,
				}
				if n := counters[key]; n != nil {
					status.Used = n.used[i]
				}
				limits = append(limits, status)
			}
		}
	}
	return limits
}

// Waits counts the waiting jobs by reason, most first. It takes time in proportion to the distinct requests.
func (c *Core) Waits() (waits []WaitCount) {
	c.eachWait(func(_ *class, reason Reason, jobs int) {
		if i := slices.IndexFunc(waits, func(w WaitCount) bool { return w.Reason == reason }); i >= 0 {
			waits[i].Jobs += jobs
		} else {
			waits = append(waits, WaitCount{reason, jobs})
		}
	})
	slices.SortFunc(waits, func(a, b WaitCount) int {
		return cmp.Or(cmp.Compare(b.Jobs, a.Jobs), cmp.Compare(a.Reason.String(), b.Reason.String()))
	})
	return waits
}

// eachWait visits all the waiting jobs, in groups that share a reason. cl is nil for those that are in no line.
func (c *Core) eachWait(visit func(cl *class, reason Reason, jobs int)) {
	add := func(cl *class, reason Reason, jobs int) {
		if jobs > 0 {
			visit(cl, reason, jobs)
		}
	}
	p, gated, unlisted := c.emptyPass(), c.gated, c.gated[gateOpen]
	for ref := range c.backoffs {
		if j, position, _ := c.findLive(ref); j.state(position) == deferred {
			add(nil, p.reason(j, position), 1)
			gated[gateDependency]--
		}
	}
	for g := gateHeld; g < gateCount; g++ {
		add(nil, Reason{Cause: gateCauses[g]}, gated[g])
	}
	for _, q := range c.queues {
		for _, l := range q.lanes {
			for _, cl := range l.classes {
				add(cl, p.classReason(cl), cl.gated[gateOpen])
				unlisted -= cl.gated[gateOpen]
			}
		}
	}
	add(nil, Reason{Cause: CauseInvalid}, unlisted)
}
