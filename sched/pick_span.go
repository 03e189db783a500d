package sched

import "github.com/myxce/xce/resmgr/resreq"

const maxJobSlots = 1 << 24

// demand is a number of slots as span[] cuts it up: whole units, and a smaller rest.
type demand struct {
	unit, units, rest int
	// single means that a host takes one unit or the rest, and no more.
	single bool
}

func (s *shape) demand(slots int) demand {
	switch size := max(s.span.Size, 1); s.span.Kind {
	case resreq.SpanOneHost:
		return demand{unit: slots, units: 1, single: true}
	case resreq.SpanTile:
		return demand{unit: size, units: slots / size, rest: slots % size, single: true}
	case resreq.SpanBlock:
		return demand{unit: size, units: slots / size, rest: slots % size}
	}
	return demand{unit: 1, units: slots}
}

func (s *shape) wantsWholeHosts() bool { return s.span.Kind == resreq.SpanWholeHosts }

func (d demand) spreadsFreely() bool { return d.unit == 1 && !d.single }

func (d demand) fewestHosts() int {
	if !d.single {
		return 1
	}
	return d.units + min(d.rest, 1)
}

// smallestSeat is the least capacity with which a host offers anything.
func (d demand) smallestSeat() int {
	if d.rest > 0 {
		return d.rest
	}
	return d.unit
}

func (d demand) isMet() bool { return d.units == 0 && d.rest == 0 }

// offer returns the units that a host of that capacity has room for, and whether the rest fits there too.
func (d demand) offer(capacity int) (units int, takesRest bool) {
	switch {
	case d.single && capacity >= d.unit:
		return 1, false
	case d.unit == 1:
		return capacity, false
	}
	return capacity / d.unit, d.rest > 0 && capacity%d.unit >= d.rest
}

// level orders the offers of hosts: a job that fits still does if the level of any host rises.
func (d demand) level(capacity int) int {
	units, takesRest := d.offer(capacity)
	if takesRest {
		return 2*units + 1
	}
	return 2 * units
}

func unitsAt(level int) int { return level / 2 }

// take returns the slots to take on a host of that capacity.
func (d demand) take(capacity int) int {
	units, takesRest := d.offer(capacity)
	if units > d.units {
		units, takesRest = d.units, true
	}
	if takesRest {
		return units*d.unit + d.rest
	}
	return units * d.unit
}

// less returns what is left after a take.
func (d demand) less(taken int) demand {
	d.units -= taken / d.unit
	d.rest -= taken % d.unit
	return d
}

// tally adds up the offers of a set of hosts.
type tally struct{ units, rests int }

func (t *tally) add(d demand, capacity, sign int) {
	units, takesRest := d.offer(capacity)
	t.units += sign * units
	if takesRest {
		t.rests += sign
	}
}

func (t tally) meets(d demand) bool {
	return t.units > d.units || t.units == d.units && (d.rest == 0 || t.rests > 0)
}
