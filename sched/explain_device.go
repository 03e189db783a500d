package sched

import (
	"fmt"
	"slices"
	"strings"

	"github.com/myxce/xce/resmgr"
)

// describe completes an amount of GPUs, as in "2 of model A100". It is empty for a need that is not picky.
func (n *gpuNeed) describe(c *Core) (text string) {
	if n != nil && n.Model != "" {
		text = " of model " + n.Model
	}
	if n != nil && n.Memory > 0 {
		text += " with " + c.amount("mem", n.Memory)
	}
	return text
}

// describe returns text such as "2 cores for each slot".
func (n *cpuNeed) describe() string {
	if n.Cores {
		return counted(n.Count, "core") + " for each slot"
	}
	return counted(n.Count, "thread") + " for each slot"
}

// describeGPUShortfall is for a host on which the amounts do not tell the whole story. It is empty for any other.
func (c *Core) describeGPUShortfall(n *need, h *host, has resmgr.Amount) string {
	if n.gpus == nil || has == h.supply.available(n, &h.trial, present) {
		return ""
	}
	return fmt.Sprintf(", at best %s%s free on %s", has, n.gpus.describe(c), h.name)
}

// summarizeNoGPUs is empty unless a picky need is more than any host could meet.
func (c *Core) summarizeNoGPUs(o *option, n *need) string {
	if n.gpus == nil || !n.gpus.isPicky() {
		return ""
	}
	s, most := o.shape, resmgr.Amount(0)
	for _, h := range c.hosts {
		if s.domain.members.has(h.id) || s.domain.outdated.has(h.id) {
			most = max(most, h.available(n, c.emptyAccount(), atBest))
		}
	}
	if most >= n.total(min(s.demand(s.minSlots).unit, s.minSlots), 1) {
		return ""
	}
	return fmt.Sprintf("no host can ever supply %s of gpu%s: the most that one has is %s", c.describeNeed(o, n), n.gpus.describe(c), most)
}

// describeDevices lists the devices of a holding's first hosts, as in "GPU 0,1 on h1".
func (c *Core) describeDevices(h *holding, shown int) (parts []string) {
	for i := range h.charges {
		if ch := &h.charges[i]; ch.devices != nil && len(parts) < shown {
			parts = append(parts, fmt.Sprintf("%s %s on %s", strings.ToUpper(c.resourceIn(ch.column)), ch.devices.ids, ch.host.name))
		}
	}
	return parts
}

// hasCPUs reports whether h is bound to CPUs on a host that passes.
func (h *holding) hasCPUs(passes func(*host) bool) bool {
	return slices.ContainsFunc(h.charges, func(ch charge) bool { return ch.column == cpuColumn && passes(ch.host) })
}

// holdsDeviceOf reports whether h has a device that a charge names.
func (h *holding) holdsDeviceOf(wanted *charge) bool {
	return slices.ContainsFunc(h.charges, func(ch charge) bool { return ch.sharesDevice(wanted) })
}

// deviceWarnings names what a shape asks for that some of its hosts cannot honour.
func (c *Core) deviceWarnings(s *shape) (warnings []string) {
	for _, o := range s.options {
		for _, part := range o.parts() {
			warnings = append(warnings, c.warningsOfPart(part)...)
		}
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}

func (c *Core) warningsOfPart(o *option) (warnings []string) {
	if !o.takesDevices {
		return nil
	}
	o.shape.domain.update(c)
	some := func(is func(*host) bool) bool {
		return slices.ContainsFunc(c.hosts, func(h *host) bool { return o.shape.domain.members.has(h.id) && is(h) })
	}
	// A prospect names its devices once it has joined.
	if o.cpus != nil && !o.cpus.bySite && some(func(h *host) bool { return !h.namesCPUs() && !h.isProspect() }) {
		warnings = append(warnings, "affinity[] is ignored on hosts whose CPUs are not known")
	}
	n := o.gpuNeed()
	if n == nil {
		return warnings
	}
	hasUnknownGPUs := func(h *host) bool {
		return h.has(n.consumable) && (!h.namesGPUs || slices.ContainsFunc(h.devices.gpus, func(g gpu) bool { return g.Model == "" }))
	}
	if n.gpus.isPicky() && n.gpus.suits(gpuKind{}) && some(hasUnknownGPUs) {
		warnings = append(warnings, "ignoring gmodel and gmem on GPUs of unknown model, as no others suit the job")
	}
	if n.gpus.shared && some(func(h *host) bool { return h.has(n.consumable) && !h.namesGPUs && !h.isProspect() }) {
		warnings = append(warnings, "ignoring mode=shared on hosts whose GPUs are not known one by one")
	}
	return warnings
}
