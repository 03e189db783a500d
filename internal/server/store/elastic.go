package store

import (
	"context"

	"github.com/myxce/xce/internal/proto/codec"
	"github.com/myxce/xce/internal/server/state"
)

// Scale queues a round's decisions about elastic hosts, and does not wait. Call it after that round's Decide.
func (s *Store) Scale(leases []state.Lease) {
	for part := range codec.Batches(leases, decisionsPerCommand, entryBytes) {
		s.enqueue(state.Scale{Leases: part}, nil)
	}
}

// Launch takes the one right to run a host's start command.
func (s *Store) Launch(ctx context.Context, host string) error {
	return s.do(ctx, state.Launch{Host: host})
}

// FailStart gives up a host that has not joined.
func (s *Store) FailStart(ctx context.Context, host, failure string) error {
	return s.do(ctx, state.FailStart{Host: host, Failure: failure})
}

// EndLease removes a host that has been stopped.
func (s *Store) EndLease(ctx context.Context, host string) error {
	return s.do(ctx, state.EndLease{Host: host})
}
