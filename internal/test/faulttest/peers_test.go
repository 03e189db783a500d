package faulttest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

// A head is a controller on the loopback interface, which keeps its address when it restarts.
type head struct {
	*clustertest.Process
	dir, address string
	client       *client.Client
}

func startHead(t *testing.T, args ...string) *head {
	h := &head{dir: filepath.Join(clustertest.TempDir(t), "xce")}
	serve := []string{clustertest.Binary(t, "xce-controller"), "serve", "--no-worker", "--dir", h.dir}
	h.Process = clustertest.StartProcess(t, slices.Concat(serve, args, []string{"--listen", clustertest.OwnAddress()})...)
	h.client = clustertest.Connect(t, h.Process, h.dir)
	h.AwaitLog("listening")
	h.address = h.Logged("address")
	h.Args[len(h.Args)-1] = h.address
	return h
}

// startHeads returns three controllers, the leader first, and a worker. It reports so rarely, and may be silent for
// so long, that no ordinary timeout ends its connection within a test.
func startHeads(t *testing.T) ([]*head, *clustertest.Worker) {
	config := filepath.Join(clustertest.TempDir(t), "xce.yaml")
	must(t, os.WriteFile(config, []byte("allow_remote_root: true\nload_interval: 10m\nhost_timeout: 1h\nhosts: [{match: default, slots: 2}]\n"), 0o644))
	first := startHead(t, "--config", config)
	token := output(t, "xce-controller", "token", "--dir", first.dir, "--controller")
	heads := []*head{first, startHead(t, "--join", first.address, "--token", token), startHead(t, "--join", first.address, "--token", token)}
	worker := clustertest.StartWorker(t, "h1", "--token", output(t, "xce-controller", "token", "--dir", first.dir),
		"--join", heads[0].address+","+heads[1].address+","+heads[2].address)
	worker.AwaitLog("joined the cluster")
	var peers []wire.Peer
	clustertest.Eventually(t, "three votes", func() bool {
		peers, _ = first.client.Peers(t.Context())
		return len(peers) == 3 && !slices.ContainsFunc(peers, func(p wire.Peer) bool { return p.Joining || p.Lag != 0 })
	})
	leader := slices.IndexFunc(peers, func(p wire.Peer) bool { return p.Leader })
	heads[0], heads[leader] = heads[leader], heads[0]
	return heads, worker
}

func runJob(t *testing.T, via *client.Client) (id int64) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), clustertest.Patience)
	defer cancel()
	receipt, err := via.Submit(ctx, wire.Submission{Command: "true", Dir: "/", Stdout: os.DevNull})
	must(t, err)
	job, err := via.Wait(ctx, sched.JobRef{ID: receipt.ID})
	must(t, err)
	if job.State != wire.Done {
		t.Fatalf("job %d is %s", receipt.ID, job.State)
	}
	return receipt.ID
}

func TestWorkersAndClientsLeaveAFrozenLeader(t *testing.T) {
	t.Parallel()
	heads, worker := startHeads(t)
	onWorker := clustertest.Connect(t, worker.Process, worker.Dir)
	heads[0].Signal(syscall.SIGSTOP)
	defer heads[0].Signal(syscall.SIGCONT)
	began := time.Now()
	runJob(t, onWorker)
	runJob(t, heads[1].client)
	checkRecoveryTime(t, "frozen", time.Since(began))
}

func TestSurvivorIsRecoveredAndItsOldPeersStayOut(t *testing.T) {
	t.Parallel()
	heads, worker := startHeads(t)
	survivor, old := heads[2], heads[:2]
	before := runJob(t, survivor.client)
	clustertest.Eventually(t, "the survivor to have it all", func() bool {
		peers, _ := survivor.client.Peers(t.Context())
		return slices.ContainsFunc(peers, func(p wire.Peer) bool { return p.Address == survivor.address && p.Lag == 0 })
	})
	refuses := func(cause string, flags ...string) {
		got := clustertest.Run(t, clustertest.Command(t, "xce-controller", append([]string{"recover", "--dir", survivor.dir}, flags...)...))
		if got.Code == 0 || !strings.Contains(got.Stderr, cause) {
			t.Errorf("recover %v gives %+v, want a refusal with %q", flags, got, cause)
		}
	}
	survivor.Kill()
	refuses("a majority still answers", "--yes")
	for _, h := range old {
		h.Kill()
	}
	refuses("may lack")
	output(t, "xce-controller", "recover", "--dir", survivor.dir, "--yes")
	survivor.Start()
	if id := runJob(t, survivor.client); id < before+1_000_000 {
		t.Errorf("job %d follows job %d", id, before)
	}

	// While the survivor is away, the old peers have a majority, but no worker.
	survivor.Stop()
	worker.Stop()
	for _, h := range old {
		h.Start()
	}
	_, err := old[0].client.Queues(t.Context())
	must(t, err)
	worker.Start()
	worker.AwaitLog("recovered without this controller")
	survivor.Start()
	for _, h := range old {
		if code := h.Wait(); code == 0 || !strings.Contains(h.Log(), "join it as a new one") {
			t.Errorf("an old peer exits with %d", code)
		}
	}
	runJob(t, survivor.client)
}

func TestCloneTakenUnderARunningJobHarmsNothing(t *testing.T) {
	t.Parallel()
	c := clustertest.Start(t, clustertest.Options{NoWorker: true, Config: "load_interval: 3s\n"})
	original, gate := c.AddWorker("h1"), clustertest.NewGate(t)
	ref := c.Submit(wire.Submission{Command: "echo ran >> ledger; " + gate.Command()})
	clustertest.Eventually(t, "the job to start", func() bool {
		_, err := os.Stat(filepath.Join(c.WorkDir, "ledger"))
		return err == nil
	})
	copied := filepath.Join(clustertest.TempDir(t), "copy")
	clustertest.Succeed(t, exec.Command("cp", "-a", original.Dir, copied))
	clustertest.KillJobsAtEnd(t, copied)
	clone := clustertest.StartProcess(t, clustertest.Binary(t, "xce-worker"), "--name", "h1", "--dir", copied, "--join", c.Socket())
	if code := clone.Wait(); code == 0 || !strings.Contains(clone.Log(), "copies of one") {
		t.Errorf("the clone exits with %d", code)
	}
	gate.Open()
	if job := c.Wait(ref); job.State != wire.Done || c.ReadFile("ledger") != "ran\n" {
		t.Errorf("the job is %s, and its ledger %q", job.State, c.ReadFile("ledger"))
	}
}
