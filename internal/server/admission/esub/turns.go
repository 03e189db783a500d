package esub

import (
	"context"
	"sync"
)

// maxAtOnce is the most runs of one script for one user at a time. No bound is shared between users or scripts,
// so that a slow one holds up nobody else.
const maxAtOnce = 64

// turns has a line for each key that is in use.
type turns struct {
	mu    sync.Mutex
	lines map[string]*line
}

type line struct {
	running chan struct{}
	// members counts those who run and those who wait.
	members int
}

func (t *turns) take(ctx context.Context, key string) (done func(), err error) {
	l := t.join(key)
	select {
	case l.running <- struct{}{}:
		return func() { <-l.running; t.leave(key, l) }, nil
	case <-ctx.Done():
		t.leave(key, l)
		return nil, ctx.Err()
	}
}

func (t *turns) join(key string) *line {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lines == nil {
		t.lines = map[string]*line{}
	}
	if t.lines[key] == nil {
		t.lines[key] = &line{running: make(chan struct{}, maxAtOnce)}
	}
	t.lines[key].members++
	return t.lines[key]
}

func (t *turns) leave(key string, l *line) {
	t.mu.Lock()
	defer t.mu.Unlock()
	l.members--
	if l.members == 0 {
		delete(t.lines, key)
	}
}
