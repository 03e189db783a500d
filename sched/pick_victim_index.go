package sched

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tidwall/btree"

	"github.com/myxce/xce/resmgr"
)

const (
	// maxIndexedVictims bounds the entries of a set's indexes together. There is always room for one index.
	maxIndexedVictims = 1 << 19
	// idlePasses is how long an index is kept unused.
	idlePasses = 4096
)

// victimIndex is what each victim of a set is to a shape that gains steadily. It leaves limits and bookings out, so its
// gains are upper bounds: it says which victims to try, and a projection decides.
type victimIndex struct {
	shape *shape
	set   *victimSet
	// countsSlots means that each slot yielded is one gained, whatever else is on its host. There are then no hosts.
	countsSlots bool

	candidates map[*task]*candidate
	// singles has those that gain anything alone: by what they yield of pools, then by gain, then in order of trial.
	singles *btree.BTreeG[*candidate]
	// pivots has, in order of worth, those that gain anything once all before them have yielded.
	pivots *btree.BTreeG[*candidate]

	hosts map[*host]*indexedHost
	// narrow and wide have the hosts by rate. A wide one has a victim that is on other hosts too.
	narrow, wide *btree.BTreeG[*indexedHost]
	// units is at least what all the victims gain together.
	units int
	// thresholds counts the hosts by their threshold.
	thresholds map[int]int

	stamp, version uint64
	// usedIn is the serial of a pass, and searches that of a search.
	usedIn, searches uint64
}

type candidate struct {
	victim
	tier int
	// pooled is what it yields of the pools' resources that the shape needs.
	pooled resmgr.Amount
	effect
	// hosts counts the indexed hosts that list it.
	hosts   int
	takenIn uint64
}

// effect is what a victim does to the offers of its hosts.
type effect struct {
	// gain is in units of the demand, if it yields alone.
	gain int
	// These count the hosts that offer more if it yields alone, and if it yields after those of more worth.
	raises, pivots int
}

type indexedHost struct {
	host *host
	// parts are in order of worth, and first is the first in order of trial.
	parts []victimPart
	first *candidate
	rate  rate
	units int
	wide  bool
	// threshold is at most the fewest victims that gain a unit here.
	threshold int
	// The search takenIn has taken parts[:taken].
	taken   int
	takenIn uint64
}

type victimPart struct {
	candidate *candidate
	effect
}

// rate is at least the units that each victim of a host gains, in any set.
type rate struct{ units, victims int }

func (a rate) compare(b rate) int { return cmp.Compare(a.units*b.victims, b.units*a.victims) }

func higherRate(a, b rate) rate {
	if a.compare(b) < 0 {
		return b
	}
	return a
}

// fewest returns how many victims it takes to gain so many units, which must be some.
func (a rate) fewest(units int) int {
	if a.units == 0 {
		return maxJobSlots
	}
	return (units*a.victims + a.units - 1) / a.units
}

func (a *candidate) compareTrials(b *candidate) int {
	return rankedTask{a.tier, a.task}.compare(rankedTask{b.tier, b.task})
}

// compareWorth is the reverse of the order in which minimize spares victims.
func (a *candidate) compareWorth(b *candidate) int {
	if a.worth != b.worth {
		return cmp.Compare(b.worth, a.worth)
	}
	return a.compareTrials(b)
}

// beforeAsSingle puts a candidate without a task after all those with the same pooled and gain.
func (a *candidate) beforeAsSingle(b *candidate) bool {
	switch {
	case a.pooled != b.pooled:
		return a.pooled > b.pooled
	case a.gain != b.gain:
		return a.gain > b.gain
	case a.task == nil || b.task == nil:
		return a.task != nil
	}
	return a.compareTrials(b) < 0
}

// comparePlaces is the order of byHost.
func (a *indexedHost) comparePlaces(b *indexedHost) int {
	if a.first != b.first {
		return a.first.compareTrials(b.first)
	}
	seats := a.first.yielded.seats
	return slices.IndexFunc(seats, func(s seat) bool { return s.host == a.host }) -
		slices.IndexFunc(seats, func(s seat) bool { return s.host == b.host })
}

// before orders wide hosts by rate alone, since the place of one may be slow to find.
func (a *indexedHost) before(b *indexedHost) bool {
	if order := a.rate.compare(b.rate); order != 0 {
		return order > 0
	}
	if a.wide {
		return a.host.id < b.host.id
	}
	return a.comparePlaces(b) < 0
}

// victimIndexKey is equal for shapes to which victims are the same.
type victimIndexKey struct {
	shapeKey
	// own is set for a shape with braces, whose key does not tell which alternatives it has.
	own *shape
}

func (s *shape) victimIndexKey() victimIndexKey {
	key := victimIndexKey{shapeKey: s.key}
	switch {
	case s.braces != nil:
		key.own = s
	case s.demand(s.minSlots).spreadsFreely() && !slices.ContainsFunc(s.options, func(o *option) bool { return o.takesDevices }):
		key.minSlots, key.maxSlots = 0, 0
	}
	return key
}

func (s *shape) countsOnlySlots() bool {
	return s.braces == nil && s.demand(s.minSlots).spreadsFreely() && !s.exclusive && !s.wantsWholeHosts() && len(s.conditions) == 0 &&
		!slices.ContainsFunc(s.options, func(o *option) bool { return len(o.hostNeeds) > 0 || o.takesDevices })
}

// indexVersion changes with all that alters an index and touches no host, or not each host concerned.
func (c *Core) indexVersion(s *shape) uint64 {
	if s.readsAnyPool() {
		return c.loadVersion
	}
	return c.hostVersion
}

// knownIndex returns the shape's index, or nil if it would have to be made.
func (set *victimSet) knownIndex(c *Core, s *shape) *victimIndex {
	if index := set.indexes[s.victimIndexKey()]; index != nil && index.version == c.indexVersion(s) {
		return index
	}
	return nil
}

// indexOf returns the shape's index, up to date, or nil if there is no room for it.
func (p *Pass) indexOf(s *shape) *victimIndex {
	c, set := p.core, s.queue.victimSet
	index := set.knownIndex(c, s)
	if index == nil {
		if !set.makeRoomForIndex(c) {
			return nil
		}
		index = newVictimIndex(c, s, set)
		set.indexes[s.victimIndexKey()] = index
	}
	index.usedIn, s.victims.tried = p.serial, 0
	if !index.countsSlots {
		index.catchUp(c)
	}
	return index
}

// makeRoomForIndex drops no index of the last passes, or shapes that take turns would each make theirs anew.
func (set *victimSet) makeRoomForIndex(c *Core) bool {
	const recent = 64
	hasRoom := func() bool { return len(set.indexes) == 0 || (len(set.indexes)+1)*set.seats.Len() <= maxIndexedVictims }
	if !hasRoom() {
		set.dropIndexes(c, recent)
	}
	return hasRoom()
}

// dropIndexes drops those that are outdated, or unused for so many passes.
func (set *victimSet) dropIndexes(c *Core, passes uint64) {
	maps.DeleteFunc(set.indexes, func(_ victimIndexKey, index *victimIndex) bool {
		return index.version != c.indexVersion(index.shape) || c.pass.serial-index.usedIn > passes
	})
}

func (c *Core) dropIdleIndexes() {
	for _, set := range c.victimSets {
		if len(set.indexes) > 0 {
			set.dropIndexes(c, idlePasses)
		}
	}
}

func newVictimIndex(c *Core, s *shape, set *victimSet) *victimIndex {
	index := &victimIndex{
		shape: s, set: set, countsSlots: s.countsOnlySlots(), stamp: c.stamp, version: c.indexVersion(s),
		candidates: make(map[*task]*candidate, set.tasks.Len()), hosts: map[*host]*indexedHost{}, thresholds: map[int]int{},
		singles: newTree((*candidate).beforeAsSingle), pivots: newTree(func(a, b *candidate) bool { return a.compareWorth(b) < 0 }),
		narrow: newTree((*indexedHost).before), wide: newTree((*indexedHost).before),
	}
	if index.countsSlots {
		for r := range set.tasks.Scan {
			index.follow(c, r, +1)
		}
		return index
	}
	for id := range set.hosts.all {
		index.addHost(c, c.hosts[id])
	}
	return index
}

// follow keeps an index that counts slots as a task enters the set or leaves it. The others catch up by host.
func (index *victimIndex) follow(c *Core, r rankedTask, sign int) {
	if !index.countsSlots || index.version != c.indexVersion(index.shape) {
		return
	}
	v := index.candidateFor(c, r)
	if v == nil {
		return
	}
	slots := int(v.yielded.amountIn(slotsColumn, func(h *host) bool { return index.shape.domain.members.has(h.id) }) / resmgr.One)
	index.units += sign * slots
	index.count(victimPart{v, effect{gain: slots, raises: min(slots, 1), pivots: min(slots, 1)}}, sign)
}

// catchUp takes out all the touched hosts first, so that it forgets a victim that has changed.
func (index *victimIndex) catchUp(c *Core) {
	for id := range c.touchedSince(index.stamp) {
		if entry := index.hosts[c.hosts[id]]; entry != nil {
			index.countHost(entry, -1)
			delete(index.hosts, entry.host)
		}
	}
	for id := range c.touchedSince(index.stamp) {
		index.addHost(c, c.hosts[id])
	}
	index.stamp = c.stamp
}

// candidateFor returns nil for a task that yields nothing that the shape wants.
func (index *victimIndex) candidateFor(c *Core, r rankedTask) *candidate {
	if v := index.candidates[r.task]; v != nil {
		return v
	}
	s := index.shape
	found := c.asVictim(r.task, s)
	if found.worth <= 0 {
		return nil
	}
	v := &candidate{victim: found, tier: r.tier}
	for _, ch := range v.yielded.charges {
		if ch.pool != nil && s.needs(ch.column) {
			v.pooled += ch.amount
		}
	}
	index.candidates[r.task] = v
	return v
}

// count adds a part to its candidate, or takes it off, and keeps the candidate's places.
func (index *victimIndex) count(part victimPart, sign int) {
	v := part.candidate
	isSingle := func() bool { return v.hosts > 0 && (v.pooled > 0 || v.raises > 0) }
	isPivot := func() bool { return v.hosts > 0 && (v.pooled > 0 || v.pivots > 0) }
	if isSingle() {
		index.singles.Delete(v)
	}
	wasPivot := isPivot()
	v.hosts, v.gain, v.raises, v.pivots = v.hosts+sign, v.gain+sign*part.gain, v.raises+sign*part.raises, v.pivots+sign*part.pivots
	if isSingle() {
		index.singles.Set(v)
	}
	if isPivot() != wasPivot {
		putInTree(index.pivots, v, !wasPivot)
	}
	if v.hosts == 0 {
		delete(index.candidates, v.task)
	}
}

func (index *victimIndex) countHost(entry *indexedHost, sign int) {
	for _, part := range entry.parts {
		index.count(part, sign)
	}
	index.units += sign * entry.units
	index.thresholds[entry.threshold] += sign
	if index.thresholds[entry.threshold] == 0 {
		delete(index.thresholds, entry.threshold)
	}
	if entry.wide {
		putInTree(index.wide, entry, sign > 0)
	} else {
		putInTree(index.narrow, entry, sign > 0)
	}
}

func (index *victimIndex) addHost(c *Core, h *host) {
	if !index.set.hosts.has(h.id) {
		return
	}
	entry := &indexedHost{host: h, parts: make([]victimPart, 0, index.set.counts[h.id]), rate: rate{0, 1}, threshold: maxJobSlots}
	widest := 0
	for r := range index.set.on(h.id) {
		if v := index.candidateFor(c, r); v != nil {
			entry.parts, widest = append(entry.parts, victimPart{candidate: v}), max(widest, len(v.yielded.seats))
		}
	}
	if len(entry.parts) == 0 {
		return
	}
	entry.first = entry.parts[0].candidate
	slices.SortFunc(entry.parts, func(a, b victimPart) int { return a.candidate.compareWorth(b.candidate) })
	for _, o := range index.shape.options {
		if o.shape.domain.members.has(h.id) && h.hasWhatVictimsKeep(o) {
			entry.measure(c, o)
		}
	}
	// A victim may gain as much on each of its hosts. Alternatives differ in their units, so a rate does not order them.
	entry.rate.units *= widest
	entry.wide = widest > 1 || index.shape.braces != nil
	index.hosts[h] = entry
	index.countHost(entry, +1)
}

// measure raises the entry's figures to what its victims do for one option.
func (entry *indexedHost) measure(c *Core, o *option) {
	h, held, d := entry.host, &c.pass.yielding, o.shape.demand(o.shape.minSlots)
	levelOf := func(held *account) int {
		capacity, _ := c.capacity(o, h, held, future)
		return d.level(capacity)
	}
	// A booking may leave a job none of the host's capacity, and any victim may change that.
	booked, base := h.calendar != nil, 0
	if !booked {
		base = levelOf(&h.trial)
	}
	gain := func(level int) int { return unitsAt(level) - unitsAt(base) }

	held.copyFrom(&h.trial)
	level := base
	for i := range entry.parts {
		part, before := &entry.parts[i], level
		c.yieldOn(h, held, &part.candidate.yielded)
		level = levelOf(held)
		if level > before || booked && level > 0 {
			part.pivots = 1
		}
	}
	if level == base {
		return
	}
	entry.units = max(entry.units, gain(level))

	for i := range entry.parts {
		part := &entry.parts[i]
		held.copyFrom(&h.trial)
		c.yieldOn(h, held, &part.candidate.yielded)
		if alone := levelOf(held); alone > base {
			part.gain, part.raises = max(part.gain, gain(alone)), 1
		}
	}

	// No k victims yield more than the k largest amounts of each thing.
	held.copyFrom(&h.trial)
	held.devices = held.devices[:0]
	slots, amounts := entry.largest(slotsColumn), make([][]resmgr.Amount, len(o.hostNeeds))
	for i := range o.hostNeeds {
		amounts[i] = entry.largest(o.hostNeeds[i].column)
	}
	for k := range entry.parts {
		held.slots -= int(slots[k] / resmgr.One)
		for i := range o.hostNeeds {
			held.amounts[o.hostNeeds[i].column] -= amounts[i][k]
		}
		if units := gain(levelOf(held)); units > 0 {
			entry.rate, entry.threshold = higherRate(entry.rate, rate{units, k + 1}), min(entry.threshold, k+1)
		}
	}
}

// largest returns what each victim yields of a column on the host, in falling order.
func (entry *indexedHost) largest(column int) []resmgr.Amount {
	amounts := make([]resmgr.Amount, len(entry.parts))
	for i, part := range entry.parts {
		amounts[i] = part.candidate.yielded.amountIn(column, func(h *host) bool { return h == entry.host })
	}
	slices.Sort(amounts)
	slices.Reverse(amounts)
	return amounts
}
