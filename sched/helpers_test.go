package sched_test

import (
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/myxce/xce/sched"
)

type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

// mustRound also holds the kept accounts to a recount.
func mustRound(t fataler, c *sched.Core, in sched.Input) sched.Outcome {
	t.Helper()
	out, err := c.Round(in)
	if err == nil {
		err = c.Audit()
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
	return out
}

func requireSameOutcome(t fataler, who string, want, got sched.Outcome) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s differs (-want +got):\n%s", who, diff)
	}
}
