package sched

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/resreq"
)

// cpuNeed is the CPUs that each slot of a job is bound to.
type cpuNeed struct {
	resreq.Affinity
	// bySite means that the job did not ask. It then shares CPUs on a host that has more slots than those.
	bySite bool
}

// topology is a host's CPUs, as the units that a job can ask for. A unit is a core's threads, or one thread.
type topology struct {
	// cores and threads are by NUMA node.
	cores, threads [][]unit
	cpus           int
}

type unit struct {
	cpus []cpu
	// core has the threads of the unit's core.
	core []cpu
}

type cpu struct{ id, place int }

func (c *Core) cpuNeedOf(s *shape, r *resreq.Requirement) *cpuNeed {
	switch asked := r.Affinity(); {
	case asked.Count > 0:
		return &cpuNeed{Affinity: asked}
	case c.config.BindCPUs && !s.exclusive:
		return &cpuNeed{Affinity: resreq.Affinity{Count: 1}, bySite: true}
	}
	return nil
}

func (h *host) namesCPUs() bool { return h.spec.Devices != nil && len(h.spec.Devices.CPUs) > 0 }

func (h *host) topology() *topology {
	d := h.ownDevices()
	if d.topology != nil {
		return d.topology
	}
	t := &topology{}
	for _, node := range h.spec.Devices.CPUs {
		var cores, threads []unit
		for text := range strings.FieldsSeq(node) {
			var core []cpu
			for word := range strings.SplitSeq(text, ",") {
				id, _ := strconv.Atoi(word) // Devices.Check has passed it
				core = append(core, cpu{id, d.placeOf(deviceKey{true, strconv.Itoa(id)})})
			}
			cores = append(cores, unit{core, core})
			for i := range core {
				threads = append(threads, unit{core[i : i+1], core})
			}
		}
		t.cores, t.threads, t.cpus = append(t.cores, cores), append(t.threads, threads), t.cpus+len(threads)
	}
	d.topology = t
	return t
}

func (n *cpuNeed) unitsOf(t *topology) [][]unit {
	if n.Cores {
		return t.cores
	}
	return t.threads
}

func (n *cpuNeed) sharesOn(h *host) bool { return n.bySite && h.slots > h.topology().cpus }

func areFree(cpus []cpu, held *account, shared bool) bool {
	return !slices.ContainsFunc(cpus, func(c cpu) bool { return held.load(c.place).spare(shared) < resmgr.One })
}

// slotsOn returns the slots that the host has CPUs for. One whose topology is not known binds nothing.
func (n *cpuNeed) slotsOn(h *host, held *account) int {
	if !h.namesCPUs() {
		return math.MaxInt
	}
	t, shared, free := h.topology(), n.sharesOn(h), 0
	for _, node := range n.unitsOf(t) {
		for i := range node {
			if areFree(node[i].cpus, held, shared) {
				free++
			}
		}
	}
	if shared && free == t.cpus {
		return math.MaxInt
	}
	return free / n.Count
}

// appendCharge adds the seat's CPUs, unless the need is nil or the host has too few.
func (n *cpuNeed) appendCharge(charges []charge, s seat, held *account) []charge {
	h := s.host
	if n == nil || !h.namesCPUs() || n.slotsOn(h, held) < s.slots {
		return charges
	}
	shared := n.sharesOn(h)
	var units []unit
	if nodes := n.freeUnits(h, held, shared); shared {
		units = leastShared(slices.Concat(nodes...), s.slots, held)
	} else {
		units = pack(nodes, s.slots*n.Count, n.Count)
	}
	var ids []int
	for _, u := range units {
		for _, c := range u.cpus {
			ids = append(ids, c.id)
		}
	}
	slices.Sort(ids)
	words := make([]string, len(ids))
	for i, id := range ids {
		words[i] = strconv.Itoa(id)
	}
	ch := charge{host: h, column: cpuColumn, amount: resmgr.Amount(len(ids)) * resmgr.One}
	bindDevices(&ch, Charge{Devices: strings.Join(words, ","), Shared: shared})
	return append(charges, ch)
}

// freeUnits lists those of each node. What a victim waits for comes last, and the threads of a core that is partly
// taken come first, which leaves whole cores for others.
func (n *cpuNeed) freeUnits(h *host, held *account, shared bool) (nodes [][]unit) {
	isLent := func(u unit) bool {
		return slices.ContainsFunc(u.cpus, func(c cpu) bool { return h.devices.isLent(c.place, held) })
	}
	for _, node := range n.unitsOf(h.topology()) {
		free := slices.DeleteFunc(slices.Clone(node), func(u unit) bool { return !areFree(u.cpus, held, shared) })
		slices.SortStableFunc(free, func(a, b unit) int {
			return cmp.Or(compareBools(isLent(a), isLent(b)), compareBools(areFree(a.core, held, shared), areFree(b.core, held, shared)))
		})
		nodes = append(nodes, free)
	}
	return nodes
}

func leastShared(threads []unit, count int, held *account) []unit {
	slices.SortStableFunc(threads, func(a, b unit) int { return held.load(a.cpus[0].place).sharers - held.load(b.cpus[0].place).sharers })
	return threads[:min(count, len(threads))]
}

// pack takes count units from the fullest node that has them all. If none has, it first empties the node that has
// the most, by whole slots while it can.
func pack(nodes [][]unit, count, perSlot int) (taken []unit) {
	for len(taken) < count {
		left := count - len(taken)
		slices.SortStableFunc(nodes, func(a, b []unit) int { return len(b) - len(a) })
		best := 0
		for i, node := range nodes {
			if len(node) >= left && len(node) < len(nodes[best]) {
				best = i
			}
		}
		take := min(left, len(nodes[best]))
		if take < left && take >= perSlot {
			take -= take % perSlot
		}
		taken, nodes[best] = append(taken, nodes[best][:take]...), nodes[best][take:]
	}
	return taken
}
