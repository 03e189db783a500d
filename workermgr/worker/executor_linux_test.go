package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

const (
	sigCont = syscall.SIGCONT
	sigKill = syscall.SIGKILL
)

// This test binary never calls Init.
func TestRunRefuses(t *testing.T) {
	dir := t.TempDir()
	for want, options := range map[string]Options{
		"must call worker.Init":  {Join: dir},
		"needs a Dir":            {Join: "127.0.0.1:1"},
		"neither HOST:PORT":      {},
		"no use for Containment": {Join: dir, Executor: &fake{}, Containment: "cgroup2"},
	} {
		if err := Run(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestExecutorIsGivenTheJob(t *testing.T) {
	r := newRig(t)
	r.run(false)
	if r.join.Level != version.Supported || r.join.Version != version.String() {
		t.Errorf("the worker joined with level %d and version %q", r.join.Level, r.join.Version)
	}
	job := r.job("")
	job.Script, job.Stdout, job.Stderr, job.Umask, job.Nice = "#!/bin/bash -e\necho hi\n", "o.%J", ".", 0o077, 3
	job.Name, job.Queue, job.Project, job.Labels.JobGroup = "n", "q", "p", "/chip"
	job.RunLimit, job.CPULimit, job.MemoryLimit, job.Deadline = time.Hour, time.Minute, 1<<30, time.Now().Add(time.Hour)
	p := r.start(job)
	script := p.job.Args[2]
	want := Job{
		Ref: job.Attempt.Job, Attempt: 1, Stage: StageCommand, Name: "n", Queue: "q", Project: "p", Labels: job.Labels, User: User(job.User),
		Path: "/bin/bash", Args: []string{"/bin/bash", "-e", script}, Script: job.Script, Dir: r.work, Umask: 0o077, Nice: 3,
		StdoutPath: r.work + "/o.1", StderrPath: r.work + "/xce-1.err", Host: "h1", Allocation: job.Allocation,
		Limits: Limits{time.Hour, time.Minute, 1 << 30, job.Deadline},
	}
	if diff := cmp.Diff(want, p.job, cmpopts.IgnoreFields(want, "ID", "Env", "Stdin", "Stdout", "Stderr")); diff != "" {
		t.Errorf("the job (-want +got):\n%s", diff)
	}
	for _, variable := range []string{"LSB_JOBID=1", "LSB_JOBGROUP=/chip", "LSB_JOBFILENAME=" + script} {
		if !slices.Contains(p.job.Env, variable) {
			t.Errorf("%s is missing from %q", variable, p.job.Env)
		}
	}
	if info, err := p.job.Stdout.Stat(); err != nil || info.Mode() != 0o600 {
		t.Errorf("the output file is %v: %v", info, err)
	}
	fmt.Fprintln(p.job.Stdout, "hi")
	p.end(Exit{Code: 3, Usage: Usage{CPUTime: time.Second, PeakMemory: 5 << 20}}, nil)
	end := r.expect(job, agentproto.Exited, "", 3)
	output := r.read(want.StdoutPath)
	if end.CPUTime != time.Second || end.PeakMemory != 5<<20 || !strings.HasPrefix(output, "hi\n") || !strings.Contains(output, "exit code 3") {
		t.Errorf("the job ended with %+v and the output %q", end, output)
	}
	r.eventually("the release", func() bool { return p.released })
}

func TestEachStageIsAdoptedAndRunsOnce(t *testing.T) {
	for name, halt := range map[string]func(*rig){"stop": func(r *rig) { r.stop() }, "crash": (*rig).crash} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.run(false)
			job := r.job("")
			job.Script, job.PreExec, job.PostExec = "main", []string{"", "pre"}, []string{"post"}
			job.Stdout, job.TruncateStdout = "out", true
			r.send(job)
			var script string
			for code, stage := range []Stage{StagePreExec, StageCommand, StagePostExec} {
				p := r.next()
				if p.job.Stage != stage || stage == StagePostExec && !slices.Contains(p.job.Env, "LSB_JOBEXIT_STAT=256") {
					t.Fatalf("got %+v, want the stage %s", p.job, stage)
				}
				fmt.Fprintln(p.job.Stdout, stage)
				halt(r)
				if stage == StageCommand {
					script = p.job.Args[1]
					if text := r.read(script); text != "main" {
						t.Errorf("the script holds %q while no worker runs", text)
					}
					p.end(Exit{Code: code, Usage: Usage{CPUTime: time.Second}}, nil)
				}
				r.run(false, job.Attempt)
				r.send(job)
				p.end(Exit{Code: code, Usage: Usage{CPUTime: time.Second}}, nil)
				r.eventually("the release, with no signal", func() bool { return p.released && len(p.signals) == 0 })
			}
			end := r.expect(job, agentproto.Exited, "", 1)
			output := r.read(filepath.Join(r.work, "out"))
			if end.CPUTime != 2*time.Second || end.Started.IsZero() || len(r.started) > 0 ||
				!strings.HasPrefix(output, "pre-exec\ncommand\npost-exec\n") || strings.Count(output, "Resource usage") != 1 {
				t.Errorf("the job ended with %+v and the output %q", end, output)
			}
			r.stop()
			if _, err := os.Stat(filepath.Dir(script)); err == nil {
				t.Errorf("the directory of %s is left", script)
			}
		})
	}
}

func TestLoss(t *testing.T) {
	r := newRig(t)
	r.run(false)
	atWait, atAdopt, delayed := r.job("a"), r.job("b"), r.job("c")
	atAdopt.PostExec = []string{"never"}
	r.start(atWait).end(Exit{}, fmt.Errorf("%w: its node is gone", ErrLost))
	if end := r.expect(atWait, agentproto.Lost, agentproto.ReasonZombie, 137); !strings.Contains(end.Message, "its node is gone") {
		t.Errorf("the message is %q", end.Message)
	}
	vanished, kept := r.start(atAdopt), r.start(delayed)
	r.stop()
	delete(r.processes, vanished.job.ID)
	failures := 0
	r.onAdopt = func(_ context.Context, job Job) error {
		if job.ID == kept.job.ID && failures == 0 {
			failures++
			return errors.New("the daemon is starting")
		}
		return nil
	}
	r.run(false, atAdopt.Attempt, delayed.Attempt)
	r.expect(atAdopt, agentproto.Lost, agentproto.ReasonZombie, 137)
	r.kill(delayed)
	r.awaitSignals(kept, syscall.SIGINT, sigCont, syscall.SIGTERM, sigCont, sigKill, sigCont)
	r.expect(delayed, agentproto.Killed, "TERM_OWNER", 137)
	if len(r.started) > 0 {
		t.Errorf("%+v was started", r.next().job)
	}
}

func TestAdoptedJobsThatMayNotGoOnAreKilled(t *testing.T) {
	r := newRig(t)
	r.run(false)
	stale := r.start(r.job("stale"))
	r.stop()
	r.run(false)
	r.awaitSignals(stale, sigKill, sigCont)

	job := r.job("doubtful")
	p := r.start(job)
	r.stop()
	r.must(os.WriteFile(r.journal(), []byte(r.read(r.journal())+"torn"), 0o600))
	r.run(false, job.Attempt)
	r.awaitSignals(p, sigKill, sigCont)
	r.expect(job, agentproto.Lost, agentproto.ReasonZombie, 137)
}

func TestAdoptedJobKeepsItsDevice(t *testing.T) {
	if os.Getenv("CUDA_VISIBLE_DEVICES") != "" {
		t.Skip("the devices have this machine's names")
	}
	r := newRig(t)
	var expected []agentproto.Attempt
	for _, want := range []string{"CUDA_VISIBLE_DEVICES=0", "CUDA_VISIBLE_DEVICES=1"} {
		r.run(false, expected...)
		job := r.job("train")
		job.Allocation.Charges = []sched.Charge{{Host: "h1", Resource: "gpu", Amount: resmgr.One}}
		if p := r.start(job); !slices.Contains(p.job.Env, want) {
			t.Errorf("%s is missing from %q", want, p.job.Env)
		}
		expected = append(expected, job.Attempt)
		r.crash()
	}
}

func TestKillOnExit(t *testing.T) {
	r := newRig(t)
	r.run(true)
	job := r.job("a")
	p := r.start(job)
	r.stop()
	if !p.released || !slices.Contains(p.signals, sigKill) {
		t.Errorf("Run returned after the signals %v, and the release is %t", p.signals, p.released)
	}
	r.run(false, job.Attempt)
	r.expect(job, agentproto.Lost, agentproto.ReasonZombie, 137)
}

func TestLimits(t *testing.T) {
	r := newRig(t)
	r.run(false)
	for reason, c := range map[string]struct {
		limit  func(*agentproto.Start)
		signal syscall.Signal
	}{
		agentproto.ReasonRunLimit:    {func(j *agentproto.Start) { j.RunLimit = time.Second }, syscall.SIGUSR2},
		agentproto.ReasonDeadline:    {func(j *agentproto.Start) { j.Deadline = time.Now().Add(time.Second) }, syscall.SIGUSR2},
		agentproto.ReasonCPULimit:    {func(j *agentproto.Start) { j.CPULimit = time.Minute }, syscall.SIGXCPU},
		agentproto.ReasonMemoryLimit: {func(j *agentproto.Start) { j.MemoryLimit = 1 << 20 }, syscall.SIGINT},
	} {
		job := r.job("a")
		c.limit(job)
		p := r.start(job)
		r.crash()
		p.usage = Usage{CPUTime: time.Hour, Memory: 1 << 30}
		r.run(false, job.Attempt)
		r.expect(job, agentproto.Killed, reason, 137)
		if p.signals[0] != c.signal {
			t.Errorf("%s sent %v, want %v first", reason, p.signals, c.signal)
		}
	}
}

func TestChangedLimitsReachTheExecutorAndOutlastARestart(t *testing.T) {
	r := newRig(t)
	r.run(false)
	job := r.job("a")
	job.MemoryLimit = 1 << 20
	p := r.start(job)
	r.conn.Send(agentproto.Command{Limits: &agentproto.Limits{Attempt: job.Attempt, CPULimit: time.Hour}})
	r.eventually("the new limits", func() bool { return p.limits == Limits{CPUTime: time.Hour} })
	r.crash()
	p.usage = Usage{CPUTime: time.Minute, Memory: 1 << 30}
	r.run(false, job.Attempt)
	for load := r.receive().Load; load == nil || len(load.Jobs) == 0; {
		load = r.receive().Load
	}
	r.conn.Send(agentproto.Command{Limits: &agentproto.Limits{Attempt: job.Attempt, CPULimit: time.Second}})
	r.expect(job, agentproto.Killed, agentproto.ReasonCPULimit, 137)
}

func TestSuspensionOutlastsARestartAndAFailure(t *testing.T) {
	r := newRig(t)
	r.run(false)
	job, clock := r.job("a"), r.job("b")
	job.RunLimit, clock.RunLimit = 2*time.Second, 2*time.Second
	p := r.start(job)
	r.locked(func() { p.refusals = 2 })
	r.conn.Send(agentproto.Command{Suspend: &job.Attempt})
	r.awaitSignals(p, syscall.SIGSTOP)
	r.stop()
	r.run(false, job.Attempt)
	r.conn.Send(agentproto.Command{Suspend: &job.Attempt})
	r.start(clock)
	r.expect(clock, agentproto.Killed, agentproto.ReasonRunLimit, 137)
	r.awaitSignals(p, syscall.SIGSTOP)
	r.conn.Send(agentproto.Command{Resume: &job.Attempt})
	r.expect(job, agentproto.Killed, agentproto.ReasonRunLimit, 137)
	r.awaitSignals(p, syscall.SIGSTOP, sigCont, syscall.SIGUSR2, sigCont, sigKill, sigCont)
}

func TestBlockedStartHoldsUpNothing(t *testing.T) {
	r := newRig(t)
	entered, unblock := make(chan struct{}, 10), make(chan struct{})
	r.onStart = func(ctx context.Context, job Job) error {
		switch job.Command {
		case "deaf", "slow":
			entered <- struct{}{}
			<-unblock
		case "pulling":
			entered <- struct{}{}
			<-ctx.Done()
			return ctx.Err()
		}
		return nil
	}
	r.run(false)
	deaf, pulling, slow, quick := r.job("deaf"), r.job("pulling"), r.job("slow"), r.job("quick")
	for _, job := range []*agentproto.Start{deaf, pulling, slow} {
		r.send(job)
		<-entered
	}
	r.conn.Send(agentproto.Command{Suspend: &slow.Attempt})
	r.start(quick).end(Exit{}, nil)
	r.expect(quick, agentproto.Exited, "", 0)
	for _, job := range []*agentproto.Start{pulling, deaf} {
		r.kill(job)
		r.expect(job, agentproto.Killed, "TERM_OWNER", 130)
	}
	close(unblock)
	for range 2 {
		if p := r.next(); p.job.Command == "deaf" {
			r.awaitSignals(p, sigKill, sigCont)
		} else {
			r.awaitSignals(p, syscall.SIGSTOP)
		}
	}
}

func TestStartThatAStopCutsShortIsMadeAgain(t *testing.T) {
	r := newRig(t)
	entered := make(chan struct{})
	r.onStart = func(ctx context.Context, _ Job) error {
		close(entered)
		<-ctx.Done()
		return ctx.Err()
	}
	r.run(false)
	job := r.job("a")
	r.send(job)
	<-entered
	r.stop()
	r.onStart = nil
	r.run(false, job.Attempt)
	r.next().end(Exit{}, nil)
	r.expect(job, agentproto.Exited, "", 0)
}

func TestFailedStarts(t *testing.T) {
	r := newRig(t)
	r.onStart = func(_ context.Context, job Job) error {
		if job.Command == "full" {
			return fmt.Errorf("%w: no space for images", ErrHostFault)
		}
		return errors.New("no such image")
	}
	r.config.TakesHealth = true
	r.run(false)
	own, host := r.job("typo"), r.job("full")
	r.send(own)
	if end := r.expect(own, agentproto.NotStarted, "", 126); end.Message != "no such image" {
		t.Errorf("the message is %q", end.Message)
	}
	r.send(host) // only now, since a sick host hands back what has not started
	if end := r.expect(host, agentproto.PreExecFailed, agentproto.ReasonPreExec, 1); !end.Blameless {
		t.Errorf("the host's fault counts against the job: %+v", end)
	}
	r.config.TakesHealth = false // this controller acknowledges nothing, so the last worker would wait for that
}

// A child holds a copy of every open file until its exec, and a lock would last as long.
func TestRunFollowsRunInAProcessThatForks(t *testing.T) {
	options := Options{Join: t.TempDir(), Name: "h1", Executor: &fake{}}
	var forks sync.WaitGroup
	t.Cleanup(forks.Wait)
	forks.Go(func() {
		for t.Context().Err() == nil {
			_ = exec.Command("true").Run() // only the fork matters
		}
	})
	stopped, stop := context.WithCancel(t.Context())
	stop()
	for range 100 {
		if err := Run(stopped, options); err != nil {
			t.Fatal(err)
		}
	}
}
