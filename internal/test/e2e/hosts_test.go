package e2e

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/host/agent"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// reboot ends a worker with all its jobs and loses its journal, as the worst of reboots would.
func reboot(t *testing.T, c *clustertest.Cluster, w *clustertest.Worker) {
	t.Helper()
	w.Kill()
	must(t, agent.KillAll(w.Dir))
	must(t, os.RemoveAll(w.Dir))
	c.AwaitHost(w.Name, "unavail")
}

func TestRebootedHostsComeBackAsTheyWere(t *testing.T) {
	c := startBare(t, slots(2))
	h1, h2 := c.AddWorker("h1"), c.AddWorker("h2")
	gate := clustertest.NewGate(t)
	lost := c.Submit(wire.Submission{Command: "echo $$ >lost; " + gate.Command(), Hosts: []string{"h1"}})
	rerun := c.Submit(wire.Submission{Command: "echo $$ >rerun; " + gate.Command(), Hosts: []string{"h1"}, Rerunnable: true})
	awaitPID(t, c.WorkDir, "lost")
	awaitPID(t, c.WorkDir, "rerun")
	must(t, c.Client.ControlHost(c.Context(), wire.CloseHost, "h2", "new disks"))
	reboot(t, c, h1)
	reboot(t, c, h2)
	h1.Start()
	h2.Start()

	if host := c.AwaitHost("h2", "closed_Adm"); host.Comment != "new disks" {
		t.Errorf("h2 has the comment %q", host.Comment)
	}
	c.AwaitState(lost, wire.Exited)
	gate.Open()
	if job := c.AwaitState(rerun, wire.Done); job.Attempt != 2 {
		t.Errorf("the rerunnable job ended on attempt %d, want 2", job.Attempt)
	}
	if job := c.AwaitState(c.Submit(wire.Submission{Command: "true"}), wire.Done); job.Allocation.Hosts[0].Host != "h1" {
		t.Errorf("a new job ran on %v", job.Allocation.Hosts)
	}
	if host := c.AwaitHost("h1", "ok"); host.SlotsUsed != 0 {
		t.Errorf("h1 still has %d slots in use", host.SlotsUsed)
	}
	c.Verify()
}

// pretendHost runs an agent in this process that claims a number of CPUs, until stop is called.
func pretendHost(t *testing.T, c *clustertest.Cluster, dir string, cpus int) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		err := agent.Run(ctx, agent.Options{
			Name: "h1", Dir: dir, Join: []string{c.Socket()}, Logger: slog.New(slog.NewTextHandler(io.Discard, nil)),
			Attributes: func(a *agentproto.Attributes) { a.CPUs = cpus },
		})
		if ctx.Err() == nil {
			t.Errorf("the agent stopped: %v", err)
		}
	})
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

func TestHostComesBackWithMoreCPUs(t *testing.T) {
	c := startBare(t, "")
	dir := filepath.Join(clustertest.TempDir(t), "h1")
	clustertest.KillJobsAtEnd(t, dir)
	stop := pretendHost(t, c, dir, 2)
	gate := clustertest.NewGate(t)
	var refs []sched.JobRef
	for range 4 {
		refs = append(refs, c.Submit(wire.Submission{Command: gate.Command()}))
	}
	c.AwaitState(refs[1], wire.Running)
	c.AwaitHost("h1", "closed_Full")
	c.AwaitState(refs[2], wire.Pending)
	stop()

	pretendHost(t, c, dir, 4)
	for _, ref := range refs {
		c.AwaitState(ref, wire.Running)
	}
	if hosts := c.Hosts(); len(hosts) != 1 || hosts[0].Slots != 4 || hosts[0].SlotsUsed != 4 || valueOf(hosts[0].Values, "maxcpus") != "4" {
		t.Errorf("want one host with 4 CPUs and 4 slots in use, got %+v", hosts)
	}
	c.Verify()
}

func TestAdminBitsOutlastRejoinAndRestart(t *testing.T) {
	c := startBare(t, "")
	w := c.AddWorker("h1")
	for _, verb := range []wire.HostVerb{wire.CloseHost, wire.LockHost, wire.HideHost} {
		must(t, c.Client.ControlHost(c.Context(), verb, "h1", "maintenance"))
	}
	w.Kill()
	c.AwaitHost("h1", "unavail")
	w.Start()
	c.AwaitHost("h1", "closed_Adm")
	c.Controller.Kill()
	c.Controller.Start()
	if host := c.AwaitHost("h1", "closed_Adm"); !host.Hidden || host.Comment != "maintenance" {
		t.Errorf("got %+v, want it hidden and with its comment", host)
	}
	must(t, c.Client.ControlHost(c.Context(), wire.OpenHost, "h1", ""))
	c.AwaitHost("h1", "closed_Lock")
	must(t, c.Client.ControlHost(c.Context(), wire.UnlockHost, "h1", ""))
	c.AwaitHost("h1", "ok")
	wantError(t, c.Client.ControlHost(c.Context(), wire.CloseHost, "h2", ""), wire.ErrNotFound, "h2")
}

func TestLockedHostSuspendsItsJobs(t *testing.T) {
	c := start(t, "")
	ref := c.Submit(wire.Submission{Command: "echo $$ >pid; exec sleep 600"})
	pid := awaitPID(t, c.WorkDir, "pid")
	must(t, c.Client.ControlHost(c.Context(), wire.LockHost, "head", ""))
	c.AwaitState(ref, wire.SystemSuspended)
	awaitStopped(t, pid, true)
	if host := c.Host("head"); host.SystemSuspendedSlots != 1 || host.RunningSlots != 0 {
		t.Errorf("got %+v, want one suspended slot", host)
	}
	must(t, c.Client.ControlHost(c.Context(), wire.UnlockHost, "head", ""))
	awaitStopped(t, pid, false)
}

func TestHostWithoutARowIsRefused(t *testing.T) {
	c := startBare(t, `hosts: [{match: "big*", slots: 4}]`)
	w := clustertest.StartWorker(t, "small1", "--join", c.Socket())
	if code := w.Wait(); code != 1 {
		t.Errorf("the worker exited with code %d, want 1", code)
	}
	wantText(t, w.Log(), "small1", "no row")
	if hosts := c.Hosts(); len(hosts) != 0 {
		t.Errorf("the refused join left %+v", hosts)
	}
}

func TestSecondWorkerOfOneNameIsRefused(t *testing.T) {
	c := startBare(t, "")
	c.AddWorker("h1")
	gate := clustertest.NewGate(t)
	ref := c.Submit(wire.Submission{Command: gate.Command()})
	c.AwaitState(ref, wire.Running)
	clustertest.StartWorker(t, "h1", "--join", c.Socket()).AwaitLog("another worker named h1")
	gate.Open()
	c.AwaitState(ref, wire.Done)
}

func TestSilentHostLeavesItsJobsUnknown(t *testing.T) {
	c := startBare(t, "host_timeout: 2s\nload_interval: 100ms\n")
	w := c.AddWorker("h1")
	gate := clustertest.NewGate(t)
	ref := c.Submit(wire.Submission{Command: "echo $$ >pid; " + gate.Command() + "; exit 7"})
	awaitPID(t, c.WorkDir, "pid")
	w.Kill()
	c.AwaitState(ref, wire.Unknown)
	why, err := c.Client.Why(c.Context(), ref)
	must(t, err)
	wantText(t, why.Summary, "h1 is silent")
	gate.Open()
	w.Start()
	if job := c.AwaitState(ref, wire.Exited); job.ExitCode != 7 {
		t.Errorf("exit code %d, want 7", job.ExitCode)
	}
	c.Verify()
}

func TestJobOutlivesTheRemovalOfItsSecondHost(t *testing.T) {
	c := startBare(t, "")
	workers := map[string]*clustertest.Worker{"h1": c.AddWorker("h1"), "h2": c.AddWorker("h2")}
	gate := clustertest.NewGate(t)
	ref := c.Submit(wire.Submission{Command: gate.Command(), Slots: 2, Requirements: []string{"span[ptile=1]"}})
	second := workers[c.AwaitState(ref, wire.Running).Allocation.Hosts[1].Host]
	wantExit(t, c.Run("xce-controller", "host", "remove", second.Name), 0)
	wantRefusal(t, second, "removed")
	c.Controller.Kill()
	c.Controller.Start()
	second.Start()
	c.AwaitHost(second.Name, "ok")

	gate.Open()
	c.AwaitState(ref, wire.Done)
	for _, host := range c.Hosts() {
		if host.SlotsUsed != 0 {
			t.Errorf("%s has %d slots in use", host.Name, host.SlotsUsed)
		}
	}
	c.Verify()
}

func TestRemovedHostIsForgotten(t *testing.T) {
	c := startBare(t, "")
	w := c.AddWorker("h1")
	ref := c.Submit(wire.Submission{Command: "echo $$ >pid; " + clustertest.NewGate(t).Command()})
	pid := awaitPID(t, c.WorkDir, "pid")
	wantExit(t, c.Run("xce-controller", "host", "remove", "h1"), 0)
	wantRefusal(t, w, "removed")
	if processState(pid) != "" {
		t.Error("the job of a removed host still runs")
	}
	c.AwaitState(ref, wire.Exited)
	c.Controller.Kill()
	c.Controller.Start()
	if hosts := c.Hosts(); len(hosts) != 0 {
		t.Errorf("got %+v, want no hosts", hosts)
	}
}

// watch collects events until the test ends. next returns the next one that is wanted.
func watch(t *testing.T, c *clustertest.Cluster) (next func(wanted func(wire.Event) bool) wire.Event) {
	ctx, events, ready := c.Context(), make(chan wire.Event, 1000), make(chan error, 2)
	go func() {
		defer close(events)
		ready <- c.Client.Watch(ctx, func() error { ready <- nil; return nil }, func(e wire.Event) error { events <- e; return nil })
	}()
	must(t, <-ready)
	return func(wanted func(wire.Event) bool) wire.Event {
		t.Helper()
		for event := range events {
			if wanted(event) {
				return event
			}
		}
		t.Fatalf("the watch ended: %v", <-ready)
		return wire.Event{}
	}
}

// The two configurations number their resources in opposite orders, and the second has one more.
func TestWorkerEventsCarryValuesByName(t *testing.T) {
	c := startBare(t, `
resources: [{name: rack, type: string}, {name: gpu, type: number, consumable: true}, {name: unset, type: number}]
hosts: [{match: default, slots: 3, resources: {rack: r1, gpu: 4}}]`)
	next := watch(t, c)
	ofHost := func(e wire.Event) bool { return e.Host != nil }
	describe := func(e wire.Event) string {
		var parts []string
		for _, name := range []string{"fast", "gpu", "rack", "slots", "unset"} {
			parts = append(parts, name+"="+valueOf(e.Host.Values, name))
		}
		return e.Host.Name + " " + strings.Join(parts, " ")
	}
	w := c.AddWorker("h1")
	joined := next(ofHost)
	wantText(t, describe(joined), "h1 fast=- gpu=4 rack=r1 slots=3 unset=-")
	if slices.ContainsFunc(joined.Host.Values, func(v resmgr.NameValue) bool { return !v.Value.IsSet() }) || valueOf(joined.Host.Values, "mem") == "-" {
		t.Errorf("want the load, and no resource without a value, in %v", joined.Host.Values)
	}

	c.WriteConfig(`
resources: [{name: fast, type: bool}, {name: gpu, type: number, consumable: true}, {name: rack, type: string}]
hosts: [{match: default, slots: 3, resources: {rack: r2, gpu: 4, fast: true}}]`)
	_, err := c.Client.Reload(c.Context())
	must(t, err)
	wantText(t, describe(next(ofHost)), "h1 fast=true gpu=4 rack=r2 slots=3 unset=-")

	w.Kill()
	if left := next(ofHost); left.Host.Status != "unavail" || valueOf(left.Host.Values, "rack") != "r2" {
		t.Errorf("got %+v, want it unavailable and still in rack r2", left.Host)
	}
	must(t, c.Client.ControlHost(c.Context(), wire.RemoveHost, "h1", ""))
	if removed := next(ofHost); !removed.HostRemoved {
		t.Errorf("got %+v, want a removal", removed)
	}
}

func TestJobEventsFollowTheJobWithoutItsCommand(t *testing.T) {
	c := start(t, "")
	next := watch(t, c)
	ref := c.Submit(wire.Submission{Command: "echo secret"})
	for _, state := range []wire.State{wire.Pending, wire.Running, wire.Done} {
		job := next(func(e wire.Event) bool { return e.Job != nil }).Job
		if job.Ref() != ref || job.State != state || job.Command != "" || job.Name != "" {
			t.Errorf("got %+v, want job %s in %s with neither command nor name", job, ref, state)
		}
	}
}
