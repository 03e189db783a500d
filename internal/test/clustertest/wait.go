package clustertest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// Patience is how long a wait may take before the test fails. It allows for a very busy machine.
const Patience = 90 * time.Second

// Eventually waits until holds returns true. what completes "waiting for".
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if !poll(holds) {
		t.Fatalf("gave up waiting for %s after %s", what, Patience)
	}
}

func poll(holds func() bool) bool {
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// AwaitState waits until a job is in a state, and returns it. It fails at once if the job ends otherwise.
func (c *Cluster) AwaitState(ref sched.JobRef, state wire.State) wire.Job {
	c.t.Helper()
	var job wire.Job
	poll(func() bool {
		job = c.Job(ref)
		return job.State == state || job.State.Ended()
	})
	if job.State != state {
		c.t.Fatalf("job %s is %s, want %s: %s%s (exit code %d)", ref, job.State, state, job.PendReason, job.ExitMessage, job.ExitCode)
	}
	return job
}

// AwaitHost waits until a host has a status, such as "ok" or "unavail", and returns it. "" means any but "unavail".
func (c *Cluster) AwaitHost(name, status string) wire.Host {
	c.t.Helper()
	var host wire.Host
	if !poll(func() bool {
		host = c.Host(name)
		return host.Name == name && (host.Status == status || status == "" && host.Status != "unavail")
	}) {
		c.t.Fatalf("host %s is %q, want %q", name, host.Status, status)
	}
	return host
}

// Gate holds jobs until the test lets them end.
type Gate struct {
	t    testing.TB
	path string
}

// NewGate returns a closed gate.
func NewGate(t testing.TB) Gate { return Gate{t, filepath.Join(TempDir(t), "open")} }

// Command is a line for sh that returns once the gate is open, or the test is over.
func (g Gate) Command() string {
	return fmt.Sprintf("while [ -d %s ] && [ ! -e %s ]; do sleep 0.05; done",
		textui.ShellQuote(filepath.Dir(g.path)), textui.ShellQuote(g.path))
}

// Open lets every Command return.
func (g Gate) Open() {
	g.t.Helper()
	if err := os.WriteFile(g.path, nil, 0o644); err != nil {
		g.t.Fatal(err)
	}
}
