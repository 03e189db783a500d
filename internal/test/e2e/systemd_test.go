package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

var onSystemd = flag.Bool("systemd", false, "start the installed units, and run this machine out of memory")

// TestSystemdUnits is for a machine that can be thrown away. See CONTRIBUTING.md.
func TestSystemdUnits(t *testing.T) {
	if !*onSystemd {
		t.Skip("it needs -systemd, and a machine with cgroup v2 on which the units are installed")
	}
	const dir = "/var/lib/xce"
	if _, err := os.Stat(dir); err == nil {
		t.Fatalf("%s exists, so this machine may be in use", dir)
	}
	systemctl := func(args ...string) string {
		t.Helper()
		return clustertest.Succeed(t, clustertest.CommandAt(t, "systemctl", args...))
	}
	systemctl("start", "xce-controller", "xce-worker")
	var cluster *client.Client
	clustertest.Eventually(t, "the controller", func() bool {
		cluster, _ = client.Dial(t.Context(), dir)
		return cluster != nil
	})
	defer cluster.Close()
	work := clustertest.TempDir(t)
	submit := func(command, limit string) sched.JobRef {
		t.Helper()
		receipt, err := cluster.Submit(t.Context(), wire.Submission{Command: command, MemoryLimit: limit, Dir: work, SubmitDir: work})
		must(t, err)
		return sched.JobRef{ID: receipt.ID}
	}
	wantEnd := func(ref sched.JobRef, code int, reason, message string) wire.Job {
		t.Helper()
		job, err := cluster.Wait(t.Context(), ref)
		must(t, err)
		if job.ExitCode != code || job.ExitReason != reason || !strings.Contains(job.ExitMessage, message) {
			t.Errorf("%s ended with %d, %q and %q", job.Command, job.ExitCode, job.ExitReason, job.ExitMessage)
		}
		return job
	}

	survivor := submit("echo $$ >pid; until [ -e go ]; do sleep 1; done", "")
	awaitPID(t, work, "pid")
	systemctl("restart", "xce-worker")
	// No process holds these pages, so only the kernel can count them.
	shared := filepath.Join("/dev/shm", filepath.Base(work))
	wantEnd(submit("dd if=/dev/zero of="+shared+" bs=1M count=200", "30MB"), 137, "TERM_MEMLIMIT", "30 MB")
	must(t, os.Remove(shared))
	writeFile(t, work, "go", "")
	wantEnd(survivor, 0, "", "")

	machine := machineMemory(t)
	greedy := submit(fmt.Sprintf("dd if=/dev/zero of=/dev/null bs=%dk count=1", machine>>10*98/100), "1TB")
	if peak := wantEnd(greedy, 137, "TERM_EXTERNAL_SIGNAL", "OOM killer").PeakMemory; peak > machine {
		t.Errorf("the peak is %d MB, on a machine of %d MB", peak>>20, machine>>20)
	}

	systemctl("stop", "xce-worker", "xce-controller")
	clustertest.Eventually(t, "the supervisor's scope to go", func() bool {
		return systemctl("list-units", "--all", "--no-legend", "xce-supervisor-*") == ""
	})
}

func machineMemory(t *testing.T) (bytes int64) {
	t.Helper()
	info, err := os.ReadFile("/proc/meminfo")
	must(t, err)
	_, err = fmt.Sscanf(string(info), "MemTotal: %d kB", &bytes)
	must(t, err)
	return bytes << 10
}
