package sched

import (
	"cmp"
	"slices"
	"strings"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/resreq"
)

// gpuNeed is what a need of gpu asks beside its amount.
type gpuNeed struct {
	resreq.GPUSettings
	shared bool
	census *gpuCensus
	// suited caches the verdict on each known kind, as of a version of the census.
	suited  map[gpuKind]bool
	isKnown bool
	version uint64
}

// bindDevices makes an option take devices by name, on the hosts that name theirs.
func (c *Core) bindDevices(o *option, r *resreq.Requirement) {
	o.cpus = c.cpuNeedOf(o.shape, r)
	o.takesDevices = o.cpus != nil
	for i := range o.hostNeeds {
		if n := &o.hostNeeds[i]; n.column == c.gpuColumn {
			n.gpus, o.takesDevices = &gpuNeed{GPUSettings: r.GPU, shared: r.GPU.Shared(), census: c.census}, true
			if n.gpus.shared {
				n.floor = 0
			}
		}
	}
}

func (n *gpuNeed) isPicky() bool { return n.Model != "" || n.Memory > 0 }

// suits lets a GPU of unknown model stand in only if the cluster has none that is known to suit.
func (n *gpuNeed) suits(kind gpuKind) bool {
	if !n.isPicky() {
		return true
	}
	if n.suited == nil || n.version != n.census.version {
		n.suited, n.isKnown, n.version = map[gpuKind]bool{}, false, n.census.version
		for known := range n.census.kinds {
			n.suited[known] = n.Suits(known)
			n.isKnown = n.isKnown || n.suited[known]
		}
	}
	if kind.Model == "" {
		return !n.isKnown
	}
	return n.suited[kind]
}

// suitsPoolOf reports whether a plan can expect a prospect to have GPUs that suit, since a host of its pool has.
func (n *gpuNeed) suitsPoolOf(h *host) bool {
	if !h.isProspect() || h.lease.pool.sample == nil {
		return false
	}
	return slices.ContainsFunc(h.lease.pool.sample.devices.gpus, func(g gpu) bool { return n.suits(g.kind()) })
}

// spareOf returns the part of a GPU that the need can have.
func (n *gpuNeed) spareOf(g *gpu, held *account) resmgr.Amount {
	load := held.load(g.place)
	if !n.suits(g.kind()) || g.Memory > 0 && load.memory+n.Memory > g.Memory {
		return 0
	}
	return load.spare(n.shared)
}

// picksGPUs reports whether the core chooses the GPUs of the host's next job. It cannot while the worker has chosen
// those of another, as it does not know which they are.
func (h *host) picksGPUs() bool { return h.namesGPUs && h.devices.unnamed == 0 }

// available is the most of a need that the host can give.
func (h *host) available(n *need, held *account, when outlook) resmgr.Amount {
	amount := h.supply.available(n, held, when)
	if n.gpus != nil {
		return h.availableGPUs(n.gpus, amount, held, when)
	}
	return amount
}

// availableGPUs counts the GPUs that the need can have whole. If there is none, it is the largest part of one.
func (h *host) availableGPUs(n *gpuNeed, amount resmgr.Amount, held *account, when outlook) resmgr.Amount {
	switch {
	case !h.namesGPUs && !n.suits(gpuKind{}) && !n.suitsPoolOf(h):
		return 0
	case !h.namesGPUs:
		return amount
	case when != atBest && !h.picksGPUs():
		if slices.ContainsFunc(h.devices.gpus, func(g gpu) bool { return !n.suits(g.kind()) }) {
			return 0
		}
		return amount
	}
	var whole, part resmgr.Amount
	for i := range h.devices.gpus {
		if spare := n.spareOf(&h.devices.gpus[i], held); spare == resmgr.One {
			whole += spare
		} else {
			part = max(part, spare)
		}
	}
	if n.shared {
		return whole
	}
	return min(amount, cmp.Or(whole, part))
}

// nameGPUs chooses the GPUs of a charge, and reports whether there are enough. Fractions are packed, jobs that share
// are spread, and a GPU that a victim waits for is taken last.
func (h *host) nameGPUs(ch *charge, n *gpuNeed, held *account) bool {
	d, count := h.devices, wholeDevices(ch.amount)
	var free []int
	for i := range d.gpus {
		if n.spareOf(&d.gpus[i], held) >= min(ch.amount, resmgr.One) {
			free = append(free, i)
		}
	}
	if len(free) < count {
		return false
	}
	slices.SortStableFunc(free, func(i, k int) int {
		a, b := d.gpus[i].place, d.gpus[k].place
		return cmp.Or(compareBools(d.isLent(a, held), d.isLent(b, held)),
			cmp.Compare(held.load(b).part, held.load(a).part), cmp.Compare(held.load(a).sharers, held.load(b).sharers))
	})
	var ids []string
	for _, i := range slices.Sorted(slices.Values(free[:count])) {
		ids = append(ids, d.gpus[i].ID)
	}
	bindDevices(ch, Charge{Devices: strings.Join(ids, ","), Shared: n.shared, DeviceMemory: n.Memory})
	return true
}

// isLent reports whether a victim has yielded some of a device.
func (d *hostDevices) isLent(place int, held *account) bool {
	granted, load := d.granted.load(place), held.load(place)
	return granted.part > load.part || granted.sharers > load.sharers
}

// withDevices completes the charges, from first on, of a seat for which capacity has found room.
func (o *option) withDevices(charges []charge, first int, s seat) []charge {
	h := s.host
	for i := first; i < len(charges); i++ {
		if n := o.needOf(charges[i].column); n.gpus != nil && h.picksGPUs() {
			h.nameGPUs(&charges[i], n.gpus, &h.trial)
		}
	}
	return o.cpus.appendCharge(charges, s, &h.trial)
}

// wouldClash reports whether a job runs on a GPU that a suspended one keeps. That comes about if GPUs cease to be
// preemptable while one is lent.
func (p *Pass) wouldClash(t *task) bool {
	for i := range t.holding.charges {
		ch := &t.holding.charges[i]
		if !ch.isOverfilled() {
			continue
		}
		for other := range p.core.allTasks {
			// The pass alters a task by suspending it or by resuming it.
			if runs := (other.suspended == "") != p.altered[other]; runs && other.granted.holdsDeviceOf(ch) {
				return true
			}
		}
	}
	return false
}

func (ch *charge) isOverfilled() bool {
	return ch.devices != nil && slices.ContainsFunc(ch.devices.places, func(place int) bool {
		load := ch.host.kept.load(place)
		return load.part > resmgr.One || load.part > 0 && load.sharers > 0
	})
}
