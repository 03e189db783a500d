package sched

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/resmgr"
)

// DeviceUse is one of a host's GPUs or CPUs, and who has it.
type DeviceUse struct {
	// Resource is "gpu" or "cpu", as in a Charge.
	Resource string
	// ID, UUID, Model and Memory are as in resmgr.GPU. ReservedMemory is what the jobs have asked for of that.
	ID, UUID, Model        string
	Memory, ReservedMemory resmgr.Amount
	// Shared means that its jobs have asked to share it.
	Shared bool
	// Running and Suspended are in order of id. A job that has lent the device to its preemptor is among the latter.
	Running, Suspended []JobRef
}

// deviceUses lists the host's GPUs, and then the CPUs that jobs are bound to.
func (c *Core) deviceUses(h *host, jobs []JobRef) (uses []DeviceUse) {
	if h.devices == nil {
		return nil
	}
	byPlace := map[int]*DeviceUse{}
	for _, g := range h.devices.gpus {
		byPlace[g.place] = &DeviceUse{Resource: gpuResource, ID: g.ID, UUID: g.UUID, Model: g.Model, Memory: g.Memory}
	}
	var cpus []cpu
	for _, ref := range jobs {
		j, position, _ := c.findLive(ref)
		t := j.task(position)
		for _, ch := range t.granted.charges {
			if ch.devices == nil || ch.host != h {
				continue
			}
			for i, word := range strings.Split(ch.devices.ids, ",") {
				place := ch.devices.places[i]
				if byPlace[place] == nil && ch.column == cpuColumn {
					id, _ := strconv.Atoi(word) // it only orders the list
					byPlace[place], cpus = &DeviceUse{Resource: cpuResource, ID: word}, append(cpus, cpu{id, place})
				}
				byPlace[place].add(t)
			}
		}
	}
	add := func(place int) {
		use, load := *byPlace[place], h.kept.load(place)
		use.ReservedMemory, use.Shared = load.memory, load.sharers > 0
		uses = append(uses, use)
	}
	for _, g := range h.devices.gpus {
		add(g.place)
	}
	slices.SortFunc(cpus, func(a, b cpu) int { return a.id - b.id })
	for _, c := range cpus {
		add(c.place)
	}
	return uses
}

// add does nothing for a GPU that the host has lost.
func (u *DeviceUse) add(t *task) {
	switch {
	case u == nil:
	case t.suspended == "":
		u.Running = append(u.Running, t.ref)
	default:
		u.Suspended = append(u.Suspended, t.ref)
	}
}

// forceDevices is withTermDevices for a job that an admin starts. GPUs are the one thing that a host cannot
// overcommit, and it gets none that a victim waits for. Where CPUs are too few, it is not bound.
func (c *Core) forceDevices(o *option, h holding, dealt [][]seat) (holding, error) {
	h = o.withTermDevices(h, dealt, func(on *host) *account { return &on.ownDevices().granted })
	for i := range h.charges {
		ch := &h.charges[i]
		if ch.column != c.gpuColumn {
			continue
		}
		n, _ := o.devicesOn(ch.host, dealt)
		if ch.host.available(n, &ch.host.kept, present) < ch.amount || ch.host.picksGPUs() && ch.devices == nil {
			return h, fmt.Errorf("host %s has too few free GPUs that suit the job, and it cannot take another's", ch.host.name)
		}
	}
	return h, nil
}
