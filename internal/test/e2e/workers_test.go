package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/wire"
)

func TestJobPassesItsMemoryLimit(t *testing.T) {
	c := start(t, "")
	job := c.AwaitState(c.Submit(wire.Submission{
		Command: "dd if=/dev/zero bs=200M count=1 | sleep 1000", MemoryLimit: "50", Stdout: "out",
	}), wire.Exited)
	if job.ExitReason != "TERM_MEMLIMIT" || job.PeakMemory < 50<<20 {
		t.Errorf("the job ended as %+v", job)
	}
	wantText(t, job.ExitMessage, "limit of 50 MB", "peak of ")
	wantText(t, c.ReadFile("out"), "TERM_MEMLIMIT: "+job.ExitMessage)
}

func TestJobsOutliveTheirAgent(t *testing.T) {
	c := startBare(t, slots(2))
	w := c.AddWorker("h1")
	during, after := clustertest.NewGate(t), clustertest.NewGate(t)
	first := c.Submit(wire.Submission{Command: "echo $$ >>first; " + during.Command() + "; exit 3"})
	second := c.Submit(wire.Submission{Command: "echo $$ >>second; " + after.Command()})
	pid := awaitPID(t, c.WorkDir, "first")
	awaitPID(t, c.WorkDir, "second")
	w.Kill()
	during.Open()
	clustertest.Eventually(t, "the first job's end", func() bool { return processState(pid) == "" })
	w.Start()
	if job := c.AwaitState(first, wire.Exited); job.ExitCode != 3 || c.ReadFile("first") != fmt.Sprintln(pid) {
		t.Errorf("the job ran as %q, and ended as %+v", c.ReadFile("first"), job)
	}
	if code := w.Stop(); code != 0 {
		t.Errorf("the worker exited with %d", code)
	}
	w.Start()
	after.Open()
	if job := c.AwaitState(second, wire.Done); job.Attempt != 1 {
		t.Errorf("the job ended on attempt %d", job.Attempt)
	}
	c.Verify()
}

func TestSupervisorCrashEndsOrRerunsItsJobs(t *testing.T) {
	c := start(t, slots(2))
	gate := clustertest.NewGate(t)
	lost := c.Submit(wire.Submission{Command: "echo $PPID >supervisor; echo $$ >lost; " + gate.Command()})
	rerun := c.Submit(wire.Submission{Command: "echo $$ >rerun.$XCE_ATTEMPT; " + gate.Command(), Rerunnable: true})
	pids := []int{awaitPID(t, c.WorkDir, "lost"), awaitPID(t, c.WorkDir, "rerun.1")}
	must(t, syscall.Kill(awaitPID(t, c.WorkDir, "supervisor"), syscall.SIGKILL))

	wantText(t, c.AwaitState(lost, wire.Exited).ExitMessage, "lost")
	awaitPID(t, c.WorkDir, "rerun.2")
	for _, pid := range pids {
		if state := processState(pid); state != "" {
			t.Errorf("process %d of a lost attempt is in the state %s", pid, state)
		}
	}
	gate.Open()
	c.AwaitState(rerun, wire.Done)
	c.Verify()
}

func TestThresholdSuspendsAndResumesARealProcess(t *testing.T) {
	dir := clustertest.TempDir(t)
	heat := func(level int) {
		must(t, os.Rename(writeFile(t, dir, "draft", fmt.Sprintln("1 heat", level)), filepath.Join(dir, "heat")))
	}
	heat(10)
	c := start(t, fmt.Sprintf(`
resources: [{name: heat, type: number, increasing: true, interval: 50ms, command: "cat %s/heat"}]
hosts: [{match: default, slots: 4, thresholds: {heat: {sched: 50, stop: 80}}}]`, dir))
	gate := clustertest.NewGate(t)
	// The last job on an idle host is spared, and the youngest is suspended first.
	spared := c.Submit(wire.Submission{Command: gate.Command()})
	c.AwaitState(spared, wire.Running)
	running := c.Submit(wire.Submission{Command: "sleep 1000 & echo $! >pid; " + gate.Command()})
	pid := awaitPID(t, c.WorkDir, "pid")

	heat(90)
	c.AwaitState(running, wire.SystemSuspended)
	awaitStopped(t, pid, true)
	waiting := c.Submit(wire.Submission{Command: "true"})
	heat(60)
	clustertest.Eventually(t, "the new value", func() bool { return valueOf(c.Host("head").Values, "heat") == "60" })
	if a, b := c.Job(running).State, c.Job(waiting).State; a != wire.SystemSuspended || b != wire.Pending {
		t.Errorf("between the thresholds the jobs are %s and %s", a, b)
	}

	heat(10)
	awaitStopped(t, pid, false)
	gate.Open()
	c.AwaitState(running, wire.Done)
	c.AwaitState(waiting, wire.Done)
	c.Verify()
}

func TestWorkerReportsItsMachine(t *testing.T) {
	values := start(t, "").Host("head").Values
	for _, name := range []string{"r15s", "r1m", "r15m", "ut", "pg", "io", "ls", "it", "tmp", "swp", "mem", "maxmem", "maxtmp", "maxcpus", "type", "model"} {
		if value := valueOf(values, name); value == "-" || value == "0" && strings.HasPrefix(name, "m") {
			t.Errorf("%s is %s", name, value)
		}
	}
}

func TestWorkerRefusesBadUsage(t *testing.T) {
	c := startBare(t, "")
	w := c.AddWorker("h1")
	for _, bad := range []struct {
		code  int
		cause string
		args  []string
	}{
		{2, "--join", nil},
		{2, "HOST:PORT", []string{"--join", "head"}},
		{2, "containment", []string{"--join", c.Socket(), "--containment", "jail"}},
		{2, "name", []string{"--join", c.Socket(), "--name", "../h"}},
		{1, "already runs", []string{"--join", c.Socket(), "--name", "h1", "--dir", w.Dir}},
	} {
		out := c.Run("xce-worker", bad.args...)
		wantExit(t, out, bad.code)
		wantText(t, out.Stderr, bad.cause)
	}
}
