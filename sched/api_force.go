package sched

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// ForceAllocation returns what a waiting job would hold on the given hosts, whatever they have left and whatever its
// request or its queue say of hosts. It changes nothing: to start the job, send a Running that is Forced.
// It fails if they have too few GPUs.
//
// Each host gets its Slots. The rest of the job's go to those that state none: first where slots are free, and then evenly.
func (c *Core) ForceAllocation(ref JobRef, hosts []Placement) (Allocation, error) {
	j, position, err := c.findLive(ref)
	switch {
	case err != nil:
		return Allocation{}, err
	case !j.state(position).waits():
		return Allocation{}, errors.New("the job is not waiting")
	}
	return c.forcedAllocation(j.class, hosts)
}

// CheckForce returns the error that ForceAllocation would if a job were waiting, as one that has ended is not.
func (c *Core) CheckForce(spec Job, hosts []Placement) error {
	_, err := c.forcedAllocation(c.classOf(&spec), hosts)
	return err
}

func (c *Core) forcedAllocation(cl *class, hosts []Placement) (Allocation, error) {
	if cl.shape.fault != nil {
		return Allocation{}, cl.shape.fault
	}
	o := c.forcedOption(cl, hosts)
	seats, err := c.forcedSeats(o.shape, hosts)
	if err != nil {
		return Allocation{}, err
	}
	h := holding{seats: seats}
	parts, dealt := o.parts(), o.dealSeats(seats)
	for i, own := range dealt {
		if h.charges, err = parts[i].appendForcedCharges(h.charges, own); err != nil {
			return Allocation{}, err
		}
	}
	if h, err = c.forceDevices(o, h.joined(), dealt); err != nil {
		return Allocation{}, err
	}
	return c.allocationOf(&h), nil
}

// forcedOption prefers, of alternatives in braces, the first that allows the slots and suits the first host.
func (c *Core) forcedOption(cl *class, hosts []Placement) *option {
	likeliest := c.likeliestOption(cl)
	if !cl.shape.hasAlternatives() {
		return likeliest
	}
	var allowed *option
	for _, o := range cl.shape.after(afterAnyDelay).options {
		seats, err := c.forcedSeats(o.shape, hosts)
		if err != nil {
			continue
		}
		o.shape.domain.update(c)
		if c.suits(o.parts()[0], seats[0].host, atBest) {
			return o
		}
		allowed = cmp.Or(allowed, o)
	}
	return cmp.Or(allowed, likeliest)
}

// dealSeats gives each of the option's parts its slots, in the order of the seats. A last part may get none, and is left out.
func (o *option) dealSeats(seats []seat) (dealt [][]seat) {
	if o.compound == nil {
		return [][]seat{seats}
	}
	slots, left := (&holding{seats: seats}).slots(), 0
	for _, s := range seats {
		for s.slots > 0 {
			if left == 0 {
				left = o.compound.slotsOf(len(dealt), slots)
				dealt = append(dealt, nil)
			}
			taken := min(left, s.slots)
			dealt[len(dealt)-1] = append(dealt[len(dealt)-1], seat{s.host, taken})
			left, s.slots = left-taken, s.slots-taken
		}
	}
	return dealt
}

func (o *option) appendForcedCharges(charges []charge, seats []seat) ([]charge, error) {
	for i, s := range seats {
		charges = o.appendHostCharges(charges, s, i == 0)
	}
	for i := range o.poolNeeds {
		n, first := &o.poolNeeds[i], seats[0].host
		if n.poolFor(first) == nil {
			return nil, fmt.Errorf("host %s is in no pool of %s", first.name, n.Name)
		}
		charges = append(charges, n.charge(first, n.poolFor(first), n.total((&holding{seats: seats}).slots(), len(seats))))
	}
	return charges, nil
}

func (c *Core) forcedSeats(s *shape, hosts []Placement) ([]seat, error) {
	if s.options[0].compound != nil {
		hosts = c.stateSlotsByTerm(s.options[0], hosts)
	}
	var seats []seat
	var unstated []int
	stated, seen := 0, map[*host]bool{}
	for i, place := range hosts {
		h := c.knownHost(place.Host)
		switch {
		case h == nil:
			return nil, fmt.Errorf("no such host %q", place.Host)
		case seen[h]:
			return nil, fmt.Errorf("host %s is named twice", h.name)
		case h.spec.Down || h.spec.Locked:
			return nil, fmt.Errorf("host %s is %s", h.name, c.describeRefusal(h))
		case h.spec.Level < s.domain.minLevel:
			return nil, fmt.Errorf("the worker of %s must be upgraded first", h.name)
		case place.Slots < 0 || place.Slots > s.maxSlots:
			return nil, fmt.Errorf("the job cannot take %d slots on %s", place.Slots, h.name)
		case place.Slots == 0:
			unstated = append(unstated, i)
		}
		seats, stated, seen[h] = append(seats, seat{h, place.Slots}), stated+place.Slots, true
	}
	if stated > s.maxSlots || stated < s.minSlots && len(unstated) == 0 {
		return nil, fmt.Errorf("the job asks for %s, and the hosts are given %d", counted(s.minSlots, "slot"), stated)
	}
	rest := max(0, s.minSlots-stated)
	for _, i := range unstated {
		h := seats[i].host
		seats[i].slots = min(rest, max(0, h.slots-h.kept.slots))
		rest -= seats[i].slots
	}
	for k, i := range unstated {
		seats[i].slots += (rest + len(unstated) - 1 - k) / len(unstated)
	}
	return slices.DeleteFunc(seats, func(s seat) bool { return s.slots == 0 }), nil
}
