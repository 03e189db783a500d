package textui

import (
	"math"
	"time"
)

// Wait is Duration for a wait that may never end, which is the longest Duration.
func Wait(d time.Duration) string {
	if d == math.MaxInt64 {
		return "unbounded"
	}
	return Duration(d)
}
