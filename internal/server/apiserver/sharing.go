package apiserver

import (
	"context"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// reuseFactor is how many times as long as it took to make an answer is reused. So however many
	// dashboards and scrapers there are, and however large the cluster, each question takes a small share of the controller.
	reuseFactor = 10
	// longestReuse is for the present state, and longestHistoryReuse for sums over the past.
	longestReuse        = 10 * time.Second
	longestHistoryReuse = 2 * time.Minute
	maxSharedAnswers    = 256
)

// An answer is ready to be sent.
type answer struct {
	body   []byte
	header http.Header
	// made is when the oldest fact in it was read.
	made time.Time
}

// sharedAnswers lets the requests for one address share an answer, while it is being made and for a while after.
type sharedAnswers struct {
	mu        sync.Mutex
	byAddress map[string]*sharedAnswer
}

type sharedAnswer struct {
	// ready is closed once the rest is set.
	ready   chan struct{}
	answer  answer
	err     error
	expires time.Time
}

func (a *sharedAnswer) hasExpired() bool { return isClosed(a.ready) && !time.Now().Before(a.expires) }

// acceptsStale reports whether a request has HTTP's way of saying that an earlier answer will do.
func acceptsStale(r *http.Request) bool {
	return strings.EqualFold(r.Header.Get("Cache-Control"), "max-stale")
}

// get runs produce unless another request has. An error is shared only with those that are waiting already.
func (s *sharedAnswers) get(ctx context.Context, address string, longest time.Duration, produce func() (answer, error)) (answer, error) {
	shared, isNew := s.claim(address)
	if isNew {
		defer close(shared.ready)
		start := time.Now()
		shared.answer, shared.err = produce()
		if shared.err == nil {
			shared.expires = time.Now().Add(min(reuseFactor*time.Since(start), longest))
		}
		return shared.answer, shared.err
	}
	select {
	case <-shared.ready:
		return shared.answer, shared.err
	case <-ctx.Done():
		return answer{}, ctx.Err()
	}
}

func (s *sharedAnswers) claim(address string) (shared *sharedAnswer, isNew bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.byAddress, func(_ string, a *sharedAnswer) bool { return a.hasExpired() })
	if known := s.byAddress[address]; known != nil {
		return known, false
	}
	shared = &sharedAnswer{ready: make(chan struct{})}
	if len(s.byAddress) < maxSharedAnswers {
		s.byAddress[address] = shared
	}
	return shared, true
}

func (a answer) write(w http.ResponseWriter) {
	maps.Copy(w.Header(), a.header.Clone())
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Age", strconv.Itoa(int(time.Since(a.made).Seconds())))
	_, _ = w.Write(a.body) // it fails only when the reader has gone
}
