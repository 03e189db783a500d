package sched

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/resreq"
)

var defaultOrder = []resreq.OrderKey{{Resource: "r15s"}, {Resource: "pg"}}

// ranking is the hosts that have a free slot, best first, for the shapes that order hosts alike.
type ranking struct {
	hosts []hostID
	// scores has width numbers for each host id; lower is better.
	scores []resmgr.Amount
	width  int
	ranked bitset
	stamp  uint64

	key      string
	prefer   *hostChoice
	criteria []criterion
	scratch  []resmgr.Amount
}

type criterion struct {
	index       resmgr.Index
	highestWins bool
}

func (c *Core) rankingOf(s *shape) *ranking {
	order := s.requirement.Order
	if len(order) == 0 {
		order = defaultOrder
	}
	var prefer *hostChoice
	key := fmt.Sprint(order)
	if len(s.domain.asked.levels) > 0 {
		prefer, key = &s.domain.asked, key+"hosts "+s.key.hosts
	} else if len(s.queue.hosts.levels) > 0 {
		prefer, key = &s.queue.hosts, key+"queue "+s.key.queue
	}
	if r := c.rankings[key]; r != nil {
		return r
	}
	r := &ranking{key: key, prefer: prefer}
	for _, k := range order {
		if i, _ := c.catalog.Lookup(k.Resource); !c.definitions[i].Shared {
			r.criteria = append(r.criteria, criterion{i, c.definitions[i].Increasing == k.Reverse})
		}
	}
	r.width = len(r.criteria)
	if prefer != nil {
		r.width++
	}
	if len(c.elasticPools) > 0 {
		r.width++
	}
	c.rankings[key] = r
	return r
}

// mark is a place in a ranking, which stays valid when its host moves.
type mark struct {
	scores []resmgr.Amount
	host   *host
}

func (r *ranking) scoresOf(id hostID) []resmgr.Amount { return r.scores[int(id)*r.width:][:r.width] }

func (r *ranking) markOf(h *host) mark { return mark{r.scoresOf(h.id), h} }

func (r *ranking) compare(c *Core, id hostID, m mark) int {
	if order := slices.Compare(r.scoresOf(id), m.scores); order != 0 || id == m.host.id {
		return order
	}
	return compareHosts(c.hosts[id], m.host)
}

// search returns the place of the first host at or after m.
func (r *ranking) search(c *Core, m mark) int {
	if len(r.hosts) == 0 || r.compare(c, r.hosts[0], m) >= 0 {
		return 0
	}
	return sort.Search(len(r.hosts), func(i int) bool { return r.compare(c, r.hosts[i], m) >= 0 })
}

func (r *ranking) score(c *Core, h *host) []resmgr.Amount {
	scores := r.scratch[:0]
	if len(c.elasticPools) > 0 {
		scores = append(scores, resmgr.Amount(h.planTurn()))
	}
	if r.prefer != nil {
		scores = append(scores, -resmgr.Amount(r.prefer.level(h.name)))
	}
	values := c.valuesOf(h, &h.trial, present)
	for _, k := range r.criteria {
		switch v := values.Value(k.index); {
		case !v.IsSet():
			scores = append(scores, math.MaxInt64)
		case k.highestWins:
			scores = append(scores, -v.Amount)
		default:
			scores = append(scores, v.Amount)
		}
	}
	r.scratch = scores
	return scores
}

// update catches up with the hosts touched since the last call.
func (r *ranking) update(c *Core) {
	if r.stamp == c.stamp {
		return
	}
	if missing := len(c.hosts)*r.width - len(r.scores); missing > 0 {
		r.scores = append(r.scores, make([]resmgr.Amount, missing)...)
	}
	// Past this many, one sort is cheaper than a move for each.
	const fewTouches = 512
	touched := 0
	for id := range c.touchedSince(r.stamp) {
		touched++
		if touched > fewTouches {
			r.rebuild(c)
			break
		}
		r.move(c, c.hosts[id])
	}
	r.stamp = c.stamp
}

func (r *ranking) move(c *Core, h *host) {
	var scores []resmgr.Amount
	if h.free > 0 {
		scores = r.score(c, h)
	}
	if r.ranked.has(h.id) {
		if h.free > 0 && slices.Equal(scores, r.scoresOf(h.id)) {
			return
		}
		r.hosts = removeAt(r.hosts, r.search(c, r.markOf(h)))
	}
	r.ranked.put(h.id, h.free > 0)
	if h.free > 0 {
		copy(r.scoresOf(h.id), scores)
		r.hosts = slices.Insert(r.hosts, r.search(c, r.markOf(h)), h.id)
	}
}

func (r *ranking) rebuild(c *Core) {
	r.hosts = r.hosts[:0]
	for _, h := range c.hosts {
		r.ranked.put(h.id, h.free > 0)
		if h.free > 0 {
			copy(r.scoresOf(h.id), r.score(c, h))
			r.hosts = append(r.hosts, h.id)
		}
	}
	r.sort(c, r.hosts)
}

func (r *ranking) sort(c *Core, hosts []hostID) {
	slices.SortFunc(hosts, func(a, b hostID) int { return r.compare(c, a, r.markOf(c.hosts[b])) })
}
