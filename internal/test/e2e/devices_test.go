package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/wire"
)

const standInGPUTool = `#!/bin/sh
echo '0, GPU-aa, NVIDIA A100-SXM4-80GB, 81920'
echo '1, GPU-bb, NVIDIA A100-SXM4-80GB, 81920'
echo '2, GPU-cc, Tesla T4, 15360'
`

func TestGPUsAreFoundNamedAndKept(t *testing.T) {
	c := twoHosts{startBare(t, `
resources: [{name: gpu, type: number, consumable: true, preemptable: true}]
hosts: [{match: default, slots: 4, resources: {gpu: 8}}]
queues: [{name: low, default: true}, {name: high, priority: 9, preempts: [low]}]`), t, clustertest.TempDir(t)}
	wantExit(t, c.Run("xce", "link", c.bin), 0)
	must(t, os.Chmod(writeFile(t, c.bin, "nvidia-smi", standInGPUTool), 0o755))
	workers := map[string]*clustertest.Worker{}
	for name, visible := range map[string]string{"h1": "0,1", "h2": "GPU-c"} {
		w := c.AddWorker(name)
		w.Stop()
		c.AwaitHost(name, "unavail")
		w.Env = []string{"PATH=" + c.bin + ":" + os.Getenv("PATH"), "CUDA_VISIBLE_DEVICES=" + visible}
		w.Start()
		workers[name] = w
	}
	clustertest.Eventually(t, "the GPUs to be found", func() bool { return strings.Count(c.lsf("bhosts", "-gpu", "-l"), "GPU-") == 3 })
	c.AwaitHost("h1", "ok")
	c.AwaitHost("h2", "ok")

	// Each task has its own host's, and so has each rank of hydra.
	both := c.submit(wire.Submission{
		Command: `blaunch 'echo $XCE_HOST $CUDA_VISIBLE_DEVICES $HYDRA_ENV'`, GPUs: wire.GPUs{Count: 1}, Requirements: []string{"span[ptile=1]"},
	})
	c.AwaitState(both, wire.Done)
	wantText(t, c.ReadFile("out"), "h1 GPU-aa none\n", "h2 GPU-cc none\n")

	a100 := func(queue string) wire.Submission {
		return wire.Submission{Queue: queue, Command: "exec sleep 1000", GPUs: wire.GPUs{Count: 1, Settings: "gmodel=A100"}}
	}
	first, victim := c.Submit(a100("low")), c.Submit(a100("low"))
	c.AwaitState(victim, wire.Running)
	urgent := c.Submit(a100("high"))
	c.AwaitState(urgent, wire.Running)
	workers["h1"].Stop()
	c.AwaitHost("h1", "unavail")
	workers["h1"].Start()
	c.AwaitHost("h1", "ok")
	wantExit(t, c.Run("xce", "kill", first.String()), 0)
	c.AwaitState(first, wire.Exited)
	wantText(t, c.lsf("bjobs", "-o", "jobid stat gpu_alloc"), victim.String()+" SSUSP h1:1\n", urgent.String()+" RUN h1:1")
	wantExit(t, c.Run("xce", "kill", urgent.String()), 0)
	c.AwaitState(victim, wire.Running)
	c.Verify()
}

func TestFoundGPUsAtASiteThatConfiguresNone(t *testing.T) {
	c := twoHosts{startBare(t, `hosts: [{match: default, slots: 4}, {match: h2, slots: 4, resources: {gpu: 3}}]`), t, clustertest.TempDir(t)}
	wantExit(t, c.Run("xce", "link", c.bin), 0)
	restart := func(name string, w *clustertest.Worker, tool, listed string) {
		w.Stop()
		c.AwaitHost(name, "unavail")
		must(t, os.Chmod(writeFile(t, c.bin, "nvidia-smi", tool), 0o755))
		w.Env = []string{"PATH=" + c.bin + ":" + os.Getenv("PATH")}
		w.Start()
		clustertest.Eventually(t, "the GPUs to be found", func() bool { return strings.Contains(c.lsf("bhosts", "-gpu", "-l", name), listed) })
		c.AwaitHost(name, "ok")
	}
	seenBy := func(host string, gpus int) string {
		job := c.Submit(wire.Submission{Command: `echo "${CUDA_VISIBLE_DEVICES-all}." >seen`, Hosts: []string{host}, GPUs: wire.GPUs{Count: gpus}})
		c.AwaitState(job, wire.Done)
		return strings.TrimSpace(c.ReadFile("seen"))
	}
	h1 := c.AddWorker("h1")
	restart("h1", h1, standInGPUTool, "GPU-cc")
	restart("h2", c.AddWorker("h2"), standInGPUTool, "GPU-cc")
	if free, hidden := seenBy("h1", 0), seenBy("h2", 0); free != "all." || hidden != "." {
		t.Errorf("a job that reserves no GPU sees %q where none is configured, and %q where some are", free, hidden)
	}

	// The job's GPU takes the index of one that has gone.
	onT4 := c.Submit(wire.Submission{Command: "exec sleep 1000", Hosts: []string{"h1"}, GPUs: wire.GPUs{Count: 1, Settings: "gmodel=T4"}})
	c.AwaitState(onT4, wire.Running)
	restart("h1", h1, "#!/bin/sh\necho '0, GPU-cc, Tesla T4, 15360'\necho '1, GPU-dd, Tesla T4, 15360'\n", "GPU-dd")
	if got := seenBy("h1", 1); got != "GPU-dd." {
		t.Errorf("beside a job on GPU-cc, another sees %q", got)
	}
	wantExit(t, c.Run("xce", "kill", onT4.String()), 0)
	c.AwaitState(onT4, wire.Exited)
	c.Verify()
}
