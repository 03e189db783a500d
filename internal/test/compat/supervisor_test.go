package compat

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func TestOldSupervisorIsReplacedWhenIdle(t *testing.T) {
	forEachRelease(t, func(t *testing.T, old clustertest.Release) {
		c := startController(t, today{})
		worker := startWorker(t, old, "h1", clustertest.TempDir(t), "--join", c.Socket())
		gate := clustertest.NewGate(t)
		first := c.Submit(wire.Submission{Command: "echo $PPID >first; " + gate.Command(), Slots: 2})
		clustertest.Eventually(t, "the first job", func() bool {
			_, err := os.Stat(filepath.Join(c.WorkDir, "first"))
			return err == nil
		})
		stop(t, worker)
		worker.Args[0] = today{}.Binary(t, "xce-worker")
		worker.Start()
		worker.AwaitLog("feature_level=1")

		// Each of these leaves the host idle for a moment, while the next is on its way.
		const count = 50
		array := c.Submit(wire.Submission{Command: "echo $LSB_JOBINDEX >>runs", Slots: 2, Array: []sched.Range{{First: 1, Last: count, Step: 1}}})
		gate.Open()
		for _, ref := range []sched.JobRef{first, array} {
			if job := c.Wait(ref); job.State != wire.Done {
				t.Errorf("job %s is %s: %v", ref, job.State, job.History)
			}
		}
		runs := strings.Fields(c.ReadFile("runs"))
		slices.Sort(runs)
		if len(runs) != count || len(slices.Compact(runs)) != count {
			t.Errorf("the elements that ran are %v", runs)
		}
		worker.AwaitLog(fmt.Sprint("feature_level=", version.Supported))
		c.Wait(c.Submit(wire.Submission{Command: "echo $PPID >last"}))
		if c.ReadFile("last") == c.ReadFile("first") || strings.Contains(worker.Log(), "level=ERROR") {
			t.Errorf("the supervisor was not replaced quietly:\n%s", worker.Log())
		}
		c.Verify()
	})
}
