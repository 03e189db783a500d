package store

import (
	"context"
	"sync/atomic"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/wire"
)

type auditKey struct{}

// An auditing is an entry on its way to the log.
type auditing struct {
	entry  wire.AuditEntry
	stored atomic.Bool
}

// Audited calls change, and adds an entry to the audit if that succeeds. The entry travels with the first command
// that change has applied under its context, so the two are stored together or not at all, and once however often
// the request is sent. If there is no such command, it follows by itself. Below version.Second there is no audit.
func (s *Store) Audited(ctx context.Context, entry wire.AuditEntry, change func(context.Context) error) error {
	if s.featureLevel() < version.Second {
		return change(ctx)
	}
	a := &auditing{entry: entry}
	ctx = context.WithValue(ctx, auditKey{}, a)
	if err := change(ctx); err != nil || a.stored.Load() {
		return err
	}
	if err := s.do(context.WithoutCancel(ctx), state.Note{}); err != nil {
		s.logger.Warn("a change is missing from the audit", "user", entry.User, "action", entry.Action, "name", entry.Name, "err", err)
	}
	return nil
}

// propose waits until a request has been applied or refused. See Audited.
func (s *Store) propose(ctx context.Context, r state.Request) state.Result {
	a, _ := ctx.Value(auditKey{}).(*auditing)
	if a == nil || a.stored.Load() {
		return s.sendAndWait(ctx, r)
	}
	r.Audit = &a.entry
	res := s.sendAndWait(ctx, r)
	if res.Err == nil {
		a.stored.Store(true)
	}
	return res
}

// Audit visits the entries whose numbers are above after, in order, until visit returns false.
func (s *Store) Audit(after int64, visit func(wire.AuditEntry) bool) error {
	// A backup may hold later entries, of changes that its state lacks.
	last := s.View().Audited
	return s.archive.Audit(min(max(after, 0), last)+1, last, visit)
}
