package sched

import (
	"cmp"
	"slices"
)

// scheduleRanked visits a tier's classes in the order of the strategy's Rank, and then those that it has put off in
// the order of RankBackfill.
func (p *Pass) scheduleRanked(t *tier) {
	c := p.core
	p.rank, p.putsOffBackfill = c.strategy.Rank, c.strategy.RankBackfill != nil
	p.lineUp(t, p.rankClasses)
	p.visitInTurn(t)
	if p.putsOffBackfill {
		p.rank, p.putsOffBackfill = c.strategy.RankBackfill, false
		p.backfill(t)
	}
}

// rankClasses gives each class of a lane the turn that the pass's rank gives its first job.
func (p *Pass) rankClasses(l *lane) {
	for _, cl := range l.classes {
		cl.next = 0
		p.enqueue(cl)
	}
	l.next = len(l.classes)
}

// enqueue gives the class a turn in this pass, for its next job.
func (p *Pass) enqueue(cl *class) {
	j := cl.line[cl.next]
	cl.nextTurn = cl.turnOf(j)
	if p.rank != nil {
		cl.nextTurn.strategyRank = p.rank(View{p.core}, j.spec())
	}
	cl.lane.again.push(cl)
}

// contends reports whether the shape may use hosts or pools that a reservation claims.
func (p *Pass) contends(s *shape) bool {
	return p.claimedHosts.overlaps(s.domain.members) || slices.ContainsFunc(p.claimedPools, func(claimed poolColumn) bool {
		return slices.ContainsFunc(s.options, func(o *option) bool { return o.needOf(claimed.column) != nil })
	})
}

// backfill visits the classes that were put off. The budget has counted each as a failure, so only starts bound it.
func (p *Pass) backfill(t *tier) {
	p.lineUpLanes(t, func(_ *queue, l *lane) bool {
		l.again = l.again[:0]
		for _, cl := range l.backfill {
			p.enqueue(cl)
		}
		l.backfill = emptied(l.backfill)
		return len(l.again) > 0
	})
	t.inTurn(func(cl *class) bool {
		if !p.hasUseFor(t) || !p.budget.backfills() {
			return false
		}
		if p.visit(cl) {
			p.budget.spend(true)
		}
		return true
	})
}

type scoredHost struct {
	id         hostID
	preference int
	score      int64
}

// byScore returns those of the candidates that have room, by preference, then by the strategy's Score, and then as
// they were. The result is valid until the next call.
func (p *Pass) byScore(cl *class, o *option, candidates []hostID) []hostID {
	c, prefer, v := p.core, o.shape.ranking.prefer, p.core.bareSieve(o)
	p.scored = p.scored[:0]
	for _, id := range candidates {
		if v.usable(id) == 0 {
			continue
		}
		h := c.hosts[id]
		scored := scoredHost{id: id, score: c.strategy.Score(View{c}, cl.template, HostView{c, h})}
		if prefer != nil {
			scored.preference = prefer.level(h.name)
		}
		p.scored = append(p.scored, scored)
	}
	slices.SortStableFunc(p.scored, func(a, b scoredHost) int {
		return cmp.Or(cmp.Compare(b.preference, a.preference), cmp.Compare(b.score, a.score))
	})
	p.ordered = p.ordered[:0]
	for _, scored := range p.scored {
		p.ordered = append(p.ordered, scored.id)
	}
	return p.ordered
}
