package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

var withSlurm = flag.Bool("slurm", false, "submit workers to the Slurm cluster that sbatch finds")

// provider returns the line that runs one of the examples.
func provider(t *testing.T, name string) string {
	bin := filepath.Dir(clustertest.Binary(t, "xce-worker"))
	return fmt.Sprintf("PATH=%s:$PATH %s", bin, filepath.Join(clustertest.Root(t), "examples/elastic", name))
}

// growAndShrink runs a pool of two-slot hosts from none to three and back, twice, with a crash of the controller.
func growAndShrink(t *testing.T, start, stop string) {
	c, _ := startListening(t, fmt.Sprintf("elastic: [{name: e, max: 5, cpus: 2, idle: 200ms, start: %q, stop: %q}]", start, stop))
	leases := func() int {
		pools, err := c.Client.Elastic(c.Context())
		must(t, err)
		return len(pools[0].Hosts)
	}
	gate := clustertest.NewGate(t)
	wide := c.Submit(wire.Submission{Command: gate.Command(), Slots: 4})
	c.AwaitState(wide, wire.Running)
	narrow := c.Submit(wire.Submission{Command: gate.Command()})
	c.AwaitState(narrow, wire.Running)
	c.Controller.Kill()
	c.Controller.Start()
	if got := leases(); got != 3 {
		t.Errorf("there are %d hosts", got)
	}
	wantText(t, c.Run("xce", "elastic").Stdout, "e3", "up")
	gate.Open()
	for _, job := range []sched.JobRef{wide, narrow} {
		c.AwaitState(job, wire.Done)
	}
	clustertest.Eventually(t, "the hosts to stop", func() bool { return leases()+len(c.Hosts()) == 0 })
	c.AwaitState(c.Submit(wire.Submission{Command: "true"}), wire.Done)
	clustertest.Eventually(t, "the host to stop again", func() bool { return leases() == 0 })
	c.Verify()
}

func TestLocalProvider(t *testing.T) {
	dir := clustertest.TempDir(t)
	line := provider(t, "local")
	t.Cleanup(func() {
		left, _ := os.ReadDir(dir) // it is the test's own
		for _, host := range left {
			t.Errorf("%s is left: %v", host.Name(), exec.Command("sh", "-c", "XCE_HOST="+host.Name()+" "+line+" stop "+dir).Run())
		}
	})
	growAndShrink(t, line+" start "+dir, line+" stop "+dir)
}

func TestLocalProviderEndsTheJobsOfAKilledWorker(t *testing.T) {
	dir, line := clustertest.TempDir(t), provider(t, "local")
	stop := func() { clustertest.Succeed(t, exec.Command("sh", "-c", "XCE_HOST=e1 "+line+" stop "+dir)) }
	t.Cleanup(stop)
	c, _ := startListening(t, fmt.Sprintf("elastic: [{name: e, max: 1, cpus: 1, start: %q, stop: 'true'}]", line+" start "+dir))
	c.Submit(wire.Submission{Command: "echo $$ >" + dir + "/job; " + clustertest.NewGate(t).Command()})
	job := awaitPID(t, dir, "job")
	must(t, syscall.Kill(awaitPID(t, dir, "e1/pid"), syscall.SIGKILL))
	stop()
	clustertest.Eventually(t, "the job to end", func() bool { return processState(job) == "" })
}

func TestARestartedControllerKillsAStartBeforeItsStop(t *testing.T) {
	pool := "elastic: [{name: e, min: %d, max: 1, cpus: 1, idle: 0s, start: %q, stop: 'true'}]"
	dir := clustertest.TempDir(t)
	line := "echo $$ >" + dir + "/start; " + clustertest.NewGate(t).Command()
	c, _ := startListening(t, fmt.Sprintf(pool, 1, line))
	start := awaitPID(t, dir, "start")
	clustertest.Eventually(t, "the start to be noted", func() bool {
		noted, _ := os.ReadFile(filepath.Join(c.Dir, "elastic/e1.start.pid")) // it may not be there yet
		return len(noted) > 0
	})
	c.Controller.Kill()
	c.Controller.Start()
	c.WriteConfig(fmt.Sprintf(pool, 0, line))
	clustertest.Succeed(t, c.Command("xce", "reload"))
	clustertest.Eventually(t, "the start to end", func() bool { return processState(start) == "" })
}

func TestSlurmProvider(t *testing.T) {
	if !*withSlurm {
		t.Skip("it needs -slurm")
	}
	line := "XCE_SLURM_PREFIX=xce-test " + provider(t, "slurm")
	growAndShrink(t, line+" start --time=10 --chdir="+clustertest.TempDir(t), line+" stop")
	if left := clustertest.Succeed(t, exec.Command("squeue", "--noheader", "--name=xce-test-e1,xce-test-e2,xce-test-e3")); left != "" {
		t.Errorf("Slurm still has:\n%s", left)
	}
}
