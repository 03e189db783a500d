package archive

import (
	"cmp"
	"math"
	"time"

	"github.com/myxce/xce/internal/server/boltfile"
	"github.com/myxce/xce/internal/server/state"
)

// AddUse implements state.Archive.
func (a *Archive) AddUse(u *state.Use) { a.addEntry(useEntry(u)) }

// Uses visits, in no order, the uses that touch the time from since up to until, in Unix nanoseconds. Beside those
// it reads only about as many as ran at once. visit must not keep its argument.
func (a *Archive) Uses(since, until int64, visit func(*state.Use) error) error {
	return a.usesEnding(since, func(class byte) int64 { return until + min(longestIn(class), math.MaxInt64-until) },
		func(u *state.Use) error {
			if u.From >= until {
				return nil
			}
			return visit(u)
		})
}

// usesEnding visits the uses that end from since up to the limit of their class.
func (a *Archive) usesEnding(since int64, limit func(class byte) int64, visit func(*state.Use) error) error {
	var reader useReader
	var u state.Use
	for class := range byte(lengthClasses) {
		var unreadable, stop error
		err := a.scan(ledgerBucket, useKeyAt(class, since), useKeyAt(class, limit(class)), func(key, payload []byte) bool {
			if unreadable = reader.read(key, payload, &u); unreadable != nil {
				return false
			}
			stop = visit(&u)
			return stop == nil
		})
		if err = cmp.Or(err, a.explain(unreadable), stop); err != nil {
			return err
		}
	}
	return nil
}

// The keys of gapsBucket.
const (
	prunedGap   = "pruned"
	salvagedGap = "salvaged"
	// clockReset is followed by an id.
	clockReset = "reset"
)

// Gaps are the times, in Unix nanoseconds, before which the ledger lacks uses that were pruned, and may lack some
// that a salvage could not save. Each is 0 if that has not happened.
type Gaps struct{ Pruned, Salvaged int64 }

// Gaps says where the ledger is incomplete.
func (a *Archive) Gaps() (gaps Gaps, err error) {
	err = a.scan(gapsBucket, nil, []byte{math.MaxUint8}, func(key, payload []byte) bool {
		switch string(key) {
		case prunedGap:
			gaps.Pruned = number(payload)
		case salvagedGap:
			gaps.Salvaged = number(payload)
		}
		return true
	})
	return gaps, err
}

// AddClockReset implements state.Archive.
func (a *Archive) AddClockReset(lastID int64) {
	a.addEntry(gapEntry(clockReset+string(numbers(lastID)), lastID))
}

// ClockResets implements state.Archive.
func (a *Archive) ClockResets() (ids []int64, err error) {
	err = a.scan(gapsBucket, []byte(clockReset), []byte(clockReset+"\xff"), func(_, payload []byte) bool {
		ids = append(ids, number(payload))
		return true
	})
	return ids, err
}

func gapEntry(key string, before int64) state.ArchiveItem {
	return newEntry(gapsBucket, []byte(key), numbers(before))
}

func (p *pruning) findUses(r *boltfile.Reader) error {
	for class := range byte(lengthClasses) {
		for key := range r.Under(ledgerBucket, []byte{class}, nil) {
			if endOfUse(key) >= p.before || p.isFull() {
				break
			}
			p.doom(ledgerBucket, key)
			p.lastUse = max(p.lastUse, endOfUse(key))
		}
	}
	return nil
}

// Nanos returns t in Unix nanoseconds, or the nearest time that has them.
func Nanos(t time.Time) int64 { return int64(max(t.Sub(time.Unix(0, 0)), 0)) }
