package worker_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
	"github.com/myxce/xce/workermgr/worker"
)

func runWorker(t *testing.T, c *clustertest.Cluster, name string, executor worker.Executor) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := worker.Run(ctx, worker.Options{Join: c.Dir, Name: name, Executor: executor}); err != nil {
			t.Error(err)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}

// The example's Executor serves two workers of a real cluster.
func TestWhatUsersDoWorksUnderAnExecutor(t *testing.T) {
	t.Parallel()
	c := clustertest.Start(t, clustertest.Options{Config: "hosts: [{match: default, slots: 2}]", NoWorker: true})
	executor := &children{}
	stop := runWorker(t, c, "h1", executor)
	runWorker(t, c, "h2", executor)
	c.AwaitHost("h1", "")
	c.AwaitHost("h2", "")
	check := func(what, got string, err error, want string) {
		t.Helper()
		if err != nil || !strings.Contains(got, want) {
			t.Errorf("%s gave %q and %v, want %q", what, got, err, want)
		}
	}

	for _, terminal := range []bool{false, true} {
		var out strings.Builder
		ref := c.Submit(wire.Submission{Command: "read word; [ -t 0 ]; echo $word $?; exit 5", Interactive: true, Terminal: terminal})
		code, err := c.Client.Attach(c.Context(), ref.ID, client.Stdio{Stdin: strings.NewReader("hi\n"), Stdout: &out, Stderr: &out})
		check("an interactive job", fmt.Sprint(strings.Fields(out.String()), code), err, map[bool]string{false: "hi 1] 5", true: "hi 0] 5"}[terminal])
	}

	gate := clustertest.NewGate(t)
	defer gate.Open()
	ref := c.Submit(wire.Submission{
		Script: "echo main; " + gate.Command() + "; exit 3", PreExec: "echo pre", PostExec: "echo post", Stdout: "out", Slots: 4,
		Hosts: []string{"h1+1", "h2"},
	})
	clustertest.Eventually(t, "the job's output", func() bool {
		text, _ := os.ReadFile(filepath.Join(c.WorkDir, "out")) // it may not exist yet
		return string(text) == "pre\nmain\n"
	})
	var out strings.Builder
	_, err := c.Client.Launch(c.Context(), wire.Task{Job: ref, Host: "h2", Command: "echo task on $XCE_HOST"}, client.Stdio{Stdout: &out, Stderr: &out})
	check("a task", out.String(), err, "task on h2\n")

	if first := c.Job(ref).Allocation.Hosts[0].Host; first != "h1" {
		t.Fatalf("the job's first host is %s", first)
	}
	stop()
	c.AwaitHost("h1", "unavail")
	runWorker(t, c, "h1", executor)
	c.AwaitHost("h1", "closed_Full")
	out.Reset()
	err = c.Client.Peek(c.Context(), ref, false, &out, io.Discard)
	check("a peek after a restart", out.String(), err, "pre\nmain\n")
	gate.Open()
	if job := c.Wait(ref); job.ExitCode != 3 || job.Attempt != 1 {
		t.Errorf("the job ended with code %d in attempt %d: %v", job.ExitCode, job.Attempt, job.History)
	}
	check("the job", c.ReadFile("out"), nil, "pre\nmain\npost\n\n-----")
	c.Verify()
}
