package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/wire"
)

// The programs have the names that Debian gives them, so that both libraries can be installed.
func TestMPI(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile(filepath.Join(clustertest.Root(t), "docs", "parallel.md"))
	must(t, err)
	for library, line := range map[string]string{
		"mpich":   "mpiexec -launcher lsf -rmk lsf -genvnone ./app",
		"openmpi": "mpirun --mca plm_rsh_agent blaunch --mca orte_set_default_slots 1 --mca ess_base_forward_signals none --hostfile $LSB_DJOB_HOSTFILE --bind-to none ./app",
	} {
		t.Run(library, func(t *testing.T) {
			wantText(t, string(manual), line)
			compiler, err := exec.LookPath("mpicc." + library)
			if err != nil || testing.Short() {
				t.Skipf("it needs mpicc.%s, and is not short", library)
			}
			c := startTwoHosts(t, "")
			clustertest.Succeed(t, clustertest.CommandAt(t, compiler, "-o", filepath.Join(c.WorkDir, "app"), "testdata/ranks.c"))
			testMPI(t, c, strings.Replace(line, " ", "."+library+" ", 1))
		})
	}
}

func testMPI(t *testing.T, c twoHosts, line string) {
	// These hosts are one machine, so Open MPI's ranks would share their files of memory, and its daemons race for one folder.
	scratch := clustertest.TempDir(t)
	env := []string{
		"OMPI_MCA_btl=self,tcp", "PMIX_MCA_gds=hash",
		"TMPDIR=" + scratch, "OMPI_MCA_orte_launch_agent=env TMPDIR=" + scratch + "/$XCE_HOST orted",
		"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
	}
	run := func(finish func(job string), state wire.State) {
		t.Helper()
		job := c.submit(wire.Submission{Command: line, Env: env})
		clustertest.Eventually(t, "the first rank", func() bool {
			if c.Job(job).State.Ended() {
				t.Fatalf("the job ended before its ranks ran:\n%s", c.ReadFile("out"))
			}
			_, err := os.Stat(filepath.Join(c.WorkDir, "h1.pid"))
			return err == nil
		})
		ranks := []int{awaitPID(t, c.WorkDir, "h1.pid"), awaitPID(t, c.WorkDir, "h2.pid")}
		wantExit(t, c.Run("xce", "stop", job.String()), 0)
		for _, pid := range ranks {
			awaitStopped(t, pid, true)
		}
		finish(job.String())
		if used := c.AwaitState(job, state).CPUTime; used < time.Second {
			t.Errorf("two ranks of 0.5 s are charged %s", used)
		}
		for _, pid := range ranks {
			if state := processState(pid); state != "" {
				t.Errorf("a rank is in state %s after its job", state)
			}
		}
		must(t, os.Remove(filepath.Join(c.WorkDir, "h1.pid")))
		must(t, os.Remove(filepath.Join(c.WorkDir, "h2.pid")))
	}
	run(func(job string) { wantExit(t, c.Run("xce", "kill", job), 0) }, wire.Exited)
	run(func(job string) {
		wantExit(t, c.Run("xce", "resume", job), 0)
		writeFile(t, c.WorkDir, "go", "")
	}, wire.Done)
	wantText(t, c.ReadFile("out"), "the sum is 3\n")
}
