package sched

import (
	"slices"

	"github.com/myxce/xce/resmgr"
)

// vacancies is what the hosts have free in their trial accounts, and the order in which that last changed.
// It is laid out by host id, so that a search can pass over thousands of hosts without loading one of them.
type vacancies struct {
	freeSlots int
	// vacant has the hosts with a free slot.
	vacant bitset
	// spare has, by column and host id, the amount available. It is 0 on a host without a free slot.
	spare [][]resmgr.Amount
	// peaks has, by column, at least the most that any host has spare.
	peaks []peak

	// touches links the hosts from newest back to oldest. A cache catches up by reading as far as the stamp it last saw.
	touches []touch
	newest  hostID
	stamp   uint64
}

type touch struct {
	stamp        uint64
	older, newer hostID
}

type peak struct {
	amount resmgr.Amount
	// exactAt is the stamp at which amount was exact.
	exactAt uint64
}

const noHost = -1

// addHost makes room for one more host, as the newest.
func (v *vacancies) addHost(columns int) {
	id, older := hostID(len(v.touches)), v.newest
	if id == 0 {
		v.spare, v.peaks, older = make([][]resmgr.Amount, columns), make([]peak, columns), noHost
	} else {
		v.touches[older].newer = id
	}
	for column := range v.spare {
		v.spare[column] = append(v.spare[column], 0)
	}
	v.stamp++
	v.touches, v.newest = append(v.touches, touch{v.stamp, older, noHost}), id
}

// touch follows any change that can alter what fits on the host.
func (v *vacancies) touch(h *host) {
	was := h.free
	h.free = 0
	if h.accepting && h.trial.exclusive == 0 {
		h.free = max(0, h.slots-h.trial.slots)
	}
	v.freeSlots += h.free - was
	if (was > 0) != (h.free > 0) {
		v.vacant.put(h.id, h.free > 0)
	}
	for column, room := range h.room {
		spare := room - h.trial.amounts[column]
		if h.free == 0 {
			spare = 0
		}
		v.spare[column][h.id], v.peaks[column].amount = spare, max(v.peaks[column].amount, spare)
	}

	v.stamp++
	t := &v.touches[h.id]
	t.stamp = v.stamp
	if v.newest == h.id {
		return
	}
	v.touches[t.newer].older = t.older
	if t.older != noHost {
		v.touches[t.older].newer = t.newer
	}
	t.older, t.newer = v.newest, noHost
	v.touches[v.newest].newer, v.newest = h.id, h.id
}

// touchedSince yields the hosts touched after a stamp, newest first.
func (v *vacancies) touchedSince(stamp uint64) func(yield func(hostID) bool) {
	return func(yield func(hostID) bool) {
		for id := v.newest; v.stamp > stamp && id != noHost && v.touches[id].stamp > stamp; id = v.touches[id].older {
			if !yield(id) {
				return
			}
		}
	}
}

// mayHold is a quick test that every host passes on which the option has any capacity.
func (v *vacancies) mayHold(o *option, id hostID) bool {
	for i := range o.hostNeeds {
		if n := &o.hostNeeds[i]; v.spare[n.column][id] < n.floor {
			return false
		}
	}
	return o.shape.domain.members.has(id)
}

// isAbovePeaks reports whether the option surely needs more than any host has spare.
func (v *vacancies) isAbovePeaks(o *option) bool {
	for i := range o.hostNeeds {
		if n := &o.hostNeeds[i]; v.peaks == nil || n.floor > v.peaks[n.column].amount {
			return true
		}
	}
	return false
}

// tightenPeaks lets the next requests that are too large fail without a search.
func (v *vacancies) tightenPeaks(o *option) {
	for i := range o.hostNeeds {
		if column := o.hostNeeds[i].column; v.peaks[column].exactAt != v.stamp {
			v.peaks[column] = peak{slices.Max(v.spare[column]), v.stamp}
		}
	}
}
