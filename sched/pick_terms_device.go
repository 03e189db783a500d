package sched

import (
	"cmp"
	"slices"
)

// A job has one set of GPUs and one of CPUs on a host. So terms share a host only if they ask alike of its devices,
// and those are named once the terms are joined.

// gpuNeed returns the option's need of GPUs, or nil.
func (o *option) gpuNeed() *need {
	if i := slices.IndexFunc(o.hostNeeds, func(n need) bool { return n.gpus != nil }); i >= 0 {
		return &o.hostNeeds[i]
	}
	return nil
}

func asksAlike(a, b *option) bool {
	gpusA, gpusB := a.gpuNeed(), b.gpuNeed()
	return (gpusA == nil || gpusB == nil || gpusA.gpus.GPUSettings == gpusB.gpus.GPUSettings) &&
		(a.cpus == b.cpus || a.cpus != nil && b.cpus != nil && *a.cpus == *b.cpus)
}

// roomForDevices cuts a term's room on a site to what the devices allow beside the other terms there.
func (s *termSearch) roomForDevices(t *searchTerm, at *site, room int) int {
	taken := 0
	for _, other := range s.terms {
		if at.taken[other.index] > 0 && !asksAlike(t.option, other.option) {
			return 0
		}
		taken += at.taken[other.index]
	}
	if t.cpus == nil {
		return room
	}
	return min(room, t.cpus.slotsOn(at.host, s.held(at.host))-taken)
}

// withDevices names the devices of the seated terms, whose joined holding is h. It reports false if those very
// devices would delay a reserved job.
func (s *termSearch) withDevices(h holding) (holding, bool) {
	var dealt [][]seat
	for _, t := range s.terms {
		dealt = append(dealt, t.seats)
	}
	named := s.whole.withTermDevices(h, dealt, s.held)
	if !s.hasReservations() {
		return named, true
	}
	countUnnamed := func(sign int) {
		for _, r := range s.filling.reservations {
			r.projection.add(&h, sign)
		}
	}
	countUnnamed(-1)
	defer countUnnamed(+1)
	return named, s.withSpared(named, func() bool { return true })
}

// withTermDevices returns a joined holding with its devices. dealt has the seats of each of the option's parts.
func (o *option) withTermDevices(h holding, dealt [][]seat, held func(*host) *account) holding {
	h.charges = slices.Clone(h.charges)
	for _, s := range h.seats {
		gpus, cpus := o.devicesOn(s.host, dealt)
		if gpus != nil && s.host.picksGPUs() {
			if i := slices.IndexFunc(h.charges, func(ch charge) bool { return ch.host == s.host && ch.column == gpus.column }); i >= 0 {
				s.host.nameGPUs(&h.charges[i], gpus.gpus, held(s.host))
			}
		}
		if cpus != nil {
			h.charges = cpus.appendCharge(h.charges, s, held(s.host))
		}
	}
	return h
}

// devicesOn returns what the first of the parts that are seated on a host ask of its GPUs and of its CPUs.
func (o *option) devicesOn(h *host, dealt [][]seat) (gpus *need, cpus *cpuNeed) {
	for i, seats := range dealt {
		if part := o.parts()[i]; part.takesDevices && slices.ContainsFunc(seats, func(s seat) bool { return s.host == h }) {
			gpus, cpus = cmp.Or(gpus, part.gpuNeed()), cmp.Or(cpus, part.cpus)
		}
	}
	return gpus, cpus
}
