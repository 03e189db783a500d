package advise

import (
	"cmp"
	"context"
	"math"
	"slices"
)

const (
	// worthwhile is the share of today's waiting that a remedy must save.
	worthwhile = 0.01
	// nearly is the share of the best saving that a smaller size may fall short by.
	nearly = 0.01
	// synergy is the share of today's waiting that a pair must save beyond the sum of its parts.
	synergy   = 0.05
	mostPairs = 3
	// stepsPerMove bounds the trials that look for one size.
	stepsPerMove = 10
)

// remedy is the trial that is put forward for some levers.
type remedy struct {
	*trial
	// curves has, for each move, the trials that differ only in its size, smallest first.
	curves [][]*trial
	// alone has, for a pair, each lever by itself at its largest.
	alone []*trial
}

// run tries each suspect lever at its largest, then pairs, and spends what is left of the budget on sizes.
func (s *search) run(ctx context.Context) {
	levers := s.levers()
	singles := s.tryAlone(ctx, s.suspects(levers))
	pairs, partners := s.tryPairs(ctx, levers, singles)
	for _, t := range slices.Concat(singles, partners) {
		if s.helps(t) {
			s.advice = append(s.advice, remedy{trial: t})
		} else {
			s.futile = append(s.futile, remedy{trial: t})
		}
	}
	s.advice = append(s.advice, pairs...)
	slices.SortStableFunc(s.advice, rank)
	s.findSizes(ctx)
	slices.SortStableFunc(s.advice, rank)
}

// rank prefers, at equal savings, the remedy that has fewer moves and buys less.
func rank(a, b remedy) int {
	return cmp.Or(bestFirst(a.trial, b.trial), cmp.Compare(len(a.moves), len(b.moves)), cmp.Compare(a.moves[0].kind, b.moves[0].kind))
}

func (s *search) helps(t *trial) bool {
	return t.sound() && (t.rescued > 0 || t.saved > 0 && t.saved >= worthwhile*s.today.waited)
}

// suspects returns the levers that bear on today's waiting. The budget takes the most blamed of each kind in turn.
func (s *search) suspects(levers []*lever) []*lever {
	blame := func(l *lever) float64 {
		if l.general {
			return s.today.causes.on(l) / 2
		}
		return s.today.causes.on(l)
	}
	levers = slices.DeleteFunc(slices.Clone(levers), func(l *lever) bool { return blame(l) == 0 && s.today.stuck == 0 })
	slices.SortStableFunc(levers, func(a, b *lever) int { return cmp.Compare(blame(b), blame(a)) })
	turn, seen := map[*lever]int{}, map[kind]int{}
	for _, l := range levers {
		turn[l] = seen[l.kind]
		seen[l.kind]++
	}
	slices.SortStableFunc(levers, func(a, b *lever) int { return cmp.Compare(turn[a], turn[b]) })
	most := min(len(levers), max(leastTrials/2, s.budget/3))
	s.untried = len(levers) - most
	return levers[:most]
}

func (s *search) tryAlone(ctx context.Context, levers []*lever) []*trial {
	trials := make([]*trial, len(levers))
	each(len(levers), func(i int) { trials[i] = s.try(ctx, move{levers[i], levers[i].largest}) })
	return trials
}

// pairing is a lever, and another that bears on the waiting that it leaves. bared is how much more it does than today.
type pairing struct {
	first, second *lever
	bared         float64
}

// pairings lists the pairs worth a trial, the likeliest first.
func (s *search) pairings(levers []*lever, singles []*trial) []pairing {
	var all []pairing
	for _, t := range singles {
		first := t.moves[0].lever
		if !t.sound() || s.today.waited-t.saved < synergy*s.today.waited {
			continue
		}
		for _, second := range levers {
			// A new policy shifts the blame without any shortage having been met, so it only comes second.
			if left := t.causes.on(second); left > 0 && second != first && first.kind != policyKind {
				all = append(all, pairing{first, second, left - s.today.causes.on(second)})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b pairing) int { return cmp.Compare(b.bared, a.bared) })
	var chosen []pairing
	for _, p := range all {
		isReverse := func(q pairing) bool { return q.first == p.second && q.second == p.first }
		if len(chosen) < s.budget/8 && !slices.ContainsFunc(chosen, isReverse) {
			chosen = append(chosen, p)
		}
	}
	return chosen
}

// tryPairs returns the pairs that save more than their parts, and the levers that it had to try alone to know that.
func (s *search) tryPairs(ctx context.Context, levers []*lever, singles []*trial) (pairs []remedy, partners []*trial) {
	pairings := s.pairings(levers, singles)
	trials := make([]*trial, len(pairings))
	each(len(pairings), func(i int) {
		p := pairings[i]
		trials[i] = s.try(ctx, move{p.first, p.first.largest}, move{p.second, p.second.largest})
	})
	slices.SortStableFunc(trials, bestFirst)
	alone := map[*lever]*trial{}
	for _, t := range singles {
		alone[t.moves[0].lever] = t
	}
	for _, t := range trials {
		first, second := alone[t.moves[0].lever], t.moves[1].lever
		if len(pairs) == mostPairs || !s.outdoes(t, first) {
			continue
		}
		if alone[second] == nil {
			alone[second] = s.try(ctx, t.moves[1])
			partners = append(partners, alone[second])
		}
		if s.outdoes(t, first, alone[second]) {
			pairs = append(pairs, remedy{trial: t, alone: []*trial{first, alone[second]}})
		}
	}
	return pairs, partners
}

// outdoes reports whether a pair saves clearly more than the sum of some of its parts.
func (s *search) outdoes(pair *trial, parts ...*trial) bool {
	saved, rescued := 0.0, 0
	for _, part := range parts {
		if part.sound() {
			saved, rescued = saved+max(0, part.saved), rescued+part.rescued
		}
	}
	return s.helps(pair) && (pair.rescued > rescued || pair.saved-saved >= synergy*s.today.waited)
}

// findSizes shrinks each remedy, and looks for what could be given up. Each gets its share of the budget beforehand,
// so that which of them ends first changes nothing.
func (s *search) findSizes(ctx context.Context) {
	surpluses := s.surpluses()
	var wants []int
	for _, r := range s.advice {
		want := 0
		for _, m := range r.moves {
			want += min(m.largest-1, stepsPerMove)
		}
		wants = append(wants, want)
	}
	for _, l := range surpluses {
		wants = append(wants, min(l.largest, stepsPerMove))
	}
	steps := share(s.budget-s.simulations, wants)
	unspent := s.budget - s.simulations
	for _, n := range steps {
		unspent -= n
	}
	s.forgo(unspent)
	spare := make([]*trial, len(surpluses))
	each(len(wants), func(i int) {
		if k := i - len(s.advice); k >= 0 {
			spare[k] = s.giveUp(ctx, surpluses[k], steps[i])
		} else {
			s.shrink(ctx, &s.advice[i], steps[i])
		}
	})
	for k, t := range spare {
		if t != nil {
			s.spare = append(s.spare, remedy{trial: t})
		}
		if steps[len(s.advice)+k] == 0 {
			s.untried++
		}
	}
}

// share deals out a budget one at a time, to each that wants more.
func share(budget int, wants []int) []int {
	shares := make([]int, len(wants))
	for turn := range 2 * stepsPerMove {
		for i, want := range wants {
			if turn < want && budget > 0 {
				shares[i]++
				budget--
			}
		}
	}
	return shares
}

// shrink finds, for each move in turn, the least size that saves nearly as much as any.
func (s *search) shrink(ctx context.Context, r *remedy, steps int) {
	best := r.trial
	suffices := func(t *trial) bool {
		return t.sound() && t.rescued >= best.rescued && t.saved >= best.saved-nearly*math.Abs(best.saved)
	}
	for i := range r.moves {
		curve := []*trial{r.trial}
		tooFew, enough := 0, r.moves[i].size
		for range steps / (len(r.moves) - i) {
			if enough-tooFew <= max(1, enough/20) {
				break
			}
			moves := slices.Clone(r.moves)
			moves[i].size = between(tooFew, enough)
			t := s.try(ctx, moves...)
			curve, steps = append(curve, t), steps-1
			best = slices.MinFunc([]*trial{best, t}, bestFirst)
			if suffices(t) {
				r.trial, enough = t, moves[i].size
			} else {
				tooFew = moves[i].size
			}
		}
		slices.SortFunc(curve, func(a, b *trial) int { return cmp.Compare(a.moves[i].size, b.moves[i].size) })
		r.curves = append(r.curves, curve)
	}
	s.forgo(steps)
}

// between picks a size strictly between two, by ratio, since the largest may be far too much.
func between(low, high int) int {
	if low == 0 {
		return max(1, high/8)
	}
	middle := int(math.Round(math.Sqrt(float64(low) * float64(high))))
	return min(max(middle, low+1), high-1)
}

// giveUp returns the trial that gives up most and adds no waiting, or nil. It works upwards, because an overloaded
// cluster is slow to simulate.
func (s *search) giveUp(ctx context.Context, l *lever, steps int) *trial {
	var found *trial
	free, costly := 0, l.largest+1
	size := min(max(1, l.unused, l.largest/20), l.largest)
	for steps > 0 {
		steps--
		if t := s.try(ctx, move{l, size}); t.sound() && t.saved >= 0 {
			found, free = t, size
		} else {
			costly = size
		}
		if costly-free <= 1 {
			break
		}
		size = max(1, (free+costly)/2)
		if free > 0 {
			size = min(size, 2*free)
		}
	}
	s.forgo(steps)
	return found
}
