package archive

import (
	"cmp"
	"slices"
	"time"

	"github.com/myxce/xce/internal/server/boltfile"
	"github.com/myxce/xce/internal/server/state"
)

const (
	// maxPeriods is how many long listings can be under way without making each other scan again.
	maxPeriods = 4
	// endLag allows for a job that is archived a while after the time of its entry in the log.
	endLag = time.Minute
)

// A period holds the sorted ids of the jobs that had ended in some time when a listing began. Its later pages use
// them, so that none of those costs as much as the whole.
type period struct {
	user          string
	since, before int64
	scanned       time.Time
	ids           []int64
}

// endedIn returns, in no order, the next ids from first on of the jobs on disk that may have ended in q's period.
// It has every such id up to last.
func (a *Archive) endedIn(first int64, q state.Query) (ids []int64, last int64, err error) {
	p := period{user: q.User, since: Nanos(q.EndedSince), before: Nanos(q.EndedBefore)}
	if known := a.knownPeriod(p); known != nil && first > 1 {
		p = *known
		ids, err = a.endedAfterScan(p)
	} else {
		p.scanned = time.Now()
		p.ids, err = a.scanPeriod(p)
		if err == nil && len(p.ids) > idBatch {
			a.keepPeriod(&p)
		}
	}
	start, _ := slices.BinarySearch(p.ids, first)
	next := p.ids[start:]
	if len(next) <= idBatch {
		return append(ids, next...), noLast, err
	}
	return append(ids, next[:idBatch]...), next[idBatch-1], err
}

func (p period) isSame(other *period) bool {
	return p.user == other.user && p.since == other.since && p.before == other.before
}

func (a *Archive) knownPeriod(p period) *period {
	a.mu.Lock()
	defer a.mu.Unlock()
	if i := slices.IndexFunc(a.periods, p.isSame); i >= 0 {
		return a.periods[i]
	}
	return nil
}

func (a *Archive) keepPeriod(p *period) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.periods = slices.Insert(slices.DeleteFunc(a.periods, p.isSame), 0, p)
	a.periods = slices.Delete(a.periods, min(len(a.periods), maxPeriods), len(a.periods))
}

// scanPeriod goes by the ledger if the period has an end. The index of ends has an array only at its last element.
func (a *Archive) scanPeriod(p period) (ids []int64, err error) {
	gaps, err := a.Gaps()
	if err != nil {
		return nil, err
	}
	if p.before == 0 || p.since < max(gaps.Pruned, gaps.Salvaged) || !a.isCaughtUp.Load() {
		ids, err = a.endedSince(p.user, time.Unix(0, p.since))
	} else {
		err = a.usesEnding(p.since, func(byte) int64 { return p.before }, func(u *state.Use) error {
			if u.Done+u.Exited > 0 && cmp.Or(p.user, u.Payer.User) == u.Payer.User {
				ids = append(ids, u.Job.ID)
			}
			return nil
		})
	}
	slices.Sort(ids)
	return slices.Compact(ids), err
}

// endedAfterScan returns the jobs that may have been live when p was scanned, and are no longer.
func (a *Archive) endedAfterScan(p period) ([]int64, error) {
	return a.endedSince(p.user, p.scanned.Add(-endLag))
}

func (a *Archive) endedSince(user string, since time.Time) (ids []int64, err error) {
	err = a.read(func(r *boltfile.Reader) error {
		ids = appendEnded(r, nil, user, since)
		return nil
	})
	return ids, err
}
