package sched

import (
	"maps"
	"slices"
)

const (
	jobPageBits = 4
	jobPageSize = 1 << jobPageBits
)

// jobTable finds jobs by id. Ids come in runs, so a page for each few takes a quarter of what a map of jobs would.
type jobTable struct {
	pages map[int64]*jobPage
	count int
}

type jobPage [jobPageSize]*job

// get returns nil for a job that the table lacks.
func (t *jobTable) get(id int64) *job {
	if page := t.pages[id>>jobPageBits]; page != nil {
		return page[id&(jobPageSize-1)]
	}
	return nil
}

// add takes a job whose id is not in the table.
func (t *jobTable) add(j *job) {
	page := t.pages[j.id>>jobPageBits]
	if page == nil {
		page = new(jobPage)
		t.pages[j.id>>jobPageBits] = page
	}
	page[j.id&(jobPageSize-1)] = j
	t.count++
}

// remove takes a job that is in the table.
func (t *jobTable) remove(j *job) {
	page := t.pages[j.id>>jobPageBits]
	page[j.id&(jobPageSize-1)] = nil
	t.count--
	if *page == (jobPage{}) {
		delete(t.pages, j.id>>jobPageBits)
	}
}

// all yields the jobs in order of id.
func (t *jobTable) all(yield func(*job) bool) {
	for _, number := range slices.Sorted(maps.Keys(t.pages)) {
		for _, j := range t.pages[number] {
			if j != nil && !yield(j) {
				return
			}
		}
	}
}
