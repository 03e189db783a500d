package compat

import (
	"strings"
	"testing"

	"github.com/myxce/xce/internal/test/clustertest"
)

func TestADryRunNeverReloadsAnOldController(t *testing.T) {
	forEachRelease(t, func(t *testing.T, old clustertest.Release) {
		c := startController(t, old)
		c.WriteConfig("queues: [{name: only}]")
		if out := c.Run("xce", "reload", "--dry-run"); out.Code != 0 && !strings.Contains(out.Stderr, "upgrade it") {
			t.Errorf("got %+v, want a dry run or advice to upgrade", out)
		}
		queues, err := c.Client.Queues(c.Context())
		if err != nil || len(queues) != 2 {
			t.Errorf("got %d queues (%v), want the 2 that there were", len(queues), err)
		}
	})
}
