package store

import (
	"context"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
)

// ActOnJobGroup adds, limits or deletes a job group. key is as in state.Caller.
func (s *Store) ActOnJobGroup(ctx context.Context, key string, c state.ActOnJobGroup) error {
	return s.propose(ctx, state.Request{Key: state.KeyOf(key, c.User, sched.JobRef{}), Command: c}).Err
}

// SetShareRules keeps what the state must know of fair share.
func (s *Store) SetShareRules(ctx context.Context, rules state.ShareRules) error {
	return s.do(ctx, state.SetShareRules{Rules: rules})
}
