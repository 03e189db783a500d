package state

import (
	"strconv"
	"testing"
	"time"

	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
)

func TestAClockThatLeapsForgetsNoRecentKey(t *testing.T) {
	key := func(n int) Key { return KeyOf(strconv.Itoa(n), "ann", sched.JobRef{}) }
	var requests []Request
	for n := range minReceipts + 1 {
		requests = append(requests, Request{Key: key(n), Command: RaiseLevel{Level: version.Second}})
	}
	s := New(nil)
	s.Apply(Entry{Requests: requests})
	s.Apply(Entry{Time: int64(24 * time.Hour)})
	for n, want := range map[int]bool{0: false, 1: true, minReceipts: true} {
		if _, kept := s.Receipt(key(n)); kept != want {
			t.Errorf("key %d is kept: %t, want %t", n, kept, want)
		}
	}
}
