package e2e

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/wire"
)

func TestADryRunShowsWhoGainsAndChangesNothing(t *testing.T) {
	const licences = "resources: [{name: vcs, type: number, consumable: true, pools: [{hosts: all, amount: %d}]}]"
	c := start(t, slots(4)+fmt.Sprintf(licences, 1))
	dryRun := func(config string, code int) clustertest.Output {
		c.WriteConfig(config)
		out := c.Run("xce", "reload", "--dry-run")
		wantExit(t, out, code)
		return out
	}
	wantText(t, dryRun(slots(4), 0).Stdout, "has no errors", "no jobs from the last day")
	wantText(t, dryRun("qeues: []", 1).Stderr, "xce.yaml:1")

	gate := clustertest.NewGate(t)
	licensed := wire.Submission{Command: gate.Command(), Requirements: []string{"rusage[vcs=1]"}}
	holder, second := c.Submit(licensed), c.Submit(licensed)
	c.AwaitState(holder, wire.Running)
	wantText(t, dryRun(slots(4)+fmt.Sprintf(licences, 1), 0).Stdout, "Tried on 2 jobs", "No queue or user gains or loses")
	if out := dryRun(slots(4)+fmt.Sprintf(licences, 2), 0); !regexp.MustCompile(`(?m)^normal +gains `).MatchString(out.Stdout) {
		t.Errorf("with a second licence:\n%s", out.Stdout)
	}
	wantText(t, c.AwaitState(second, wire.Pending).PendReason, "vcs")
	wantText(t, dryRun(slots(4), 0).Stdout, "loses: 2 jobs stranded", "unbounded", "job 2 of")
	gate.Open()
	c.AwaitState(second, wire.Done)
}
