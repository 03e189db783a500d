package state

import (
	"errors"
	"slices"
	"strings"
	"time"
)

// NameRule says which of a user's jobs a name in a dependency stands for. By its id, a job is found while it is kept.
type NameRule struct {
	// Life is how long an ended job keeps its name.
	Life time.Duration
	// Newest leaves out a job if a later one has the same name.
	Newest bool
}

// named lists a user's jobs of a name, which may end in * for any text.
func (v *View) named(user, pattern string, rule NameRule, now time.Time) ([]int64, error) {
	name, isPrefix := strings.CutSuffix(pattern, "*")
	ids, err := v.archive.Named(user, name, isPrefix, now.Add(-rule.Life))
	if err != nil {
		return nil, err
	}
	for j := range jobsOf(v.byName, user, name, 0) {
		if !NameMatches(j.name, name, isPrefix) {
			break
		}
		ids = append(ids, j.id)
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	switch {
	case len(ids) == 0:
		return nil, errors.New(user + " has no job named " + pattern)
	case !rule.Newest:
		return ids, nil
	case !isPrefix:
		return ids[len(ids)-1:], nil
	}
	return v.NewestOfEachName(ids)
}

// NewestOfEachName takes ids in rising order, and returns those of the jobs whose name no later one has.
func (v *View) NewestOfEachName(ids []int64) (newest []int64, err error) {
	seen := map[string]bool{}
	for _, id := range slices.Backward(ids) {
		j, _, err := v.find(id)
		if err != nil {
			return nil, err
		}
		if !seen[j.name] {
			seen[j.name] = true
			newest = append(newest, id)
		}
	}
	slices.Reverse(newest)
	return newest, nil
}
