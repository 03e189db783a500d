package e2e

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// twoHosts is a cluster of h1 and h2, with one slot each and the LSF commands in bin.
type twoHosts struct {
	*clustertest.Cluster
	t   *testing.T
	bin string
}

func startTwoHosts(t *testing.T, config string) twoHosts {
	t.Helper()
	c := twoHosts{startBare(t, slots(1)+"load_interval: 100ms\n"+config), t, clustertest.TempDir(t)}
	c.AddWorker("h1")
	c.AddWorker("h2")
	wantExit(t, c.Run("xce", "link", c.bin), 0)
	return c
}

// submit runs a job on both hosts.
func (c twoHosts) submit(job wire.Submission) sched.JobRef {
	job.Slots, job.Stdout, job.TruncateStdout = 2, "out", true
	job.Command = "PATH=" + c.bin + ":$PATH; " + job.Command
	return c.Submit(job)
}

// lsf runs one of the LSF commands by its path, with little in its environment.
func (c twoHosts) lsf(name string, args ...string) string {
	c.t.Helper()
	cmd := clustertest.CommandAt(c.t, filepath.Join(c.bin, name), args...)
	cmd.Dir, cmd.Env = c.WorkDir, []string{"XCE_DIR=" + c.Dir, "HOME=" + c.WorkDir, "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}
	return clustertest.Succeed(c.t, cmd)
}

func (c twoHosts) awaitFile(name, text string) {
	c.t.Helper()
	clustertest.Eventually(c.t, text+" in "+name, func() bool {
		data, _ := os.ReadFile(filepath.Join(c.WorkDir, name)) // it may not be there yet
		return string(data) == text
	})
}

// hold keeps 32 MB of memory, and spin uses 0.2 s of CPU time.
const (
	hold = "dd if=/dev/zero bs=32M count=1 2>/dev/null | sleep 1000"
	spin = `while read -r _ _ _ _ _ _ _ _ _ _ _ _ _ u s _ </proc/$$/stat; [ $((u+s)) -lt 20 ]; do :; done`
)

func TestTasksCountAsTheirJob(t *testing.T) {
	c := startTwoHosts(t, "")
	writeFile(t, c.WorkDir, "task", spin+"; echo $LSF_PM_TASKID >$XCE_HOST.id; ("+hold+") >/dev/null 2>&1 & echo $! >$XCE_HOST.pid")
	gate := clustertest.NewGate(t)
	job := c.submit(wire.Submission{Command: "blaunch -z 'h2 h1' sh task; echo >launched; " + gate.Command()})
	c.awaitFile("launched", "\n")
	wantText(t, c.ReadFile("h2.id")+c.ReadFile("h1.id"), "1\n2\n")
	c.Controller.Kill()
	c.Controller.Start()
	clustertest.Eventually(t, "the daemons' memory", func() bool { return c.Job(job).Memory >= 64<<20 })
	wantText(t, c.lsf("bjobs", "-noheader", "-o", "mem"), " Mbytes")
	wantText(t, c.lsf("bjobs", "-UF"), "Resource usage collected. The CPU time used is ", " MEM: ")
	gate.Open()
	if ended := c.AwaitState(job, wire.Done); ended.CPUTime < 400*time.Millisecond || ended.PeakMemory < 64<<20 {
		t.Errorf("the job is charged %s and %d MB", ended.CPUTime, ended.PeakMemory>>20)
	}
	for _, name := range []string{"h1.pid", "h2.pid"} {
		if state := processState(awaitPID(t, c.WorkDir, name)); state != "" {
			t.Errorf("the daemon of %s is in state %s after its job", name, state)
		}
	}

	// Each task is within the limit, and both are not.
	for reason, job := range map[string]wire.Submission{
		"TERM_MEMLIMIT": {Command: "blaunch '" + hold + "'", MemoryLimit: "60MB"},
		"TERM_CPULIMIT": {Command: "ulimit -c 0; blaunch '" + spin + "'; sleep 1000", CPULimit: 390 * time.Millisecond},
	} {
		if ended := c.AwaitState(c.submit(job), wire.Exited); ended.ExitReason != reason {
			t.Errorf("the job ended with %q, want %s", ended.ExitReason, reason)
		}
	}
	c.Verify()
}

func TestJobControlsReachTasks(t *testing.T) {
	c := startTwoHosts(t, "queues: [{name: normal, job_controls: {suspend: SIGUSR1, resume: SIGUSR2, terminate: SIGALRM}}]\n")
	writeFile(t, c.WorkDir, "task", `
		trap 'echo suspend >>$XCE_HOST.log' USR1
		trap 'echo resume >>$XCE_HOST.log' USR2
		trap 'echo terminate >>$XCE_HOST.log; exit' ALRM
		echo ready >$XCE_HOST.log
		while :; do sleep 1000 & wait; done`)
	job := c.submit(wire.Submission{Command: "exec blaunch sh task"})
	log := ""
	for _, step := range [][2]string{{"", "ready"}, {"stop", "suspend"}, {"resume", "resume"}, {"kill", "terminate"}} {
		if step[0] != "" {
			wantExit(t, c.Run("xce", step[0], job.String()), 0)
		}
		log += step[1] + "\n"
		c.awaitFile("h1.log", log)
		c.awaitFile("h2.log", log)
	}
	c.AwaitState(job, wire.Exited)
}

func TestBlaunchWithoutTheSubmittersPath(t *testing.T) {
	c := startTwoHosts(t, "")
	for _, option := range [][]string{{"-env", "none"}, {"-L", "/bin/sh"}, {"-env", "none", "-L", "/bin/bash"}} {
		wantText(t, c.lsf("bsub", append(option, "-I", "-n", "2", "blaunch printenv XCE_HOST")...), "\nh1", "\nh2")
	}
}
