//go:build linux

package contain

import (
	"strings"
	"time"
)

// restFactor keeps the walking of page tables, which takes milliseconds for each GB, to a tenth of the time.
const restFactor = 10

// sampler measures memory where no cgroup does. A page counts once, however many of the processes share it.
type sampler struct {
	// last stands in for a new reading until next.
	last int64
	next time.Time
}

func (s *sampler) memory(pids []int) int64 {
	resident, began := total(pids).resident, time.Now()
	if len(pids) < 2 {
		return resident
	}
	if began.Before(s.next) {
		return min(s.last, resident)
	}
	reading := proportional(pids)
	if reading > s.last { // a process that ends during the walk hands its share to those that are yet to be read
		reading = min(reading, proportional(pids))
	}
	s.last, s.next = reading, began.Add(restFactor*time.Since(began))
	return reading
}

// proportional adds up proportional set sizes, in which each page is divided among those that map it.
func proportional(pids []int) (bytes int64) {
	for _, pid := range pids {
		rollup, _ := readLocked(pid, "smaps_rollup")
		_, rest, found := strings.Cut(rollup, "\nPss:")
		if found {
			kilobytes, _, _ := strings.Cut(rest, "kB")
			bytes += number(kilobytes) << 10
			continue
		}
		p, _ := readProcess(pid) // a worker that is not root's may not look into a setuid program
		bytes += p.resident
	}
	return bytes
}
