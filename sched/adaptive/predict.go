package adaptive

import "slices"

// The weights of what a prediction is the mean of. Each older job counts for fade/256 of the one after it.
const (
	weightAlike  = 1 << 12
	weightUnlike = weightAlike / 8
	weightGuess  = weightAlike / 5
	fade         = 192
	// mostHeeded is where the weights have faded to nothing.
	mostHeeded = 16
)

// Without a history, a job is guessed to run for a third of its limit, or else for half an hour.
const (
	guessBelowLimit = 3 * doubling / 2
	guessUnlimited  = 11 * doubling
)

// predict returns the logarithm of a job's run time, with runFloor. It is a weighted mean over the user's latest jobs
// of its kind or, if there are none, of any kind.
func predict(history []int64, p profile) int64 {
	guess := int64(guessUnlimited)
	if p.limit != 0 {
		guess = int64(p.limit) - guessBelowLimit
	}
	sum, weights := weightGuess*guess, int64(weightGuess)
	knowsKind := slices.ContainsFunc(history, func(entry int64) bool {
		past, _ := unpack(entry)
		return past.kind == p.kind
	})
	recency, heeded := int64(256), 0
	for _, entry := range slices.Backward(history) {
		past, run := unpack(entry)
		if knowsKind && past.kind != p.kind {
			continue
		}
		weight := p.likeness(past) * recency >> 8
		sum += weight * p.scale(run, past)
		weights += weight
		recency = recency * fade >> 8
		heeded++
		if heeded == mostHeeded {
			break
		}
	}
	return max(0, sum/weights)
}

func (p profile) likeness(past profile) int64 {
	if past == p {
		return weightAlike
	}
	return weightUnlike
}

// scale takes the job to use the same share of its limit as a past one did.
func (p profile) scale(run int64, past profile) int64 {
	switch {
	case p.limit == 0:
		return run
	case past.limit == 0:
		return min(run, int64(p.limit))
	}
	return int64(p.limit) - max(0, int64(past.limit)-run)
}
