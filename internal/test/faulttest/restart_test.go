package faulttest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/internal/test/ledger"
	"github.com/myxce/xce/wire"
)

func TestExitCodeOutlivesTheCleanPeriodAndARestart(t *testing.T) {
	c := clustertest.Start(t, clustertest.Options{Config: "clean_period: 1s\n"})
	ref := c.Submit(wire.Submission{Command: "exit 3"})
	c.Wait(ref)
	clustertest.Eventually(t, "the job to leave the listing", func() bool {
		listing := startBjobs(t, c, "-a")
		listing.Wait()
		return !strings.Contains(listing.Log(), "EXIT")
	})
	c.Controller.Kill()
	c.Controller.Start()
	if got := states(t, c.Run("xce", "jobs", "--json", ref.String()).Stdout); !slices.Equal(got, []string{"EXIT 3"}) {
		t.Errorf("the job is %q, want EXIT 3", got)
	}
}

// states reads `xce jobs --json` as lines such as "EXIT 3".
func states(t *testing.T, text string) (lines []string) {
	t.Helper()
	var jobs []struct {
		State    string
		ExitCode int `json:"exit_code"`
	}
	must(t, json.Unmarshal([]byte(text), &jobs))
	for _, job := range jobs {
		lines = append(lines, fmt.Sprint(job.State, " ", job.ExitCode))
	}
	return lines
}

const preempting = `
hosts: [{match: default, slots: 2}]
queues:
  - {name: normal, priority: 1, default: true}
  - {name: urgent, priority: 2, preempts: [normal]}
`

func TestJobsInEveryStateComeBackAfterAKill(t *testing.T) {
	c := clustertest.Start(t, clustertest.Options{Config: preempting, NoWorker: true})
	c.AddWorker("h1")
	outage, end := clustertest.NewGate(t), clustertest.NewGate(t)
	submit := func(job wire.Submission, state wire.State) {
		job.Command = "echo $LSB_JOBID >>runs; " + job.Command
		c.AwaitState(c.Submit(job), state)
	}
	ran := func(n int) func() bool {
		return func() bool {
			runs, _ := os.ReadFile(filepath.Join(c.WorkDir, "runs")) // it may not exist yet
			return len(strings.Fields(string(runs))) >= n
		}
	}
	submit(wire.Submission{Command: end.Command(), Slots: 2}, wire.Running)
	clustertest.Eventually(t, "the first job to start", ran(1))
	submit(wire.Submission{Command: end.Command(), Queue: "urgent"}, wire.Running)
	submit(wire.Submission{Command: outage.Command() + "; exit 7", Queue: "urgent", Stdout: "report"}, wire.Running)
	submit(wire.Submission{Command: "true", Slots: 2}, wire.Pending)
	clustertest.Eventually(t, "three jobs to start", ran(3))

	c.Controller.Kill()
	outage.Open()
	clustertest.Eventually(t, "a job to end in the outage", func() bool { return c.ReadFile("report") != "" })
	listing := startBjobs(t, c)
	c.Controller.Start()
	if code := listing.Wait(); code != 0 || !strings.Contains(listing.Log(), "SSUSP") {
		t.Errorf("bjobs exited with code %d, and printed:\n%s", code, listing.Log())
	}
	check := func(want ...string) {
		t.Helper()
		if diff := cmp.Diff(want, states(t, c.Run("xce", "jobs", "-a", "--json").Stdout)); diff != "" {
			t.Errorf("states (-want +got):\n%s", diff)
		}
	}
	clustertest.Eventually(t, "the report of that end", func() bool { return len(c.Jobs(wire.Filter{})) == 3 })
	check("SSUSP 0", "RUN 0", "EXIT 7", "PEND 0")

	end.Open()
	ledger.Drain(t, c.Client)
	check("DONE 0", "DONE 0", "EXIT 7", "DONE 0")
	if runs := slices.Sorted(strings.FieldsSeq(c.ReadFile("runs"))); !slices.Equal(runs, []string{"1", "2", "3", "4"}) {
		t.Errorf("these jobs ran: %v", runs)
	}
	c.Verify()
}

// startBjobs returns once bjobs has said something, if only that it is waiting for the controller.
func startBjobs(t *testing.T, c *clustertest.Cluster, args ...string) *clustertest.Process {
	bjobs := filepath.Join(clustertest.TempDir(t), "bjobs")
	must(t, os.Symlink(clustertest.Binary(t, "xce"), bjobs))
	p := clustertest.StartProcess(t, append([]string{"env", "XCE_DIR=" + c.Dir, bjobs}, args...)...)
	clustertest.Eventually(t, "a word from bjobs", func() bool { return p.Log() != "" })
	return p
}

func TestBackupOfARunningClusterRestores(t *testing.T) {
	c := clustertest.Start(t, clustertest.Options{})
	ended := c.Submit(wire.Submission{Command: "exit 3"})
	c.Wait(ended)
	held := c.Submit(wire.Submission{Command: "true", Held: true})
	backup := filepath.Join(clustertest.TempDir(t), "xce.bak")
	output(t, "xce-controller", "backup", "--dir", c.Dir, backup)
	later := c.Submit(wire.Submission{Command: "true", Held: true})

	c.Controller.Kill()
	must(t, os.RemoveAll(filepath.Join(c.Dir, "state")))
	output(t, "xce-controller", "restore", "--dir", c.Dir, backup)
	c.Controller.Start()
	output(t, "xce", "resume", "--dir", c.Dir, held.String())
	if job := c.Wait(held); job.State != wire.Done {
		t.Errorf("the held job ended %s", job.State)
	}
	if job := c.Job(ended); job.ExitCode != 3 {
		t.Errorf("the ended job has exit code %d", job.ExitCode)
	}
	if fresh := c.Submit(wire.Submission{Command: "true"}); fresh.ID <= later.ID {
		t.Errorf("id %d was given out again", fresh.ID)
	}
}
