package archive

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/myxce/xce/internal/server/boltfile"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
)

const (
	// maxPeriods is how many long listings can be under way without making each other scan again.
	maxPeriods = 4
	// maxLate is how many jobs may be archived after the scan of a period before that is forgotten.
	maxLate = 1 << 16
	// startLag allows for a use that begins with the entry of its dispatch in the log, a while after the round.
	startLag = time.Minute
)

// A period is the jobs of one user, or of all, that ended or started from since on and, unless that is 0, before before.
type period struct {
	user          string
	since, before int64
	byStart       bool
}

// periodOf returns false for a query that ids serve better.
func periodOf(q state.Query) (period, bool) {
	ended := period{user: q.User, since: Nanos(q.EndedSince), before: Nanos(q.EndedBefore)}
	if q.IsByStart() && ended.before == 0 {
		return period{user: q.User, since: Nanos(q.StartedSince), before: Nanos(q.StartedBefore), byStart: true}, true
	}
	return ended, ended.before > 0 || ended.since > Nanos(q.SubmittedSince)
}

// A survey is what a period held when a listing began. Its later pages use it, so that none costs as much as the whole.
type survey struct {
	period
	// found is sorted. With hasIndices it has each element, where index 0 stands for any. Otherwise it has only ids.
	found      []sched.JobRef
	hasIndices bool
	// late has the ids of the jobs that were archived since it began. It needs Archive.mu.
	late []int64
}

// surveys needs Archive.mu.
type surveys struct {
	// kept are those of the latest long listings, newest first.
	underWay, kept []*survey
}

func (s *surveys) noteLate(r *state.EndedJob) {
	for _, list := range [...][]*survey{s.underWay, s.kept} {
		for _, one := range list {
			if one.user == "" || one.user == r.User() {
				one.late = append(one.late, r.ID())
			}
		}
	}
	s.kept = slices.DeleteFunc(s.kept, func(one *survey) bool { return len(one.late) > maxLate })
}

// keptSurvey returns a copy of the survey of p, if there is one.
func (a *Archive) keptSurvey(p period) (survey, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, s := range a.surveys.kept {
		if s.period == p {
			return *s, true
		}
	}
	return survey{}, false
}

// idsIn is NextIDs for a period.
func (a *Archive) idsIn(p period, first int64, begins bool) (ids []int64, err error) {
	s, isKept := a.keptSurvey(p)
	if begins || !isKept {
		if s, err = a.survey(p); err != nil {
			return nil, err
		}
	}
	last := int64(noLast)
	for rest := from(s.found, first, 0); len(rest) > 0; rest = from(rest, rest[0].ID+1, 0) {
		if len(ids) == idBatch {
			last = ids[idBatch-1]
			break
		}
		ids = append(ids, rest[0].ID)
	}
	for _, id := range s.late {
		if id >= first && id <= last {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

func (a *Archive) survey(p period) (survey, error) {
	s := &survey{period: p}
	a.mu.Lock()
	a.surveys.underWay = append(a.surveys.underWay, s)
	a.mu.Unlock()

	found, hasIndices, err := a.scanPeriod(p)
	slices.SortFunc(found, sched.JobRef.Compare)

	a.mu.Lock()
	defer a.mu.Unlock()
	s.found, s.hasIndices = slices.Compact(found), hasIndices
	a.surveys.underWay = slices.DeleteFunc(a.surveys.underWay, func(other *survey) bool { return other == s })
	kept := slices.DeleteFunc(a.surveys.kept, func(other *survey) bool { return other.period == p })
	if err == nil && (hasIndices || len(s.found) > idBatch) {
		kept = slices.Insert(kept, 0, s)
	}
	a.surveys.kept = slices.Delete(kept, min(len(kept), maxPeriods), len(kept))
	return *s, err
}

// scanPeriod goes by the ledger if the period has an end. The index of ends has an array only at its last element.
func (a *Archive) scanPeriod(p period) (found []sched.JobRef, hasIndices bool, err error) {
	hasIndices, err = a.ledgerHas(p)
	if err != nil || !hasIndices {
		found, scanErr := a.endedSince(p.user, p.since)
		return found, false, cmp.Or(err, scanErr)
	}
	add := func(u *state.Use) error {
		counts := u.Done+u.Exited > 0
		if p.byStart {
			counts = u.From >= p.since && u.Slots > 0
		}
		if counts && cmp.Or(p.user, u.Payer.User) == u.Payer.User {
			found = append(found, u.Job)
		}
		return nil
	}
	if p.byStart {
		err = a.Uses(p.since, p.before+min(int64(startLag), math.MaxInt64-p.before), add)
	} else {
		err = a.usesEnding(p.since, func(byte) int64 { return p.before }, add)
	}
	return found, true, err
}

func (a *Archive) ledgerHas(p period) (bool, error) {
	if p.before == 0 || !a.isCaughtUp.Load() {
		return false, nil
	}
	gaps, err := a.Gaps()
	return p.since >= max(gaps.Pruned, gaps.Salvaged), err
}

// endedSince returns the jobs of one user, or else of all, that ended in or after the minute of since.
func (a *Archive) endedSince(user string, since int64) (found []sched.JobRef, err error) {
	for _, id := range a.unflushed(func(r *state.EndedJob) bool { return r.Ended >= since && (user == "" || user == r.User()) }) {
		found = append(found, sched.JobRef{ID: id})
	}
	err = a.read(func(r *boltfile.Reader) error {
		names := []string{user}
		if user == "" {
			names = users(r)
		}
		for _, user := range names {
			for key := range r.Under(endsBucket, textKey(user), numbers(since/int64(time.Minute))) {
				found = append(found, sched.JobRef{ID: number(key)})
			}
		}
		return nil
	})
	return found, err
}

// from returns the rest of sorted refs, from one on.
func from(refs []sched.JobRef, id int64, index int) []sched.JobRef {
	at, _ := slices.BinarySearchFunc(refs, sched.JobRef{ID: id, Index: index}, sched.JobRef.Compare)
	return refs[at:]
}

// Indices implements state.Archive.
func (a *Archive) Indices(id int64, first, last int, q state.Query) (indices iter.Seq[int], isKnown bool) {
	p, _ := periodOf(q)
	s, isKept := a.keptSurvey(p)
	if !isKept || !s.hasIndices || slices.Contains(s.late, id) {
		return nil, false
	}
	if all := from(s.found, id, 0); len(all) > 0 && all[0] == (sched.JobRef{ID: id}) {
		return nil, false
	}
	return func(yield func(int) bool) {
		for _, ref := range from(s.found, id, first) {
			if ref.ID != id || ref.Index > last || !yield(ref.Index) {
				return
			}
		}
	}, true
}
