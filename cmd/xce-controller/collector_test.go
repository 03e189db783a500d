package main

import "testing"

func TestTheHeapGrowsByAFixedAmountOrAShare(t *testing.T) {
	for live, want := range map[uint64]uint64{0: 64, 100: 64, 320: 64, 1000: 200, 50_000: 10_000} {
		if got := (pace{}).next(live<<20, 1, 1).growth >> 20; got != want {
			t.Errorf("a heap of %d MiB grows by %d, want %d", live, got, want)
		}
	}
}

func TestTheHeapGrowsByMoreWhileCollectionsAreDear(t *testing.T) {
	last := pace{growth: 400 << 20, working: 100, collecting: 50}
	for collecting, want := range map[float64]uint64{0: 200, 1: 200, 4: 400, 8: 800, 80: 1000} {
		if got := last.next(1000<<20, 110, 50+collecting).growth >> 20; got != want {
			t.Errorf("after %v s of collection for 10 s of work the heap grows by %d MiB, want %d", collecting, got, want)
		}
	}
}
