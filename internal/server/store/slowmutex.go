package store

import "sync"

// SlowMutex is a lock that may be held while waiting for a disk or a peer. A goroutine that waits for a sync.Mutex
// stops the clock of testing/synctest, and so would hang a simulation. The zero value is unlocked.
type SlowMutex struct {
	once sync.Once
	held chan struct{}
}

// Lock waits for the lock.
func (m *SlowMutex) Lock() {
	m.once.Do(func() { m.held = make(chan struct{}, 1) })
	m.held <- struct{}{}
}

// Unlock releases it.
func (m *SlowMutex) Unlock() { <-m.held }
