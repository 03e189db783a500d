package e2e

import (
	"testing"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/wire"
)

func TestJobControlsFollowTheQueue(t *testing.T) {
	c := start(t, slots(1)+`queues:
  - name: low
    job_controls: {suspend: echo suspend $LSB_SUSP_REASONS >>log, resume: echo resume $LSB_SUSP_REASONS >>log}
  - {name: urgent, priority: 90, preempts: [low]}
  - name: other
    job_controls: {terminate: echo terminate >>log; kill $LSB_JOBPIDS}
`)
	log := ""
	awaitLog := func(more string) {
		t.Helper()
		log += more
		clustertest.Eventually(t, "the log "+log, func() bool { return c.ReadFile("log") == log })
	}
	job := c.Submit(wire.Submission{Command: ": >log; echo $$ >pid; exec sleep 1000", Queue: "low"})
	awaitPID(t, c.WorkDir, "pid")
	gate := clustertest.NewGate(t)
	c.Submit(wire.Submission{Command: gate.Command(), Queue: "urgent"})
	awaitLog("suspend 128\n")
	gate.Open()
	awaitLog("resume 128\n")

	wantExit(t, c.Run("xce", "stop", job.String()), 0)
	awaitLog("suspend 2\n")
	c.Controller.Kill()
	c.Controller.Start()
	c.AwaitHost("head", "closed_Full")
	_, err := c.Client.Modify(c.Context(), job.ID, wire.Modification{Fields: []string{"Queue"}, To: wire.Submission{Queue: "other"}})
	must(t, err)
	wantExit(t, c.Run("xce", "resume", job.String()), 0)
	awaitLog("resume 2\n")
	wantExit(t, c.Run("xce", "kill", job.String()), 0)
	if code := c.AwaitState(job, wire.Exited).ExitCode; code != 143 {
		t.Errorf("the job exited with %d", code)
	}
	awaitLog("terminate\n")
	c.Verify()
}
