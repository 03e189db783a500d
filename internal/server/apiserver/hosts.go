package apiserver

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/wire"
)

func (a *api) hosts(r *http.Request, _ *answer) ([]view.Host, error) {
	p := readParameters(r, "all")
	all := p.flag("all")
	if p.err != nil {
		return nil, p.err
	}
	hosts, err := a.source.Hosts(r.Context())
	hosts = slices.DeleteFunc(hosts, func(h wire.Host) bool { return h.Hidden && !all })
	return view.All(hosts, view.NewHost), err
}

func (a *api) host(r *http.Request, out *answer) (view.Host, error) {
	if p := readParameters(r); p.err != nil {
		return view.Host{}, p.err
	}
	s, err := a.snapshotFor(r.Context(), out)
	if err != nil {
		return view.Host{}, err
	}
	name := r.PathValue("name")
	i := slices.IndexFunc(s.hosts, func(h wire.Host) bool { return h.Name == name })
	if i < 0 {
		return view.Host{}, refuse(http.StatusNotFound, "there is no host %.80q", name)
	}
	return view.NewHost(s.hosts[i]), nil
}

func (a *api) elastic(r *http.Request, out *answer) ([]view.ElasticPool, error) {
	s, err := a.snapshotFor(r.Context(), out)
	return view.All(s.elastic, view.NewElasticPool), err
}

type hostTable struct {
	Total int `json:"total"`
	// Counts has the hosts that the search finds, by status, whichever statuses are asked for.
	Counts map[string]int `json:"counts"`
	Rows   []view.Host    `json:"rows"`
}

var hostOrders = map[string]func(a, b *wire.Host) int{
	"name":       func(a, b *wire.Host) int { return compareNames(a.Name, b.Name) },
	"status":     func(a, b *wire.Host) int { return strings.Compare(a.Status, b.Status) },
	"slots":      func(a, b *wire.Host) int { return cmp.Compare(a.Slots, b.Slots) },
	"slots_used": func(a, b *wire.Host) int { return cmp.Compare(a.SlotsUsed, b.SlotsUsed) },
	"ut":         func(a, b *wire.Host) int { return cmp.Compare(numberOf(*a, "ut"), numberOf(*b, "ut")) },
	"mem":        func(a, b *wire.Host) int { return cmp.Compare(numberOf(*a, "mem"), numberOf(*b, "mem")) },
}

func (a *api) hostTable(r *http.Request, out *answer) (hostTable, error) {
	p := readParameters(r, "search", "status", "sort", "offset", "limit")
	search, statuses := strings.ToLower(p.Get("search")), p.choices("status", reportedStatuses)
	order, rows := p.order("name", slices.Sorted(maps.Keys(hostOrders))), p.rows()
	if p.err != nil {
		return hostTable{}, p.err
	}
	s, err := a.snapshotFor(r.Context(), out)
	table := hostTable{Counts: map[string]int{}}
	var found []*wire.Host
	for i := range s.hosts {
		h := &s.hosts[i]
		if h.Hidden || !anyContains(search, h.Name, h.Comment, h.Fault) {
			continue
		}
		table.Counts[h.Status]++
		if len(statuses) == 0 || slices.Contains(statuses, h.Status) {
			found = append(found, h)
		}
	}
	compare := hostOrders[order.key]
	slices.SortFunc(found, func(a, b *wire.Host) int { return cmp.Or(order.direct(compare(a, b)), compareNames(a.Name, b.Name)) })
	table.Total, table.Rows = len(found), view.All(within(rows, found), func(h *wire.Host) view.Host { return view.NewHost(*h) })
	return table, err
}

func anyContains(lowerCase string, texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(strings.ToLower(text), lowerCase) })
}

// compareNames puts node9 before node10.
func compareNames(a, b string) int {
	for restA, restB := a, b; restA != "" && restB != ""; {
		runA, runB := firstRun(restA), firstRun(restB)
		order := strings.Compare(runA, runB)
		if isDigit(runA[0]) && isDigit(runB[0]) {
			numberA, numberB := strings.TrimLeft(runA, "0"), strings.TrimLeft(runB, "0")
			order = cmp.Or(cmp.Compare(len(numberA), len(numberB)), strings.Compare(numberA, numberB), order)
		}
		if order != 0 {
			return order
		}
		restA, restB = restA[len(runA):], restB[len(runB):]
	}
	return cmp.Compare(len(a), len(b))
}

// firstRun returns the digits that text starts with, or else all up to its first digit.
func firstRun(text string) string {
	end := 1
	for end < len(text) && isDigit(text[end]) == isDigit(text[0]) {
		end++
	}
	return text[:end]
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
