package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Between collections the heap grows by growthPercent, and at least by leastGrowth bytes.
const (
	growthPercent = 20
	leastGrowth   = 64 << 20
	// It grows by more, up to double, while a collection costs more than mostOverhead of the work since the last.
	mostOverhead = 0.4
	// ballastBytes keeps the percentage low for a small heap too, as it may apply to a cycle more than it was meant for.
	ballastBytes = 64 << 20
)

// paceCollector lets a small heap grow by much between collections, and a large one by little. Go's default would
// collect the first hundreds of times a second under load, and double the memory of the second.
func paceCollector() (stop func()) {
	ballast := make([]byte, ballastBytes) // It counts as heap, but its pages are never touched.
	if os.Getenv("GOGC") == "" {
		setPace(pace{})
	}
	return func() { runtime.KeepAlive(ballast) }
}

// pace is the growth that was allowed after a collection, and the process's CPU seconds until then.
type pace struct {
	growth              uint64
	working, collecting float64
}

// setPace runs again after each collection.
func setPace(last pace) {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"},
		{Name: "/cpu/classes/user:cpu-seconds"},
		{Name: "/cpu/classes/gc/mark/assist:cpu-seconds"}, {Name: "/cpu/classes/gc/mark/dedicated:cpu-seconds"},
	}
	metrics.Read(samples)
	kept := max(samples[0].Value.Uint64()+samples[1].Value.Uint64(), ballastBytes)
	next := last.next(kept-ballastBytes, samples[2].Value.Float64(), samples[3].Value.Float64()+samples[4].Value.Float64())
	debug.SetGCPercent(int(next.growth * 100 / kept))
	runtime.AddCleanup(new(*byte), setPace, next)
}

func (p pace) next(live uint64, working, collecting float64) pace {
	growth := max(leastGrowth, live*growthPercent/100)
	if working > p.working {
		overhead := (collecting - p.collecting) / (working - p.working)
		growth = max(growth, uint64(min(float64(live), float64(p.growth)*overhead/mostOverhead)))
	}
	return pace{growth, working, collecting}
}
