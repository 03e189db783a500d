package sched

import (
	"cmp"
	"slices"

	"github.com/myxce/xce/resmgr"
)

type hostID = int32

type host struct {
	// id is the host's place in the core's tables. It never reaches a decision.
	id hostID
	// accepting means that the host takes new jobs, and free is then its free slots in the trial account.
	accepting bool
	free      int
	slots     int
	// calendar is nil unless the host is booked.
	calendar *calendar

	supply
	// spec is as given, less its Values.
	spec Host
	// removed marks a host that is known only because jobs hold part of it, or as a prospect.
	removed    bool
	version    uint64
	window     *watchedWindow
	thresholds []threshold
	pools      []*pool
	// namesGPUs means that devices lists them.
	namesGPUs bool
	devices   *hostDevices
	// lease is nil unless the host is elastic.
	lease *lease
}

type hostTable struct {
	hosts      []*host
	hostByName map[string]*host
	windows    map[string]*watchedWindow
	// acceptingHosts leaves out those that a plan opens.
	acceptingHosts bitset
	vacancies
	census *gpuCensus

	// hostVersion counts changes of what hosts are; loadVersion, also those of their load and status.
	hostVersion, loadVersion uint64
	// reporting holds the hosts whose load arrived in this round.
	reporting []*host
}

func newHostTable() hostTable {
	return hostTable{
		hostByName: map[string]*host{}, windows: map[string]*watchedWindow{}, hostVersion: 1, loadVersion: 1,
		census: &gpuCensus{kinds: map[gpuKind]int{}},
	}
}

func (t *hostTable) knownHost(name string) *host {
	if h := t.hostByName[name]; h != nil && !h.removed {
		return h
	}
	return nil
}

func compareHosts(a, b *host) int { return cmp.Compare(a.name, b.name) }

func (t *hostTable) knownHosts() []*host {
	hosts := slices.DeleteFunc(slices.Clone(t.hosts), func(h *host) bool { return h.removed })
	slices.SortFunc(hosts, compareHosts)
	return hosts
}

// hostNamed returns the host's entry, and makes one marked as removed if there is none.
func (c *Core) hostNamed(name string) *host {
	h := c.hostByName[name]
	if h == nil {
		h = &host{id: hostID(len(c.hosts)), supply: c.newSupply("host", name), removed: true}
		c.joinPools(h)
		c.joinLimits(h)
		c.addHost(len(c.consumables))
		c.hosts, c.hostByName[name] = append(c.hosts, h), h
	}
	return h
}

func (spec Host) applyTo(c *Core) {
	if spec.Name == "" {
		c.warn("skipped a host without a name")
		return
	}
	h := c.hostNamed(spec.Name)
	if h.lease != nil {
		c.noteJoin(h, spec)
	}
	c.setHost(h, spec)
}

func (c *Core) setHost(h *host, spec Host) {
	clear(h.configured)
	c.resolve(&h.supply, &h.configured, spec.Values)
	spec.Values, spec.Slots = nil, max(spec.Slots, 0)

	h.window.release()
	h.window = c.watchWindow(spec.DispatchWindow)
	var err error
	if h.thresholds, err = c.bindThresholds(spec.Thresholds); err != nil {
		c.warn("host %s: skipped a %v", spec.Name, err)
	}
	if err := spec.Devices.Check(); err != nil {
		c.warn("host %s: skipped its devices: %v", spec.Name, err)
		spec.Devices = nil
	}
	h.spec, h.slots, h.removed = spec, spec.Slots, false
	c.review = c.review || spec.Locked
	c.redescribe(h)
}

func (r RemoveHost) applyTo(c *Core) {
	h := c.knownHost(r.Name)
	if h == nil {
		c.warn("skipped the removal of the unknown host %q", r.Name)
		return
	}
	h.window.release()
	h.configured, h.reported, h.measured = nil, nil, nil
	h.spec, h.slots, h.window, h.thresholds, h.removed = Host{}, 0, nil, nil, true
	c.redescribe(h)
	if h.isProspect() {
		c.expect(h)
	}
}

// redescribe follows a change of what the host is.
func (c *Core) redescribe(h *host) {
	if !h.removed {
		slots := resmgr.Int(int64(h.slots))
		c.resolve(&h.supply, &h.configured, []resmgr.NameValue{
			{Name: "hname", Value: resmgr.String(h.name)}, {Name: "slots", Value: slots}, {Name: "maxslots", Value: slots},
		})
	}
	c.hostVersion++
	h.version = c.hostVersion
	h.measureRoom(&c.resources)
	c.listDevices(h)
	c.reassess(h)
}

// reassess follows a change of the host's load or status.
func (c *Core) reassess(h *host) {
	h.accepting = !h.removed && !h.spec.Down && h.isOpen() && !h.isLeaving() && c.pastSched(h, h.thresholds) == nil
	c.acceptingHosts.put(h.id, h.accepting)
	c.loadVersion++
	c.touch(h)
}

// isOpen reports whether neither an admin, a fault nor its window has closed the host.
func (h *host) isOpen() bool {
	return !h.spec.Closed && !h.spec.Locked && h.spec.Fault == "" && h.window.isOpen()
}

// pastSched returns a threshold that keeps jobs from starting or resuming on h, or nil.
func (r *resources) pastSched(h *host, thresholds []threshold) *threshold {
	for i := range thresholds {
		t := &thresholds[i]
		if d, load := &r.definitions[t.index], h.value(t.index); d.Exceeds(load, t.Sched) || d.Exceeds(load, t.Stop) {
			return t
		}
	}
	return nil
}

// pastStop returns a threshold that suspends jobs on h, or nil.
func (r *resources) pastStop(h *host, thresholds []threshold) *threshold {
	for i := range thresholds {
		if t := &thresholds[i]; r.definitions[t.index].Exceeds(h.value(t.index), t.Stop) {
			return t
		}
	}
	return nil
}

func (c *Core) describeHost(h *host) Host {
	spec := h.spec
	spec.Values = c.catalog.Collect(h.configured)
	return spec
}
