package sched

// budget bounds a pass in steps. A step is one try of one class, whatever the caches save, so a replay stops
// where the live round did.
//
// The first half of the failures goes to the front of the line, which so keeps its claim on what comes free.
// The pass then skips to where the last one stopped. Over a few rounds this sweep reaches every class.
type budget struct {
	steps, skip      int
	starts, failures int
	// passed counts the classes that have failed or been skipped.
	passed       int
	skipped, cut bool
	// owes means that the pass was cut before it came back to all the classes that it had put off.
	owes bool
}

// visits reports whether the pass is to try its next class.
func (b *budget) visits() bool {
	switch {
	case b.steps <= 0:
		return true
	case b.starts >= b.steps || b.failures >= b.steps:
		b.cut = true
	case b.passed >= b.steps/2 && b.passed < b.skip:
		b.passed++
		b.skipped = true
	default:
		return true
	}
	return false
}

// outlasts reports whether so many more failures would leave the sweep as it is.
func (b *budget) outlasts(failures int) bool {
	return b.steps <= 0 || b.skip == 0 && b.starts < b.steps && b.failures+failures < b.steps
}

// backfills reports whether the pass is to come back to a class that it has put off.
func (b *budget) backfills() bool {
	if b.steps > 0 && b.starts >= b.steps {
		b.cut, b.owes = true, true
	}
	return !b.owes
}

func (b *budget) spend(started bool) {
	if started {
		b.starts++
	} else {
		b.failures++
		b.passed++
	}
}

// next returns the sweep after this pass, and whether it needs another round at once.
func (b *budget) next(was Sweep, changed bool) (Sweep, bool) {
	again := was.Again || was.Skip > 0 && changed
	if b.owes {
		return Sweep{Skip: was.Skip, Again: again}, true
	}
	if !b.cut {
		return Sweep{}, b.skipped && again
	}
	if was.Skip == 0 && b.passed <= b.steps/2 {
		return Sweep{}, true
	}
	return Sweep{Skip: max(was.Skip, b.passed), Again: again}, true
}

func (s Sweep) applyTo(c *Core) { c.sweep = s }
