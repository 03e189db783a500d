//go:build linux

package supervisor

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

// standInGPUs makes nodes for the devices zero and full. By the driver's files, GPU 0 is the second of them.
func standInGPUs(t *testing.T) gpuFiles {
	root := t.TempDir()
	information := filepath.Join(root, "proc/driver/nvidia/gpus/0000:3b:00.0/information")
	for _, dir := range []string{root + "/dev", filepath.Dir(information)} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(information, []byte("Model: \t\t T4\nGPU UUID: \t GPU-a\nDevice Minor: \t 1\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	for i, minor := range []uint32{5, 7} {
		node := fmt.Sprint(root, "/dev/nvidia", i)
		if err := unix.Mknod(node, unix.S_IFCHR|0o666, int(unix.Mkdev(1, minor))); err != nil || unix.Access(node, unix.R_OK) != nil {
			t.Skipf("cannot make a device node: %v", err)
		}
	}
	return gpuFiles(root)
}

func TestAJobCannotOpenAnothersGPU(t *testing.T) {
	root := standInGPUs(t)
	denied, err := root.otherThan([]resmgr.GPU{{ID: "0", UUID: "GPU-a"}})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := root.otherThan([]resmgr.GPU{{ID: "5", UUID: "GPU-b"}}); err == nil {
		t.Error("a GPU without a node was not noticed")
	}
	for _, mode := range []contain.Mode{contain.CgroupV1, contain.CgroupV2} {
		t.Run(string(mode), func(t *testing.T) {
			groups, err := contain.Open(mode)
			if err != nil {
				t.Skip(err)
			}
			defer unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0) //nolint:errcheck // Open has just set it
			defer groups.Site.Sweep(testDeadline)                     //nolint:errcheck // it is empty
			script := fmt.Sprintf("! (: <%s/dev/nvidia0) && (: <%[1]s/dev/nvidia1)", root)
			equal(t, "the exit code within the fence", runFenced(t, groups, contain.Fence{Denied: denied}, script), 0)
			equal(t, "the exit code of the next job", runFenced(t, groups, contain.Fence{}, script), 1)
		})
	}
}

func runFenced(t *testing.T, groups *contain.Host, fence contain.Fence, script string) (code int) {
	group, err := groups.New(0)
	if err != nil {
		t.Fatal(err)
	}
	group, err = groups.Confine(group, fence)
	defer group.Release()
	if err != nil {
		t.Skip(err)
	}
	var status syscall.WaitStatus
	result := make(chan error)
	contain.OnOwnThread(func() {
		pid, err := group.Fork("/bin/sh", []string{"sh", "-c", script}, syscall.ProcAttr{Sys: &syscall.SysProcAttr{}})
		if err == nil {
			_, err = syscall.Wait4(pid, &status, 0, nil)
		}
		result <- err
	})
	if err := <-result; err != nil {
		t.Fatal(err)
	}
	return status.ExitStatus()
}

func TestAJobRunsOnItsOwnCPUs(t *testing.T) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil || allowed.Count() < 2 || !allowed.IsSet(1) {
		t.Skip("it takes two CPUs")
	}
	inEachMode(t, func(t *testing.T, h *host) {
		job := h.job(`echo $LSB_BIND_CPU_LIST $(grep Cpus_allowed_list /proc/self/status) >bound`)
		job.Allocation.Charges = []sched.Charge{{Host: "h1", Resource: "cpu", Amount: resmgr.One, Devices: "1"}}
		h.expect(h.run(job), agentproto.Exited, "", 0)
		equal(t, "the bound job", h.awaitLine("bound"), "1 Cpus_allowed_list: 1")

		job = h.job(`echo $LSB_BIND_CPU_LIST $(env -u OMP_NUM_THREADS nproc) >free`)
		job.Env = append(job.Env, "LSB_BIND_CPU_LIST=1")
		h.expect(h.run(job), agentproto.Exited, "", 0)
		equal(t, "the next job", h.awaitLine("free"), strconv.Itoa(allowed.Count()))
	})
}

func TestNamedGPUsWaitForAJobThatIsStillOnThem(t *testing.T) {
	h := newHost(t, contain.Auto)
	h.config.Values = []resmgr.NameValue{{Name: "gpu", Value: resmgr.Int(2)}}
	h.config.GPUs = []resmgr.GPU{{ID: "3", UUID: "GPU-c"}, {ID: "1", UUID: "GPU-a"}}
	h.session.Send(agentproto.Command{Config: &h.config})
	start := func(name, ids string, shared bool) agentproto.Attempt {
		job := h.job(`echo "[$CUDA_VISIBLE_DEVICES]" >` + name + "; exec sleep 1000")
		amount := resmgr.Amount(strings.Count(ids, ",")+1) * resmgr.One
		job.Allocation.Charges = []sched.Charge{{Host: "h1", Resource: "gpu", Amount: amount, Devices: ids, Shared: shared}}
		return h.start(job)
	}
	stale := start("stale", "1", false)
	equal(t, "the first job's GPU", h.awaitLine("stale"), "[GPU-a]")
	start("late", "3,1", true)
	start("sharer", "3", true)
	equal(t, "the GPU of a job that shares", h.awaitLine("sharer"), "[GPU-c]")
	equal(t, "the output of a job that must wait", h.read("late"), "")
	h.kill(stale)
	equal(t, "its GPUs at last", h.awaitLine("late"), "[GPU-c,GPU-a]")
}
