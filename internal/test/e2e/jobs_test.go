package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

func upTo(n int) []sched.Range { return []sched.Range{{First: 1, Last: n, Step: 1}} }

func TestEveryJobIsFoundRightAfterItsSubmission(t *testing.T) {
	c := start(t, slots(8))
	other := clustertest.Connect(t, c.Controller, c.Dir)
	ctx := c.Context()
	var clients sync.WaitGroup
	for range 10 {
		clients.Go(func() {
			for i := range 100 {
				// Some run, so that queries also meet jobs on their way to the archive.
				receipt, err := c.Client.Submit(ctx, wire.Submission{Command: "true", Stdout: "/dev/null", Held: i%5 != 0})
				if err == nil {
					_, err = other.Job(ctx, sched.JobRef{ID: receipt.ID})
				}
				if err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	clients.Wait()
	if jobs := c.Jobs(wire.Filter{Ended: true}); len(jobs) != 1000 {
		t.Errorf("%d jobs are listed, want 1000", len(jobs))
	}
}

// Each kill races a dispatch: it may come before the decision, the fork, or the exit of the command.
func TestJobKilledJustAfterDispatchNeverEndsDone(t *testing.T) {
	c := start(t, slots(4))
	for i := range 60 {
		ref := c.Submit(wire.Submission{Command: []string{"sleep 600", "true"}[i%2], Stdout: "/dev/null"})
		if i%3 == 0 {
			clustertest.Eventually(t, "a dispatch", func() bool { return c.Job(ref).Attempt > 0 })
		}
		want := wire.Exited
		if err := c.Client.Kill(c.Context(), ref); i%2 == 1 && errors.Is(err, wire.ErrEnded) {
			want = wire.Done
		} else {
			must(t, err)
		}
		if job := c.Wait(ref); job.State != want {
			t.Fatalf("job %s ended %s, want %s", ref, job.State, want)
		}
	}
	if host := c.Host("head"); host.SlotsUsed != 0 {
		t.Errorf("%d slots are still in use", host.SlotsUsed)
	}
	c.Verify()
}

func TestJobOnTwoHostsGetsItsSurroundings(t *testing.T) {
	c := startBare(t, slots(2))
	c.AddWorker("h1")
	c.AddWorker("h2")
	array := c.Submit(wire.Submission{
		Name: "wide", Array: []sched.Range{{First: 3, Last: 3, Step: 1}}, Slots: 4, Env: []string{"COLOUR=red"}, Stdout: "out.%J.%I",
		Script: "#!/bin/sh\necho $LSB_JOBID $LSB_JOBINDEX $LSB_QUEUE $LSB_MCPU_HOSTS $COLOUR $PWD\nexit 5\n",
		Hosts:  []string{"h1+1", "h2"}, // or their load decides which is first
	})
	if job := c.Wait(array); job.State != wire.Exited || job.ExitCode != 5 || job.Index != 3 {
		t.Errorf("got %+v, want element 3 to EXIT with 5", job)
	}
	wantText(t, c.ReadFile("out.1.3"), "1 3 normal h1 2 h2 2 red "+c.WorkDir+"\n")
}

func TestUmaskIsSafeUnlessAskedOtherwise(t *testing.T) {
	c := clustertest.Start(t, clustertest.Options{})
	for mask, want := range map[int]string{0: "0022", wire.EmptyUmask: "0000", 0o027: "0027"} {
		c.Wait(c.Submit(wire.Submission{Command: "umask >" + want, Umask: mask}))
		wantText(t, c.ReadFile(want), want)
	}
}

func TestRequestKeyMakesOneJob(t *testing.T) {
	c := startBare(t, "")
	submit := func(key string) int64 {
		receipt, err := c.Client.SubmitOnce(c.Context(), key, wire.Submission{Command: "true"})
		must(t, err)
		return receipt.ID
	}
	first := submit("a")
	c.Controller.Kill()
	c.Controller.Start()
	if again, other := submit("a"), submit("b"); again != first || other == first {
		t.Errorf("the first job is %d; the same key gave %d, and another %d", first, again, other)
	}
}

func TestListingsFilterAndPage(t *testing.T) {
	c := start(t, slots(1)+"queues: [{name: normal}, {name: short}]")
	c.Wait(c.Submit(wire.Submission{Name: "early", Command: "exit 2"}))
	c.AwaitState(c.Submit(wire.Submission{Name: "build-x", Project: "chip", Command: clustertest.NewGate(t).Command()}), wire.Running)
	c.Submit(wire.Submission{Name: "build-y", Queue: "short", Array: upTo(3), Command: "true"})
	c.Submit(wire.Submission{Command: "sleep 1", Held: true})
	for want, filter := range map[string]wire.Filter{
		"2 3[1] 3[2] 3[3] 4":   {},
		"1 2 3[1] 3[2] 3[3] 4": {Ended: true},
		"1":                    {States: []wire.State{wire.Exited}},
		"4":                    {States: []wire.State{wire.Held, wire.Exited}, EndedSince: time.Now()},
		"2 3[1] 3[2] 3[3]":     {Name: "b*l*-*"},
		"3[1] 3[2] 3[3]":       {Queue: "short"},
		"2":                    {Search: "CHI"},
		"1 2":                  {Host: "head", Ended: true},
		"":                     {User: "nobody-at-all"},
		"1 3[2] 4":             {Jobs: []sched.JobRef{{ID: 4}, {ID: 3, Index: 2}, {ID: 99}, {ID: 3, Index: 9}, {ID: 1}, {ID: 4}}},
		"1 3[1] 3[2] 3[3]":     {Jobs: []sched.JobRef{{ID: 3, Index: 2}, {ID: 3}, {ID: 1}}},
	} {
		for _, size := range []int{0, 1, 2} {
			var got []string
			for after := (sched.JobRef{}); ; {
				page, err := c.Client.Page(c.Context(), filter, after, size)
				must(t, err)
				for _, job := range page.Jobs {
					got = append(got, job.Ref().String())
				}
				if after = page.Next; after.ID == 0 {
					break
				}
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%+v in pages of %d: got %v, want %s", filter, size, got, want)
			}
		}
	}
	if job := c.Job(sched.JobRef{ID: 4}); job.Name != "sleep 1" || job.PendReason == "" || len(job.History) == 0 {
		t.Errorf("want the command as the name, a reason and a history, got %+v", job)
	}
	if job := c.Jobs(wire.Filter{Jobs: []sched.JobRef{{ID: 4}}, Public: true})[0]; job.Name != "" || job.Command != "" {
		t.Errorf("a public listing shows the command: %+v", job)
	}
	_, err := c.Client.Job(c.Context(), sched.JobRef{ID: 99})
	wantError(t, err, wire.ErrNotFound, "99")
}

func TestStopResumeSignalAndRequeue(t *testing.T) {
	c := start(t, "")
	ref := c.Submit(wire.Submission{Command: "echo $$ >pid; exec sleep 600"})
	pid := awaitPID(t, c.WorkDir, "pid")
	must(t, act(t, c, wire.Action{Verb: wire.Stop}, ref))
	c.AwaitState(ref, wire.UserSuspended)
	awaitStopped(t, pid, true)
	must(t, act(t, c, wire.Action{Verb: wire.Signal, Signal: int(syscall.SIGCONT)}, ref))
	c.AwaitState(ref, wire.Running)
	awaitStopped(t, pid, false)

	must(t, act(t, c, wire.Action{Verb: wire.Requeue}, ref))
	clustertest.Eventually(t, "a new process", func() bool { return awaitPID(t, c.WorkDir, "pid") != pid })
	must(t, act(t, c, wire.Action{Verb: wire.Signal, Signal: int(syscall.SIGUSR1)}, ref))
	if job := c.AwaitState(ref, wire.Exited); job.Attempt != 2 || job.ExitCode != 128+int(syscall.SIGUSR1) {
		t.Errorf("got attempt %d and exit code %d, want the second to end by SIGUSR1", job.Attempt, job.ExitCode)
	}
	wantError(t, c.Client.Kill(c.Context(), ref), wire.ErrEnded)

	held := c.Submit(wire.Submission{Command: "true", Held: true})
	wantError(t, act(t, c, wire.Action{Verb: wire.Signal, Signal: int(syscall.SIGUSR1)}, held), wire.ErrState)
	must(t, act(t, c, wire.Action{Verb: wire.Signal, Signal: int(syscall.SIGTERM)}, held))
	c.AwaitState(held, wire.Exited)
	c.Verify()
}

func TestKillByNameHitsWholeArrays(t *testing.T) {
	c := start(t, slots(2))
	array := c.Submit(wire.Submission{Name: "sweep", Array: upTo(5), Command: "sleep 600"})
	spared := c.Submit(wire.Submission{Name: "other", Command: "true"})
	c.AwaitState(sched.JobRef{ID: array.ID, Index: 2}, wire.Running)
	results, err := c.Client.Control(c.Context(), wire.Action{Verb: wire.Kill}, wire.Filter{Name: "sw*"})
	must(t, err)
	if diff := cmp.Diff([]wire.Result{{Job: array}}, results); diff != "" {
		t.Errorf("results (-want +got):\n%s", diff)
	}
	c.Wait(array)
	if killed := c.Jobs(wire.Filter{States: []wire.State{wire.Exited}}); len(killed) != 5 {
		t.Errorf("%d elements ended EXIT, want 5", len(killed))
	}
	c.AwaitState(spared, wire.Done)
}

func TestModifyAndReorder(t *testing.T) {
	c := start(t, slots(1)+"memory_unit: GB\nqueues: [{name: normal}, {name: short}]")
	gate := clustertest.NewGate(t)
	running := c.Submit(wire.Submission{Command: gate.Command()})
	c.AwaitState(running, wire.Running)
	var refs []sched.JobRef
	for range 3 {
		refs = append(refs, c.Submit(wire.Submission{
			Command: "echo $LSB_JOBID $COLOUR >>order", Env: []string{"COLOUR=red"}, MemoryLimit: "2", Requirements: []string{"rusage[mem=0.125]"},
		}))
	}
	modify := func(ref sched.JobRef, to wire.Submission, fields ...string) error {
		_, err := c.Client.Modify(c.Context(), ref.ID, wire.Modification{Fields: fields, To: to})
		return err
	}
	before := c.Job(refs[0])
	must(t, modify(refs[0], wire.Submission{Name: "renamed", RunLimit: time.Hour}, "Name", "RunLimit"))
	if job := c.Job(refs[0]); job.Name != "renamed" || job.RunLimit != time.Hour || job.MemoryLimit != 2<<30 || job.Requirement != before.Requirement {
		t.Errorf("want only the name and the run limit changed, got %+v", job)
	}
	wantError(t, modify(refs[0], wire.Submission{Queue: "nosuch"}, "Queue"), wire.ErrInvalid, "nosuch")
	wantError(t, modify(refs[0], wire.Submission{}, "Array"), wire.ErrInvalid, "Array")
	wantError(t, modify(running, wire.Submission{Slots: 2}, "Slots"), wire.ErrState, "started")
	must(t, modify(running, wire.Submission{Queue: "short"}, "Queue"))
	must(t, act(t, c, wire.Action{Verb: wire.Top}, refs[2]))
	must(t, act(t, c, wire.Action{Verb: wire.Bottom}, refs[0]))
	gate.Open()
	c.AwaitState(refs[0], wire.Done)
	if got := c.ReadFile("order"); got != "4 red\n3 red\n2 red\n" {
		t.Errorf("the jobs ran as:\n%s", got)
	}
	submission, err := c.Client.Submission(c.Context(), refs[0].ID)
	must(t, err)
	wantText(t, fmt.Sprint(submission.Env, submission.Command, submission.MemoryLimit), "COLOUR=red", ">>order", "2048MB")
	c.Verify()
}

func TestDeadlineEndsAWaitingJobAcrossARestart(t *testing.T) {
	c := startBare(t, "")
	early := c.Submit(wire.Submission{Command: "true", Deadline: time.Now().Add(time.Hour)})
	late := c.Submit(wire.Submission{Command: "true", Deadline: time.Now().Add(time.Hour)})
	bring := func(ref sched.JobRef) {
		var err error
		clustertest.Eventually(t, "a near deadline to arrive before it has passed", func() bool {
			_, err = c.Client.Modify(c.Context(), ref.ID, wire.Modification{
				Fields: []string{"Deadline"}, To: wire.Submission{Deadline: time.Now().Add(500 * time.Millisecond)},
			})
			return err == nil || !strings.Contains(err.Error(), "has passed")
		})
		must(t, err)
	}
	bring(early)
	wantText(t, c.AwaitState(early, wire.Exited).ExitReason, "TERM_DEADLINE")
	bring(late)
	c.Controller.Kill()
	c.Controller.Start()
	wantText(t, c.AwaitState(late, wire.Exited).ExitReason, "TERM_DEADLINE")
}

func TestWaitForACondition(t *testing.T) {
	c := start(t, slots(4))
	gate := clustertest.NewGate(t)
	c.Submit(wire.Submission{Name: "good", Array: upTo(2), Command: gate.Command()})
	c.Submit(wire.Submission{Name: "bad", Command: gate.Command() + "; exit 3"})
	must(t, c.Client.WaitFor(c.Context(), "started(good) && started(2)"))
	impatient, cancel := context.WithTimeout(c.Context(), 100*time.Millisecond)
	defer cancel()
	if err := c.Client.WaitFor(impatient, "ended(bad)"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v while the job runs, want the context's error", err)
	}
	gate.Open()
	must(t, c.Client.WaitFor(c.Context(), "done(good) && exit(bad, 3)"))
	wantError(t, c.Client.WaitFor(c.Context(), "done(bad)"), wire.ErrState, "never")
	wantError(t, c.Client.WaitFor(c.Context(), "done(77)"), wire.ErrNotFound, "77")
	wantError(t, c.Client.WaitFor(c.Context(), "done(("), wire.ErrInvalid, "column")
}

func TestInteractiveJob(t *testing.T) {
	c := start(t, "")
	ref := c.Submit(wire.Submission{Command: "tr a-z A-Z; echo oops >&2; exit 4", Interactive: true})
	var stdout, stderr strings.Builder
	var host string
	code, err := c.Client.Attach(c.Context(), ref.ID, client.Stdio{
		Stdin: strings.NewReader("hello\n"), Stdout: &stdout, Stderr: &stderr, Started: func(name string) { host = name },
	})
	must(t, err)
	if got := fmt.Sprint(code, " ", host, " ", stdout.String(), stderr.String()); got != "4 head HELLO\noops\n" {
		t.Errorf("got %q", got)
	}
	c.AwaitState(ref, wire.Exited)

	abandoned := c.Submit(wire.Submission{Command: "true", Interactive: true, Held: true})
	conn := rpc.NewConn(dialRaw(t, c))
	_, err = rpc.Greet(conn, rpc.Hello{Role: rpc.RoleClient})
	must(t, err)
	must(t, conn.SendRequest(rpc.Request{Op: rpc.OpAttach, Job: abandoned}))
	conn.Close()
	c.AwaitState(abandoned, wire.Exited)
}

func TestPeekAndLaunch(t *testing.T) {
	c := startBare(t, slots(1))
	for _, name := range []string{"h1", "h2", "h3"} {
		c.AddWorker(name)
	}
	gate := clustertest.NewGate(t)
	ref := c.Submit(wire.Submission{Command: "echo so far; echo $$ >pid; " + gate.Command(), Slots: 2, Hosts: []string{"h1", "h2"}})
	awaitPID(t, c.WorkDir, "pid")
	var peeked strings.Builder
	must(t, c.Client.Peek(c.Context(), ref, false, &peeked, nil))
	wantText(t, peeked.String(), "so far\n")

	_, err := c.Client.Launch(c.Context(), wire.Task{Job: ref, Host: "h3", Command: "true"}, client.Stdio{})
	wantError(t, err, wire.ErrDenied, "h3", "allocation")
	other := c.Job(ref).Allocation.Hosts[1].Host
	ctx, ended := c.Context(), make(chan error)
	go func() {
		_, err := c.Client.Launch(ctx, wire.Task{Job: ref, Host: other, Command: "echo $$ >task; exec sleep 600"}, client.Stdio{})
		ended <- err
	}()
	task := awaitPID(t, c.WorkDir, "task")
	gate.Open()
	if err := <-ended; err == nil {
		t.Error("a task that was cut off reports no error")
	}
	clustertest.Eventually(t, "the task to end with its job", func() bool { return processState(task) == "" })
}
