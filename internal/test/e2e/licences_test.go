package e2e

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/recording"
)

// awaitPool waits until the first pool of a resource reads as wanted.
func awaitPool(t *testing.T, c *clustertest.Cluster, resource, want string) (pool wire.Pool) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Logf("the pool is %+v", pool)
		}
	}()
	clustertest.Eventually(t, resource+" to be "+want, func() bool {
		resources, err := c.Client.Resources(c.Context())
		must(t, err)
		pool = resources[slices.IndexFunc(resources, func(r wire.Resource) bool { return r.Definition.Name == resource })].Pools[0]
		use := pool.Use
		return strings.Contains(fmt.Sprintf("%s: ours %s, outside %s, reported %s; %s", use.Total, use.Used, use.Outside, use.Reported, use.Stale), want)
	})
	return pool
}

func TestLmstatPools(t *testing.T) {
	example, seats := filepath.Join(clustertest.Root(t), "examples/licences"), filepath.Join(clustertest.TempDir(t), "seats")
	must(t, os.Mkdir(seats, 0o700))
	writeFile(t, seats, "1", "dana desk7")
	c := start(t, slots(8)+fmt.Sprintf(`resources:
  - {name: vcs, type: number, consumable: true, preemptable: true, interval: 100ms, pools: [{lmstat: "%[1]s", feature: sim}]}
  - {name: other, type: number, consumable: true, pools: [{lmstat: "%[1]s"}]}
queues: [{name: normal, when_preempted: requeue}, {name: urgent, priority: 80, preempts: [normal]}]`,
		fmt.Sprintf("SEATS=%s %s/lmstat", seats, example)))
	tool := func(queue string, requirements ...string) sched.JobRef {
		return c.Submit(wire.Submission{Name: "tool", Command: fmt.Sprintf("SEATS=%s exec %s/tool 600", seats, example), Queue: queue, Requirements: requirements})
	}
	awaitPool(t, c, "other", "does not know the feature other")
	first := tool("normal")
	awaitPool(t, c, "vcs", "4: ours 1, outside 1, reported 2")
	tool("normal", "rusage[vcs=1]")
	victim := tool("normal", "rusage[vcs=1]")
	awaitPool(t, c, "vcs", "4: ours 3, outside 1, reported 0")
	wantText(t, c.Run("xce", "resources").Stdout, "unreserved", "desk7", "dana", "stale: the licence server does not know")

	c.AwaitState(tool("urgent", "rusage[vcs=1]"), wire.Running)
	c.AwaitState(victim, wire.Pending)
	// Until then, a restarted controller would take the first job's checkout for the urgent one's.
	clustertest.Eventually(t, "the urgent job's checkout", func() bool {
		taken, err := os.ReadDir(seats)
		must(t, err)
		return len(taken) == 4
	})
	c.Controller.Kill()
	c.Controller.Start()
	if pool := awaitPool(t, c, "vcs", "4: ours 3, outside 1, reported 0"); pool.Holders[0].Job != first || pool.Holders[0].Charged != resmgr.One {
		t.Errorf("after a restart the holders are %+v", pool.Holders)
	}
	writeFile(t, filepath.Dir(seats), "seats.down", "")
	awaitPool(t, c, "vcs", "the licence server is down")
	must(t, act(t, c, wire.Action{Verb: wire.Kill}, first))
	c.Wait(first)
	wantText(t, c.AwaitState(victim, wire.Pending).PendReason, "stale")
	c.Verify()
	wantNotRecorded(t, c, "dana", "desk7", example)
}

func wantNotRecorded(t *testing.T, c *clustertest.Cluster, secrets ...string) {
	t.Helper()
	reader, err := recording.Open(c.Recording())
	must(t, err)
	defer reader.Close()
	for entry, err := reader.Next(); !errors.Is(err, io.EOF); entry, err = reader.Next() {
		must(t, err)
		text := fmt.Sprint(entry)
		if checkpoint, ok := entry.(*recording.Checkpoint); ok {
			text = fmt.Sprint(slices.Collect(checkpoint.Changes))
		}
		if slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(text, secret) }) {
			t.Fatalf("the recording has one of %q: %s", secrets, text)
		}
	}
}

func TestOutsideUseOutlastsARestart(t *testing.T) {
	dir := clustertest.TempDir(t)
	report := func(free string) {
		must(t, os.Rename(writeFile(t, dir, "draft", "1 vcs "+free+"\n"), filepath.Join(dir, "free")))
	}
	report("3")
	c := start(t, slots(8)+fmt.Sprintf(`resources:
  - {name: vcs, type: number, consumable: true, interval: 100ms, pools: [{amount: 4, command: cat %s/free, checkout_time: 1h}]}`, dir))
	awaitPool(t, c, "vcs", "ours 0, outside 1")
	for range 2 {
		c.AwaitState(c.Submit(wire.Submission{Command: "sleep 600", Requirements: []string{"rusage[vcs=1]"}}), wire.Running)
	}
	report("1")
	awaitPool(t, c, "vcs", "ours 2, outside 1, reported 1")
	c.Controller.Stop()
	c.Controller.Start()
	awaitPool(t, c, "vcs", "ours 2, outside 1, reported 1")
	c.Verify()
}
