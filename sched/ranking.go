package sched

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/resreq"
)

var defaultOrder = []resreq.OrderKey{{Resource: "r15s"}, {Resource: "pg"}}

// ranking is the hosts that have a free slot, best first, for the shapes that order hosts alike.
type ranking struct {
	hosts []*host
	// scores has width numbers for each host id; lower is better.
	scores []resmgr.Amount
	width  int
	ranked bitset
	stamp  uint64
	// peaks is, by column, at least the most that any of the hosts has available. It was exact at peakStamp.
	peaks     []resmgr.Amount
	peakStamp uint64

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
	r := &ranking{key: key, prefer: prefer, peaks: make([]resmgr.Amount, len(c.consumables))}
	for _, k := range order {
		if i, _ := c.catalog.Lookup(k.Resource); !c.definitions[i].Shared {
			r.criteria = append(r.criteria, criterion{i, c.definitions[i].Increasing == k.Reverse})
		}
	}
	if r.width = len(r.criteria); prefer != nil {
		r.width++
	}
	c.rankings[key] = r
	return r
}

// mark is a place in a ranking, which stays valid when its host moves.
type mark struct {
	scores []resmgr.Amount
	name   string
}

func (r *ranking) scoresOf(h *host) []resmgr.Amount { return r.scores[h.id*r.width : (h.id+1)*r.width] }

func (r *ranking) markOf(h *host) mark { return mark{r.scoresOf(h), h.name} }

func (r *ranking) compare(h *host, m mark) int {
	if order := slices.Compare(r.scoresOf(h), m.scores); order != 0 {
		return order
	}
	return cmp.Compare(h.name, m.name)
}

// search returns the place of the first host at or after m.
func (r *ranking) search(m mark) int {
	if len(r.hosts) == 0 || r.compare(r.hosts[0], m) >= 0 {
		return 0
	}
	i, _ := slices.BinarySearchFunc(r.hosts, m, r.compare)
	return i
}

func (r *ranking) score(c *Core, h *host) []resmgr.Amount {
	scores := r.scratch[:0]
	if r.prefer != nil {
		scores = append(scores, -resmgr.Amount(r.prefer.level(h.name)))
	}
	sight := c.sight(h, &h.trial, present)
	for _, k := range r.criteria {
		switch v := sight.Value(k.index); {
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
	touched, h := 0, c.newest
	for ; h != nil && h.stamp > r.stamp && touched < fewTouches; h = h.older {
		r.move(c, h)
		touched++
	}
	if h != nil && h.stamp > r.stamp {
		r.rebuild(c)
	}
	r.stamp = c.stamp
}

func (r *ranking) move(c *Core, h *host) {
	var scores []resmgr.Amount
	if h.free > 0 {
		scores = r.score(c, h)
		r.raisePeaks(h)
	}
	if r.ranked.has(h.id) {
		if h.free > 0 && slices.Equal(scores, r.scoresOf(h)) {
			return
		}
		r.hosts = removeAt(r.hosts, r.search(r.markOf(h)))
	}
	if r.ranked.put(h.id, h.free > 0); h.free > 0 {
		copy(r.scoresOf(h), scores)
		r.hosts = slices.Insert(r.hosts, r.search(r.markOf(h)), h)
	}
}

func (r *ranking) rebuild(c *Core) {
	r.hosts = r.hosts[:0]
	for _, h := range c.hosts {
		if r.ranked.put(h.id, h.free > 0); h.free > 0 {
			copy(r.scoresOf(h), r.score(c, h))
			r.raisePeaks(h)
			r.hosts = append(r.hosts, h)
		}
	}
	slices.SortFunc(r.hosts, func(a, b *host) int { return r.compare(a, r.markOf(b)) })
}

func (r *ranking) raisePeaks(h *host) {
	for column, room := range h.room {
		r.peaks[column] = max(r.peaks[column], room-h.trial.amounts[column])
	}
}

// tightenPeaks makes the peaks exact, so that other requests that are too large fail without a scan.
func (r *ranking) tightenPeaks() {
	if r.peakStamp == r.stamp {
		return
	}
	r.peakStamp = r.stamp
	clear(r.peaks)
	for _, h := range r.hosts {
		r.raisePeaks(h)
	}
}
