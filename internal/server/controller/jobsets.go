package controller

import (
	"github.com/myxce/xce/internal/server/store"
	"github.com/myxce/xce/sched"
)

// A setLister gives each job set once, for one page of jobs.
type setLister struct {
	store  *store.Store
	listed map[int64]bool
}

// unlisted returns those of some sets, and of their parts, that it has not returned before.
func (l *setLister) unlisted(ids []int64) (sets []sched.JobSet, err error) {
	if l.listed == nil {
		l.listed = map[int64]bool{}
	}
	for _, id := range ids {
		if l.listed[id] {
			continue
		}
		l.listed[id] = true
		set, err := l.store.View().JobSet(id)
		if err != nil {
			return nil, err
		}
		parts, err := l.unlisted(set.Sets)
		if err != nil {
			return nil, err
		}
		sets = append(append(sets, parts...), set)
	}
	return sets, nil
}
