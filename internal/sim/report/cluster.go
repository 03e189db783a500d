package report

import "github.com/myxce/xce/sched"

// cellBuckets is how many buckets make a cell of the host timeline, which has a series for every host.
const cellBuckets = 8

// cluster follows the hosts, and what jobs hold of them.
type cluster struct {
	cells grid
	hosts map[string]*hostUse
	// placed has what each job holds.
	placed map[sched.JobRef][]sched.Placement
	// These are in slots. available is those of the open hosts, and those that jobs hold of the others.
	held, up, available series

	present, mostHosts, mostSlots int
}

type hostUse struct {
	// held is in slots. away is 1 while the host is down, closed or not in the cluster.
	held, away series
	present    bool
	// up and open are its slots, or 0 if it is not so. most is the most that it has had.
	up, open, most int
}

func newCluster(g *grid) *cluster {
	c := &cluster{cells: *g, hosts: map[string]*hostUse{}, placed: map[sched.JobRef][]sched.Placement{}}
	c.cells.width *= cellBuckets
	c.held.grid, c.up.grid, c.available.grid = g, g, g
	return c
}

func (c *cluster) restore(core *sched.Core, now int64) {
	for name := range c.hosts {
		c.setHost(now, sched.Host{Name: name, Down: true}, false)
	}
	for _, status := range core.Hosts() {
		c.setHost(now, status.Host, true)
	}
	for ref := range c.placed {
		c.follow(core, now, ref)
	}
	for status := range core.Jobs() {
		if len(status.Holding.Hosts) > 0 {
			c.follow(core, now, status.Ref)
		}
	}
}

func (c *cluster) observe(core *sched.Core, now int64, in sched.Input, out sched.Outcome) {
	for _, change := range in.Changes {
		switch change := change.(type) {
		case sched.Host:
			c.setHost(now, change, true)
		case sched.RemoveHost:
			c.setHost(now, sched.Host{Name: change.Name, Down: true}, false)
		case sched.Finish:
			c.follow(core, now, change.Job)
		case sched.Requeue:
			c.follow(core, now, change.Job)
		case sched.Running:
			c.follow(core, now, change.Job)
		}
	}
	for i := range out.Decisions {
		if d := &out.Decisions[i]; d.Kind != sched.Pend {
			c.follow(core, now, d.Job)
		}
	}
}

func (c *cluster) host(name string) *hostUse {
	if c.hosts[name] == nil {
		c.hosts[name] = &hostUse{held: series{grid: &c.cells}, away: series{grid: &c.cells, level: 1}}
	}
	return c.hosts[name]
}

func (h *hostUse) available() float64 { return max(float64(h.open), h.held.level) }

func (c *cluster) setHost(now int64, spec sched.Host, present bool) {
	h := c.host(spec.Name)
	up, open, away := spec.Slots, spec.Slots, 0.0
	if spec.Down {
		up = 0
	}
	if spec.Down || spec.Closed || spec.Locked || spec.Fault != "" {
		open, away = 0, 1
	}
	switch {
	case present && !h.present:
		c.present++
	case !present && h.present:
		c.present--
	}
	before := h.available()
	c.up.add(now, float64(up-h.up))
	h.present, h.up, h.open, h.most = present, up, open, max(h.most, spec.Slots)
	h.away.set(now, away)
	c.available.add(now, h.available()-before)
	c.mostHosts, c.mostSlots = max(c.mostHosts, c.present), max(c.mostSlots, int(c.up.level))
}

// follow brings the hosts' use up to date with what a job holds now.
func (c *cluster) follow(core *sched.Core, now int64, ref sched.JobRef) {
	c.charge(now, c.placed[ref], -1)
	delete(c.placed, ref)
	// Index 0 of an array would give an element that is followed under its own index.
	if status, known := core.Job(ref); known && status.Ref == ref && len(status.Holding.Hosts) > 0 {
		c.placed[ref] = status.Holding.Hosts
		c.charge(now, status.Holding.Hosts, +1)
	}
}

func (c *cluster) charge(now int64, placements []sched.Placement, sign float64) {
	for _, placement := range placements {
		h, slots := c.host(placement.Host), sign*float64(placement.Slots)
		before := h.available()
		h.held.add(now, slots)
		c.held.add(now, slots)
		c.available.add(now, h.available()-before)
	}
}
