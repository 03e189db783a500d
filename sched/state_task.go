package sched

import (
	"cmp"
	"math/bits"
	"slices"
	"time"

	"github.com/myxce/xce/resmgr"
)

// decaySteps is the number of equal steps in which a decaying charge falls to nothing.
const decaySteps = 20

// holding is an Allocation, or part of one, bound to the core's own tables.
type holding struct {
	seats     []seat
	charges   []charge
	exclusive bool
	standing  standing
}

type seat struct {
	host  *host
	slots int
}

// charge is on a pool if that is set, and else on a host.
type charge struct {
	host   *host
	pool   *pool
	column int
	amount resmgr.Amount
	lapse  time.Duration
	decay  bool
	// devices is nil unless the charge names some.
	devices *deviceSet
}

func (ch *charge) supply() *supply {
	if ch.pool != nil {
		return &ch.pool.supply
	}
	return &ch.host.supply
}

func (h *holding) slots() (n int) {
	for _, s := range h.seats {
		n += s.slots
	}
	return n
}

func (h *holding) sitsOn(id hostID) bool {
	return slices.ContainsFunc(h.seats, func(s seat) bool { return s.host.id == id })
}

// tenure is a holding with its place in the order of estimated ends.
type tenure struct {
	end, started int64
	ref          JobRef
	holding      holding
}

func (a *tenure) compareStarts(b *tenure) int {
	if a.started != b.started {
		return cmp.Compare(a.started, b.started)
	}
	return a.ref.Compare(b.ref)
}

// task is a job or array element that holds an allocation. Alter one only between detach and attach.
type task struct {
	tenure
	job        *job
	allocation Allocation
	// granted is the whole allocation; the tenure has the part that is charged now.
	granted   holding
	nextDecay int64

	ran              time.Duration
	since            int64
	suspended        Cause
	stopped, evicted bool
	// These are as in Running.
	forced, unsuspendable bool
	// kept is nil while the task has the terms of its job.
	kept *Terms
}

func startedBefore(a, b *task) bool { return a.compareStarts(&b.tenure) < 0 }

func decaysBefore(a, b *task) bool {
	return cmp.Or(cmp.Compare(a.nextDecay, b.nextDecay), a.ref.Compare(b.ref)) < 0
}

func (t *task) queue() *queue { return t.job.class.shape.queue }

// estimatedEnd is for a job that runs on from since, having run for ran.
func (c *Core) estimatedEnd(runLimit time.Duration, since int64, ran time.Duration) int64 {
	if runLimit <= 0 {
		return never
	}
	return later(later(since, runLimit-ran), c.config.Grace)
}

func (t *task) terms() Terms {
	if t.kept != nil {
		return *t.kept
	}
	return Terms{RunLimit: t.job.class.runLimit, Exclusive: t.job.class.shape.exclusive}
}

// setSuspended keeps the task's run time as it is suspended for a cause or, with none, resumed.
func (t *task) setSuspended(cause Cause, now int64) {
	t.ran = t.ranUntil(now)
	t.suspended, t.since = cause, now
}

// ranUntil leaves out the time spent suspended.
func (t *task) ranUntil(now int64) time.Duration {
	if t.suspended != "" {
		return t.ran
	}
	return t.ran + time.Duration(now-t.since)
}

// chargedNow defines a task's charges: what it reserves or, in a reported pool, what it holds if that is more.
func (c *Core) chargedNow(t *task) (h holding, nextDecay int64) {
	h, nextDecay = c.reservedNow(t)
	if c.meters > 0 {
		h = c.withHolds(t, h)
	}
	return h, nextDecay
}

// reservedNow is a task's allocation, less what has decayed and what it has yielded.
func (c *Core) reservedNow(t *task) (h holding, nextDecay int64) {
	h, nextDecay = c.undecayed(t)
	if t.suspended == CausePreempted {
		_, h = c.splitYield(h)
	}
	return h, nextDecay
}

func (c *Core) undecayed(t *task) (h holding, nextDecay int64) {
	h, nextDecay = t.granted, never
	age, shared := time.Duration(max(0, c.now-t.started)), true
	for i, ch := range t.granted.charges {
		if ch.lapse <= 0 {
			continue
		}
		if shared {
			h.charges, shared = append([]charge(nil), h.charges...), false
		}
		if age >= ch.lapse {
			h.charges[i].amount = 0
			continue
		}
		next := ch.lapse
		if ch.decay {
			step := ch.lapse / decaySteps
			passed := age / step
			h.charges[i].amount -= ch.amount / decaySteps * resmgr.Amount(passed)
			next = (passed + 1) * step
		}
		nextDecay = min(nextDecay, later(t.started, next))
	}
	return h, nextDecay
}

// splitYield parts a holding into what a preempted job gives up and what it keeps.
func (r *resources) splitYield(h holding) (yielded, kept holding) {
	yielded = holding{seats: h.seats, exclusive: h.exclusive, standing: h.standing}
	for _, ch := range h.charges {
		if r.yields(&ch) {
			yielded.charges = append(yielded.charges, ch)
		} else {
			kept.charges = append(kept.charges, ch)
		}
	}
	return yielded, kept
}

// attach charges a task and enters it in every table.
func (c *Core) attach(t *task) {
	t.end = never
	if t.suspended == "" {
		t.end = c.estimatedEnd(t.terms().RunLimit, t.since, t.ran)
	}
	t.granted.exclusive, t.granted.standing = t.terms().Exclusive, c.standingOf(t.job.class, t.end)
	t.holding, t.nextDecay = c.chargedNow(t)
	if t.nextDecay != never {
		c.decaying.Set(t)
	}
	c.trackOutline(t, +1)
	c.account(t, +1)
	c.trackVictims(t, +1)
	if t.suspended != "" {
		c.trackSuspended(t, +1)
	}
}

// detach undoes attach.
func (c *Core) detach(t *task) {
	c.trackVictims(t, -1)
	c.account(t, -1)
	c.trackOutline(t, -1)
	if t.suspended != "" {
		c.trackSuspended(t, -1)
	}
	if t.nextDecay != never {
		c.decaying.Delete(t)
	}
}

// bind finds an allocation's hosts, pools and resources by name. Charges on resources that are gone are left out.
func (c *Core) bind(a Allocation) holding {
	h := holding{seats: make([]seat, len(a.Hosts))}
	for i, p := range a.Hosts {
		h.seats[i] = seat{c.hostNamed(p.Host), p.Slots}
	}
	for _, given := range a.Charges {
		column, exists := c.columnOfCharge(&given)
		ch := charge{column: column, amount: given.Amount, decay: given.Decay}
		if high, nanos := bits.Mul64(uint64(max(0, given.Seconds)), uint64(time.Second)); high == 0 && nanos < never {
			ch.lapse = time.Duration(nanos)
		}
		if !exists {
			continue
		}
		ch.host = h.seats[0].host
		if given.Host != "" {
			ch.host = c.hostNamed(given.Host)
		}
		if given.Devices != "" && (column == cpuColumn || column == c.gpuColumn) {
			bindDevices(&ch, given)
		} else if resource := &c.consumables[ch.column]; resource.Shared {
			// A new configuration may have renamed the pool; the licence is held all the same.
			ch.pool = c.poolNamed(given.Pool)
			if ch.pool == nil || !ch.pool.listed[resource.index] {
				ch.pool = ch.host.pools[resource.index]
			}
			if ch.pool == nil {
				continue
			}
		}
		h.charges = append(h.charges, ch)
	}
	return h
}

// allocationOf is the inverse of bind.
func (r *resources) allocationOf(h *holding) (a Allocation) {
	if len(h.seats) > 0 {
		a.Hosts = make([]Placement, len(h.seats))
	}
	for i, s := range h.seats {
		a.Hosts[i] = Placement{Host: s.host.name, Slots: s.slots}
	}
	for _, ch := range h.charges {
		if ch.amount == 0 {
			continue
		}
		named := Charge{
			Resource: r.resourceIn(ch.column), Amount: ch.amount,
			Seconds: int64(ch.lapse / time.Second), Decay: ch.decay,
		}
		if ch.pool != nil {
			named.Pool = ch.pool.name
		} else {
			named.Host = ch.host.name
		}
		if set := ch.devices; set != nil {
			named.Devices, named.Shared, named.DeviceMemory = set.ids, set.shared, set.memory
		}
		a.Charges = append(a.Charges, named)
	}
	return a
}
