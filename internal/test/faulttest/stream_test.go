package faulttest

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

// streamSite has the hosts h1 and h2 for jobs, and login for a client.
type streamSite struct {
	*clustertest.Cluster
	t       *testing.T
	workers map[string]*clustertest.Worker
	remote  *client.Client
}

func newStreamSite(t *testing.T) *streamSite {
	const config = "allow_remote_root: true\nkill_grace: 200ms\nhosts: [{match: default, slots: 4}]\n"
	c := clustertest.Start(t, clustertest.Options{Config: config, NoWorker: true})
	s := &streamSite{Cluster: c, t: t, workers: map[string]*clustertest.Worker{}}
	for _, name := range []string{"h1", "h2", "login"} {
		s.workers[name] = c.AddWorker(name)
	}
	s.remote = clustertest.Connect(t, s.workers["login"].Process, s.workers["login"].Dir)
	return s
}

// parallelJob returns a job that holds both hosts, and the one that is not its first.
func (s *streamSite) parallelJob() (ref sched.JobRef, second string) {
	ref = s.Submit(wire.Submission{Command: "exec sleep 600", Slots: 2, Hosts: []string{"h1", "h2"}, Requirements: []string{"span[ptile=1]"}})
	return ref, s.AwaitState(ref, wire.Running).Allocation.Hosts[1].Host
}

func (s *streamSite) awaitLine(name string) string {
	var text []byte
	clustertest.Eventually(s.t, "a line in "+name, func() bool {
		text, _ = os.ReadFile(filepath.Join(s.WorkDir, name)) // it may not exist yet
		return strings.HasSuffix(string(text), "\n")
	})
	return strings.TrimSpace(string(text))
}

// awaitProcess waits until a process has one of the states, as ps shows them. One that has gone has Z.
func (s *streamSite) awaitProcess(pid, states string) {
	s.t.Helper()
	clustertest.Eventually(s.t, "a process to have a state of "+states, func() bool {
		stat, err := os.ReadFile("/proc/" + pid + "/stat")
		state := "Z"
		if err == nil && len(stat) > 0 {
			state = strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))[0]
		}
		return strings.Contains(states, state)
	})
}

// dialogue is the client's end of a stream.
type dialogue struct {
	input *io.PipeWriter
	ended chan struct{}
	code  int
	err   error

	mu     sync.Mutex
	output strings.Builder
}

func converse(t *testing.T, stream func(client.Stdio) (int, error)) *dialogue {
	stdin, input := io.Pipe()
	d := &dialogue{input: input, ended: make(chan struct{})}
	t.Cleanup(func() { input.Close() })
	go func() {
		defer close(d.ended)
		defer stdin.Close()
		d.code, d.err = stream(client.Stdio{Stdin: stdin, Stdout: d, Stderr: d})
	}()
	return d
}

func (d *dialogue) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.output.Write(p)
}

func (d *dialogue) heard() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return strings.ReplaceAll(d.output.String(), "\r", "")
}

func TestStreamsOutliveEachRestart(t *testing.T) {
	t.Parallel()
	s := newStreamSite(t)
	end := clustertest.NewGate(t)
	echo := func(name string) string {
		return fmt.Sprintf(`echo $$ >>%s; echo ready; while read line && [ $line != end ]; do echo $line; done; echo >%[1]s.read; %s; echo last; exit 7`,
			name, end.Command())
	}
	attach := func(c *client.Client, job wire.Submission) *dialogue {
		job.Interactive, job.Hosts = true, []string{"h1"}
		ref := s.Submit(job)
		return converse(t, func(stdio client.Stdio) (int, error) { return c.Attach(t.Context(), ref.ID, stdio) })
	}
	job, second := s.parallelJob()
	dialogues := map[string]*dialogue{
		"pipes":    attach(s.Client, wire.Submission{Command: echo("pipes")}),
		"terminal": attach(s.remote, wire.Submission{Command: "stty -echo; " + echo("terminal"), Terminal: true}),
		"task": converse(t, func(stdio client.Stdio) (int, error) {
			return s.remote.Launch(t.Context(), wire.Task{Job: job, Host: second, Command: echo("task")}, stdio)
		}),
	}
	said := "ready\n"
	say := func(text string) {
		for _, d := range dialogues {
			_, err := io.WriteString(d.input, text)
			must(t, err)
		}
	}
	awaitEcho := func() {
		for name, d := range dialogues {
			clustertest.Eventually(t, name+" to echo", func() bool { return len(d.heard()) >= len(said) })
		}
	}
	awaitEcho()
	all := []*clustertest.Process{s.Controller, s.workers["h1"].Process, s.workers["h2"].Process, s.workers["login"].Process}
	for i, p := range append(all, all...) {
		before, during := strings.Repeat(fmt.Sprintf("before-%d\n", i), 300), fmt.Sprintf("during-%d\n", i)
		say(before)
		if i < len(all) {
			p.Kill()
		} else {
			p.Stop()
		}
		say(during)
		p.Start()
		said += before + during
		awaitEcho()
	}

	say("end\n")
	for name := range dialogues {
		s.awaitLine(name + ".read")
	}
	for _, p := range all {
		p.Kill()
	}
	end.Open()
	for name := range dialogues {
		s.awaitProcess(s.awaitLine(name), "Z")
	}
	for _, p := range all {
		p.Start()
	}
	for name, d := range dialogues {
		<-d.ended
		if d.code != 7 || d.err != nil || d.heard() != said+"last\n" || strings.Contains(s.awaitLine(name), "\n") {
			t.Errorf("%s ran as %q, and ended with %d and %v after %d of %d bytes", name, s.awaitLine(name), d.code, d.err, len(d.heard()), len(said)+5)
		}
	}
}

func TestTasksFollowTheirJobAfterAnOutage(t *testing.T) {
	t.Parallel()
	s := newStreamSite(t)
	launch := func(name, command string) (job sched.JobRef, host *clustertest.Worker, pid string, d *dialogue) {
		job, second := s.parallelJob()
		d = converse(t, func(stdio client.Stdio) (int, error) {
			return s.Client.Launch(t.Context(), wire.Task{Job: job, Host: second, Command: "echo $$ >" + name + "; " + command}, stdio)
		})
		return job, s.workers[second], s.awaitLine(name), d
	}
	control := func(verb wire.Verb, job sched.JobRef) {
		_, err := s.Client.Control(t.Context(), wire.Action{Verb: verb}, wire.Filter{Jobs: []sched.JobRef{job}})
		must(t, err)
	}

	job, host, pid, _ := launch("suspended", "exec sleep 600")
	host.Kill()
	control(wire.Stop, job)
	host.Start()
	s.awaitProcess(pid, "T")
	control(wire.Resume, job)
	s.awaitProcess(pid, "RS")
	s.Controller.Kill()
	s.Controller.Start()
	control(wire.Kill, job)
	s.awaitProcess(pid, "Z")

	job, host, pid, d := launch("requeued", "exec sleep 600")
	host.Kill()
	control(wire.Requeue, job)
	clustertest.Eventually(t, "the requeue", func() bool { return s.Job(job).State == wire.Pending || s.Job(job).Attempt > 1 })
	host.Start()
	s.awaitProcess(pid, "Z")
	<-d.ended
	if d.err == nil || !strings.Contains(d.err.Error(), "its job has ended") {
		t.Errorf("a task whose job was requeued ended with %d and %v", d.code, d.err)
	}
}

func TestKilledClientEndsItsJobThoughItsInputIsUnread(t *testing.T) {
	t.Parallel()
	s := newStreamSite(t)
	login := s.workers["login"]
	submit := func(dir, patience string, args ...string) (*clustertest.Process, sched.JobRef) {
		ref := sched.JobRef{ID: s.Submit(wire.Submission{Command: "true", Held: true}).ID + 1}
		line := fmt.Sprintf("cd %s; XCE_DIR=%s XCE_PATIENCE=%s exec %s submit -I %s </dev/zero",
			s.WorkDir, dir, patience, clustertest.Binary(t, "xce"), strings.Join(args, " "))
		p := clustertest.StartProcess(t, "sh", "-c", line)
		p.AwaitLog("Waiting for dispatch")
		return p, ref
	}
	var jobs []sched.JobRef
	for _, dir := range []string{s.Dir, login.Dir} {
		for _, patience := range []string{"0", "1m"} {
			p, ref := submit(dir, patience, "'head -c 2000000 >/dev/null; echo blocked; exec sleep 600'")
			p.AwaitLog("blocked")
			p.Kill()
			jobs = append(jobs, ref)
		}
	}
	for _, ref := range jobs {
		s.AwaitState(ref, wire.Exited)
	}

	// The death of the relay is not that of a client that waits for its job to start.
	p, ref := submit(login.Dir, "1m", "-H", "true")
	login.Kill()
	login.Start()
	output(t, "xce", "resume", "--dir", s.Dir, ref.String())
	if code := p.Wait(); code != 0 {
		t.Errorf("the client exited with code %d: %s", code, p.Log())
	}
}
