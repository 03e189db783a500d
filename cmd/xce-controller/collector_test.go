package main

import "testing"

func TestTheHeapGrowsByAFixedAmountOrAShare(t *testing.T) {
	for live, want := range map[uint64]uint64{0: 64, 100: 64, 320: 64, 1000: 200, 50_000: 10_000} {
		kept := live<<20 + ballastBytes
		if got := kept * uint64(percentFor(kept)) / 100 >> 20; got > want || got < want*9/10 {
			t.Errorf("a heap of %d MiB grows by %d, want about %d", live, got, want)
		}
	}
}
