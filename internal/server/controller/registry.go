package controller

import (
	"io"
	"sync"
)

// registry holds sets of values under keys. The zero value is empty, and goroutines may share it.
type registry[K comparable, V any] struct {
	mu      sync.Mutex
	members map[K]map[*V]struct{}
}

// enlist adds value under key, until leave is called.
func (r *registry[K, V]) enlist(key K, value V) (leave func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.members == nil {
		r.members = map[K]map[*V]struct{}{}
	}
	if r.members[key] == nil {
		r.members[key] = map[*V]struct{}{}
	}
	r.members[key][&value] = struct{}{}
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.members[key], &value)
		if len(r.members[key]) == 0 {
			delete(r.members, key)
		}
	}
}

// each calls visit, which must not block, for the values under key.
func (r *registry[K, V]) each(key K, visit func(V)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for value := range r.members[key] {
		visit(*value)
	}
}

// hangUp closes a connection without waiting, which TLS might do for a peer that does not read.
func hangUp(conn io.Closer) { go conn.Close() }
