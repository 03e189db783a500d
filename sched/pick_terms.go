package sched

import (
	"cmp"
	"slices"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/resreq"
)

// The terms of a compound option may want the same hosts, and may share one. So they are seated together, by the search
// in pick_terms_search.go. This file puts its three questions: where the job goes now, whether it would fit an idle
// cluster, and whether it fits a projection.

// termView is how hosts and pools stand for one of those questions.
type termView struct {
	when outlook
	held func(*host) *account
	// pooled is nil to leave pools out.
	pooled func(*pool) *account
	// room is capacity, less what limits and bookings refuse.
	room func(*option, *host) int
}

// placeTerms is placeSlots for a compound option. Each term gets the best hosts that leave room for those after it.
func (p *Pass) placeTerms(cl *class, o *option, slots int, heed rules) (holding, bool) {
	c := p.core
	if slots > c.freeSlots || heed&heedLimits != 0 && cl.breachAnywhere(o, slots).found() {
		return holding{}, false
	}
	f := &filling{pass: p, class: cl, option: o, slots: slots, heed: heed}
	view := termView{when: present, held: func(h *host) *account { return &h.trial }, room: f.roomFor}
	if heed&heedPools != 0 {
		view.pooled = trialAccount
	}
	if !view.poolsSuffice(o, slots) {
		return holding{}, false
	}
	if heed&heedReservations != 0 {
		f.reservations = p.binding(c.estimatedEnd(cl.runLimit, c.now, 0))
	}
	o.shape.domain.update(c)
	s := newTermSearch(o, slots, view, f)
	s.listRanked()
	if !s.run() && s.gaveUp {
		s = newTermSearch(o, slots, view, f)
		s.listByScarcity(c.hosts)
		s.run()
	}
	return s.found, s.found.seats != nil
}

func (f *filling) roomFor(o *option, h *host) int {
	alone := *f
	alone.option = o
	return alone.capacityOf(h, nil)
}

// listRanked gives each term its hosts, best first.
func (s *termSearch) listRanked() {
	f := s.filling
	c := f.pass.core
	// Where only slots and a host's own resources count, a term with a host for each slot of the job has enough.
	stopsEarly := s.whole.compound.plain && len(f.reservations)+len(f.class.hostLimits) == 0
	for _, t := range s.terms {
		t.shape.ranking.update(c)
		hosts, ample := t.shape.ranking.hosts, 0
		if c.strategy.Score != nil && f.heed != 0 && !f.pass.planning {
			hosts = f.pass.byScore(f.class, t.option, hosts)
		}
		for _, id := range hosts {
			if c.mayHold(t.option, id) && s.list(t, c.hosts[id]) >= t.demand.unit {
				ample++
			}
			if stopsEarly && ample == f.slots {
				break
			}
		}
		t.putShortSitesLast()
	}
}

// listByScarcity is the order that fits most often, and owes nothing to load: the term with the fewest hosts goes
// first, and each begins with the hosts that the fewest terms can use.
func (s *termSearch) listByScarcity(hosts []*host) {
	for _, t := range s.terms {
		for _, h := range hosts {
			s.list(t, h)
		}
	}
	for _, t := range s.terms {
		slices.SortFunc(t.sites, func(a, b *site) int {
			if order := cmp.Or(cmp.Compare(a.wanted, b.wanted), cmp.Compare(b.rooms[t.index], a.rooms[t.index])); order != 0 {
				return order
			}
			return compareHosts(a.host, b.host)
		})
		t.putShortSitesLast()
	}
	slices.SortStableFunc(s.order, func(a, b *searchTerm) int { return cmp.Compare(len(a.sites), len(b.sites)) })
}

// termsFitEmpty is fitsEmpty for a compound option.
func (c *Core) termsFitEmpty(o *option, cl *class, heed rules, when outlook) bool {
	empty := c.emptyAccount()
	view := termView{when: when, held: func(*host) *account { return empty }, pooled: func(*pool) *account { return empty }}
	view.room = func(term *option, h *host) int { return c.capacityWhenEmpty(term, cl, h, heed, when) }
	count := newTermTally(o, view)
	for _, h := range c.hosts {
		count.add(h, +1)
	}
	return count.fits(c)
}

// projectTerms returns the tally through which a projection follows a compound option.
func (pr *projection) projectTerms(o *option) *termTally {
	parts := map[*option]*projectedOption{}
	return newTermTally(o, termView{when: future, held: pr.peek, pooled: pr.poolAccount, room: func(part *option, h *host) int {
		if len(pr.class.hostLimits) == 0 { // Nothing is to be remembered.
			return pr.capacityOf(&projectedOption{option: part}, h, pr.peek(h))
		}
		if parts[part] == nil {
			parts[part] = &projectedOption{option: part}
		}
		return pr.capacityOf(parts[part], h, pr.peek(h))
	}})
}

// peek is hostAccount without the copy.
func (pr *projection) peek(h *host) *account {
	if place := pr.places[h.id]; place > 0 {
		return &pr.hosts[place-1].account
	}
	return &h.trial
}

// poolsSuffice tests the resources that have one pool against what all the terms need at least.
func (v *termView) poolsSuffice(o *option, slots int) bool {
	return v.pooled == nil || !slices.ContainsFunc(o.poolNeeds, func(n need) bool {
		least := o.least(n.column, slots)
		return least > 0 && len(n.pools) == 1 && n.pools[0].available(&n, v.pooled(n.pools[0]), v.when) < least
	})
}

// termTally adds up what the hosts offer each term, which in most cases tells without a search whether they all fit.
type termTally struct {
	option *option
	view   termView
	terms  []termCount
	// slots is what the terms can have together.
	slots int
}

type termCount struct {
	demand demand
	// own counts only the hosts that no other term can use.
	all, own tally
	// largest is at least the most units that one host offers.
	largest int
}

func newTermTally(o *option, view termView) *termTally {
	t := &termTally{option: o, view: view}
	for i, term := range o.compound.terms {
		if slots := o.compound.slotsOf(i, o.shape.minSlots); slots > 0 {
			t.terms = append(t.terms, termCount{demand: term.shape.demand(slots)})
		}
	}
	return t
}

func (t *termTally) add(h *host, sign int) {
	var rooms [resreq.MaxTerms]int
	k, wanted, together := t.option.compound, 0, 0
	for i := range t.terms {
		rooms[i] = t.view.room(k.terms[i], h)
		wanted, together = wanted+min(rooms[i], 1), together+rooms[i]
	}
	if wanted == 0 {
		return
	}
	if wanted > 1 {
		together = t.view.room(k.slotsOnly, h)
	}
	t.slots += sign * together
	for i := range t.terms {
		term := &t.terms[i]
		units, _ := term.demand.offer(rooms[i])
		term.largest = max(term.largest, units)
		term.all.add(term.demand, rooms[i], sign)
		if wanted == 1 {
			term.own.add(term.demand, rooms[i], sign)
		}
	}
}

// mayFit reports whether the hosts and pools offer enough to each term, and to all together.
func (t *termTally) mayFit() bool {
	o, slots := t.option, t.option.shape.minSlots
	return t.slots >= slots && t.view.poolsSuffice(o, slots) &&
		!slices.ContainsFunc(t.terms, func(term termCount) bool { return !term.all.meets(term.demand) })
}

func (t *termTally) fits(c *Core) bool {
	if !t.mayFit() {
		return false
	}
	o, slots := t.option, t.option.shape.minSlots
	// A term is sure to fit if it does on hosts of its own, or with the largest hosts gone to the terms before it.
	sure, hostsGone := o.compound.plain, 0
	for i := range t.terms {
		term := &t.terms[i]
		left := tally{units: term.all.units - hostsGone*term.largest, rests: max(0, term.all.rests-hostsGone)}
		sure = sure && (term.own.meets(term.demand) || left.meets(term.demand))
		hostsGone += term.demand.units + min(term.demand.rest, 1)
	}
	if sure {
		return true
	}
	s := newTermSearch(o, slots, t.view, nil)
	s.listByScarcity(c.hosts)
	return s.run()
}

// joined returns the holding with one seat for each host, and one charge for each resource of a host or pool, as
// the accounts expect. Charges that differ in their timing last as long as the longest, and do not decay.
func (h holding) joined() holding {
	type chargeKey struct {
		supply *supply
		column int
	}
	seats, charges := h.seats, h.charges
	h.seats, h.charges = nil, nil
	seatPlaces, chargePlaces := map[*host]int{}, map[chargeKey]int{}
	for _, s := range seats {
		if i, seen := seatPlaces[s.host]; seen {
			h.seats[i].slots += s.slots
		} else {
			seatPlaces[s.host], h.seats = len(h.seats), append(h.seats, s)
		}
	}
	for _, ch := range charges {
		if ch.pool != nil {
			ch.host = h.seats[0].host
		}
		key := chargeKey{ch.supply(), ch.column}
		if i, seen := chargePlaces[key]; seen {
			h.charges[i].absorb(ch)
		} else {
			chargePlaces[key], h.charges = len(h.charges), append(h.charges, ch)
		}
	}
	return h
}

func (ch *charge) absorb(other charge) {
	ch.amount = addAmounts(ch.amount, other.amount)
	ch.decay = ch.decay && other.decay && ch.lapse == other.lapse
	if other.lapse == 0 || ch.lapse != 0 && other.lapse > ch.lapse {
		ch.lapse = other.lapse
	}
}

// amountFrom is what the charges take of a pool's column.
func amountFrom(charges []charge, from *pool, column int) (sum resmgr.Amount) {
	for _, ch := range charges {
		if ch.pool == from && ch.column == column {
			sum = addAmounts(sum, ch.amount)
		}
	}
	return sum
}
