package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/wire"
)

func TestHealthCommandClosesItsHost(t *testing.T) {
	dir := clustertest.TempDir(t)
	write := func(name, text string) { must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644)) }
	config := func(timeout string) string {
		return fmt.Sprintf("health_check: {command: '. %s/$XCE_HOST', interval: 20ms, timeout: %s}\n", dir, timeout) + slots(1)
	}
	write("h1", "echo the fan has stopped; exit 1")
	c := startBare(t, config("1m"))
	job := c.Submit(wire.Submission{Command: "true"})
	c.AddWorker("h1")
	const fault = "its health command failed: the fan has stopped"
	clustertest.Eventually(t, "the fault", func() bool { return c.Host("h1").Fault == fault })
	wantText(t, c.Run("xce", "hosts").Stdout, "closed_Sick", fault)
	wantText(t, c.Run("xce", "why", job.String()).Stdout, "closed by a fault", fault)
	if attempts := c.Job(job).Attempt; attempts != 0 {
		t.Errorf("a host that was never well got %d attempts", attempts)
	}

	// An admin's close and a fault do not undo each other.
	wantExit(t, c.Run("xce", "host", "close", "h1"), 0)
	write("h1", "true")
	clustertest.Eventually(t, "the recovery", func() bool { return c.Host("h1").Fault == "" })
	c.AwaitHost("h1", "closed_Adm")
	wantExit(t, c.Run("xce", "host", "open", "h1"), 0)
	c.AwaitState(job, wire.Done)

	write("h1", "sleep 1000")
	c.WriteConfig(config("50ms"))
	wantExit(t, c.Run("xce", "reload"), 0)
	clustertest.Eventually(t, "the time limit", func() bool { return c.Host("h1").Fault == "its health command ran for more than 50ms" })
	c.WriteConfig(slots(1))
	wantExit(t, c.Run("xce", "reload"), 0)
	c.AwaitHost("h1", "ok")
	c.Verify()
}

func TestWorkerReportsTheJobsThatItKills(t *testing.T) {
	c := startBare(t, slots(2))
	w := c.AddWorker("h1", "--kill-on-exit")
	once := c.Submit(wire.Submission{Command: "echo $$ >once; exec sleep 1000"})
	again := c.Submit(wire.Submission{Command: "echo $$ >again; exec sleep 1000", Rerunnable: true})
	waiting := c.Submit(wire.Submission{Command: "true"})
	awaitPID(t, c.WorkDir, "once")
	awaitPID(t, c.WorkDir, "again")
	w.Stop()
	if job := c.Job(once); job.State != wire.Exited || job.ExitReason != "TERM_ZOMBIE" {
		t.Errorf("the killed job is %+v", job)
	}
	if again, waiting := c.Job(again), c.Job(waiting); again.State != wire.Pending || waiting.Attempt != 0 {
		t.Errorf("the rerunnable job is %s, and the waiting one has had %d attempts", again.State, waiting.Attempt)
	}
}
