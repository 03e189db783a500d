package compat

import (
	"testing"

	"github.com/myxce/xce/internal/test/clustertest"
)

// releases lists every release, oldest first. Each has its fixtures in a folder of testdata with the same name.
var releases = []clustertest.Release{
	"39519d2",
}

// forEachRelease runs a test for each release, beside the other tests.
func forEachRelease(t *testing.T, test func(*testing.T, clustertest.Release)) {
	t.Parallel()
	for _, release := range releases {
		t.Run(string(release), func(t *testing.T) { test(t, release) })
	}
}
