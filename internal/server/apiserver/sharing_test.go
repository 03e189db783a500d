package apiserver

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestAnAnswerIsSharedForAMultipleOfItsCost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared := sharedAnswers{byAddress: map[string]*sharedAnswer{}}
		var made atomic.Int64
		ask := func(address string, cost time.Duration, fault error) {
			_, err := shared.get(t.Context(), address, longestReuse, func() (answer, error) {
				made.Add(1)
				time.Sleep(cost)
				return answer{}, fault
			})
			if !errors.Is(err, fault) {
				t.Errorf("%s: got the error %v, want %v", address, err, fault)
			}
		}
		want := func(when string, n int64) {
			t.Helper()
			if got := made.Swap(0); got != n {
				t.Errorf("%s, %d answers were made, want %d", when, got, n)
			}
		}

		const cost = 100 * time.Millisecond
		var readers sync.WaitGroup
		for range 50 {
			readers.Go(func() { ask("/a", cost, nil) })
		}
		readers.Wait()
		time.Sleep(reuseFactor*cost - 1)
		ask("/a", cost, nil)
		want("for readers at once and soon after", 1)

		time.Sleep(time.Nanosecond)
		ask("/a", time.Minute, nil)
		time.Sleep(longestReuse)
		ask("/a", cost, nil)
		want("after each has expired", 2)

		ask("/b", cost, errors.New("no leader"))
		ask("/b", cost, nil)
		want("after an error", 2)
	})
}
