package main

import "testing"

func TestTheHeapGrowsByAFixedAmountOrAShare(t *testing.T) {
	for live, want := range map[uint64]uint64{0: 64, 100: 64, 320: 64, 1000: 200, 50_000: 10_000} {
		if got := growthFor(live<<20, effort{}, effort{}) >> 20; got != want {
			t.Errorf("a heap of %d MiB grows by %d, want %d", live, got, want)
		}
	}
}

func TestTheHeapGrowsByMoreWhileCollectionsAreDear(t *testing.T) {
	last := effort{allocated: 100 << 20, working: 100, collecting: 50}
	for collecting, want := range map[float64]uint64{0: 200, 1: 200, 4: 400, 8: 800, 80: 1000} {
		if got := growthFor(1000<<20, last, effort{500 << 20, 110, 50 + collecting}) >> 20; got != want {
			t.Errorf("after %v s of collection for 10 s of work the heap grows by %d MiB, want %d", collecting, got, want)
		}
	}
}

// Go collects every two minutes, however little has happened.
func TestAnIdleHeapKeepsItsPace(t *testing.T) {
	if got := growthFor(1000<<20, effort{}, effort{allocated: 1 << 20, working: 0.1, collecting: 1}) >> 20; got != 200 {
		t.Errorf("the heap grows by %d MiB, want 200", got)
	}
}
