package sched

// lineUp readies the tier for inTurn. reorder, if set, may give the classes of each lane other turns.
func (p *Pass) lineUp(t *tier, reorder func(*lane)) {
	p.lineUpLanes(t, func(q *queue, l *lane) bool {
		if len(l.classes) == 0 || !q.dispatches() {
			return false
		}
		l.next, l.again = 0, l.again[:0]
		if reorder != nil {
			reorder(l)
		}
		return true
	})
}

// lineUpLanes orders the tier's holders by fair share. ready prepares a lane, and reports whether it takes part.
func (p *Pass) lineUpLanes(t *tier, ready func(*queue, *lane) bool) {
	for _, root := range t.roots {
		root.dismiss()
	}
	for _, q := range t.queues {
		for _, l := range q.lanes {
			if ready(q, l) {
				l.holder.enter(l)
			}
		}
	}
	for _, root := range t.roots {
		p.sortLine(root)
	}
}

func (h *holder) isInLine() bool { return len(h.lanes)+len(h.line) > 0 }

func (h *holder) dismiss() {
	for _, m := range h.line {
		m.dismiss()
	}
	h.lanes, h.line = h.lanes[:0], h.line[:0]
}

// enter puts a leaf's lane in line, and each holder above it, in no order yet.
func (h *holder) enter(l *lane) {
	isNew := !h.isInLine()
	h.lanes.push(l)
	for ; isNew && h.parent != nil; h = h.parent {
		isNew = !h.parent.isInLine()
		h.parent.line = append(h.parent.line, h)
	}
}

// sortLine works from the leaves up, since a tie between holders goes by their first jobs.
func (p *Pass) sortLine(h *holder) {
	members := h.line
	h.line = members[:0]
	for _, m := range members {
		p.sortLine(m)
		if m.pricedIn != p.serial {
			m.cost, m.pricedIn = m.costAt(p.core.now), p.serial
		}
		h.line.push(m)
	}
}

//nolint:unused // heap calls it through its type parameter
func (h *holder) before(other *holder) bool {
	if order := compareShares(h.shares, h.cost, other.shares, other.cost); order != 0 {
		return order < 0
	}
	return h.headLane().before(other.headLane())
}

func (h *holder) headLane() *lane {
	for len(h.line) > 0 {
		h = h.line[0]
	}
	return h.lanes[0]
}

// charge counts slots that the pass has given to a leaf, for the rest of the pass.
func (h *holder) charge(slots int) {
	for ; h.parent != nil; h = h.parent {
		h.cost += h.weights.costOfSlots(slots)
	}
}

// moveOn restores the order after the head lane of a tree, which is this leaf's, has had a turn.
func (h *holder) moveOn() {
	if h.lanes[0].exhausted() {
		h.lanes.pop()
	} else if len(h.lanes) > 1 {
		h.lanes.fixFirst()
	}
	for ; h.parent != nil; h = h.parent {
		if h.isInLine() {
			h.parent.line.fixFirst()
		} else {
			h.parent.line.pop()
		}
	}
}

// inTurn yields the tier's classes in the order of their next jobs, following fair share as jobs start.
// A class comes again only if the caller has pushed it on its lane's again.
func (t *tier) inTurn(yield func(*class) bool) {
	if l := t.onlyLane(); l != nil {
		for goesOn := true; goesOn && !l.exhausted(); {
			goesOn = yield(l.take())
		}
		return
	}
	for {
		var first *lane
		for _, root := range t.roots {
			if !root.isInLine() {
				continue
			}
			if l := root.headLane(); first == nil || l.headTurn().compare(first.headTurn()) < 0 {
				first = l
			}
		}
		if first == nil || !yield(first.take()) {
			return
		}
		first.holder.moveOn()
	}
}

// onlyLane returns the lane in line if there is just one, which leaves no order to keep.
func (t *tier) onlyLane() (only *lane) {
	for _, h := range t.roots {
		if !h.isInLine() {
			continue
		}
		for len(h.line) == 1 {
			h = h.line[0]
		}
		if only != nil || len(h.line) > 0 || len(h.lanes) > 1 {
			return nil
		}
		only = h.lanes[0]
	}
	return only
}
