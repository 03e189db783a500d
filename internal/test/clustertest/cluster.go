// Package clustertest runs real controllers and workers for tests, and leaves no process behind.
// Its functions fail the test on any error, so call them from the test's own goroutine.
package clustertest

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/myxce/xce/internal/host/agent"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

// Options shape a Cluster.
type Options struct {
	// Config is the text of xce.yaml.
	Config string
	// NoWorker leaves out the controller's own worker.
	NoWorker bool
	// Args are further flags for `xce-controller serve`.
	Args []string
	// Program is the path of xce-controller. The default is built from the present source.
	Program string
}

// Cluster is one controller with its workers.
type Cluster struct {
	// Dir is the controller's directory. Jobs and commands run in WorkDir, where every user may write.
	Dir, WorkDir, ConfigFile string
	Controller               *Process
	// Client waits out a restart of the controller.
	Client *client.Client

	t testing.TB
}

// Worker is an xce-worker.
type Worker struct {
	*Process
	Name, Dir string
}

// TempDir returns a directory that every user may enter, with a short path. It goes with the test.
func TempDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "xce-")
	if err == nil {
		t.Cleanup(func() { os.RemoveAll(dir) })
		err = os.Chmod(dir, 0o755)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// Start runs `xce-controller serve`, and returns once it answers and its worker, if any, has joined.
func Start(t testing.TB, options Options) *Cluster {
	t.Helper()
	root := TempDir(t)
	c := &Cluster{t: t, Dir: filepath.Join(root, "cluster"), WorkDir: TempDir(t), ConfigFile: filepath.Join(root, "xce.yaml")}
	c.must(os.Chmod(c.WorkDir, os.ModeSticky|0o777))
	c.WriteConfig(options.Config)
	if options.Program == "" {
		options.Program = Binary(t, "xce-controller")
	}
	args := []string{options.Program, "serve", "--dir", c.Dir, "--config", c.ConfigFile}
	if options.NoWorker {
		args = append(args, "--no-worker")
	}
	KillJobsAtEnd(t, c.Dir)
	c.Controller = StartProcess(t, append(args, options.Args...)...)
	c.Client = Connect(t, c.Controller, c.Dir)
	if !options.NoWorker {
		Eventually(t, "the controller's worker", func() bool {
			return slices.ContainsFunc(c.Hosts(), func(h wire.Host) bool { return h.Status != "unavail" })
		})
	}
	return c
}

// Connect returns a client of the controller or worker that serves dir, once it answers.
func Connect(t testing.TB, server *Process, dir string) *client.Client {
	t.Helper()
	var c *client.Client
	Eventually(t, "an answer in "+dir, func() bool {
		if !server.Running() {
			t.Fatalf("%s exited with code %d", server.name(), server.Wait())
		}
		var err error
		c, err = client.Dial(t.Context(), dir, client.WithPatience(Patience))
		if err != nil && !errors.Is(err, wire.ErrNoCluster) {
			t.Fatal(err)
		}
		return err == nil
	})
	t.Cleanup(func() { c.Close() })
	return c
}

// AddWorker runs `xce-worker` on the controller's socket, and returns once it has joined.
func (c *Cluster) AddWorker(name string, args ...string) *Worker {
	c.t.Helper()
	w := StartWorker(c.t, name, append([]string{"--join", c.Socket()}, args...)...)
	c.AwaitHost(name, "")
	return w
}

// StartWorker runs `xce-worker` in a directory of its own, without waiting. args must hold --join.
func StartWorker(t testing.TB, name string, args ...string) *Worker {
	t.Helper()
	w := &Worker{Name: name, Dir: filepath.Join(TempDir(t), "worker")}
	KillJobsAtEnd(t, w.Dir)
	w.Process = StartProcess(t, append([]string{Binary(t, "xce-worker"), "--name", name, "--dir", w.Dir}, args...)...)
	return w
}

// KillJobsAtEnd ends the supervisor of a worker's directory, and its jobs, when the test is over.
// Call it before starting the worker, so that the worker ends first.
func KillJobsAtEnd(t testing.TB, dir string) {
	t.Cleanup(func() {
		if err := agent.KillAll(dir); err != nil {
			t.Error(err)
		}
	})
}

// Socket returns the path of the controller's socket.
func (c *Cluster) Socket() string { return filepath.Join(c.Dir, rpc.SocketName) }

// Recording returns the folder of the controller's recording. It is complete once the controller has stopped.
func (c *Cluster) Recording() string { return filepath.Join(c.Dir, "recording") }

// WriteConfig replaces the configuration file, for a reload or the next start.
func (c *Cluster) WriteConfig(text string) {
	c.t.Helper()
	c.must(os.WriteFile(c.ConfigFile, []byte(text), 0o644))
}

// Context ends after Patience, or with the test.
func (c *Cluster) Context() context.Context {
	ctx, cancel := context.WithTimeout(c.t.Context(), Patience)
	c.t.Cleanup(cancel)
	return ctx
}

// Submit submits a job, by default in WorkDir and with this process's PATH.
func (c *Cluster) Submit(job wire.Submission) sched.JobRef {
	c.t.Helper()
	job.Dir, job.SubmitDir = cmp.Or(job.Dir, c.WorkDir), cmp.Or(job.SubmitDir, c.WorkDir)
	job.Env = append([]string{"PATH=" + os.Getenv("PATH")}, job.Env...)
	receipt, err := c.Client.Submit(c.Context(), job)
	c.must(err)
	return sched.JobRef{ID: receipt.ID}
}

// Job returns a job or an element, with its history.
func (c *Cluster) Job(ref sched.JobRef) wire.Job {
	c.t.Helper()
	job, err := c.Client.Job(c.Context(), ref)
	c.must(err)
	return job
}

// Jobs lists what filter selects.
func (c *Cluster) Jobs(filter wire.Filter) []wire.Job {
	c.t.Helper()
	var jobs []wire.Job
	for job, err := range c.Client.Jobs(c.Context(), filter) {
		c.must(err)
		jobs = append(jobs, job)
	}
	return jobs
}

// Wait waits for a job or array to end. See client.Client.Wait.
func (c *Cluster) Wait(ref sched.JobRef) wire.Job {
	c.t.Helper()
	job, err := c.Client.Wait(c.Context(), ref)
	c.must(err)
	return job
}

// Hosts lists the workers.
func (c *Cluster) Hosts() []wire.Host {
	c.t.Helper()
	hosts, err := c.Client.Hosts(c.Context())
	c.must(err)
	return hosts
}

// Host returns one worker, or the zero Host.
func (c *Cluster) Host(name string) wire.Host {
	c.t.Helper()
	for _, host := range c.Hosts() {
		if host.Name == name {
			return host
		}
	}
	return wire.Host{}
}

// ReadFile returns the text of a file in WorkDir.
func (c *Cluster) ReadFile(name string) string {
	c.t.Helper()
	data, err := os.ReadFile(filepath.Join(c.WorkDir, name))
	c.must(err)
	return string(data)
}

// Command prepares one of the programs in cmd, to run in WorkDir with XCE_DIR set.
func (c *Cluster) Command(program string, args ...string) *exec.Cmd {
	c.t.Helper()
	cmd := Command(c.t, program, args...)
	cmd.Dir, cmd.Env = c.WorkDir, append(cmd.Env, "XCE_DIR="+c.Dir)
	return cmd
}

// Run runs Command to its end.
func (c *Cluster) Run(program string, args ...string) Output {
	c.t.Helper()
	return Run(c.t, c.Command(program, args...))
}

// Verify stops the controller, and fails the test unless its recording verifies.
func (c *Cluster) Verify() {
	c.t.Helper()
	if c.Controller.Running() {
		if code := c.Controller.Stop(); code != 0 {
			c.t.Errorf("the controller stopped with exit code %d", code)
		}
	}
	if out := c.Run("xce-sim", "verify", c.Recording()); out.Code != 0 {
		c.t.Errorf("the recording does not verify:\n%s%s", out.Stdout, out.Stderr)
	}
}

func (c *Cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// Command prepares one of the programs in cmd. It is killed after Patience, or with the test.
func Command(t testing.TB, program string, args ...string) *exec.Cmd {
	t.Helper()
	return CommandAt(t, Binary(t, program), args...)
}

// CommandAt is Command for the program at path.
func CommandAt(t testing.TB, path string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = baseEnv()
	return cmd
}

// Output is what a command wrote, and its exit code.
type Output struct {
	Stdout, Stderr string
	Code           int
}

// Run runs cmd to its end.
func Run(t testing.TB, cmd *exec.Cmd) Output {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	var exit *exec.ExitError
	if err := cmd.Run(); err != nil && !errors.As(err, &exit) {
		t.Fatal(err)
	}
	return Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Succeed runs cmd, which must exit with code 0, and returns its standard output without surrounding space.
func Succeed(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	out := Run(t, cmd)
	if out.Code != 0 {
		t.Fatalf("%q exited with code %d:\n%s%s", cmd.Args, out.Code, out.Stdout, out.Stderr)
	}
	return strings.TrimSpace(out.Stdout)
}
