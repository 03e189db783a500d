package sched

import (
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/resmgr"
)

const (
	// gpuResource is in the charges of GPUs, whatever the catalogue calls them.
	gpuResource = "gpu"
	// cpuResource is in the charges of CPUs. No site can have a resource of that name.
	cpuResource = "cpu"
	// cpuColumn is in no account's amounts: CPUs are counted only one by one.
	cpuColumn = -3
)

// deviceSet is the devices that a charge names, all on its host.
type deviceSet struct {
	ids    string
	places []int
	shared bool
	// memory is reserved on each.
	memory resmgr.Amount
}

// deviceLoad is what is held of one device.
type deviceLoad struct {
	// part sums the charges that are not shared: One for a whole device, or fractions.
	part    resmgr.Amount
	sharers int
	memory  resmgr.Amount
}

// hostDevices is made when a host's devices are first needed.
type hostDevices struct {
	// places gives each device that the host has had, or that a charge has named, its place in the accounts.
	places map[deviceKey]int
	gpus   []gpu
	// topology is nil until a job is to be bound here.
	topology *topology
	// granted has the devices of all tasks, also those that victims have yielded.
	granted account
	// unnamed counts the tasks with GPUs that their worker has picked.
	unnamed int
}

type deviceKey struct {
	cpu bool
	id  string
}

type gpu struct {
	resmgr.GPU
	place int
}

// gpuKind is a GPU without its id and UUID.
type gpuKind = resmgr.GPU

func (g *gpu) kind() gpuKind { return gpuKind{Model: g.Model, Memory: g.Memory} }

// gpuCensus counts the cluster's GPUs of known model. Its version changes when a kind comes or goes.
type gpuCensus struct {
	kinds   map[gpuKind]int
	version uint64
}

func (n *gpuCensus) count(gpus []gpu, sign int) {
	for i := range gpus {
		kind := gpus[i].kind()
		if kind.Model == "" {
			continue
		}
		n.kinds[kind] += sign
		if left := n.kinds[kind]; left == 0 || left == sign {
			n.version++
		}
		if n.kinds[kind] == 0 {
			delete(n.kinds, kind)
		}
	}
}

func (h *host) ownDevices() *hostDevices {
	if h.devices == nil {
		h.devices = &hostDevices{places: map[deviceKey]int{}}
	}
	return h.devices
}

func (d *hostDevices) placeOf(key deviceKey) int {
	place, known := d.places[key]
	if !known {
		place = len(d.places)
		d.places[key] = place
	}
	return place
}

// gpuTotal is absent on a host that has no GPUs, or only reports how many are free.
func (r *resources) gpuTotal(h *host) resmgr.Value {
	if r.gpuColumn < 0 {
		return resmgr.Value{}
	}
	return h.total(&r.consumables[r.gpuColumn])
}

// listDevices follows a change of what the host is.
func (c *Core) listDevices(h *host) {
	total := c.gpuTotal(h)
	h.namesGPUs = h.spec.Devices != nil && total.IsSet()
	if !h.namesGPUs && h.devices == nil {
		return
	}
	d, version := h.ownDevices(), c.census.version
	old := d.gpus
	d.gpus, d.topology = nil, nil
	for _, next := range gpusOf(h.spec.Devices, wholeDevices(total.Amount)) {
		d.gpus = append(d.gpus, gpu{next, d.placeOf(deviceKey{id: next.ID})})
	}
	c.census.count(d.gpus, +1)
	c.census.count(old, -1)
	if c.census.version != version { // GPUs of unknown model may now suit other jobs
		for _, other := range c.hosts {
			c.touch(other)
		}
	}
}

// gpusOf returns the first of a host's GPUs.
func gpusOf(d *resmgr.Devices, count int) (gpus []resmgr.GPU) {
	switch {
	case d == nil || count <= 0:
		return nil
	case d.ListsGPUs:
		return d.GPUs[:min(count, len(d.GPUs))]
	}
	for i := range min(count, resmgr.MaxDevices) {
		gpus = append(gpus, resmgr.GPU{ID: strconv.Itoa(i)})
	}
	return gpus
}

func wholeDevices(amount resmgr.Amount) int { return int((amount + resmgr.One - 1) / resmgr.One) }

func (a *account) load(place int) deviceLoad {
	if place < len(a.devices) {
		return a.devices[place]
	}
	return deviceLoad{}
}

// charge adds a charge to its supply's account, or with a sign of -1 takes it off.
func (a *account) charge(ch *charge, sign int) {
	if ch.devices != nil {
		a.chargeDevices(ch, sign)
		return
	}
	a.amounts[ch.column] += resmgr.Amount(sign) * ch.amount
}

// chargeDevices counts a shared GPU in the amounts once, however many jobs have it.
func (a *account) chargeDevices(ch *charge, sign int) {
	set, amount := ch.devices, resmgr.Amount(sign)*ch.amount
	if set.shared {
		amount = 0
	}
	for _, place := range set.places {
		if missing := place + 1 - len(a.devices); missing > 0 {
			a.devices = append(a.devices, make([]deviceLoad, missing)...)
		}
		load := &a.devices[place]
		amount -= load.sharedAmount()
		if set.shared {
			load.sharers += sign
		} else {
			load.part += resmgr.Amount(sign) * min(ch.amount, resmgr.One)
		}
		load.memory += resmgr.Amount(sign) * set.memory
		amount += load.sharedAmount()
	}
	if ch.column != cpuColumn && a.amounts != nil {
		a.amounts[ch.column] += amount
	}
}

func (l deviceLoad) sharedAmount() resmgr.Amount {
	if l.sharers > 0 {
		return resmgr.One
	}
	return 0
}

// spare is the part of the device that one more job can have.
func (l deviceLoad) spare(shared bool) resmgr.Amount {
	if shared && l.part > 0 || !shared && l.sharers > 0 {
		return 0
	}
	return max(0, resmgr.One-l.part)
}

func (a *account) hasDevicesOf(b *account) bool {
	for place := range max(len(a.devices), len(b.devices)) {
		if a.load(place) != b.load(place) {
			return false
		}
	}
	return true
}

// trackDevices keeps what a host knows of its devices beside its accounts.
func (c *Core) trackDevices(t *task, sign int) {
	for i := range t.granted.charges {
		switch ch := &t.granted.charges[i]; {
		case ch.devices != nil:
			ch.host.devices.granted.chargeDevices(ch, sign)
		case ch.column == c.gpuColumn:
			ch.host.ownDevices().unnamed += sign
			if ch.host.namesGPUs {
				c.loadVersion++
				c.touch(ch.host)
			}
		}
	}
}

// bindDevices gives a charge the devices that it names. They are held to the end, so it never lapses.
func bindDevices(ch *charge, given Charge) {
	set := &deviceSet{ids: given.Devices, shared: given.Shared, memory: given.DeviceMemory}
	for id := range strings.SplitSeq(given.Devices, ",") {
		set.places = append(set.places, ch.host.ownDevices().placeOf(deviceKey{ch.column == cpuColumn, id}))
	}
	ch.devices, ch.lapse, ch.decay = set, 0, false
}

// columnOfCharge reports false if the charge's resource is gone.
func (r *resources) columnOfCharge(given *Charge) (column int, ok bool) {
	if given.Devices != "" && given.Resource == cpuResource {
		return cpuColumn, true
	}
	if given.Resource == gpuResource && r.gpuColumn >= 0 {
		return r.gpuColumn, true
	}
	column = r.columnOf(given.Resource)
	return column, column >= 0
}

func (r *resources) resourceIn(column int) string {
	switch column {
	case cpuColumn:
		return cpuResource
	case r.gpuColumn:
		return gpuResource
	}
	return r.consumables[column].Name
}

// yields reports whether a preempted job gives the charge up. CPUs go with the slots.
func (r *resources) yields(ch *charge) bool {
	return ch.column == cpuColumn || r.consumables[ch.column].Preemptable
}

// fitsBeside reports whether a suspended job can have its charge back.
func (ch *charge) fitsBeside(held *account) bool {
	set := ch.devices
	if set != nil && slices.ContainsFunc(set.places, func(place int) bool { return !ch.fitsDevice(place, held.load(place)) }) {
		return false
	}
	return !ch.isCounted() || ch.amount <= 0 || held.amounts[ch.column]+ch.amount <= ch.supply().room[ch.column]
}

// isCounted reports whether the charge adds its own amount to an account.
func (ch *charge) isCounted() bool {
	return ch.devices == nil || !ch.devices.shared && ch.column != cpuColumn
}

func (ch *charge) fitsDevice(place int, load deviceLoad) bool {
	tooSmall := func(g gpu) bool { return g.place == place && g.Memory > 0 && load.memory+ch.devices.memory > g.Memory }
	return load.spare(ch.devices.shared) >= min(ch.amount, resmgr.One) &&
		(load.memory == 0 || !slices.ContainsFunc(ch.host.devices.gpus, tooSmall))
}

// sharesDevice reports whether two charges name one same device.
func (ch *charge) sharesDevice(other *charge) bool {
	return ch.devices != nil && other.devices != nil && ch.host == other.host &&
		slices.ContainsFunc(ch.devices.places, func(place int) bool { return slices.Contains(other.devices.places, place) })
}
