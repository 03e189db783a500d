package simdriver

import "math/bits"

// slotTime is in slot-nanoseconds. It is exact, so that a sum does not depend on the parts in which it was taken.
type slotTime struct{ high, low uint64 }

func slotTimeOf(slots int, elapsed int64) slotTime {
	high, low := bits.Mul64(uint64(slots), uint64(elapsed))
	return slotTime{high, low}
}

func (a slotTime) plus(b slotTime) slotTime {
	low, carry := bits.Add64(a.low, b.low, 0)
	return slotTime{a.high + b.high + carry, low}
}

func (a slotTime) minus(b slotTime) slotTime {
	low, borrow := bits.Sub64(a.low, b.low, 0)
	return slotTime{a.high - b.high - borrow, low}
}

func (a slotTime) float() float64 { return float64(a.high)*(1<<64) + float64(a.low) }

// slotUse is the slot time that a cluster offered, and that its jobs used.
type slotUse struct{ offered, used slotTime }

func (a slotUse) plus(b slotUse) slotUse {
	return slotUse{a.offered.plus(b.offered), a.used.plus(b.used)}
}

func (a slotUse) minus(b slotUse) slotUse {
	return slotUse{a.offered.minus(b.offered), a.used.minus(b.used)}
}

// slotTimes are the sums behind utilisation, since the first arrival: so far, and up to the latest finish.
type slotTimes struct {
	soFar, atFinish slotUse
	finishes        int
}

func (t *slotTimes) markFinish() {
	t.atFinish = t.soFar
	t.finishes++
}

func (t *slotTimes) utilisation() float64 {
	if t.atFinish.offered == (slotTime{}) {
		return 0
	}
	return t.atFinish.used.float() / t.atFinish.offered.float()
}

// extended returns t with what another simulation added between two readings.
func (t slotTimes) extended(from, to slotTimes) slotTimes {
	if to.finishes > from.finishes {
		t.atFinish = t.soFar.plus(to.atFinish.minus(from.soFar))
	}
	t.soFar = t.soFar.plus(to.soFar.minus(from.soFar))
	t.finishes += to.finishes - from.finishes
	return t
}
