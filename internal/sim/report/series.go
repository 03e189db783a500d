package report

import "time"

// series is a quantity that changes in steps. For each bucket of a grid it keeps the quantity's integral and its peak.
type series struct {
	grid  *grid
	level float64
	since int64

	// sums and peaks are nil while the quantity has been 0.
	sums, peaks []float32
	// integral is in the quantity times seconds, and peakAt is when the peak was first reached.
	integral, peak float64
	peakAt         int64
}

func (s *series) set(now int64, level float64) {
	if level != s.level {
		s.extend(now)
		s.level = level
	}
}

func (s *series) add(now int64, delta float64) { s.set(now, s.level+delta) }

// extend accounts for the present level up to now. A level that lasts no time is no peak.
func (s *series) extend(now int64) {
	g := s.grid
	from, to := max(s.since, g.from), min(now, g.to)
	s.since = max(s.since, now)
	if s.level == 0 || to <= from {
		return
	}
	if s.sums == nil {
		s.sums, s.peaks = make([]float32, g.buckets()), make([]float32, g.buckets())
	}
	s.integral += s.level * time.Duration(to-from).Seconds()
	if s.level > s.peak {
		s.peak, s.peakAt = s.level, from
	}
	for i := (from - g.origin) / g.width; from < to; i++ {
		end := min(to, g.origin+(i+1)*g.width)
		s.sums[i] += float32(s.level * time.Duration(end-from).Seconds())
		s.peaks[i] = max(s.peaks[i], float32(s.level))
		from = end
	}
}

// finished returns the series with its last level carried to the end of its grid.
func (s *series) finished() *series {
	s.extend(s.grid.to)
	return s
}

func (s *series) mean() float64 {
	return s.finished().integral / time.Duration(max(1, s.grid.to-s.grid.from)).Seconds()
}

// addMeans adds to each of means the series' mean in that bucket.
func (s *series) addMeans(means []float64) {
	for i, sum := range s.finished().sums {
		means[i] += float64(sum) / s.grid.covered(i).Seconds()
	}
}

// named holds series on one grid by name.
type named struct {
	grid   *grid
	series map[string]*series
}

func newNamed(g *grid) named { return named{g, map[string]*series{}} }

func (n named) get(name string) *series {
	if n.series[name] == nil {
		n.series[name] = &series{grid: n.grid}
	}
	return n.series[name]
}
