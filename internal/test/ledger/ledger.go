// Package ledger keeps a real cluster busy with jobs that write down each of their runs, and then checks
// that none was lost or run twice.
package ledger

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

// Config gives the workload more demand than there are licences.
const Config = `
allow_remote_root: true
load_interval: 200ms
kill_grace: 200ms
resources:
  - {name: vcs, type: number, consumable: true, pools: [{hosts: all, amount: 2}]}
hosts:
  - {match: default, slots: 4}
`

// A Ticket is what the workload remembers of one submission. Each run of it adds a line to the ledger.
type Ticket struct {
	Elements   int
	ExitCode   int
	Rerunnable bool

	id       int64
	refused  bool
	requeues int
}

// A Workload keeps submitting short jobs, and afterwards holds the cluster to what it was told.
type Workload struct {
	t            *testing.T
	dir          string
	acknowledged atomic.Int64
	stop         func()

	mu      sync.Mutex
	tickets map[string]Ticket
}

// Start submits through each of the clients, until Audit. The cluster needs Config.
func Start(t *testing.T, seed uint64, clients ...*client.Client) *Workload {
	w := &Workload{t: t, dir: clustertest.TempDir(t), tickets: map[string]Ticket{}}
	ctx, cancel := context.WithCancel(t.Context())
	var submitters sync.WaitGroup
	for i, c := range clients {
		random := rand.New(rand.NewPCG(seed, uint64(i)))
		submitters.Go(func() {
			for n := 0; ctx.Err() == nil; n++ {
				w.submit(c, fmt.Sprintf("job-%d-%d", i, n), random)
				time.Sleep(time.Duration(random.IntN(200)) * time.Millisecond)
			}
		})
	}
	w.stop = func() { cancel(); submitters.Wait() }
	t.Cleanup(w.stop)
	return w
}

// Job returns a job that signs the ledger, sleeps, and exits as its ticket says. Its name must be unique.
func (w *Workload) Job(name string, k Ticket, sleep time.Duration) wire.Submission {
	job := wire.Submission{
		Name: name, Dir: w.dir, Stdout: os.DevNull, Env: []string{"PATH=" + os.Getenv("PATH")}, Rerunnable: k.Rerunnable,
		Script: fmt.Sprintf("echo %s $LSB_JOBID $LSB_JOBINDEX >>ledger\nsleep %.3f\nexit %d\n", name, sleep.Seconds(), k.ExitCode),
	}
	if k.Elements > 1 {
		job.Array = []sched.Range{{First: 1, Last: k.Elements, Step: 1}}
	}
	return job
}

func (w *Workload) submit(c *client.Client, name string, random *rand.Rand) {
	k := Ticket{Elements: max(1, random.IntN(12)-8), ExitCode: random.IntN(4), Rerunnable: random.IntN(5) == 0}
	job := w.Job(name, k, time.Duration(random.IntN(200))*time.Millisecond)
	if random.IntN(4) == 0 {
		job.Requirements = []string{"rusage[vcs=1]"}
	}
	if random.IntN(4) == 0 {
		// Bulk makes the log rotate and compact while the faults go on.
		job.Script += strings.Repeat("# padding\n", 25_000)
	}
	_, err := w.Send(c, k, job)
	if err != nil && !errors.Is(err, wire.ErrStorage) && w.t.Context().Err() == nil {
		w.t.Errorf("submitting %s: %v", name, err)
	}
}

// Send submits a job, and keeps its ticket for the audit.
func (w *Workload) Send(c *client.Client, k Ticket, job wire.Submission) (sched.JobRef, error) {
	receipt, err := c.Submit(w.t.Context(), job)
	k.id, k.refused = receipt.ID, err != nil
	if !k.refused {
		w.acknowledged.Add(1)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tickets[job.Name] = k
	return sched.JobRef{ID: receipt.ID}, err
}

// Requeue runs a job again, and has the audit expect that. The job must have signed the ledger already.
func (w *Workload) Requeue(c *client.Client, job wire.Job) error {
	results, err := c.Control(w.t.Context(), wire.Action{Verb: wire.Requeue}, wire.Filter{Jobs: []sched.JobRef{job.Ref()}})
	if err != nil {
		return err
	}
	if results[0].Err != nil {
		return results[0].Err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	k := w.tickets[job.Name]
	k.requeues++
	w.tickets[job.Name] = k
	return nil
}

// Runs counts the lines that a job or an element has added to the ledger.
func (w *Workload) Runs(job wire.Job) int { return w.read()[signature(job)] }

func signature(job wire.Job) string { return fmt.Sprintln(job.Name, job.ID, job.Index) }

// read counts each line of the ledger.
func (w *Workload) read() map[string]int {
	ledger, _ := os.ReadFile(filepath.Join(w.dir, "ledger")) // it is missing until a job has run
	runs := map[string]int{}
	for line := range strings.Lines(string(ledger)) {
		runs[line]++
	}
	return runs
}

// AwaitProgress waits for n more acknowledgements.
func (w *Workload) AwaitProgress(n int64) {
	w.t.Helper()
	goal := w.acknowledged.Load() + n
	clustertest.Eventually(w.t, "more jobs to be accepted", func() bool { return w.acknowledged.Load() >= goal })
}

func list(t *testing.T, c *client.Client, filter wire.Filter) (jobs []wire.Job) {
	t.Helper()
	for job, err := range c.Jobs(t.Context(), filter) {
		must(t, err)
		jobs = append(jobs, job)
	}
	return jobs
}

// Drain waits for every job to end. It gives up only if none ends for a long time.
func Drain(t *testing.T, c *client.Client) {
	t.Helper()
	left := list(t, c, wire.Filter{})
	defer func() {
		for _, job := range left[:min(len(left), 5)] {
			t.Logf("job %s is still %s: %s %v", job.Ref(), job.State, job.PendReason, job.History)
		}
	}()
	for len(left) > 0 {
		before := len(left)
		clustertest.Eventually(t, "a job to end", func() bool {
			left = list(t, c, wire.Filter{History: true})
			return len(left) < before
		})
	}
}

// Audit ends the workload and checks every job. mayBeLost excuses a job that a crash of its machine ended.
// It returns how often the cluster ran a rerunnable job again by itself.
func (w *Workload) Audit(c *client.Client, mayBeLost func(wire.Job) bool) (reruns int) {
	t := w.t
	w.stop()
	Drain(t, c)
	runs := w.read()
	found, lost := map[string]int{}, 0
	jobs := list(t, c, wire.Filter{Ended: true, History: true})
	for _, job := range jobs {
		k, line := w.tickets[job.Name], signature(job)
		found[job.Name]++
		switch {
		case k.id != job.ID:
			t.Errorf("job %s is %s, whose submitter was told %+v", job.Ref(), job.Name, k)
		case runs[line] > job.Attempt || job.Attempt > 1+k.requeues && !k.Rerunnable:
			t.Errorf("job %s ran %d times in %d attempts: %v", job.Ref(), runs[line], job.Attempt, job.History)
		case runs[line] > k.requeues && job.ExitCode == k.ExitCode && (job.State == wire.Done) == (k.ExitCode == 0):
			reruns += job.Attempt - 1 - k.requeues
		case job.State == wire.Exited && !k.Rerunnable && mayBeLost(job):
			lost++
		default:
			t.Errorf("job %s should exit %d, but ran %d times and is %s with %d: %v", job.Ref(), k.ExitCode, runs[line], job.State, job.ExitCode, job.History)
		}
		delete(runs, line)
	}
	for line := range runs {
		t.Errorf("the cluster knows nothing of the run %q", line)
	}
	for name, k := range w.tickets {
		if !k.refused && found[name] != k.Elements {
			t.Errorf("%s was acknowledged as job %d, and %d of its %d elements are on record", name, k.id, found[name], k.Elements)
		}
	}
	checkNothingIsCharged(t, c)
	accepted := int(w.acknowledged.Load())
	t.Logf("%d submissions acknowledged (%d jobs and elements), %d refused, %d ended by a crash of their machine, %d reruns under -r",
		accepted, len(jobs), len(w.tickets)-accepted, lost, reruns)
	return reruns
}

func checkNothingIsCharged(t *testing.T, c *client.Client) {
	hosts, err := c.Hosts(t.Context())
	must(t, err)
	for _, host := range hosts {
		if host.SlotsUsed != 0 {
			t.Errorf("%s still has %d slots in use", host.Name, host.SlotsUsed)
		}
	}
	resources, err := c.Resources(t.Context())
	must(t, err)
	for _, resource := range resources {
		for _, pool := range resource.Pools {
			if pool.Use.Used != 0 {
				t.Errorf("pool %s still has %s in use", pool.Name, pool.Use.Used)
			}
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
