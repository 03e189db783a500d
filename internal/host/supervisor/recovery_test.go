//go:build linux

package supervisor

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/host/journal"
	"github.com/myxce/xce/internal/proto/agentproto"
)

func TestJobsOutliveTheAgent(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	job := h.job("echo run >>runs; " + gate + "exit 3")
	a := h.start(job)
	h.awaitLine("runs")
	h.release()
	h.write("go", "")
	h.awaitGone(h.pid) // it has neither jobs nor an agent

	for range 2 {
		h.join(a)
		equal(t, "the join's mention of the attempt", slices.Contains(h.known, a), true)
		h.start(job)
		h.expect(h.end(a), agentproto.Exited, "", 3)
	}
	h.session.Send(agentproto.Command{Ack: &a})
	h.start(job)
	h.run(h.job("true"))
	h.join()
	equal(t, "the join's mention of an acknowledged attempt", slices.Contains(h.known, a), false)
	equal(t, "the runs", h.read("runs"), "run\n")
}

func TestStartThatNeverArrivedRunsOnce(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	h.run(h.job("true"))
	h.crash()
	job := h.job("echo run >>runs")
	h.join(job.Attempt)
	h.start(job)
	h.expect(h.run(job), agentproto.Exited, "", 0)
	equal(t, "the runs", h.read("runs"), "run\n")
}

func TestKillBarsALaterStart(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	job := h.job("echo run >>runs")
	h.kill(job.Attempt)
	h.expect(h.run(job), agentproto.Killed, "TERM_OWNER", 130)
	h.run(h.job("true"))
	equal(t, "the runs", h.read("runs"), "")
}

func TestStaleAttemptIsKilled(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	h.start(h.job("trap '' INT TERM; echo $$ >stale; sleep 1000"))
	kept := h.start(h.job("echo >kept; " + gate))
	stale := h.awaitPID("stale")
	h.awaitLine("kept")
	h.join(kept)
	h.awaitGone(stale)
	h.write("go", "")
	h.expect(h.end(kept), agentproto.Exited, "", 0)
}

func TestRestoredControllerMayUseAnAttemptAgain(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	acked, ended, running := h.job("exit 1"), h.job("exit 1"), h.job("echo >running; sleep 1000")
	h.session.Send(agentproto.Command{Ack: new(h.run(acked).Attempt)})
	h.run(ended)
	h.start(running)
	h.awaitLine("running")

	h.join()
	for _, job := range []agentproto.Start{*running, *ended, *acked} {
		job.Command = "exit 2"
		h.expect(h.run(&job), agentproto.Exited, "", 2)
	}
}

func TestSupervisorCrashLosesRunningJobsOnly(t *testing.T) {
	t.Parallel()
	inEachMode(t, func(t *testing.T, h *host) {
		ended := h.run(h.job("exit 5")).Attempt
		job := h.job("echo run >>runs; setsid sleep 1000 & echo $! >pid; wait")
		h.start(job)
		pid := h.awaitPID("pid")
		h.crash()
		h.join(ended, job.Attempt)
		equal(t, "the life of the lost job's process", alive(pid), false)
		contains(t, h.notices[0], "went down with 1 job")
		h.expect(h.run(job), agentproto.Lost, agentproto.ReasonZombie, 137)
		h.expect(h.end(ended), agentproto.Exited, "", 5)
		equal(t, "the runs", h.read("runs"), "run\n")
	})
}

// A journal that may lack records must not take an unknown attempt for one that never ran.
func TestDoubtfulJournalStartsNothingExpected(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(path string) error{
		"removed": os.Remove,
		"torn": func(path string) error {
			info, err := os.Stat(path)
			if err != nil {
				return err
			}
			return os.Truncate(path, info.Size()-3)
		},
		"rebooted": func(path string) error {
			j, err := journal.Open(path, "an earlier boot")
			if err != nil {
				return err
			}
			return errors.Join(j.SetComplete(), j.Close())
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t, contain.Auto)
			h.run(h.job("true"))
			h.release()
			h.awaitGone(h.pid)
			h.must(spoil(filepath.Join(h.Dir, journalName)))
			job := h.job("echo run >>runs")
			h.join(job.Attempt)
			h.expect(h.run(job), agentproto.Lost, agentproto.ReasonZombie, 137)
			equal(t, "the output of a new job", h.output(h.job("echo new")), "new\n")
			equal(t, "the runs", h.read("runs"), "")
		})
	}
}

func TestTerminationKillsJobs(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	a := h.start(h.job("echo $$ >pid; sleep 1000"))
	pid := h.awaitPID("pid")
	h.must(syscall.Kill(h.pid, syscall.SIGTERM))
	h.awaitGone(h.pid)
	equal(t, "the job's life", alive(pid), false)
	h.join(a)
	h.expect(h.end(a), agentproto.Lost, agentproto.ReasonZombie, 137)
}

func TestNewerJournalIsRefusedByName(t *testing.T) {
	t.Parallel()
	client := Client{Dir: t.TempDir()}
	path := filepath.Join(client.Dir, journalName)
	if err := os.WriteFile(path, []byte("XCE job journal, format 99\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, _, err := client.Hold(t.Context())
	if !errors.Is(err, ErrCannotStart) {
		t.Fatalf("got %v", err)
	}
	contains(t, err.Error(), path, "format 99")
}

func TestSpoolSurvivesACleaner(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	for range 2 {
		job := h.job("")
		job.Script = `cat "$LSB_DJOB_HOSTFILE"; mv "${0%/*}" gone$LSB_JOBID`
		equal(t, "the host file", h.output(job), "h1\n")
	}
}

// To take them for lost would let them run again elsewhere while they still run here.
func TestExecutorsJobsAreRefusedByTheLauncher(t *testing.T) {
	t.Parallel()
	client := Client{Dir: t.TempDir()}
	j, err := journal.Open(filepath.Join(client.Dir, journalName), "")
	if err == nil {
		err = errors.Join(j.Register(journal.Entry{Name: "a", Start: &agentproto.Start{}}, journal.Progress{Name: "a"}), j.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	_, _, err = client.Hold(t.Context())
	if !errors.Is(err, ErrCannotStart) {
		t.Fatalf("got %v", err)
	}
	contains(t, err.Error(), "an Executor still has 1 job")
}
