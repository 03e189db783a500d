package compat

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

const mixedConfig = `
kill_grace: 200ms
hosts: [{match: default, slots: 2}]
queues:
  - {name: normal, priority: 1, default: true}
  - {name: other, priority: 2}
`

func startController(t *testing.T, b build) *clustertest.Cluster {
	return clustertest.Start(t, clustertest.Options{Program: b.Binary(t, "xce-controller"), Config: mixedConfig, NoWorker: true})
}

// startWorker runs a worker in dir, without waiting. Its supervisor is of the same build, unless one runs there already.
func startWorker(t *testing.T, b build, name, dir string, args ...string) *clustertest.Process {
	clustertest.KillJobsAtEnd(t, dir)
	return clustertest.StartProcess(t, append([]string{b.Binary(t, "xce-worker"), "--name", name, "--dir", dir}, args...)...)
}

func stop(t *testing.T, p *clustertest.Process) {
	t.Helper()
	if code := p.Stop(); code != 0 {
		t.Fatalf("%v stopped with exit code %d", p.Args, code)
	}
}

// checkSession runs a user's commands, which reach the cluster through the controller or worker that serves dir.
func checkSession(t *testing.T, client build, dir string) {
	t.Helper()
	bin, xce := clustertest.TempDir(t), client.Binary(t, "xce")
	output(t, client, "xce", "link", "--dir", dir, bin)
	script, err := filepath.Abs("testdata/session.sh")
	must(t, err)
	cmd := clustertest.CommandAt(t, "sh", script)
	cmd.Dir = clustertest.TempDir(t)
	cmd.Env = append(cmd.Env, "XCE_DIR="+dir, fmt.Sprintf("PATH=%s:%s:%s", bin, filepath.Dir(xce), os.Getenv("PATH")))
	want, err := os.ReadFile("testdata/session.out")
	must(t, err)
	if diff := cmp.Diff(string(want), clustertest.Succeed(t, cmd)+"\n"); diff != "" {
		t.Errorf("the session's output (-want +got):\n%s", diff)
	}
}

func TestSessionOnMixedVersions(t *testing.T) {
	forEachRelease(t, func(t *testing.T, old clustertest.Release) {
		for name, mix := range map[string]struct{ client, controller, h1, h2 build }{
			"all old":        {old, old, old, old},
			"new controller": {old, today{}, old, old},
			"new client":     {today{}, old, old, old},
			"new worker":     {old, old, today{}, old},
			"old worker":     {today{}, today{}, old, today{}},
		} {
			t.Run(name, func(t *testing.T) {
				c := startController(t, mix.controller)
				startWorker(t, mix.h1, "h1", clustertest.TempDir(t), "--join", c.Socket())
				startWorker(t, mix.h2, "h2", clustertest.TempDir(t), "--join", c.Socket())
				c.AwaitHost("h1", "")
				c.AwaitHost("h2", "")
				checkSession(t, mix.client, c.Dir)
				c.Verify()
			})
		}
	})
}

func TestAgentAdoptsAnOldSupervisor(t *testing.T) {
	forEachRelease(t, func(t *testing.T, old clustertest.Release) {
		c := startController(t, today{})
		dir := clustertest.TempDir(t)
		worker := startWorker(t, old, "h1", dir, "--join", c.Socket())
		between, after := clustertest.NewGate(t), clustertest.NewGate(t)
		// A job's shell is a child of the supervisor.
		const signs = "echo $PPID >>$LSB_JOBNAME; "
		submit := func(name, command string) sched.JobRef {
			ref := c.Submit(wire.Submission{Name: name, Command: signs + command, Stdout: name + ".out"})
			clustertest.Eventually(t, name+" to start", func() bool {
				text, _ := os.ReadFile(filepath.Join(c.WorkDir, name)) // it may not exist yet
				return len(text) > 0
			})
			return ref
		}
		endsBetween := submit("between", between.Command()+"; exit 3")
		endsAfter := submit("after", "echo written before; "+after.Command()+"; exit 4")

		stop(t, worker)
		between.Open()
		clustertest.Eventually(t, "a job to end without an agent", func() bool { return c.ReadFile("between.out") != "" })
		worker.Args[0] = today{}.Binary(t, "xce-worker")
		worker.Start()

		killed := submit("killed", "sleep 600")
		must(t, c.Client.Kill(c.Context(), killed))
		clustertest.Eventually(t, "a peek at the output", func() bool {
			var peeked strings.Builder
			must(t, c.Client.Peek(c.Context(), endsAfter, false, &peeked, io.Discard))
			return peeked.String() == "written before\n"
		})
		if got := clustertest.Succeed(t, c.Command("xce", "submit", "-I", "echo $PPID")); !strings.HasSuffix(got+"\n", c.ReadFile("after")) {
			t.Errorf("an interactive job printed %q, want the supervisor %q", got, c.ReadFile("after"))
		}
		after.Open()
		for ref, code := range map[sched.JobRef]int{endsBetween: 3, endsAfter: 4, killed: 130} {
			job := c.Wait(ref)
			if job.ExitCode != code || job.Attempt != 1 {
				t.Errorf("job %s exited with code %d in attempt %d, want %d in the first: %v", job.Name, job.ExitCode, job.Attempt, code, job.History)
			}
			if got, want := c.ReadFile(job.Name), c.ReadFile("between"); got != want {
				t.Errorf("job %s ran under the supervisors %q, want %q", job.Name, got, want)
			}
		}
		c.Verify()
	})
}
