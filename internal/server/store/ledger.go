package store

import (
	"context"

	"github.com/myxce/xce/internal/server/archive"
	"github.com/myxce/xce/internal/server/state"
)

// Ledger returns the archive, once its ledger has every job that has ended. That takes a while after an upgrade.
func (s *Store) Ledger(ctx context.Context) (*archive.Archive, error) {
	return s.archive, s.archive.CatchUp(ctx, s.View)
}

// NoteCauses keeps why cohorts wait. It needs version.Second.
func (s *Store) NoteCauses(ctx context.Context, causes []state.Cause) error {
	return s.do(ctx, state.NoteCauses{Causes: causes})
}
