package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
	"github.com/myxce/xce/wire"
)

const twoLicences = `
resources:
  - {name: vcs, type: number, consumable: true, pools: [{hosts: all, amount: 2}]}
hosts: [{match: default, slots: 8}]
`

// replay follows a recording, and calls visit after each step.
func replay(t *testing.T, path string, visit func(simdriver.Step, *sched.Core)) {
	t.Helper()
	r, err := simdriver.OpenReplay(path, simdriver.Options{})
	must(t, err)
	defer r.Close()
	for {
		step, err := r.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		must(t, err)
		visit(step, r.Core())
	}
}

// accounts maps names such as "h1 slots" and "pool vcs" to what is in use, leaving out what is not.
type accounts map[string]resmgr.Amount

func (a accounts) add(place, resource string, amount resmgr.Amount) {
	if amount != 0 {
		a[place+" "+resource] += amount
	}
}

func kept(core *sched.Core) accounts {
	a := accounts{}
	for _, host := range core.Hosts() {
		a.add(host.Host.Name, "slots", resmgr.Int(int64(host.SlotsUsed)).Amount)
		for _, use := range host.Resources {
			a.add(host.Host.Name, use.Resource, use.Used)
		}
	}
	for _, pool := range core.Pools() {
		for _, use := range pool.Resources {
			a.add(pool.Name, use.Resource, use.Used)
		}
	}
	return a
}

func summed(held map[sched.JobRef]sched.Allocation) accounts {
	a := accounts{}
	for _, allocation := range held {
		for _, placement := range allocation.Hosts {
			a.add(placement.Host, "slots", resmgr.Int(int64(placement.Slots)).Amount)
		}
		for _, charge := range allocation.Charges {
			a.add(charge.Host+charge.Pool, charge.Resource, charge.Amount)
		}
	}
	return a
}

// checkAccounts replays a run in which jobs only start and finish. After every step the replay's accounts must be
// the sum of what the live cluster says that the jobs then running held. It returns the peak of each account.
func checkAccounts(t *testing.T, path string, live []wire.Job, held map[sched.JobRef]sched.Allocation) accounts {
	t.Helper()
	peak := accounts{}
	replay(t, path, func(step simdriver.Step, core *sched.Core) {
		for _, change := range step.Input.Changes {
			if finish, ok := change.(sched.Finish); ok {
				delete(held, finish.Job)
			}
		}
		for _, d := range step.Outcome.Decisions {
			if d.Kind == sched.Dispatch {
				held[d.Job] = live[slices.IndexFunc(live, func(j wire.Job) bool { return j.Ref() == d.Job })].Allocation
			}
		}
		if diff := cmp.Diff(summed(held), kept(core)); diff != "" {
			t.Fatalf("round %d, accounts (-live +replay):\n%s", step.Round, diff)
		}
		for ref, allocation := range held {
			status, _ := core.Job(ref)
			if diff := cmp.Diff(allocation, status.Holding, cmpopts.EquateEmpty()); diff != "" {
				t.Fatalf("round %d, charges of job %s (-live +replay):\n%s", step.Round, ref, diff)
			}
		}
		for name, amount := range kept(core) {
			peak[name] = max(peak[name], amount)
		}
	})
	if len(held) > 0 {
		t.Errorf("still held at the end: %v", slices.Collect(maps.Keys(held)))
	}
	return peak
}

func TestLicencesAreNeverOversubscribed(t *testing.T) {
	c := startBare(t, twoLicences)
	c.AddWorker("h1")
	c.AddWorker("h2")
	gate := clustertest.NewGate(t)
	var refs []sched.JobRef
	for i := range 12 {
		refs = append(refs, c.Submit(wire.Submission{
			Command:      "echo + >>marks; " + gate.Command() + "; sleep 0.05; echo - >>marks",
			Requirements: []string{"rusage[vcs=1]", "rusage[mem=8]"}, Hosts: []string{fmt.Sprintf("h%d", 1+i%2)},
		}))
	}
	c.AwaitState(refs[1], wire.Running)
	wantText(t, c.Job(refs[11]).PendReason, "vcs")
	gate.Open()
	for _, ref := range refs {
		c.AwaitState(ref, wire.Done)
	}
	running := 0
	for _, mark := range strings.Fields(c.ReadFile("marks")) {
		if running += map[string]int{"+": 1, "-": -1}[mark]; running > 2 {
			t.Fatalf("%d jobs ran at once", running)
		}
	}
	live := c.Jobs(wire.Filter{Ended: true})
	c.Verify()
	peak := checkAccounts(t, c.Recording(), live, map[sched.JobRef]sched.Allocation{})
	if peak["vcs vcs"] != 2*resmgr.One || peak["h1 slots"] == 0 || peak["h2 slots"] == 0 {
		t.Errorf("want both licences and both hosts in use at some time, got peaks %v", peak)
	}
}

func TestSegmentAfterRestartReplaysAlone(t *testing.T) {
	c := startBare(t, twoLicences)
	c.AddWorker("h1")
	gate := clustertest.NewGate(t)
	var refs []sched.JobRef
	for range 3 {
		refs = append(refs, c.Submit(wire.Submission{Command: "echo ran >>runs; " + gate.Command(), Requirements: []string{"rusage[vcs=1]"}}))
	}
	held := map[sched.JobRef]sched.Allocation{}
	for _, ref := range refs[:2] {
		held[ref] = c.AwaitState(ref, wire.Running).Allocation
	}
	c.Controller.Kill()
	c.Controller.Start()
	if host := c.AwaitHost("h1", "ok"); host.SlotsUsed != 2 {
		t.Errorf("%d slots are in use after the restart, want 2", host.SlotsUsed)
	}
	gate.Open()
	for _, ref := range refs {
		c.AwaitState(ref, wire.Done)
	}
	if runs := strings.Count(c.ReadFile("runs"), "ran"); runs != 3 {
		t.Errorf("3 jobs ran %d times", runs)
	}
	live := c.Jobs(wire.Filter{Ended: true})
	c.Verify()

	segments, err := filepath.Glob(filepath.Join(c.Recording(), "*"))
	must(t, err)
	segment := segments[len(segments)-1]
	wantExit(t, c.Run("xce-sim", "verify", segment), 0)
	checkAccounts(t, segment, live, held)
	want := []string{"DISPATCH 1 recorded", "DISPATCH 2 recorded", "PEND 3 recorded", "DISPATCH 3 live"}
	if diff := cmp.Diff(want, replayedLines(t, c, segment)); diff != "" {
		t.Errorf("replay of the new segment (-want +got):\n%s", diff)
	}
}

func replayedLines(t *testing.T, c *clustertest.Cluster, path string) (lines []string) {
	t.Helper()
	out := c.Run("xce-sim", "replay", "--json", path)
	wantExit(t, out, 0)
	for line := range strings.Lines(out.Stdout) {
		var d struct {
			Kind, Source string
			Job          int
		}
		must(t, json.Unmarshal([]byte(line), &d))
		lines = append(lines, fmt.Sprint(d.Kind, " ", d.Job, " ", d.Source))
	}
	return lines
}

func TestUrgentJobPreemptsARealProcess(t *testing.T) {
	c := start(t, slots(1)+"queues: [{name: normal, priority: 30}, {name: urgent, priority: 70, preempts: [normal]}]")
	victim := c.Submit(wire.Submission{Command: "echo $$ >pid; exec sleep 600"})
	pid := awaitPID(t, c.WorkDir, "pid")
	gate := clustertest.NewGate(t)
	urgent := c.Submit(wire.Submission{Command: gate.Command(), Queue: "urgent"})
	c.AwaitState(urgent, wire.Running)
	if job := c.AwaitState(victim, wire.SystemSuspended); job.PendReason == "" {
		t.Error("the suspended job has no reason")
	}
	awaitStopped(t, pid, true)

	gate.Open()
	c.AwaitState(urgent, wire.Done)
	if job := c.AwaitState(victim, wire.Running); job.Attempt != 1 {
		t.Errorf("the victim is on attempt %d, want it to go on with the first", job.Attempt)
	}
	awaitStopped(t, pid, false)
	c.Verify()
	want := []string{"DISPATCH 1 live", "PREEMPT 1 live", "DISPATCH 2 live", "RESUME 1 live"}
	if diff := cmp.Diff(want, replayedLines(t, c, c.Recording())); diff != "" {
		t.Errorf("replay (-want +got):\n%s", diff)
	}
}

func TestPreemptionByRequeueRunsTheVictimAgain(t *testing.T) {
	c := start(t, slots(1)+"queues: [{name: normal, when_preempted: requeue}, {name: urgent, priority: 70, preempts: [normal]}]")
	gate := clustertest.NewGate(t)
	victim := c.Submit(wire.Submission{Command: "echo $$ >pid; " + gate.Command()})
	awaitPID(t, c.WorkDir, "pid")
	c.AwaitState(c.Submit(wire.Submission{Command: "true", Queue: "urgent"}), wire.Done)
	clustertest.Eventually(t, "a second attempt", func() bool { return c.Job(victim).Attempt == 2 })
	gate.Open()
	c.AwaitState(victim, wire.Done)
	c.Verify()
}

func TestRecordingHoldsNoSecrets(t *testing.T) {
	c := start(t, "")
	c.AwaitState(c.Submit(wire.Submission{Command: "echo hunter2", Env: []string{"KEY=hunter2"}, PreExec: ": hunter2"}), wire.Done)
	c.Verify()
	jobs := 0
	replay(t, c.Recording(), func(step simdriver.Step, _ *sched.Core) {
		text := fmt.Sprintf("%#v", step.Input.Changes)
		if jobs += strings.Count(text, "sched.Job{"); strings.Contains(text, "hunter2") {
			t.Errorf("round %d holds the job's command or environment: %s", step.Round, text)
		}
	})
	if jobs != 1 {
		t.Errorf("the recording has %d jobs, want 1", jobs)
	}
}
