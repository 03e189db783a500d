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
	// ballastBytes keeps the percentage low for a small heap too, as it may apply to a cycle more than it was meant for.
	ballastBytes = 64 << 20
)

// paceCollector lets a small heap grow by much between collections, and a large one by little. Go's default would
// collect the first hundreds of times a second under load, and double the memory of the second.
func paceCollector() (stop func()) {
	ballast := make([]byte, ballastBytes) // It counts as heap, but its pages are never touched.
	if os.Getenv("GOGC") == "" {
		setPace()
	}
	return func() { runtime.KeepAlive(ballast) }
}

// setPace runs again after each collection.
func setPace() {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(samples)
	debug.SetGCPercent(percentFor(samples[0].Value.Uint64() + samples[1].Value.Uint64()))
	runtime.AddCleanup(new(*byte), func(struct{}) { setPace() }, struct{}{})
}

// percentFor takes the bytes that the latest collection kept, with the ballast.
func percentFor(kept uint64) int {
	kept = max(kept, ballastBytes)
	growth := max(leastGrowth, (kept-ballastBytes)*growthPercent/100)
	return int(growth * 100 / kept)
}
