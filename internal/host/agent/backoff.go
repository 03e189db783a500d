//go:build linux

package agent

import (
	"context"
	"math/rand/v2"
	"time"
)

const (
	shortestPause = 10 * time.Millisecond
	// longestPause is short, as it adds to every outage.
	longestPause = time.Second
)

// backoff doubles a pause. Its jitter keeps a farm's agents from returning all at once.
type backoff struct{ pause time.Duration }

func (b *backoff) wait(ctx context.Context) {
	b.pause = min(max(2*b.pause, shortestPause), longestPause)
	sleep(ctx, b.pause/2+rand.N(b.pause/2))
}

// sleep returns false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// waitBriefly runs work that may hang on a dead mount, and reports whether it returned within a second.
func waitBriefly(work func()) bool {
	done := make(chan struct{})
	go func() {
		work()
		close(done)
	}()
	select {
	case <-done:
		return true
	case <-time.After(time.Second):
		return false
	}
}

func notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
