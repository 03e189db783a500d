package store

import (
	"context"
	"strconv"
	"time"

	"github.com/myxce/xce/internal/proto/pki"
)

// Withdrawals are kept as secrets, which every controller and every backup has.
const (
	// withdrawnSecret is followed by a token's id.
	withdrawnSecret = "withdrawn token "
	// withdrawnUntilSecret holds Unix nanoseconds.
	withdrawnUntilSecret = "tokens withdrawn until"
)

// WithdrawToken makes a join token admit nobody from now on.
func (s *Store) WithdrawToken(ctx context.Context, t pki.Token) error {
	return s.SetSecret(ctx, withdrawnSecret+t.ID(), nil)
}

// WithdrawTokens withdraws every token that was made until the given time.
func (s *Store) WithdrawTokens(ctx context.Context, until time.Time) error {
	return s.SetSecret(ctx, withdrawnUntilSecret, strconv.AppendInt(nil, max(until.UnixNano(), s.withdrawnUntil()), 10))
}

// IsWithdrawn is part of a pki.Registry.
func (s *Store) IsWithdrawn(t pki.Token) bool {
	_, withdrawn := s.View().Secret(withdrawnSecret + t.ID())
	return withdrawn || t.Issued <= s.withdrawnUntil()
}

func (s *Store) withdrawnUntil() int64 {
	text, _ := s.View().Secret(withdrawnUntilSecret)
	until, _ := strconv.ParseInt(string(text), 10, 64) // 0 if there is none
	return until
}
