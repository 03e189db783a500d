//go:build linux

package simtest

import (
	"context"
	"fmt"
	"time"

	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

// await fails the test unless check passes within patience.
func (w *world) await(what string, check func(context.Context, *client.Client) error) bool {
	ctx, c := w.controllers[0].login()
	if c == nil {
		return false
	}
	defer c.Close()
	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	for deadline := time.Now().Add(patience); ; time.Sleep(time.Second) {
		err := check(ctx, c)
		if err == nil {
			return true
		}
		if time.Now().After(deadline) {
			w.t.Errorf("no progress: waited %s for %s: %v", patience, what, err)
			return false
		}
	}
}

// checkWhole asks for every machine to be in the cluster, with nothing charged to it.
func (w *world) checkWhole(ctx context.Context, c *client.Client) error {
	cluster, err := c.Cluster(ctx)
	if err != nil || cluster.Level != version.Supported {
		return fmt.Errorf("the feature level is %d (%w)", cluster.Level, err)
	}
	peers, err := c.Peers(ctx)
	if err != nil || len(peers) != len(w.controllers) {
		return fmt.Errorf("the controllers are %v (%w)", peers, err)
	}
	hosts, err := c.Hosts(ctx)
	if err != nil || len(hosts) != len(w.workers) {
		return fmt.Errorf("there are %d hosts (%w)", len(hosts), err)
	}
	for _, host := range hosts {
		if host.Status != "ok" || host.SlotsUsed != 0 {
			return fmt.Errorf("host %s is %s, with %d slots in use", host.Name, host.Status, host.SlotsUsed)
		}
	}
	return nil
}

// checkIdle asks for every job to have ended, and to have left no process and no charge.
func (w *world) checkIdle(ctx context.Context, c *client.Client) error {
	page, err := c.Page(ctx, wire.Filter{History: true}, wire.Job{}.Ref(), 1)
	if err != nil {
		return err
	}
	if len(page.Jobs) > 0 {
		job := page.Jobs[0]
		return fmt.Errorf("job %s is %s: %s%s", job.Ref(), job.State, job.PendReason, history(job))
	}
	resources, err := c.Resources(ctx)
	if err != nil {
		return err
	}
	for _, resource := range resources {
		for _, pool := range resource.Pools {
			if pool.Use.Used != 0 {
				return fmt.Errorf("pool %s has %s in use", pool.Name, pool.Use.Used)
			}
		}
	}
	return w.checkNothingRuns()
}

func (w *world) checkNothingRuns() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, m := range w.machines {
		for _, p := range m.processes {
			if p.ending == notYet {
				return fmt.Errorf("%s is left", p)
			}
		}
	}
	return nil
}

// tryRival clones a worker in calm weather, where the outcome is certain: the holder keeps its name and the clone is refused.
func (w *world) tryRival() {
	w.mu.Lock()
	defer w.mu.Unlock()
	holder := pick(w.random, w.workers...)
	if !w.cloned[holder.host] {
		return // clones are not among this episode's faults
	}
	before, twin := holder.daemon, holder.startTwin(w.random, 0)
	for deadline := time.Now().Add(patience); !twin.refused && time.Now().Before(deadline); {
		w.sleepUnlocked(time.Second)
	}
	if !twin.refused || before.dead {
		w.t.Errorf("a clone of %s has joined beside it (clone refused: %t, holder exited: %t)", holder.name, twin.refused, before.dead)
	}
}

// auditJobs may be tried again, until it gets a whole listing.
func (w *world) auditJobs(ctx context.Context, c *client.Client) error {
	var jobs []wire.Job
	for job, err := range c.Jobs(ctx, wire.Filter{Ended: true, History: true}) {
		if err != nil {
			return err
		}
		jobs = append(jobs, job)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ledger.audit(jobs)
	return nil
}
