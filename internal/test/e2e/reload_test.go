package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/wire"
)

func reload(t *testing.T, c *clustertest.Cluster, config string) error {
	t.Helper()
	c.WriteConfig(config)
	_, err := c.Client.Reload(c.Context())
	return err
}

func TestReloadWhileJobsRun(t *testing.T) {
	const licence = "{name: vcs, type: number, consumable: true, pools: [{hosts: all, amount: %d}]}"
	c := start(t, slots(4)+fmt.Sprintf("resources: ["+licence+"]", 1))
	gate := clustertest.NewGate(t)
	licensed := wire.Submission{Command: gate.Command(), Requirements: []string{"rusage[vcs=1]"}}
	holder, second, third := c.Submit(licensed), c.Submit(licensed), c.Submit(licensed)
	c.AwaitState(holder, wire.Running)
	inRack := wire.Submission{Command: "true", Queue: "night", Requirements: []string{"select[rack==r1]"}}
	_, err := c.Client.Submit(c.Context(), inRack)
	wantError(t, err, wire.ErrInvalid, "night")

	// The new resource comes first, so that the old one moves in both catalogues.
	must(t, reload(t, c, fmt.Sprintf(`
resources: [{name: rack, type: string}, `+licence+`]
hosts: [{match: default, slots: 4, resources: {rack: r1}}]
queues: [{name: normal}, {name: night}]`, 2)))
	c.AwaitState(second, wire.Running)
	c.AwaitState(c.Submit(inRack), wire.Done)
	wantText(t, c.AwaitState(third, wire.Pending).PendReason, "vcs")

	wantError(t, reload(t, c, "queues:\n  - name: normal\n    priorty: 3\n"), wire.ErrInvalid, "xce.yaml:3", "priority", "stays in force")
	c.AwaitState(c.Submit(inRack), wire.Done)

	// Without --config, a restart keeps what the last good reload stored.
	c.Controller.Stop()
	at := slices.Index(c.Controller.Args, "--config")
	c.Controller.Args = slices.Delete(c.Controller.Args, at, at+2)
	c.Controller.Start()
	c.AwaitState(c.Submit(inRack), wire.Done)
	gate.Open()
	c.AwaitState(third, wire.Done)
	c.Verify()
}

func TestDynamicValuesGateJobs(t *testing.T) {
	dir := clustertest.TempDir(t)
	report := func(name, text string) {
		must(t, os.Rename(writeFile(t, dir, "draft", text+"\n"), filepath.Join(dir, name)))
	}
	report("pool", "1 seats 0")
	report("host", "1 scratch 5")
	c := start(t, "")
	must(t, reload(t, c, fmt.Sprintf(`
load_interval: 100ms
resources:
  - {name: seats, type: number, consumable: true, interval: 100ms, pools: [{hosts: all, command: "cat %[1]s/pool"}]}
  - {name: scratch, type: number, interval: 100ms, command: "cat %[1]s/host"}`, dir)))
	seat := c.Submit(wire.Submission{Command: "true", Requirements: []string{"rusage[seats=1]"}})
	roomy := c.Submit(wire.Submission{Command: "true", Requirements: []string{"select[scratch>10]"}})
	clustertest.Eventually(t, "the host's value", func() bool { return valueOf(c.Host("head").Values, "scratch") == "5" })
	wantText(t, c.AwaitState(seat, wire.Pending).PendReason, "seats")
	c.AwaitState(roomy, wire.Pending)

	report("pool", "1 seats 3")
	c.AwaitState(seat, wire.Done)
	report("host", "1 scratch 50")
	c.AwaitState(roomy, wire.Done)

	report("pool", "rubbish")
	clustertest.Eventually(t, "the pool's value to go stale", func() bool {
		resources, err := c.Client.Resources(c.Context())
		must(t, err)
		seats := resources[slices.IndexFunc(resources, func(r wire.Resource) bool { return r.Definition.Name == "seats" })]
		return !seats.Pools[0].Use.Reported.IsSet()
	})
	c.Verify()
}

func TestQueueStatesOutlastARestart(t *testing.T) {
	c := start(t, "")
	must(t, c.Client.ControlQueue(c.Context(), wire.InactivateQueue, "normal"))
	ref := c.Submit(wire.Submission{Command: "true"})
	must(t, c.Client.ControlQueue(c.Context(), wire.CloseQueue, "normal"))
	c.Controller.Kill()
	c.Controller.Start()
	c.AwaitHost("head", "ok")
	_, err := c.Client.Submit(c.Context(), wire.Submission{Command: "true"})
	wantError(t, err, wire.ErrInvalid, "closed")
	c.AwaitState(ref, wire.Pending)
	must(t, c.Client.ControlQueue(c.Context(), wire.ActivateQueue, "normal"))
	c.AwaitState(ref, wire.Done)
	wantError(t, c.Client.ControlQueue(c.Context(), wire.OpenQueue, "norml"), wire.ErrNotFound, `did you mean "normal"`)
}

func TestQueueSettingsReachTheJob(t *testing.T) {
	c := start(t, `queues: [{name: normal, pre_exec: "echo pre >>log", post_exec: "echo post >>log",
  requeue_exit_codes: [99], memory_limit: 1GB}]`)
	job := c.AwaitState(c.Submit(wire.Submission{Command: "test -e again || { touch again; exit 99; }"}), wire.Done)
	if job.Attempt != 2 || job.MemoryLimit != 1<<30 {
		t.Errorf("got attempt %d with a limit of %d bytes, want attempt 2 and the queue's limit", job.Attempt, job.MemoryLimit)
	}
	wantText(t, c.ReadFile("log"), "pre\n", "\npost\npre\n")
	_, err := c.Client.Submit(c.Context(), wire.Submission{Command: "true", MemoryLimit: "2GB"})
	wantError(t, err, wire.ErrInvalid, "above", "normal")
}
