package state

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// NameRule says which of a user's jobs a name in a dependency stands for. By its id, a job is found while it is kept.
type NameRule struct {
	// Life is how long an ended job keeps its name.
	Life time.Duration
	// Newest leaves out a job if a later one has the same name.
	Newest bool
}

// nameQuery asks for a user's jobs of a name, which may end in * for any text.
type nameQuery struct {
	user, pattern string
	rule          NameRule
}

// A match is the answer to a nameQuery. It is kept for a moment, so that the next of a run of submissions has to
// look only at the jobs that came since.
type match struct {
	// ids rise. Under NameRule.Newest, newest has the same by name.
	ids    []int64
	newest map[string]int64
	// sets has the id of the job set for each run of ids that has been made one.
	sets map[idRun]int64

	// searched is the number of jobs that the last full search found, and searchedAt its time.
	searched   int
	searchedAt time.Time
	// The rest is as in the head of the view that the match is true of.
	lastID, modifications, revivals int64
}

// named answers a query. The caller has the match to itself, until it hands it to v.matches.keep.
func (v *View) named(q nameQuery, now time.Time) (m *match, err error) {
	m = v.matches.take(q)
	if m != nil && m.canFollow(v, now) {
		err = m.follow(v, q)
	} else {
		m, err = v.search(q, now)
	}
	if err == nil && len(m.ids) == 0 {
		err = errors.New(q.user + " has no job named " + q.pattern)
	}
	return m, err
}

// search answers a query afresh.
func (v *View) search(q nameQuery, now time.Time) (*match, error) {
	name, isPrefix := strings.CutSuffix(q.pattern, "*")
	ids, err := v.archive.Named(q.user, name, isPrefix, now.Add(-q.rule.Life))
	if err != nil {
		return nil, err
	}
	// The archive may be ahead of the view.
	ids = slices.DeleteFunc(ids, func(id int64) bool { return id > v.LastID })
	for j := range jobsOf(v.byName, q.user, name, 0) {
		if !NameMatches(j.name, name, isPrefix) {
			break
		}
		ids = append(ids, j.id)
	}
	slices.Sort(ids)
	m := &match{
		ids: slices.Compact(ids), newest: map[string]int64{}, sets: map[idRun]int64{},
		searched: len(ids), searchedAt: now, lastID: v.LastID, modifications: v.Modifications, revivals: v.Revivals,
	}
	switch {
	case !q.rule.Newest || len(ids) == 0:
		return m, nil
	case isPrefix:
		m.newest, err = v.newestByName(m.ids)
	default:
		m.newest[name] = slices.Max(m.ids)
	}
	m.ids = slices.Sorted(maps.Values(m.newest))
	return m, err
}

// canFollow reports whether only new jobs can have changed the match, and few enough to be worth looking at one by one.
// Jobs also lose their names with age. That may wait for a second, and for longer where a search takes long.
func (m *match) canFollow(v *View, now time.Time) bool {
	life := time.Second + time.Duration(m.searched)*10*time.Microsecond
	newJobs := v.LastID - m.lastID
	return v.Modifications == m.modifications && v.Revivals == m.revivals && now.Sub(m.searchedAt).Abs() < life &&
		newJobs >= 0 && newJobs <= int64(64+m.searched/16)
}

// follow adds the jobs that have come since the match was made.
func (m *match) follow(v *View, q nameQuery) error {
	name, isPrefix := strings.CutSuffix(q.pattern, "*")
	for id := m.lastID + 1; id <= v.LastID; id++ {
		j := v.job(id)
		if j == nil {
			ended, err := v.archive.Job(id)
			if err != nil {
				return err
			}
			if ended == nil {
				continue
			}
			j = ended.job
		}
		if j.user() == q.user && NameMatches(j.name, name, isPrefix) {
			m.add(j, q.rule)
		}
	}
	m.lastID = v.LastID
	return nil
}

func (m *match) add(j *job, rule NameRule) {
	if rule.Newest {
		if i, found := slices.BinarySearch(m.ids, m.newest[j.name]); found {
			m.ids = slices.Delete(m.ids, i, i+1)
		}
		m.newest[j.name] = j.id
	}
	m.ids = append(m.ids, j.id)
}

// NewestOfEachName takes ids in rising order, and returns those of the jobs whose name no later one has.
func (v *View) NewestOfEachName(ids []int64) ([]int64, error) {
	newest, err := v.newestByName(ids)
	return slices.Sorted(maps.Values(newest)), err
}

func (v *View) newestByName(ids []int64) (map[string]int64, error) {
	newest := map[string]int64{}
	for _, id := range ids {
		j, _, err := v.find(id)
		if err != nil {
			return nil, err
		}
		newest[j.name] = id
	}
	return newest, nil
}

// maxCachedMatches bounds the jobs that the matches in a matchCache have found, together.
const maxCachedMatches = 2_000_000

// A matchCache holds recent matches. It bears only on the time that a command takes to prepare.
type matchCache struct {
	mu      sync.Mutex
	byQuery map[nameQuery]*match
	jobs    int
}

func (c *matchCache) take(q nameQuery) *match {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.remove(q)
}

func (c *matchCache) remove(q nameQuery) *match {
	m := c.byQuery[q]
	if m != nil {
		c.jobs -= m.searched
		delete(c.byQuery, q)
	}
	return m
}

func (c *matchCache) keep(q nameQuery, m *match) {
	if m.searched <= maxListedJobs {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(q)
	if c.byQuery == nil || c.jobs+m.searched > maxCachedMatches {
		c.byQuery, c.jobs = map[nameQuery]*match{}, 0
	}
	c.byQuery[q] = m
	c.jobs += m.searched
}

func (c *matchCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byQuery, c.jobs = nil, 0
}
