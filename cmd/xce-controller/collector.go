package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// paceCollector lets a small heap grow by much between collections, and a large one by little. Go's default would
// collect the first hundreds of times a second under load, and double the memory of the second.
func paceCollector() (stop func()) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
	ballast := make([]byte, 96<<20) // It counts as heap, but its pages are never touched.
	return func() { runtime.KeepAlive(ballast) }
}
