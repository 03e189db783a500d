package compat

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/internal/test/ledger"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

var jobsPerStep = flag.Int64("jobs-per-step", 10, "the number of submissions between two steps of the rolling upgrade")

func TestRollingUpgrade(t *testing.T) {
	forEachRelease(t, func(t *testing.T, old clustertest.Release) {
		// Built now, these keep no machine down for longer than a restart.
		today{}.Binary(t, "xce-controller")
		today{}.Binary(t, "xce-worker")
		s := startSite(t, old, ledger.Config+"queues: [{name: normal, priority: 1, default: true}, {name: first, priority: 2}]\n")
		user, released := s.workers[0].client, s.level()
		w := ledger.Start(t, 1, user, s.workers[1].client)
		end := clustertest.NewGate(t)
		startLongJob(t, w, user, "h1", end)
		requeued := startLongJob(t, w, user, "h2", end)
		stopChores := startChores(t, w, s.workers[1].client)
		w.AwaitProgress(*jobsPerStep)

		for _, step := range []struct {
			name string
			do   func()
		}{
			{"a follower is upgraded", func() { s.restart(s.next(old), today{}) }},
			{"it takes the lead", func() { s.elect(today{}, old) }},
			{"it refuses a policy that the others lack", func() { s.checkAdaptiveIsRefused(old) }},
			{"an old controller takes it back", func() { s.elect(old, today{}) }},
			{"a worker is upgraded", func() { s.restart(s.workers[0], today{}) }},
			{"a second controller is upgraded", func() { s.restart(s.next(old), today{}) }},
			{"the last old controller follows", func() { s.elect(today{}, old) }},
			{"it is upgraded", func() { s.restart(s.next(old), today{}) }},
			{"the other worker is upgraded", func() { s.restart(s.workers[1], today{}) }},
		} {
			t.Log(step.name)
			step.do()
			w.AwaitProgress(*jobsPerStep)
			s.checkLevel(released)
		}

		s.awaitHostLevels(released) // the long jobs keep the old supervisors in place
		requeueRunning(t, w, user, requeued)
		clustertest.Eventually(t, "the requeued job to run again", func() bool { return w.Runs(requeued) == 2 })
		stopChores()
		end.Open()
		if reruns := w.Audit(user, func(wire.Job) bool { return false }); reruns > 0 {
			t.Errorf("rerunnable jobs were run again %d times", reruns)
		}
		s.awaitHostLevels(version.Supported)

		outgrown := released < version.Supported
		if outgrown {
			s.checkCannotJoin(old)
		}
		for _, m := range s.controllers {
			stop(t, m.Process)
		}
		if outgrown {
			s.checkCannotGoBack(old)
		}
		s.verifyRecordings()
	})
}

// startLongJob returns a job that runs on a host until the gate opens.
func startLongJob(t *testing.T, w *ledger.Workload, c *client.Client, host string, end clustertest.Gate) wire.Job {
	k := ledger.Ticket{Elements: 1, ExitCode: 9}
	submission := w.Job("long-"+host, k, 0)
	submission.Script = strings.Replace(submission.Script, "\nexit", "\n"+end.Command()+"\nexit", 1)
	submission.Queue, submission.Hosts = "first", []string{host}
	ref, err := w.Send(c, k, submission)
	must(t, err)
	job, err := c.Job(t.Context(), ref)
	must(t, err)
	clustertest.Eventually(t, "a long job to start", func() bool { return w.Runs(job) == 1 })
	return job
}

// requeueRunning checks that a job still runs first, since a requeue would hide from the audit that it was killed.
func requeueRunning(t *testing.T, w *ledger.Workload, c *client.Client, job wire.Job) {
	job, err := c.Job(t.Context(), job.Ref())
	must(t, err)
	if job.State != wire.Running {
		t.Errorf("job %s should have run throughout, but is %s: %v", job.Ref(), job.State, job.History)
	}
	must(t, w.Requeue(c, job))
}

// startChores repeats doChores until stop is called.
func startChores(t *testing.T, w *ledger.Workload, c *client.Client) (stop func()) {
	wanted, cancel := context.WithCancel(t.Context())
	var worker sync.WaitGroup
	worker.Go(func() {
		n := 0
		for ; wanted.Err() == nil; n++ {
			if err := doChores(t.Context(), w, c, fmt.Sprint("chore-", n)); err != nil {
				if t.Context().Err() == nil {
					t.Errorf("chore %d: %v", n, err)
				}
				return
			}
		}
		t.Logf("%d rounds of modifying, depending and requeuing", n)
	})
	stop = func() {
		cancel()
		worker.Wait()
	}
	t.Cleanup(stop)
	return stop
}

// doChores takes two jobs through what the plain workload leaves out: a hold, a modification, a dependency and a requeue.
func doChores(ctx context.Context, w *ledger.Workload, c *client.Client, name string) error {
	ctx, cancel := context.WithTimeout(ctx, clustertest.Patience)
	defer cancel()
	k := ledger.Ticket{Elements: 1}
	held, dependent := w.Job(name, k, 0), w.Job(name+"-after", k, 0)
	held.Held = true
	dependent.Queue, dependent.Dependency = "first", "done("+name+")"
	first, err := w.Send(c, k, held)
	if err != nil {
		return err
	}
	second, err := w.Send(c, k, dependent)
	if err != nil {
		return err
	}
	change := wire.Modification{Fields: []string{"Queue", "Project"}, To: wire.Submission{Queue: "first", Project: name}}
	if _, err := c.Modify(ctx, first.ID, change); err != nil {
		return err
	}
	if _, err := c.Control(ctx, wire.Action{Verb: wire.Resume}, wire.Filter{Jobs: []sched.JobRef{first}}); err != nil {
		return err
	}
	after, afterErr := c.Wait(ctx, second)
	before, beforeErr := c.Job(ctx, first)
	switch err := errors.Join(afterErr, beforeErr); {
	case err != nil:
		return err
	case before.Queue != "first" || before.Project != name:
		return fmt.Errorf("job %s has lost its modification: it has queue %q and project %q", first, before.Queue, before.Project)
	case before.State != wire.Done || after.Started.Before(before.Ended):
		return fmt.Errorf("job %s did not wait for job %s: %v, %v", second, first, after.History, before.History)
	}
	return w.Requeue(c, before)
}

// verifyRecordings verifies what each stopped controller recorded while it led, as either version.
func (s *site) verifyRecordings() {
	verified := 0
	for _, m := range s.controllers {
		folder := filepath.Join(m.dir, "recording")
		segments, err := filepath.Glob(filepath.Join(folder, "*.xrec"))
		must(s.t, err)
		if len(segments) > 0 {
			output(s.t, today{}, "xce-sim", "verify", folder)
		}
		verified += len(segments)
	}
	// Each spell of leadership starts a segment.
	if verified < 4 {
		s.t.Errorf("the controllers recorded %d segments, want one for each of at least 4 leaders", verified)
	}
}
