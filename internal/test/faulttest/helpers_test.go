package faulttest

import (
	"testing"

	"github.com/myxce/xce/internal/test/clustertest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// output runs one of the programs, which must succeed, and returns what it printed.
func output(t *testing.T, program string, args ...string) string {
	t.Helper()
	return clustertest.Succeed(t, clustertest.Command(t, program, args...))
}
