package sched

import (
	"slices"
	"sort"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/resreq"
)

// A search may take searchSteps, and stepsPerSite more for each host of each term, before it gives up.
const (
	searchSteps  = 4096
	stepsPerSite = 16
)

// termSearch seats the terms of a compound option, one after the other and host by host. It takes the most slots
// that leave each later term enough, and goes back on that if they still do not fit together.
type termSearch struct {
	termView
	whole *option
	slots int
	// filling is set in a placement, which also heeds reservations, and limits to the letter.
	filling *filling
	// terms are those that have slots, as written, and order has them as they are seated.
	terms, order []*searchTerm
	sites        map[*host]*site
	// drawn is what the seated terms take from pools.
	drawn []charge

	stepsLeft int
	gaveUp    bool
	found     holding
}

type searchTerm struct {
	*option
	index, slots int
	demand       demand
	sites        []*site
	// supply is what the sites offer beside the seats of the terms before it.
	supply tally
	seats  []seat
}

// site is a host that some term can use.
type site struct {
	host *host
	// free is the slots that the terms can have together, and wanted counts the terms that can have any.
	free, wanted int
	firstTerm    int
	// rooms has the slots that each term could have alone.
	rooms, taken [resreq.MaxTerms]int
}

func newTermSearch(o *option, slots int, view termView, f *filling) *termSearch {
	s := &termSearch{termView: view, whole: o, slots: slots, filling: f, sites: map[*host]*site{}}
	for i, term := range o.compound.terms {
		if own := o.compound.slotsOf(i, slots); own > 0 {
			s.terms = append(s.terms, &searchTerm{option: term, index: i, slots: own, demand: term.shape.demand(own)})
		}
	}
	s.order = slices.Clone(s.terms)
	return s
}

// list adds a host to the term's sites if it can use it, and returns its room there.
func (s *termSearch) list(t *searchTerm, h *host) int {
	room := s.room(t.option, h)
	if t.demand.take(room) == 0 {
		return 0
	}
	at := s.sites[h]
	if at == nil {
		at = &site{host: h, free: s.room(s.whole.compound.slotsOnly, h), firstTerm: t.index}
		s.sites[h] = at
	}
	at.rooms[t.index], t.sites = room, append(t.sites, at)
	at.wanted++
	return room
}

// putShortSitesLast makes the host with fewer slots come last under ptile.
func (t *searchTerm) putShortSitesLast() {
	if t.demand.single && t.demand.rest > 0 && t.demand.units > 0 {
		isShort := func(at *site) bool { return at.rooms[t.index] < t.demand.unit }
		slices.SortStableFunc(t.sites, func(a, b *site) int { return compareBools(isShort(a), isShort(b)) })
	}
}

// run tries each set of hosts that agree on the same[] outside the braces.
func (s *termSearch) run() bool {
	if len(s.whole.shape.same) == 0 {
		return s.begin()
	}
	groups := make([]map[uint64][]*site, len(s.terms))
	keys, _ := groupSites(s.whole.compound.slotsOnly, s.order[0].sites)
	for i, t := range s.terms {
		_, groups[i] = groupSites(s.whole.compound.slotsOnly, t.sites)
	}
	return slices.ContainsFunc(keys, func(key uint64) bool {
		for i, t := range s.terms {
			t.sites = groups[i][key]
		}
		return s.begin()
	})
}

// groupSites parts sites by option.groupOf, and returns the keys in the order of each group's first site.
func groupSites(o *option, sites []*site) (keys []uint64, groups map[uint64][]*site) {
	groups = map[uint64][]*site{}
	for _, at := range sites {
		key := o.groupOf(at.host)
		if groups[key] == nil {
			keys = append(keys, key)
		}
		groups[key] = append(groups[key], at)
	}
	return keys, groups
}

func (s *termSearch) begin() bool {
	free := 0
	s.stepsLeft = searchSteps
	for _, t := range s.terms {
		t.supply = s.tallyOf(t, t.sites)
		if !t.supply.meets(t.demand) {
			return false
		}
		s.stepsLeft += stepsPerSite * len(t.sites)
		for _, at := range t.sites {
			if at.firstTerm == t.index {
				free += at.free
			}
		}
	}
	fits := free >= s.slots && s.seatTerms(s.order)
	s.gaveUp = s.gaveUp || s.stepsLeft < 0
	return fits
}

func (s *termSearch) tallyOf(t *searchTerm, sites []*site) (supply tally) {
	for _, at := range sites {
		supply.add(t.demand, s.roomAt(t, at), +1)
	}
	return supply
}

// roomAt returns the slots that a term can have on a site, beside what the others have taken there.
func (s *termSearch) roomAt(t *searchTerm, at *site) int {
	room, free := at.rooms[t.index], at.free
	if room == 0 || at.wanted == 1 {
		return room
	}
	for _, other := range s.terms {
		if at.taken[other.index] > 0 && (t.shape.wantsWholeHosts() || other.shape.wantsWholeHosts()) {
			return 0
		}
		free -= at.taken[other.index]
	}
	room = min(room, free)
	if s.whole.takesDevices {
		room = s.roomForDevices(t, at, room)
	}
	for i := range t.hostNeeds {
		n := &t.hostNeeds[i]
		available := at.host.available(n, s.held(at.host), s.when) - s.chargedAt(at, n.column)
		if available < n.amount {
			return 0
		}
		if n.scope == resreq.ScopeTask {
			room = int(min(resmgr.Amount(room), available/n.amount))
		}
	}
	return room
}

func (s *termSearch) chargedAt(at *site, column int) (sum resmgr.Amount) {
	for _, t := range s.terms {
		if at.taken[t.index] == 0 {
			continue
		}
		if n := t.needOf(column); n != nil && (n.scope != resreq.ScopeJob || t.seats[0].host == at.host) {
			sum += n.total(at.taken[t.index], 1)
		}
	}
	return sum
}

// seatTerms seats the terms that are left. Like all below it, it leaves the search as it found it, but for found.
func (s *termSearch) seatTerms(terms []*searchTerm) bool {
	if len(terms) == 0 {
		return s.finish()
	}
	t := terms[0]
	seatOn := func(sites []*site) bool {
		s.stepsLeft -= len(sites)
		affordable := s.stepsLeft >= 0 && s.withPools(t, sites[0].host, t.demand.fewestHosts(), func() bool { return true })
		return affordable && s.seat(terms, sites, t.demand, s.tallyOf(t, sites))
	}
	if !t.grouped {
		return seatOn(t.sites)
	}
	keys, groups := groupSites(t.option, t.sites)
	return slices.ContainsFunc(keys, func(key uint64) bool { return seatOn(groups[key]) })
}

// seat meets what is left of the first term's demand on sites, whose offers add up to supply, and goes on to the others.
func (s *termSearch) seat(terms []*searchTerm, sites []*site, d demand, supply tally) bool {
	t, later := terms[0], terms[1:]
	if d.isMet() {
		return s.withPools(t, t.seats[0].host, len(t.seats), func() bool { return s.seatTerms(later) })
	}
	for i, at := range sites {
		s.stepsLeft--
		if s.stepsLeft < 0 || !supply.meets(d) {
			return false
		}
		room := s.roomAt(t, at)
		supply.add(t.demand, room, -1)
		for slots := s.mostAt(terms, at, d, room); slots > 0 && s.stepsLeft >= 0; slots = d.take(slots - 1) {
			if s.withSeat(terms, at, slots, func() bool { return s.seat(terms, sites[i+1:], d.less(slots), supply) }) {
				return true
			}
		}
	}
	return false
}

// mostAt returns the most slots toward d, within room, that the first term may take on a site.
func (s *termSearch) mostAt(terms []*searchTerm, at *site, d demand, room int) int {
	if f := s.filling; f != nil && f.heed&heedLimits != 0 && len(f.class.hostLimits) > 0 {
		allowed, _ := f.class.roomUnderLimits(s.whole.compound.slotsOnly, at.host, s.allSeats())
		room = min(room, max(allowed, 0))
	}
	refused := func(slots int) bool { return slots > 0 && !s.withSeat(terms, at, slots, func() bool { return true }) }
	most := d.take(room)
	if !refused(most) {
		return most
	}
	return d.take(sort.Search(most-1, func(n int) bool { return refused(d.take(n + 1)) }))
}

// withSeat gives the first term slots on a site while it calls then, unless they are needed for a later term or
// a reservation.
func (s *termSearch) withSeat(terms []*searchTerm, at *site, slots int, then func() bool) bool {
	t, later := terms[0], terms[1:]
	s.stepsLeft--
	setSeats := func(taken int, seats []seat) {
		s.countSite(later, at, -1)
		at.taken[t.index], t.seats = taken, seats
		s.countSite(later, at, +1)
	}
	setSeats(slots, append(t.seats, seat{at.host, slots}))
	ok := !slices.ContainsFunc(later, func(other *searchTerm) bool { return !other.supply.meets(other.demand) })
	if ok && s.hasReservations() {
		ok = s.withSpared(s.filling.withSeats(holding{}, t.option, t.seats, len(t.seats)-1), then)
	} else {
		ok = ok && then()
	}
	setSeats(0, t.seats[:len(t.seats)-1])
	return ok
}

func (s *termSearch) countSite(terms []*searchTerm, at *site, sign int) {
	for _, t := range terms {
		t.supply.add(t.demand, s.roomAt(t, at), sign)
	}
}

// withPools draws what a term on so many hosts needs from the pools of one of them while it calls then, if they have it.
func (s *termSearch) withPools(t *searchTerm, on *host, hosts int, then func() bool) bool {
	if s.pooled == nil || len(t.poolNeeds) == 0 {
		return then()
	}
	start := len(s.drawn)
	defer func() { s.drawn = s.drawn[:start] }()
	for i := range t.poolNeeds {
		n := &t.poolNeeds[i]
		from := n.poolFor(on)
		s.drawn = append(s.drawn, n.charge(on, from, n.total(t.slots, hosts)))
		if amountFrom(s.drawn, from, n.column) > from.available(n, s.pooled(from), s.when) {
			return false
		}
	}
	if !s.hasReservations() {
		return then()
	}
	return s.withSpared(holding{charges: s.drawn[start:]}, then)
}

func (s *termSearch) hasReservations() bool {
	return s.filling != nil && len(s.filling.reservations) > 0
}

// withSpared counts part against the reservations while it calls then, if they can spare it.
func (s *termSearch) withSpared(part holding, then func() bool) bool {
	ok := spare(s.filling.reservations, &part) && then()
	for _, r := range s.filling.reservations {
		r.projection.add(&part, -1)
	}
	return ok
}

func (s *termSearch) allSeats() (seats []seat) {
	for _, t := range s.terms {
		seats = append(seats, t.seats...)
	}
	return seats
}

// finish notes the holding of a placement, unless a limit refuses it.
func (s *termSearch) finish() bool {
	f := s.filling
	if f == nil {
		return true
	}
	var h holding
	for _, t := range s.terms {
		h = f.withSeats(h, t.option, t.seats, 0)
	}
	h.charges = append(h.charges, s.drawn...)
	h = h.joined()
	s.stepsLeft -= len(h.seats)
	if f.heed&heedLimits != 0 && f.class.breachBy(&h).found() {
		return false
	}
	if s.whole.takesDevices {
		var spared bool
		if h, spared = s.withDevices(h); !spared {
			return false
		}
	}
	s.found = h
	return true
}

// withSeats returns h with a term's seats from a position on, and their charges.
func (f *filling) withSeats(h holding, term *option, seats []seat, from int) holding {
	h.exclusive = f.class.shape.exclusive
	if c := f.pass.core; len(c.bookings) > 0 {
		h.standing = c.standingOf(f.class, c.estimatedEnd(f.class.runLimit, c.now, 0))
	}
	h.seats = append(h.seats, seats[from:]...)
	for i := from; i < len(seats); i++ {
		h.charges = term.appendHostCharges(h.charges, seats[i], i == 0)
	}
	return h
}

// appendHostCharges adds what the option is charged on the host of a seat, which may be its first.
func (o *option) appendHostCharges(charges []charge, s seat, first bool) []charge {
	for i := range o.hostNeeds {
		if n := &o.hostNeeds[i]; n.scope != resreq.ScopeJob || first {
			charges = append(charges, n.charge(s.host, nil, n.total(s.slots, 1)))
		}
	}
	return charges
}
