package sched

// lane is the classes of one leaf of fair share in one queue. A queue's other classes share a lane: all of them if it
// has no fair share, and else those that an admin has put first.
type lane struct {
	holder        *holder
	queuePriority int
	// classes are in the order of their first jobs.
	classes []*class

	// These belong to the pass under way. It has visited classes[:next], and will visit those in again once more.
	next  int
	again heap[*class]
	// backfill holds the classes that it has put off.
	backfill []*class
}

func (q *queue) laneOf(h *holder) *lane {
	l := q.laneByHolder[h]
	if l == nil {
		l = &lane{holder: h, queuePriority: q.Priority}
		q.lanes, q.laneByHolder[h] = append(q.lanes, l), l
	}
	return l
}

// before orders lanes of one tree. Their queues differ in priority only under Queue.SharesFirst.
func (l *lane) before(other *lane) bool { //nolint:unused // heap calls it through its type parameter
	if l.queuePriority != other.queuePriority {
		return l.queuePriority > other.queuePriority
	}
	return l.headTurn().compare(other.headTurn()) < 0
}

func (l *lane) exhausted() bool { return l.next == len(l.classes) && len(l.again) == 0 }

func (l *lane) headIsAgain() bool {
	return len(l.again) > 0 && (l.next == len(l.classes) || l.again[0].nextTurn.compare(l.classes[l.next].first) < 0)
}

func (l *lane) headTurn() turn {
	if l.headIsAgain() {
		return l.again[0].nextTurn
	}
	return l.classes[l.next].first
}

// take removes the lane's head from the pass and returns it.
func (l *lane) take() *class {
	if l.headIsAgain() {
		cl := l.again[0]
		l.again.pop()
		return cl
	}
	cl := l.classes[l.next]
	l.next++
	cl.next = 0
	return cl
}
