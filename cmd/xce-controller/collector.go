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
		setPace(effort{})
	}
	return func() { runtime.KeepAlive(ballast) }
}

// effort is what the process has done so far. Times are CPU seconds.
type effort struct {
	allocated           uint64
	working, collecting float64
}

// setPace runs again after each collection.
func setPace(last effort) {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"},
		{Name: "/gc/heap/allocs:bytes"}, {Name: "/cpu/classes/user:cpu-seconds"},
		{Name: "/cpu/classes/gc/mark/assist:cpu-seconds"}, {Name: "/cpu/classes/gc/mark/dedicated:cpu-seconds"},
	}
	metrics.Read(samples)
	kept := max(samples[0].Value.Uint64()+samples[1].Value.Uint64(), ballastBytes)
	now := effort{samples[2].Value.Uint64(), samples[3].Value.Float64(), samples[4].Value.Float64() + samples[5].Value.Float64()}
	debug.SetGCPercent(int(growthFor(kept-ballastBytes, last, now) * 100 / kept))
	runtime.AddCleanup(new(*byte), setPace, now)
}

func growthFor(live uint64, last, now effort) uint64 {
	growth := max(leastGrowth, live*growthPercent/100)
	if now.working <= last.working {
		return growth
	}
	overhead := (now.collecting - last.collecting) / (now.working - last.working)
	return max(growth, uint64(min(float64(live), float64(now.allocated-last.allocated)*overhead/mostOverhead)))
}
