package compat

import (
	"testing"

	"github.com/myxce/xce/internal/test/clustertest"
)

// A build is one version of the programs: a clustertest.Release, or today.
type build interface {
	Binary(t testing.TB, name string) string
}

// today is the present source.
type today struct{}

func (today) Binary(t testing.TB, name string) string { return clustertest.Binary(t, name) }

// output runs a program, which must succeed, and returns what it printed.
func output(t *testing.T, b build, program string, args ...string) string {
	t.Helper()
	return clustertest.Succeed(t, clustertest.CommandAt(t, b.Binary(t, program), args...))
}
