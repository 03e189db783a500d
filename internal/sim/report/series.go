package report

import "time"

// seriesBuckets bounds the memory of a series, however long the run.
const seriesBuckets = 1024

// series is a quantity that changes in steps. It keeps the quantity's integral in buckets of equal width,
// and doubles that width whenever time outgrows them. Times count from the timeline's start.
type series struct {
	level float64
	since time.Duration
	width time.Duration
	sums  []float32
}

func (s *series) set(now time.Duration, level float64) {
	if level != s.level {
		s.extend(now)
		s.level = level
	}
}

func (s *series) add(now time.Duration, delta float64) { s.set(now, s.level+delta) }

// extend accounts for the present level up to now.
func (s *series) extend(now time.Duration) {
	from := s.since
	s.since = max(from, now)
	if s.level == 0 || now <= from {
		return
	}
	if s.sums == nil {
		s.sums, s.width = make([]float32, seriesBuckets), time.Microsecond
	}
	for now/s.width >= seriesBuckets {
		s.widen()
	}
	for i := from / s.width; from < now; i++ {
		to := min(now, (i+1)*s.width)
		s.sums[i] += float32(s.level * (to - from).Seconds())
		from = to
	}
}

func (s *series) widen() {
	for i := range seriesBuckets / 2 {
		s.sums[i] = s.sums[2*i] + s.sums[2*i+1]
	}
	clear(s.sums[seriesBuckets/2:])
	s.width *= 2
}

// addMeans adds to each of means the series' mean over that part of span. The series must be extended first.
func (s *series) addMeans(means []float64, span time.Duration) {
	column := span.Seconds() / float64(len(means))
	for i, sum := range s.sums {
		if sum == 0 {
			continue
		}
		from := (time.Duration(i) * s.width).Seconds()
		to := min(from+s.width.Seconds(), s.since.Seconds())
		for c := int(from / column); c < len(means) && float64(c)*column < to; c++ {
			overlap := min(to, float64(c+1)*column) - max(from, float64(c)*column)
			means[c] += float64(sum) * overlap / (to - from) / column
		}
	}
}

// integral is in the quantity times seconds.
func (s *series) integral() float64 {
	total := 0.0
	for _, sum := range s.sums {
		total += float64(sum)
	}
	return total
}

// use is an amount in use beside the amount that there is.
type use struct{ used, total series }

func (u *use) extend(now time.Duration) {
	u.used.extend(now)
	u.total.extend(now)
}
