package simdriver

import (
	"cmp"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/myxce/xce/sched"
)

// endless is the run time of a job whose end cannot be foreseen.
const endless = time.Duration(math.MaxInt64)

// jobKind is what jobs share that are likely to run equally long.
type jobKind struct {
	// stem is the job's name without its digits.
	user, stem, queue string
	slots             int
	limit             time.Duration
}

func kindOf(job *sched.Job) jobKind {
	stem := strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return -1
		}
		return r
	}, job.Name)
	return jobKind{user: job.User, stem: stem, queue: job.Queue, slots: job.Slots, limit: job.RunLimit}
}

// likenesses are the ways in which an ended job may be like another, closest first.
var likenesses = [...]struct {
	shared func(jobKind) jobKind
	// kept is how many such jobs are remembered. The latest counts with weight, and each before it for fade percent of the next.
	kept         int
	weight, fade int64
}{
	{func(k jobKind) jobKind { return k }, 16, 100_000, 85},
	{func(k jobKind) jobKind { return jobKind{user: k.user, stem: k.stem, limit: k.limit} }, 16, 20_000, 90},
	{func(k jobKind) jobKind { return jobKind{user: k.user} }, 32, 5_000, 95},
	{func(jobKind) jobKind { return jobKind{} }, 128, 100, 100},
}

const (
	// limitWeight is that of each guess from a job's run limit alone, and endlessWeight that of a job without one never ending.
	limitWeight   = 2_000
	endlessWeight = 100
)

type pastRun struct{ ran, limit time.Duration }

// under returns the run time that it suggests for a job with another limit, of which that would use the same share.
func (r pastRun) under(limit time.Duration) time.Duration {
	switch {
	case limit == 0:
		return r.ran
	case r.limit == 0 || r.limit == limit:
		return min(r.ran, limit)
	}
	return time.Duration(float64(limit) * min(float64(r.ran)/float64(r.limit), 1))
}

// runHistory holds, for each likeness, the latest runs of each kind, oldest first.
type runHistory [len(likenesses)]map[jobKind][]pastRun

func (h *runHistory) add(job *sched.Job, ran time.Duration) {
	kind := kindOf(job)
	for i, likeness := range likenesses {
		if h[i] == nil {
			h[i] = map[jobKind][]pastRun{}
		}
		key := likeness.shared(kind)
		runs := append(h[i][key], pastRun{ran, job.RunLimit})
		h[i][key] = runs[max(0, len(runs)-likeness.kept):]
	}
}

type guess struct {
	run    time.Duration
	weight int64
}

// guesses returns the run times that a job may turn out to have, given that it has run so long.
func (h *runHistory) guesses(kind jobKind, ran time.Duration) []guess {
	guesses := make([]guess, 0, 200)
	for i, likeness := range likenesses {
		weight := likeness.weight
		for _, past := range slices.Backward(h[i][likeness.shared(kind)]) {
			if run := past.under(kind.limit); run > ran {
				guesses = append(guesses, guess{run, weight})
			}
			weight = weight * likeness.fade / 100
		}
	}
	if kind.limit == 0 {
		return append(guesses, guess{endless, endlessWeight})
	}
	left := max(0, kind.limit-ran)
	for _, part := range [...]time.Duration{left / 16, left / 4, left / 2, left} {
		guesses = append(guesses, guess{ran + part, limitWeight})
	}
	return guesses
}

// spread stands for the run times that a job may have by one quantile for each play.
type spread struct {
	quantiles [plays]time.Duration
	seed      uint64
}

func (h *runHistory) spreadOf(kind jobKind, ran time.Duration) *spread {
	guesses := h.guesses(kind, ran)
	slices.SortFunc(guesses, func(a, b guess) int { return cmp.Compare(a.run, b.run) })
	var total int64
	for _, g := range guesses {
		total += g.weight
	}
	seed := fnv.New64a()
	_, _ = seed.Write([]byte(kind.user))
	s := &spread{seed: seed.Sum64()}
	var passed int64
	for i := range int64(plays) {
		for passed+guesses[0].weight <= total*(2*i+1)/(2*plays) {
			passed += guesses[0].weight
			guesses = guesses[1:]
		}
		s.quantiles[i] = guesses[0].run
	}
	return s
}

// draw gives a job each quantile in one of the plays. Half of a user's jobs go through them in step, since a batch
// tends to run long or short as a whole.
func (s *spread) draw(ref sched.JobRef, play int) time.Duration {
	order := rand.NewPCG(uint64(ref.ID), uint64(ref.Index)).Uint64()
	if order>>63 == 0 {
		order = s.seed
	}
	first, stride := order%plays, 1+order/plays%(plays-1)
	return s.quantiles[(first+stride*uint64(play))%plays]
}
