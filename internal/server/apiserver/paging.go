package apiserver

import (
	"cmp"
	"slices"
	"strings"
)

const (
	defaultPageSize = 100
	maxPageSize     = 1000
	maxOffset       = 100_000
)

// An order is the parameter sort: a key, with "-" before it for the greatest first.
type order struct {
	key        string
	descending bool
}

func (p *parameters) order(byDefault string, keys []string) order {
	key, descending := strings.CutPrefix(cmp.Or(p.Get("sort"), byDefault), "-")
	if !slices.Contains(keys, key) {
		p.fail("cannot sort by %.40q: the keys are %s, each with - before it for the greatest first", key, strings.Join(keys, ", "))
	}
	return order{key, descending}
}

func (o order) direct(comparison int) int {
	if o.descending {
		return -comparison
	}
	return comparison
}

// rows are the parameters offset and limit.
type rows struct{ offset, limit int }

func (p *parameters) rows() rows {
	return rows{offset: p.number("offset", 0, 0, maxOffset), limit: p.number("limit", defaultPageSize, 1, maxPageSize)}
}

func within[T any](r rows, all []T) []T {
	return all[min(r.offset, len(all)):min(r.offset+r.limit, len(all))]
}
