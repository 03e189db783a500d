package sched

import "slices"

// stateSlotsByTerm spreads each term of a compound option evenly over those of the hosts that it selects. It returns
// the hosts as they are if any states its slots, is named twice or suits no term, or if a term has none.
func (c *Core) stateSlotsByTerm(o *option, hosts []Placement) []Placement {
	o.shape.domain.update(c)
	var named []*host
	for _, place := range hosts {
		h := c.knownHost(place.Host)
		if h == nil || place.Slots != 0 || slices.Contains(named, h) || !o.shape.domain.members.has(h.id) {
			return hosts
		}
		named = append(named, h)
	}
	var all holding
	for i, term := range o.compound.terms {
		slots := o.compound.slotsOf(i, o.shape.minSlots)
		own := slices.DeleteFunc(slices.Clone(named), func(h *host) bool { return !term.shape.domain.members.has(h.id) })
		if slots > 0 && len(own) == 0 {
			return hosts
		}
		for k, h := range own[:min(len(own), slots)] {
			all.seats = append(all.seats, seat{h, (slots + len(own) - 1 - k) / len(own)})
		}
	}
	all = all.joined()
	return c.allocationOf(&all).Hosts
}
